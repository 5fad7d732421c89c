/* The profile's owners, its host and its devices. */
#include "base/top.h"
#include "monitor/remainder.h"
#include "monitor/snapshot.h"
#include "object/pile.h"
#include "object/placement.h"
#include "profile/schema.h"
#include "stack/site.h"

/* Past this many, the smallest of each cause and place are shown as one. */
#define OWNERS_LISTED 1024
#define UNUSED_LISTED 8

struct listing {
	struct profile *profile;
	struct profile_owner *folds; /* by place and cause */
};

static const char *role_of(const struct census_row *row)
{
	enum cause cause = row->key.cause;

	return cause == OWNER_COMMAND || cause == OWNER_STACK ? ROLE_ENQUEUED
	       : cause == OWNER_HEAP                          ? ROLE_ALLOCATED
	                                                      : ROLE_MADE;
}

static struct profile_owner describe_place(const struct profile *profile,
                                           const struct census_row *row)
{
	size_t device = census_device(row);

	if (device == SIZE_MAX)
		return (struct profile_owner){ .cause = row->cause };
	return (struct profile_owner){ .cause = row->cause,
		                       .place = PLACE_DEVICE,
		                       .device = profile->devices[device].name,
		                       .device_index = device };
}

static void add_amounts(struct profile_owner *owner, const struct census_row *row)
{
	owner->count += row->now.count;
	owner->bytes += row->now.bytes;
	owner->peak_count += row->at_peak.count;
	owner->peak_bytes += row->at_peak.bytes;
	owner->phase_bytes += row->phase_bytes;
}

static struct profile_owner describe_owner(const struct profile *profile,
                                           const struct census_row *row)
{
	const struct owner_key *key = &row->key;
	struct profile_owner owner = describe_place(profile, row);

	add_amounts(&owner, row);
	owner.id = row->id;
	owner.name = key->name;
	owner.unit_bytes = row->unit_bytes;
	owner.unit_lost_bytes = row->unit_lost_bytes;
	owner.site = census_site(row, role_of(row));
	owner.released = key->pile ? key->state != STATE_LIVE
	                           : key->cause == OWNER_COMMAND && row->cause == OWNER_DRIVER;
	if (key->keeper)
		owner.keeper =
			(struct profile_site){ .id = key->keeper->owner->key.site->id,
			                       .role = ROLE_MADE,
			                       .what = cause_words[key->keeper->owner->key.cause],
			                       .count = PEEK(key->keeper->live) };
	return owner;
}

static void fold(const struct listing *listing, const struct census_row *row)
{
	struct profile_owner *owner =
		&listing->folds[(census_device(row) + 1) * OWNER_CAUSES + row->cause];

	if (!owner->folded)
		*owner = describe_place(listing->profile, row);
	owner->folded++;
	add_amounts(owner, row);
}

static void describe_unused(struct profile_device *device, const struct place *unused,
                            const struct census *census, struct arena *arena)
{
	struct top top = top_start(arena, UNUSED_LISTED);

	for (struct census_row *row = census->rows; row < END_OF(census->rows, census->count);
	     row++) {
		if (row->place == unused && row->now.bytes) {
			device->unused_bytes += row->now.bytes;
			top_offer(&top, row, row->now.bytes);
		}
	}
	top_sort(&top);
	device->unused = arena_array(arena, top.count, sizeof *device->unused);
	for (size_t i = 0; device->unused && i < top.count; i++)
		device->unused[device->unused_count++] = census_site(top.items[i].item, ROLE_MADE);
}

static void describe_device(struct profile_device *out, const struct device *device,
                            const struct census *census, struct arena *arena)
{
	const struct placement *placement = &placements[device->index];

	*out = (struct profile_device){
		.name = device->name,
		.global_bytes = device->limits.global_bytes,
		.own_memory = device->has_own_memory,
		.highs = arena_array(arena, HIGHS_MAX, sizeof *out->highs),
	};
	remainder_describe(out, device->index);
	describe_unused(out, &placement->unused, census, arena);
	lock_take(&owners_lock, RANK_OWNERS);
	out->peak_ns = placement->placed.peak_ns;
	out->needed_bytes = placement->needed_bytes;
	out->largest_bytes = placement->largest_bytes;
	for (size_t i = 0; out->highs && i < placement->high_count; i++) {
		const struct high *high = &placement->highs[i];

		out->highs[out->high_count++] =
			(struct profile_site){ .id = high->site ? high->site->id : 0,
			                       .role = ROLE_MADE,
			                       .bytes = high->bytes,
			                       .sampled = high->is_merged };
	}
	lock_drop(&owners_lock);
}

/* Gives false for a row that is no owner's in a record. */
static bool add_to_place(struct profile *profile, const struct census_row *row)
{
	size_t device = census_device(row);

	if (row->place == &host_place) {
		profile->host.bytes += row->now.bytes;
		profile->host.peak_bytes += row->at_peak.bytes;
	} else if (device < profile->device_count) {
		profile->devices[device].bytes += row->now.bytes;
		profile->devices[device].peak_bytes += row->at_peak.bytes;
	}
	return row->place == &host_place || device < profile->device_count;
}

void snapshot_owners(struct profile *profile, const struct census *census, struct arena *arena)
{
	struct top top = top_start(arena, OWNERS_LISTED);

	profile->has_owners = true;
	profile->devices = arena_array(arena, DEVICES_COUNTED, sizeof *profile->devices);
	if (!profile->devices)
		return;
	for (size_t i = 0; device_at(i); i++)
		describe_device(&profile->devices[profile->device_count++], device_at(i), census,
		                arena);
	lock_take(&owners_lock, RANK_OWNERS);
	profile->host.peak_ns = host_place.peak_ns;
	profile->host.compiler_bytes = host_place.compiler_peak_bytes;
	lock_drop(&owners_lock);

	size_t fold_count = (profile->device_count + 1) * OWNER_CAUSES;
	struct listing listing = { profile, arena_array(arena, fold_count, sizeof *listing.folds) };

	for (struct census_row *row = census->rows;
	     listing.folds && row < END_OF(census->rows, census->count); row++) {
		uint64_t weight = max_u64(max_u64(row->now.bytes, row->at_peak.bytes),
		                          max_u64(row->phase_bytes, row->charted_bytes));
		const struct census_row *left_out =
			add_to_place(profile, row) ? top_offer(&top, row, weight) : NULL;

		if (left_out)
			fold(&listing, left_out);
	}
	top_sort(&top);
	profile->owners = arena_array(arena, top.count + fold_count, sizeof *profile->owners);
	for (size_t i = 0; profile->owners && i < top.count; i++)
		profile->owners[profile->owner_count++] =
			describe_owner(profile, top.items[i].item);
	for (size_t i = 0; profile->owners && listing.folds && i < fold_count; i++)
		if (listing.folds[i].folded)
			profile->owners[profile->owner_count++] = listing.folds[i];
}
