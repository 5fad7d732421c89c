#include "findings/piles.h"

/* While a program runs, weights that are loading and a ring that is filling look like a leak. No
 * model or ring has this many buffers, or takes this long to fill while results are read back. */
#define UNMISTAKABLE_COUNT 4096
#define UNMISTAKABLE_NS (30 * SECOND_NS)
#define FEWEST_WITHOUT_WORK 16

uint64_t pile_threshold(const struct profile_settings *settings, enum object_kind kind)
{
	bool heavy = kind == OBJECT_QUEUE || kind == OBJECT_PROGRAM || kind == OBJECT_CONTEXT;

	if (kind == OBJECT_EVENT)
		return settings->warn_commands;
	return max_u64(settings->warn_commands / (heavy ? 128 : 8), FEWEST_WITHOUT_WORK);
}

const struct profile_pile *pile_at(const struct profile_objects *objects, size_t index)
{
	if (index < objects->pile_count)
		return &objects->piles[index];
	index -= objects->pile_count;
	return index < objects->emptied_count ? &objects->emptied[index] : NULL;
}

/* A pool is filled before the work starts; a leak grows as the work goes on. A loop may make a few
 * in each turn, but not as many as a pool has. */
static bool is_amid_work(const struct profile_pile *pile)
{
	return pile->amid_work >= PILE_FEWEST - 1 && 64 * pile->amid_work >= pile->peak_count;
}

static bool is_cache(const struct profile_pile *pile)
{
	return 2 * pile->cached > pile->created;
}

/* A ring or a bounded cache reaches its size, and then stays there. If none was released on the way
 * up, a few turns at that size show it. */
static bool kept_growing(const struct profile_pile *pile)
{
	uint64_t since_peak = excess(pile->created, pile->created_at_peak);

	return since_peak <= pile->created / 8 &&
	       (since_peak < PILE_FEWEST || pile->created_at_peak > pile->peak_count);
}

static bool was_never_needed(const struct profile_pile *pile)
{
	return pile->peak_count >= PILE_FEWEST && 4 * pile->ever_reused < pile->peak_count &&
	       !is_cache(pile);
}

static bool is_idle(const struct profile_pile *pile)
{
	return pile->site.count >= PILE_FEWEST && 2 * pile->reused < pile->site.count &&
	       2 * pile->site.count > pile->peak_count && !is_cache(pile) && kept_growing(pile);
}

bool pile_explains(const struct profile_pile *pile, const struct profile_refusal *refusal)
{
	return refusal->holder_count && refusal->holders[0].id == pile->site.id &&
	       2 * refusal->holders[0].bytes > refusal->in_use_bytes &&
	       refusal->holders[0].bytes > refusal->buffer_bytes && was_never_needed(pile) &&
	       is_amid_work(pile);
}

bool piles_explain(const struct profile *profile, const struct profile_refusal *refusal)
{
	for (enum object_kind kind = OBJECT_BUFFER; kind < OBJECT_KINDS; kind++)
		for (size_t i = 0; pile_at(&profile->objects[kind], i); i++)
			if (pile_explains(pile_at(&profile->objects[kind], i), refusal))
				return true;
	return false;
}

/* A program is used through its kernels, and a context through its queues. */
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
	return 2 * reused >= pile->peak_count && !is_cache(pile);
}

/* The one context or program that they all keep does not grow with them. */
static uint64_t growing_bytes(const struct profile_pile *pile)
{
	uint64_t bytes = pile->site.bytes;

	for (size_t i = 0; i < pile->kept_count; i++)
		bytes = excess(bytes, pile->kept[i].count == 1 ? pile->kept[i].bytes : 0);
	return bytes;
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
	if (!is_idle(pile) || (32 * pile->site.count < count && 32 * pile->site.bytes < bytes))
		return false;
	if (profile->complete && (is_amid_work(pile) || kind == OBJECT_CONTEXT))
		return count > count_limit || bytes > byte_limit / 2;
	/* Otherwise it is a pool if the work came after it. */
	if (profile->complete)
		return pile->site.count >= FEWEST_WITHOUT_WORK &&
		       2 * pile->launches_at_peak >= profile->launches &&
		       (count > count_limit || bytes > byte_limit);
	if (profile->process.available_bytes >= 0 && bytes > byte_limit &&
	    (uint64_t)profile->process.available_bytes <
	            (bytes - min_u64(bytes, pile->device_bytes)) / 2)
		return true;
	return is_amid_work(pile) && bytes > 4 * byte_limit &&
	       (count >= min_u64(UNMISTAKABLE_COUNT, 4 * count_limit) ||
	        (pile->growing_ns >= UNMISTAKABLE_NS && 2 * pile->amid_reads >= pile->amid_work));
}

enum pile_verdict pile_judge(const struct profile *profile, enum object_kind kind,
                             const struct profile_pile *pile)
{
	uint64_t count_limit = pile_threshold(&profile->settings, kind);
	uint64_t byte_limit = profile->settings.warn_bytes;
	bool wasted = was_never_needed(pile) && is_amid_work(pile) && pile->peak_bytes > byte_limit;

	for (size_t i = 0; i < profile->refusal_count; i++)
		if (pile_explains(pile, &profile->refusals[i]))
			return PILE_LEAK;
	if (serves_others(profile, kind, pile))
		return PILE_SMALL;
	if (wasted && pile->bursts >= 2 && 2 * pile->amid_waits > pile->created)
		return PILE_LATE;
	if (is_leak(profile, kind, pile))
		return PILE_LEAK;
	/* Temporaries that are released after the one wait that they were all needed for are none.
	 * Python releases even a leak as it ends, so there a few are enough. */
	if (wasted && profile->complete &&
	    (pile->peak_count > count_limit || profile->process.python) &&
	    pile->amid_waits >= FEWEST_WITHOUT_WORK && kept_growing(pile) &&
	    8 * pile->launches_at_peak >= 7 * profile->launches)
		return PILE_HOARDED;
	if (kind != OBJECT_CONTEXT && is_cache(pile) && pile->peak_count >= FEWEST_WITHOUT_WORK &&
	    kept_growing(pile) &&
	    (pile->peak_count > count_limit || pile->peak_bytes > byte_limit / 16))
		return PILE_CACHE;
	return !profile->complete && pile->site.count >= PILE_FEWEST &&
	                       2 * pile->reused < pile->site.count && kept_growing(pile) &&
	                       (pile->site.count > count_limit || pile->site.bytes > byte_limit)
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
	return leaked && 2 * profile->mappings.open > leaked;
}
