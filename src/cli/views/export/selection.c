#include "cli/views/export/selection.h"

#include "base/format.h"
#include "cli/base/compare.h"
#include "cli/base/message.h"
#include "cli/views/tally.h"
#include "text/sections.h"

#include <stdlib.h>
#include <string.h>

static void add_to(uint64_t *sum, uint64_t value)
{
	*sum = min_u64(*sum + value, INT64_MAX);
}

static bool is_in_scope(const struct profile_device *device, enum scope scope)
{
	if (!device)
		return scope != SCOPE_DEVICES;
	return scope == SCOPE_DEVICES || (scope == SCOPE_ALL && device->own_memory);
}

static void select_owner(struct selection *selection, const struct profile_owner *owner,
                         const struct profile_device *device)
{
	struct selected item = {
		.owner = owner,
		.device = device ? or_unknown(device->name) : NULL,
		.key = tally_key(owner),
		.bytes = { [MOMENT_NOW] = owner->bytes, [MOMENT_PEAK] = owner->peak_bytes },
		.counts = { [MOMENT_NOW] = owner->count, [MOMENT_PEAK] = owner->peak_count },
		.sampled = owner->site.sampled,
	};
	uint64_t bytes = item.bytes[selection->moment];

	if (item.device)
		item.key = hash_bytes(item.key, item.device, strlen(item.device) + 1);
	add_to(&selection->bytes, bytes);
	add_to(&selection->sampled_bytes, item.sampled ? bytes : 0);
	add_to(&selection->imagined_bytes, device && !device->own_memory ? bytes : 0);
	if (owner->bytes || owner->peak_bytes)
		selection->items[selection->count++] = item;
}

static int by_key(const void *one, const void *other)
{
	return compare_numbers(((const struct selected *)one)->key,
	                       ((const struct selected *)other)->key);
}

static void merge(struct selection *selection)
{
	struct selected *items = selection->items;
	size_t merged = 0;

	qsort(items, selection->count, sizeof *items, by_key);
	for (size_t i = 0; i < selection->count; i++) {
		struct selected *last = merged ? &items[merged - 1] : NULL;

		if (!last || last->key != items[i].key) {
			items[merged++] = items[i];
			continue;
		}
		for (size_t moment = 0; moment < MOMENTS; moment++) {
			add_to(&last->bytes[moment], items[i].bytes[moment]);
			add_to(&last->counts[moment], items[i].counts[moment]);
		}
		last->sampled |= items[i].sampled;
	}
	selection->count = merged;
}

struct selection selection_make(struct arena *arena, const struct record_set *set, enum scope scope,
                                enum moment moment)
{
	struct selection selection = { .set = set, .moment = moment };
	size_t room = 0;

	for (size_t i = 0; i < set->count; i++)
		room += set->records[i].profile.owner_count;
	selection.items = need_memory(arena_array(arena, room, sizeof *selection.items));
	for (size_t i = 0; i < set->count; i++) {
		const struct profile *profile = &set->records[i].profile;

		for (size_t j = 0; j < profile->owner_count; j++) {
			const struct profile_owner *owner = &profile->owners[j];
			const struct profile_device *device =
				owner->place == PLACE_DEVICE
					? &profile->devices[owner->device_index]
					: NULL;

			if (is_in_scope(device, scope))
				select_owner(&selection, owner, device);
		}
	}
	merge(&selection);
	return selection;
}

struct strings selection_caveats(struct arena *arena, const struct selection *selection)
{
	struct strings caveats = { 0 };

	if (!selection->bytes)
		strings_add(arena, &caveats, "no owner had any bytes at that place and moment");
	if (selection->sampled_bytes)
		strings_add(arena, &caveats,
		            arena_printf(arena, "%s of the %s are estimated from a sample",
		                         SIZE(selection->sampled_bytes), SIZE(selection->bytes)));
	if (selection->imagined_bytes)
		strings_add(
			arena, &caveats,
			arena_printf(
				arena,
				"%s are what a discrete device would hold, and were in host memory",
				SIZE(selection->imagined_bytes)));
	return caveats;
}
