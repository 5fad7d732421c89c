#include "findings/piles.h"

/* Fewer turns than this, each with a buffer of its own, are the stages of one job. */
#define FEWEST_TURNS 8
/* So many turns that each add some show a trend, although a test run is small. */
#define STEADY_TURNS 32

/* Sizes, against CLQMEM_WARN_BYTES. What is left at exit is past doubt, so less of it counts. */
#define AT_EXIT_PART 2
#define CACHE_PART 16
#define STEADY_PART 64

/* While a program runs, weights that are loading and a ring that is filling look like a leak. No
 * model or ring has this many buffers, or takes this long to fill while results are read back. */
#define UNMISTAKABLE_COUNT 4096
#define UNMISTAKABLE_NS (30 * SECOND_NS)
#define UNMISTAKABLE_TIMES 4 /* the thresholds */

/* A loop may make a few in each turn, but not as many as a pool has. */
#define MOST_IN_A_TURN 64
/* A pile has stopped growing if this part of all that were made came after its peak. */
#define LEVELLED_PART 8
/* A pile was needed if this part of it was used again. */
#define NEEDED_PART 4
/* A pile grew to the end if no more than this part of the work came after its peak. */
#define LAST_PART 8
/* A line with less than this part of a leak, by count and by bytes, is not one of its lines. */
#define NEGLIGIBLE_PART 32
/* One burst could be the end of a phase. */
#define FEWEST_BURSTS 2

static bool is_most(uint64_t part, uint64_t whole)
{
	return 2 * part > whole;
}

static bool is_half(uint64_t part, uint64_t whole)
{
	return 2 * part >= whole;
}

const struct profile_pile *pile_at(const struct profile_objects *objects, size_t index)
{
	if (index < objects->pile_count)
		return &objects->piles[index];
	index -= objects->pile_count;
	return index < objects->emptied_count ? &objects->emptied[index] : NULL;
}

const struct profile_pile *pile_root(const struct profile *profile, const struct profile_pile *pile)
{
	const struct profile_objects *contexts = &profile->objects[OBJECT_CONTEXT];

	for (size_t i = 0; pile->context_site && pile_at(contexts, i); i++)
		if (pile_at(contexts, i)->site.id == pile->context_site)
			return pile_at(contexts, i);
	return NULL;
}

/* A pool is filled before the work starts; a leak grows as the work goes on. */
static bool is_amid_work(const struct profile_pile *pile)
{
	return pile->amid_work >= PILE_FEWEST - 1 &&
	       MOST_IN_A_TURN * pile->amid_work >= pile->peak_count;
}

static bool is_cache(const struct profile_pile *pile)
{
	return is_most(pile->cached, pile->created);
}

/* A ring or a bounded cache reaches its size, and then stays there. If none was released on the way
 * up, a few turns at that size show it. */
static bool kept_growing(const struct profile_pile *pile)
{
	uint64_t since_peak = excess(pile->created, pile->created_at_peak);

	return since_peak <= pile->created / LEVELLED_PART &&
	       (since_peak < PILE_FEWEST || pile->created_at_peak > pile->peak_count);
}

static bool was_never_needed(const struct profile_pile *pile)
{
	return pile->peak_count >= PILE_FEWEST &&
	       NEEDED_PART * pile->ever_reused < pile->peak_count && !is_cache(pile);
}

static bool grew_to_the_end(const struct profile *profile, const struct profile_pile *pile)
{
	return kept_growing(pile) &&
	       excess(profile->work, pile->launches_at_peak) <= profile->work / LAST_PART;
}

/* It grew in step with the work for the whole run, and so would go on in a longer one. */
static bool is_steady(const struct profile *profile, const struct profile_pile *pile)
{
	return profile->complete && was_never_needed(pile) && is_amid_work(pile) &&
	       grew_to_the_end(profile, pile) && pile->amid_work >= STEADY_TURNS &&
	       pile->amid_waits >= FEWEST_TURNS &&
	       is_half(excess(pile->launches_at_peak, pile->launches_at_first), profile->work) &&
	       pile_peak_bytes(pile) > profile->settings.warn_bytes / STEADY_PART;
}

