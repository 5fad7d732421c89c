#include "cli/record/upgrade.h"

#include "profile/causes.h"

/* The first release kept six sums for the host. Each becomes an owner that has no line, under the
 * sum's own name. It measured no device, so there are none. */
static void make_owners(struct profile *profile, struct arena *arena)
{
	const struct profile_memory *peak = &profile->peak_memory;

	if (memory_allocated_bytes(&profile->memory) > memory_allocated_bytes(peak))
		peak = &profile->memory;
	profile->owners = arena_array(arena, MEMORY_CAUSES, sizeof *profile->owners);
	profile->owner_count = 0;
	profile->host = (struct profile_host){ .peak_ns = peak->time_ns };
	for (size_t i = 0; profile->owners && i < MEMORY_CAUSES; i++) {
		const struct memory_cause *sum = &memory_causes[i];
		struct profile_owner owner = {
			.id = i + 1,
			.cause = (enum cause)__builtin_ctz(sum->causes),
			.name = sum->label,
			.site.sampled = sum->is_estimate,
			.bytes = memory_cause_bytes(&profile->memory, sum),
			.peak_bytes = memory_cause_bytes(peak, sum),
		};
		bool is_charted = false;

		for (size_t k = 0; k < profile->point_count; k++)
			is_charted |= memory_cause_bytes(&profile->timeline[k].memory, sum) > 0;
		if (owner.bytes || owner.peak_bytes || is_charted)
			profile->owners[profile->owner_count++] = owner;
	}
	profile->host.bytes = min_u64(memory_allocated_bytes(&profile->memory), INT64_MAX);
	profile->host.peak_bytes = min_u64(memory_allocated_bytes(peak), INT64_MAX);
}

static void chart_owners(struct profile_point *point, struct arena *arena)
{
	point->host_bytes = min_u64(memory_allocated_bytes(&point->memory), INT64_MAX);
	point->owners = arena_array(arena, MEMORY_CAUSES, sizeof *point->owners);
	point->owner_count = 0;
	for (size_t i = 0; point->owners && i < MEMORY_CAUSES; i++) {
		uint64_t bytes = memory_cause_bytes(&point->memory, &memory_causes[i]);

		if (bytes)
			point->owners[point->owner_count++] =
				(struct profile_owner_bytes){ i + 1, bytes };
	}
}

void record_upgrade(struct record *record)
{
	struct profile *profile = &record->profile;

	if (profile->has_owners)
		return;
	profile->has_owners = true;
	make_owners(profile, &record->arena);
	for (size_t i = 0; i < profile->point_count; i++)
		chart_owners(&profile->timeline[i], &record->arena);
}
