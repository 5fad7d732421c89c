#include "stack/site.h"

#include "stack/module.h"
#include "stack/python.h"
#include "store/pool.h"

#include <execinfo.h>
#include <string.h>

#define STACK_DEPTH 32
#define SITES_MAX 2048
#define STACKS_MAX 16384
/* The last frames of a site are kept for the program, where a library's would fill them all. */
#define PROGRAM_FRAMES 2

/* Finds a site by the hash of a whole stack, or of the frames that are kept. */
struct alias {
	struct table_node node;
	struct site *site;
};

static struct table aliases;
static _Atomic uint64_t alias_count;
static struct lock sites_lock;
static struct site unknown = { .id = 1 };
static struct site *sites[SITES_MAX] = { &unknown };
static atomic_size_t count = 1;

size_t site_count(void)
{
	return count;
}

struct site *site_with_id(uint64_t id)
{
	return id >= 1 && id <= count ? sites[id - 1] : &unknown;
}

static struct site *recall(uint64_t hash)
{
	struct table_shard *shard = table_lock(&aliases, hash | 1);
	const struct alias *alias = table_find(shard, hash | 1);
	struct site *site = alias ? alias->site : NULL;

	table_unlock(shard);
	return site;
}

static void remember(uint64_t hash, struct site *site)
{
	struct table_shard *shard = table_lock(&aliases, hash | 1);
	struct alias *alias =
		table_find(shard, hash | 1) ? NULL : table_add(shard, hash | 1, sizeof *alias);

	if (alias)
		alias->site = site;
	table_unlock(shard);
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
	return text ? hash_bytes(hash, text, strlen(text)) : hash;
}

static struct site *intern(const struct site_frame *frames, size_t frame_count)
{
	uint64_t hash = HASH_START;

	for (size_t i = 0; i < frame_count; i++) {
		hash = table_hash(hash ^ (uintptr_t)frames[i].module) + frames[i].offset;
		hash = hash_text(hash_text(table_hash(hash), frames[i].function), frames[i].file);
	}
	lock_take(&sites_lock, RANK_LIST);

	struct site *site = recall(hash);

	if (!site && frame_count && count < SITES_MAX && (site = lasting_take(sizeof *site))) {
		site->id = count + 1;
		site->frame_count = frame_count;
		for (size_t i = 0; i < frame_count; i++) {
			site->frames[i] = frames[i];
			if (!frames[i].module) {
				site->frames[i].function = lasting_copy(frames[i].function);
				site->frames[i].file = lasting_copy(frames[i].file);
			}
		}
		sites[count] = site;
		count++;
		remember(hash, site);
	}
	lock_drop(&sites_lock);
	return site ? site : &unknown;
}

static struct site *from_stack(void *const *stack, int depth)
{
	struct site_frame frames[SITE_FRAMES];
	size_t kept = 0;

	for (int i = 0; i < depth && kept < SITE_FRAMES; i++) {
		/* A return address may already lie on the next line. */
		const char *call = (const char *)stack[i] - 1;
		struct site_module *module = module_at(call);

		/* Beyond the program's frames of a callback lies the driver that called it. */
		if (module && module->role == MODULE_OPENCL && kept)
			break;
		if (module &&
		    (module->role == MODULE_PROGRAM ||
		     (module->role == MODULE_LIBRARY && kept < SITE_FRAMES - PROGRAM_FRAMES)))
			frames[kept++] =
				(struct site_frame){ .module = module,
				                     .offset = (uintptr_t)call - module->base };
	}
	return intern(frames, kept);
}

static struct site *from_python(void)
{
	struct python_stack stack;
	struct site_frame frames[PYTHON_FRAMES];

	python_capture(&stack);
	for (size_t i = 0; i < stack.count; i++)
		frames[i] = (struct site_frame){ NULL, stack.frames[i].line,
			                         stack.frames[i].function, stack.frames[i].file };
	return stack.count ? intern(frames, stack.count) : NULL;
}

struct site *site_capture(void)
{
	struct site *site = python_present() ? from_python() : NULL;
	void *stack[STACK_DEPTH];

	if (site)
		return site;

	int depth = backtrace(stack, STACK_DEPTH);
	uint64_t hash = 0;

	for (int i = 0; i < depth; i++)
		hash = table_hash(hash ^ (uintptr_t)stack[i]);
	site = recall(hash);
	if (!site) {
		site = from_stack(stack, depth);
		if (counter_add(&alias_count, 1) < STACKS_MAX)
			remember(hash, site);
	}
	return site;
}