static bool is_unused(const struct profile_pile *pile)
{
	return pile->site.count >= PILE_FEWEST && !is_half(pile->reused, pile->site.count) &&
	       kept_growing(pile);
}

static bool is_idle(const struct profile_pile *pile)
{
	return is_unused(pile) && is_most(pile->site.count, pile->peak_count) && !is_cache(pile);
}

/* Without a wait among them, all may have been needed at once, and the device is merely too small.
 */
bool pile_explains(const struct profile_pile *pile, const struct profile_refusal *refusal)
{
	return refusal->holder_count && refusal->holders[0].id == pile->site.id &&
	       is_most(refusal->holders[0].bytes, refusal->in_use_bytes) &&
	       refusal->holders[0].bytes > refusal->others_bytes &&
	       refusal->holders[0].bytes > refusal_wanted_bytes(refusal) &&
	       was_never_needed(pile) && is_amid_work(pile) && pile->amid_waits >= PILE_FEWEST - 1;
}

bool piles_explain(const struct profile *profile, const struct profile_refusal *refusal)
{
	for (enum object_kind kind = OBJECT_BUFFER; kind < OBJECT_KINDS; kind++)
		for (size_t i = 0; pile_at(&profile->objects[kind], i); i++)
			if (pile_explains(pile_at(&profile->objects[kind], i), refusal))
				return true;
	return false;
}

/* The most of one line's kernels in these contexts that were used again; or UINT64_MAX for no such
 * line. */
static uint64_t reused_kernels(const struct profile *profile, const struct profile_pile *contexts)
{
	uint64_t reused = UINT64_MAX;

	for (size_t i = 0; pile_at(&profile->objects[OBJECT_KERNEL], i); i++) {
		const struct profile_pile *kernels = pile_at(&profile->objects[OBJECT_KERNEL], i);

		if (kernels->context_site == contexts->site.id)
			reused = max_u64(reused == UINT64_MAX ? 0 : reused, kernels->ever_reused);
	}
	return reused;
}

/* A program is used through its kernels. So is a context, or else through its queues, although a
 * teardown uses those too. */
static bool serves_others(const struct profile *profile, enum object_kind kind,
                          const struct profile_pile *pile)
{
	const struct profile_objects *users =
		&profile->objects[kind == OBJECT_PROGRAM ? OBJECT_KERNEL : OBJECT_QUEUE];
	uint64_t reused = 0;

	if (kind != OBJECT_PROGRAM && kind != OBJECT_CONTEXT)
		return false;
	for (size_t i = 0; pile_at(users, i); i++)
		reused += pile_at(users, i)->ever_reused;
	if (kind == OBJECT_CONTEXT)
		reused = min_u64(reused, reused_kernels(profile, pile));
	return is_half(reused, pile->peak_count) && !is_cache(pile);
}

/* The one program that they all keep does not grow with them. */
static uint64_t growing_bytes(const struct profile_pile *pile)
{
	uint64_t bytes = pile_bytes(pile);

	for (size_t i = 0; i < pile->kept_count; i++)
		bytes = excess(bytes, pile->kept[i].count == 1 ? pile->kept[i].bytes : 0);
	return bytes;
}

static bool is_leak_so_far(const struct profile *profile, const struct profile_pile *pile,
                           uint64_t count, uint64_t count_limit, uint64_t bytes)
{
	uint64_t byte_limit = profile->settings.warn_bytes;
	int64_t available_bytes = profile->process.available_bytes;

	if (available_bytes >= 0 && bytes > byte_limit &&
	    !is_half((uint64_t)available_bytes, excess(bytes, pile->device_bytes)))
		return true;
	return is_amid_work(pile) && bytes > UNMISTAKABLE_TIMES * byte_limit &&
	       (count >= min_u64(UNMISTAKABLE_COUNT, UNMISTAKABLE_TIMES * count_limit) ||
	        (pile->growing_ns >= UNMISTAKABLE_NS &&
	         is_half(pile->amid_reads, pile->amid_work)));
}

