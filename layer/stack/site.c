#include "stack/site.h"

#include "stack/draft.h"
#include "stack/path.h"
#include "stack/python.h"
#include "stack/recall.h"
#include "stack/trail.h"
#include "stack/unwind.h"
#include "store/pool.h"

#include <errno.h>

/* With room for the frames that are left out: ours, the loader's and the interpreter's. */
#define STACK_DEPTH (SITE_FRAMES + 32)
#define WHOLE_SITES (64 * 1024)
#define SITES_MAX (4 * WHOLE_SITES)

_Static_assert(SITES_MAX < 1 << RECALL_ID_BITS, "an id must fit a slot");

/* As sites run out, new ones keep less, so that more stacks come to the same one. */
static const struct cut {
	size_t sites;      /* it makes new sites while there are no more than this */
	size_t own_frames; /* counted outwards from the program's innermost */
	bool keeps_library;
} cuts[] = {
	{ WHOLE_SITES, SITE_FRAMES, true },
	{ WHOLE_SITES + 8192, 16, true },
	{ WHOLE_SITES + 16384, 4, true },
	{ SITES_MAX - 1, 1, false },
};

static struct pool drafts = { .item_bytes = sizeof(struct draft) };
static struct lock sites_lock;
static struct site unknown = { .id = 1 };
static struct site *sites[SITES_MAX + 1]; /* by id */
static atomic_size_t count = 1;

size_t site_count(void)
{
	return count;
}

struct site *site_with_id(uint64_t id)
{
	return id > 1 && id <= count ? sites[id] : &unknown;
}

static struct site *site_of(const struct site_frame *frames, size_t frame_count, bool may_add)
{
	struct path *path =
		may_add ? path_add(frames, frame_count) : path_find(frames, frame_count);

	if (path && !path->site && may_add && (path->site = lasting_take(sizeof *path->site))) {
		path->site->id = count + 1;
		path->site->path = path;
		for (size_t i = 0; i < frame_count; i++)
			path->site->is_python |= !frames[i].module;
		sites[count + 1] = path->site;
		count++;
	}
	return path ? path->site : NULL;
}

static struct site *intern(const struct draft *draft)
{
	size_t own = draft->has_own ? frames_first_own(draft->frames, draft->count) : 0;
	struct site *site = NULL;

	lock_take(&sites_lock, RANK_LIST);
	for (size_t i = 0; draft->count && !site && i < ARRAY_LENGTH(cuts); i++) {
		size_t first = cuts[i].keeps_library ? 0 : own;
		size_t end = min_u64(draft->count, own + cuts[i].own_frames);

		site = site_of(draft->frames + first, end - first, count <= cuts[i].sites);
	}
	lock_drop(&sites_lock);
	return site ? site : &unknown;
}

static __attribute__((noinline)) struct site *learn(void *const *addresses, size_t depth,
                                                    bool with_python, uint64_t hash)
{
	int saved_errno = errno;
	struct draft *draft = pool_take(&drafts);
	struct site *site = &unknown;

	if (draft) {
		draft_fill(draft, addresses, depth, with_python);
		site = intern(draft);
		pool_give(&drafts, draft);
		recall_add(hash, site->id);
	}
	errno = saved_errno;
	return site;
}

/* `trails` may be NULL. */
static __attribute__((noinline)) struct site *walk(struct trails *trails, uintptr_t frame,
                                                   const void *asker)
{
	void *addresses[STACK_DEPTH];
	struct readings readings;
	struct trail result = { .frame = frame, .hash = HASH_START };
	size_t first = 0;

	readings.words = trails ? trails_begin(trails, STACK_DEPTH) : NULL;

	size_t depth = unwind_stack(frame, addresses, STACK_DEPTH, &result.hash, &readings);

	/* Past the walk's own frames, which a sanitizer adds to. */
	while (first < depth && addresses[first] != asker)
		first++;
	for (size_t i = first; i < depth; i++)
		result.hash = recall_mix(result.hash, (uintptr_t)addresses[i]);

	uint64_t hash = result.hash;
	bool with_python = python_present() && python_hash(&hash);
	uint64_t id = recall_find(hash);
	struct site *site =
		id ? site_with_id(id) : learn(addresses + first, depth - first, with_python, hash);

	result.site = python_present() ? NULL : site;
	if (trails)
		trails_end(trails, trails_latest(trails, asker), &readings, &result);
	return site;
}

static struct site *recall_with_python(uint64_t hash)
{
	python_hash(&hash);

	uint64_t id = recall_find(hash);

	return id ? site_with_id(id) : NULL;
}

static __attribute__((noinline)) struct site *capture(struct thread *thread, struct trails *trails,
                                                      uintptr_t frame, const void *asker)
{
	if (!trails) {
		if (thread)
			trails_note_walk(thread);
		return walk(NULL, frame, asker);
	}

	const struct trail *trail = trails_follow(trails_latest(trails, asker), frame);
	struct site *site = !trail        ? walk(trails, frame, asker)
	                    : trail->site ? trail->site
	                                  : recall_with_python(trail->hash);

	trails_give_back(thread, trails);
	return site ? site : walk(NULL, frame, asker);
}

__attribute__((noinline)) struct site *site_capture(void)
{
	uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
	const void *asker = __builtin_return_address(0);
	struct thread *thread = this_thread.thread;
	struct trails *trails = thread ? trails_take(thread) : NULL;
	struct trail **latest = trails ? trails_latest(trails, asker) : NULL;
	struct trail *trail = latest && *latest ? (*latest)->next[0] : NULL;
	struct site *site = trail ? trail->site : NULL;

	if (site && !trail->module_count && trail_match(trail, frame)) {
		*latest = trail;
		trails_give_back(thread, trails);
		return site;
	}
	site = capture(thread, trails, frame, asker);
	/* This frame, which a walk has to pass, must not be left early. */
	atomic_signal_fence(memory_order_seq_cst);
	return site;
}
