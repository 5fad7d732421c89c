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

static __attribute__((noinline)) struct site *walk(const void *caller, struct trail *trail)
{
	void *addresses[STACK_DEPTH];
	uint64_t native_hash = HASH_START;
	size_t depth = unwind_stack(addresses, STACK_DEPTH, &native_hash, trail);
	size_t first = 0;

	/* Past the walk's own frames, which a sanitizer adds to. */
	while (first < depth && addresses[first] != caller)
		first++;
	for (size_t i = first; i < depth; i++)
		native_hash = recall_mix(native_hash, (uintptr_t)addresses[i]);

	uint64_t hash = native_hash;
	bool with_python = python_present() && python_hash(&hash);
	uint64_t id = recall_find(hash);
	struct site *site =
		id ? site_with_id(id) : learn(addresses + first, depth - first, with_python, hash);

	if (trail)
		trail_end(trail, python_present() ? NULL : site, native_hash);
	return site;
}

/* It starts with the one that came after `latest` the last time. NULL where none holds. */
static struct trail *search(struct thread *thread, const struct trail *latest, uintptr_t frame)
{
	if (latest->next && trail_holds(latest->next, frame))
		return latest->next;
	for (struct trail *trail = thread->trails; trail < thread->trails + TRAILS; trail++)
		if (trail != latest->next && trail_holds(trail, frame))
			return trail;
	return NULL;
}

static struct site *recall_with_python(uint64_t hash)
{
	python_hash(&hash);

	uint64_t id = recall_find(hash);

	return id ? site_with_id(id) : NULL;
}

/* A signal's handler may allocate, and so come here too. It then finds no trails. */
static inline void set_latest(struct thread *thread, struct trail *trail)
{
	atomic_signal_fence(memory_order_seq_cst);
	thread->latest_trail = trail;
	atomic_signal_fence(memory_order_seq_cst);
}

static __attribute__((noinline)) struct site *capture(struct thread *thread, struct trail *latest,
                                                      uintptr_t frame, const void *caller)
{
	if (!latest)
		return walk(caller, NULL);

	struct trail *trail = search(thread, latest, frame);
	struct site *site = !trail        ? NULL
	                    : trail->site ? trail->site
	                                  : recall_with_python(trail->hash);

	/* At random, or a loop of more lines than there are trails would never find one. */
	if (!trail)
		trail = &thread->trails[table_hash(table_hash(++thread->trails_made)) % TRAILS];
	if (!site) {
		trail_begin(trail, frame);
		site = walk(caller, trail);
	}
	latest->next = trail;
	set_latest(thread, trail);
	return site;
}

__attribute__((noinline)) struct site *site_capture(void)
{
	uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
	struct thread *thread = this_thread.thread;
	struct trail *latest = thread ? thread->latest_trail : NULL;

	if (latest) {
		set_latest(thread, NULL);

		struct trail *trail = latest->next;

		if (trail && trail->site && !trail->module_count &&
		    trail_holds_words(trail, frame)) {
			struct site *site = trail->site;

			set_latest(thread, trail);
			return site;
		}
	}

	struct site *site = capture(thread, latest, frame, __builtin_return_address(0));

	/* This frame, which the walk has to pass, must not be left early. */
	atomic_signal_fence(memory_order_seq_cst);
	return site;
}
