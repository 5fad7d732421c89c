/* The profile's objects, mappings and call sites. */
#include "base/sort.h"
#include "memory/mapping.h"
#include "monitor/snapshot.h"
#include "object/object.h"

#define PILES_LISTED 16
#define SITES_LISTED 48

/* The largest sites of one tally. */
struct ranking {
	const char *role;
	size_t tally_offset; /* within a site */
	uint64_t total;      /* the exact count that the sample stands for */
	size_t item_bytes;   /* each item starts with a profile_site */
	size_t most;
};

static const struct site_tally *tally_of(const struct ranking *ranking, uint64_t id)
{
	return (const struct site_tally *)((const char *)site_with_id(id) + ranking->tally_offset);
}

/* What was seen is certain. Only the part that the weights add is scaled to fit the total. */
static void *rank_sites(const struct ranking *ranking, size_t *count, struct arena *arena)
{
	size_t ids = ranking->total ? site_count() : 0;
	char *items = arena_array(arena, ranking->most + 1, ranking->item_bytes);
	uint64_t seen = 0;
	uint64_t inferred = 0;

	for (uint64_t id = 1; id <= ids; id++) {
		const struct site_tally *tally = tally_of(ranking, id);

		seen += PEEK(tally->samples);
		inferred += excess(PEEK(tally->count), PEEK(tally->samples));
	}
	*count = 0;
	for (uint64_t id = 1; items && id <= ids; id++) {
		const struct site_tally *tally = tally_of(ranking, id);
		uint64_t samples = PEEK(tally->samples);
		uint64_t weight = PEEK(tally->count);
		struct profile_site *site =
			(struct profile_site *)(items + *count * ranking->item_bytes);

		if (!samples)
			continue;
		*site = (struct profile_site){ .id = id,
			                       .role = ranking->role,
			                       .sampled = seen != ranking->total };
		site->count = samples + scale(excess(ranking->total, seen), excess(weight, samples),
		                              inferred);
		site->bytes = scale(PEEK(tally->bytes), site->count, weight);
		sort_by_rank(items, *count + 1, ranking->item_bytes, site_rank);
		*count = min_u64(*count + 1, ranking->most);
	}
	return items;
}

static void describe_kind(struct profile_objects *objects, enum object_kind kind,
                          struct arena *arena)
{
	const struct object_counts *counts = &object_counts[kind];

	objects->created = PEEK(counts->created);
	objects->live = PEEK(counts->live);
	objects->peak_live = PEEK(counts->peak_live);
	objects->live_bytes = PEEK(counts->live_bytes);
	objects->piles = rank_sites(
		&(struct ranking){ ROLE_MADE,
	                           offsetof(struct site, piles) + kind * sizeof(struct site_pile),
	                           objects->live, sizeof *objects->piles, PILES_LISTED },
		&objects->pile_count, arena);
	for (size_t i = 0; i < objects->pile_count; i++) {
		struct profile_pile *pile = &objects->piles[i];
		const struct site_pile *sampled = &site_with_id(pile->site.id)->piles[kind];
		uint64_t weight = PEEK(sampled->live.count);

		pile->reused = scale(pile->site.count, PEEK(sampled->reused), weight);
		pile->amid_work = scale(pile->site.count, PEEK(sampled->amid_work), weight);
	}
}

void snapshot_objects(struct profile *profile, struct arena *arena)
{
	struct profile_mappings *mappings = &profile->mappings;
	uint64_t commands = 0;

	for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++)
		describe_kind(&profile->objects[kind], kind, arena);
	*mappings = (struct profile_mappings){
		.open = PEEK(mapping_counts.open),
		.open_bytes = PEEK(mapping_counts.open_bytes),
		.repeated_bytes = PEEK(mapping_counts.repeated_bytes),
		.released = PEEK(mapping_counts.released),
		.released_bytes = PEEK(mapping_counts.released_bytes),
		.queue = PEEK(mapping_counts.latest_queue),
	};
	mappings->sites =
		rank_sites(&(struct ranking){ ROLE_MAPPED, offsetof(struct site, mappings),
	                                      mappings->open + mappings->released,
	                                      sizeof *mappings->sites, PILES_LISTED },
	                   &mappings->site_count, arena);
	for (size_t i = 0; i < profile->queue_count; i++)
		commands += profile->queues[i].commands;
	profile->sites =
		rank_sites(&(struct ranking){ ROLE_ENQUEUED, offsetof(struct site, commands),
	                                      commands, sizeof *profile->sites, SITES_LISTED },
	                   &profile->site_count, arena);
}
