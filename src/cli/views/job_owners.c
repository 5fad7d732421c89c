#include "cli/views/job_owners.h"

#include "base/top.h"
#include "cli/base/compare.h"
#include "cli/base/message.h"
#include "cli/views/owner_table.h"
#include "cli/views/tally.h"
#include "text/sections.h"

#include <stdlib.h>

#define MAX_OWNERS_SHOWN 5

/* What one owner has in one place of one process; and once merged, over the whole job. */
struct part {
	struct tally_item item;
	size_t record;
	size_t processes;
	struct amount most;
};

static int by_key_and_record(const void *one_part, const void *other_part)
{
	const struct part *one = one_part;
	const struct part *other = other_part;
	int order = compare_numbers(one->item.key, other->item.key);

	return order ? order : compare_numbers(one->record, other->record);
}

static size_t add_parts(struct part *parts, const struct profile *profile, size_t record,
                        enum place_kind kind)
{
	struct arena arena = { 0 };
	struct places places = places_list(&arena, profile);
	size_t count = 0;

	for (size_t i = 0; i < places.count; i++) {
		if ((places.items[i].device ? PLACE_DEVICE : PLACE_HOST) != kind)
			continue;

		struct tally tally = tally_make(&arena, profile, &places.items[i], MOMENT_PEAK);

		for (size_t j = 0; j < tally.count; j++)
			parts[count++] =
				(struct part){ tally.items[j], record, 1, tally.items[j].amount };
	}
	arena_release(&arena);
	return count;
}

static size_t merge_parts(struct part *parts, size_t count)
{
	size_t merged = 0;

	qsort(parts, count, sizeof *parts, by_key_and_record);
	for (size_t i = 0; i < count; i++) {
		struct part *last = merged ? &parts[merged - 1] : NULL;

		if (!last || last->item.key != parts[i].item.key) {
			parts[merged++] = parts[i];
			continue;
		}
		last->item.amount = amount_sum(last->item.amount, parts[i].item.amount);
		last->processes += last->record != parts[i].record;
		last->record = parts[i].record;
		if (parts[i].most.bytes > last->most.bytes)
			last->most = parts[i].most;
	}
	return merged;
}

static bool write_largest(struct strbuf *out, const struct record_set *set, enum place_kind kind,
                          struct part *parts, struct arena *arena)
{
	struct top largest = top_start(arena, MAX_OWNERS_SHOWN);
	struct owner_row rows[MAX_OWNERS_SHOWN];
	bool marked = false;
	size_t count = 0;

	for (size_t i = 0; i < set->count; i++)
		count += add_parts(parts + count, &set->records[i].profile, i, kind);
	count = merge_parts(parts, count);
	for (size_t i = 0; i < count; i++)
		top_offer(&largest, &parts[i], parts[i].item.amount.bytes);
	top_sort(&largest);
	for (size_t i = 0; i < largest.count; i++) {
		const struct part *part = largest.items[i].item;

		marked |= part->item.amount.error > 0;
		rows[i] = (struct owner_row){
			part->item.owner,
			{ amount_text(arena, part->item.amount), amount_text(arena, part->most),
			  arena_copy(arena, COUNT(part->processes)) },
		};
	}
	if (!largest.count)
		return false;
	strbuf_printf(out, "\nlargest owners on %s, with each process at its own peak\n",
	              kind == PLACE_HOST ? "the hosts" : "the devices");
	owner_table_write(out, 2, "in all|most|processes", rows, largest.count);
	return marked;
}

bool job_owners(struct strbuf *out, const struct record_set *set)
{
	struct arena arena = { 0 };
	size_t room = 0;

	for (size_t i = 0; i < set->count; i++)
		room += set->records[i].profile.owner_count;

	struct part *parts = need_memory(arena_array(&arena, room, sizeof *parts));
	bool marked = write_largest(out, set, PLACE_HOST, parts, &arena);

	marked |= write_largest(out, set, PLACE_DEVICE, parts, &arena);
	out->failed |= arena.failed;
	arena_release(&arena);
	return marked;
}
