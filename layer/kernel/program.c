#include "kernel/program.h"

#include "object/context.h"

#include <string.h>

_Atomic uint64_t programs_building;

static const struct object_class class = { OBJECT_PROGRAM, sizeof(struct program),
	                                   holding_release };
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

void program_add(cl_program handle, struct creation *creation, cl_context context,
                 uint64_t source_hash)
{
	creation_end(creation);

	struct program *program = holding_add(&class, handle, creation,
	                                      context_to_keep(creation, context), UINT64_MAX);

	if (!program)
		return;
	program->source_hash = source_hash;
	program->identity = source_hash;
	objects_watch(OBJECT_PROGRAM, STEP_LARGE);
}

struct holding *program_note_build(cl_program handle, const char *options)
{
	struct program *program = object_find_slowly(OBJECT_PROGRAM, handle);

	if (!program)
		return NULL;
	program->identity = hash_bytes(table_hash(program->source_hash), options,
	                               options ? strlen(options) : 0);
	source_note_object(&program->holding, program->identity);
	return &program->holding;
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