/* Several lines may share a leak, so the thresholds are for all the idle piles of a kind. */
static bool is_leak(const struct profile *profile, enum object_kind kind,
                    const struct profile_pile *pile)
{
	const struct profile_objects *objects = &profile->objects[kind];
	uint64_t count_limit = pile_threshold(&profile->settings, kind);
	uint64_t byte_limit = profile->settings.warn_bytes;
	uint64_t count = 0;
	uint64_t bytes = 0;

	for (size_t i = 0; i < objects->pile_count; i++) {
		count += is_idle(&objects->piles[i]) ? objects->piles[i].site.count : 0;
		bytes += is_idle(&objects->piles[i]) ? growing_bytes(&objects->piles[i]) : 0;
	}
	if (!is_idle(pile) || (NEGLIGIBLE_PART * pile->site.count < count &&
	                       NEGLIGIBLE_PART * pile_bytes(pile) < bytes))
		return false;
	if (!profile->complete)
		return is_leak_so_far(profile, pile, count, count_limit, bytes);
	if (is_amid_work(pile) || kind == OBJECT_CONTEXT)
		return count > count_limit || bytes > byte_limit / AT_EXIT_PART ||
		       (is_steady(profile, pile) && growing_bytes(pile) > byte_limit / STEADY_PART);
	/* Otherwise it is a pool if the work came after it. */
	return pile->site.count >= PILE_FEWEST_WITHOUT_WORK &&
	       is_half(pile->launches_at_peak, profile->work) &&
	       (count > count_limit || bytes > byte_limit);
}

enum pile_verdict pile_judge(const struct profile *profile, enum object_kind kind,
                             const struct profile_pile *pile)
{
	uint64_t count_limit = pile_threshold(&profile->settings, kind);
	uint64_t byte_limit = profile->settings.warn_bytes;
	/* What is freed in the end may have been needed until then, where its use cannot be seen.
	 */
	bool was_idle = was_never_needed(pile) && is_amid_work(pile) && !pile->use_unseen;
	bool is_large = pile_peak_bytes(pile) > byte_limit;

	for (size_t i = 0; i < profile->refusal_count; i++)
		if (pile_explains(pile, &profile->refusals[i]))
			return PILE_LEAK;
	/* Programs that are built one after another, before they are needed, are a start-up. */
	if (serves_others(profile, kind, pile) ||
	    (kind == OBJECT_PROGRAM && is_cache(pile) && !pile->amid_work))
		return PILE_SMALL;
	if (was_idle && is_large && pile->bursts >= FEWEST_BURSTS &&
	    is_most(pile->amid_waits, pile->created))
		return PILE_LATE;
	if (is_leak(profile, kind, pile))
		return PILE_LEAK;
	/* Temporaries that are released after the one wait that they were all needed for are none.
	 */
	if (was_idle && profile->complete && !is_most(pile->site.count, pile->peak_count) &&
	    (is_steady(profile, pile) ||
	     (is_large && pile->amid_waits >= FEWEST_TURNS - 1 && grew_to_the_end(profile, pile))))
		return PILE_HOARDED;
	if (kind != OBJECT_CONTEXT && is_cache(pile) &&
	    pile->peak_count >= PILE_FEWEST_WITHOUT_WORK && kept_growing(pile) &&
	    (pile->peak_count > count_limit || pile->peak_bytes > byte_limit / CACHE_PART))
		return PILE_CACHE;
	return !profile->complete && is_unused(pile) &&
	                       (pile->site.count > count_limit || pile_bytes(pile) > byte_limit)
	               ? PILE_LARGE
	               : PILE_SMALL;
}

bool piles_are_mapped(const struct profile *profile)
{
	const struct profile_objects *buffers = &profile->objects[OBJECT_BUFFER];
	uint64_t leaked = 0;

	for (size_t i = 0; i < buffers->pile_count; i++)
		if (pile_judge(profile, OBJECT_BUFFER, &buffers->piles[i]) == PILE_LEAK)
			leaked += buffers->piles[i].site.count;
	return leaked && is_most(profile->mappings.open, leaked);
}
