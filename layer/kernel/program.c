#include "kernel/program.h"

#include "object/context.h"

#include <string.h>

/* More than any driver has been seen to keep for one ordinary program. */
#define SET_UP_BYTES (8 * MIB)

_Atomic uint64_t programs_building;

static struct table sources;

void source_note_object(struct holding *holding, uint64_t identity)
{
	struct table_shard *shard = table_lock(&sources, identity | 1);
	bool is_first = !table_find(shard, identity | 1) &&
	                table_add(shard, identity | 1, sizeof(struct table_node));

	table_unlock(shard);
	if (is_first)
		holding_mark_cached(holding);
}

/* All that a build allocates is the compiler's until it ends. */
static struct account *open_account(void)
{
	counter_add(&programs_building, 1);
	return layer_measures() ? account_open(&heap_accounts[ACCOUNT_OBJECTS],
	                                       heap_accounts[ACCOUNT_COMPILE].owner)
	                        : NULL;
}

/* What is left then is the program's. But the first build that really compiles sets the compiler
 * up, and which build that is depends on the driver's cache. */
static void hand_over(struct account *account, struct program *program)
{
	static atomic_bool is_set_up;

	if (account && program &&
	    (PEEK(account->bytes) < SET_UP_BYTES || atomic_exchange(&is_set_up, true)))
		holding_adopt(&program->holding, account);
	else if (layer_on())
		account_close(account);
	counter_subtract(&programs_building, 1);
}

void program_begin(struct creation *creation)
{
	creation_begin_in(creation, OBJECT_PROGRAM, OWNER_PROGRAM, open_account());
}

void program_add(cl_program handle, struct creation *creation, cl_context context,
                 uint64_t source_hash)
{
	struct account *account = creation->account;

	creation_end(creation);
	creation->account = NULL;

	struct program *program = holding_add(OBJECT_PROGRAM, sizeof *program, handle, creation,
	                                      context_to_keep(creation, context), UINT64_MAX);

	plain_end(creation->displaced);
	hand_over(account, program);
	if (!program)
		return;
	program->source_hash = source_hash;
	program->identity = source_hash;
	objects_watch(OBJECT_PROGRAM, STEP_LARGE);
}

void program_note_options(cl_program handle, const char *options)
{
	struct program *program = object_find_slowly(OBJECT_PROGRAM, handle);

	if (!program)
		return;
	program->identity = hash_bytes(table_hash(program->source_hash), options,
	                               options ? strlen(options) : 0);
	source_note_object(&program->holding, program->identity);
}

void build_begin(struct build *build, cl_program handle, const char *options)
{
	/* First, since the program may make its kernels in the callback. */
	program_note_options(handle, options);
	build->account = open_account();
	heap_enter(&build->scope, build->account ? build->account : &heap_accounts[ACCOUNT_COMPILE],
	           NULL);
}

void build_end(struct build *build, cl_program handle)
{
	heap_leave(&build->scope);
	/* The callback may have released it. */
	hand_over(build->account, object_find_slowly(OBJECT_PROGRAM, handle));
}

const char *program_build_text(cl_program handle, cl_device_id device, cl_program_build_info name,
                               struct arena *arena)
{
	size_t bytes = 0;

	if (next.clGetProgramBuildInfo(handle, device, name, 0, NULL, &bytes))
		return NULL;

	char *text = arena_array(arena, bytes + 1, 1);

	if (text && bytes && next.clGetProgramBuildInfo(handle, device, name, bytes, text, NULL))
		return NULL;
	return text;
}
