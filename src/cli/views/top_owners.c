#include "cli/views/top_owners.h"

#include "base/top.h"
#include "cli/views/amount.h"
#include "cli/views/owner_table.h"
#include "cli/views/places.h"
#include "text/sections.h"

#define MAX_OWNERS_SHOWN 5

/* What growth is measured from: an earlier record, a point of the timeline, or neither. */
struct baseline {
	const struct profile *record;
	const struct profile_point *point;
	uint64_t span_ns;
};

static struct baseline find_baseline(const struct profile *profile, const struct profile *earlier)
{
	uint64_t now_ns = profile->process.elapsed_ns;

	if (earlier)
		return (struct baseline){ earlier, NULL,
			                  excess(now_ns, earlier->process.elapsed_ns) };
	for (size_t i = profile->point_count; i-- > 0;) {
		uint64_t span_ns = excess(now_ns, profile->timeline[i].memory.time_ns);

		if (span_ns >= SECOND_NS)
			return (struct baseline){ NULL, &profile->timeline[i], span_ns };
	}
	return (struct baseline){ 0 };
}

/* False where that is not known. A point has only the largest owners, and in a record the
 * smallest may be folded. */
static bool find_bytes(const struct baseline *baseline, const struct place *place,
                       const struct profile_owner *owner, uint64_t *bytes)
{
	bool may_be_folded = false;

	*bytes = 0;
	if (!owner->id)
		return false;
	for (size_t i = 0; baseline->point && i < baseline->point->owner_count; i++) {
		if (baseline->point->owners[i].owner == owner->id) {
			*bytes = baseline->point->owners[i].bytes;
			return true;
		}
	}
	for (size_t i = 0; baseline->record && i < baseline->record->owner_count; i++) {
		const struct profile_owner *old = &baseline->record->owners[i];

		if (!place_has(place, old) || old->cause != owner->cause)
			continue;
		if (old->id == owner->id) {
			*bytes = old->bytes;
			return true;
		}
		may_be_folded |= old->folded > 0;
	}
	return baseline->record && !may_be_folded;
}

static struct owner_row make_row(struct arena *arena, const struct baseline *baseline,
                                 const struct place *place, const struct profile_owner *owner)
{
	struct amount now = amount_of(owner, MOMENT_NOW);
	struct amount then = { 0 };
	const char *rate = "-";

	if (find_bytes(baseline, place, owner, &then.bytes))
		rate = amount_per_second_text(arena, amount_change(then, now), baseline->span_ns);
	return (struct owner_row){
		owner,
		{ amount_text(arena, now), rate, amount_count_text(arena, owner) },
	};
}

static void write_place(struct strbuf *out, struct arena *arena, const struct profile *profile,
                        const struct baseline *baseline, const struct place *place)
{
	struct top largest = top_start(arena, MAX_OWNERS_SHOWN);
	struct owner_row rows[MAX_OWNERS_SHOWN];
	struct amount rest = { 0 };
	size_t others = 0;

	for (size_t i = 0; i < profile->owner_count; i++) {
		struct profile_owner *owner = &profile->owners[i];

		if (!owner->bytes || !place_has(place, owner))
			continue;

		const struct profile_owner *dropped = top_offer(&largest, owner, owner->bytes);

		if (dropped) {
			rest = amount_sum(rest, amount_of(dropped, MOMENT_NOW));
			others += max_u64(dropped->folded, 1);
		}
	}
	top_sort(&largest);
	for (size_t i = 0; i < largest.count; i++)
		rows[i] = make_row(arena, baseline, place, largest.items[i].item);
	strbuf_puts(out, "\n");
	layout_printf(out, 4, "  on %s: %s, and %s at its peak", place->title, SIZE(place->bytes),
	              SIZE(place->peak_bytes));
	if (largest.count)
		owner_table_write(out, 4, "now|per s|count", rows, largest.count);
	if (others)
		strbuf_printf(out, "    and %s more, with %s\n", COUNT(others),
		              amount_text(arena, rest));
}

void top_owners(struct strbuf *out, const struct profile *profile, const struct profile *earlier,
                bool is_running)
{
	struct arena arena = { 0 };
	struct places places = places_list(&arena, profile);
	struct baseline baseline =
		is_running ? find_baseline(profile, earlier) : (struct baseline){ 0 };

	for (size_t i = 0; i < places.count; i++)
		write_place(out, &arena, profile, &baseline, &places.items[i]);
	out->failed |= arena.failed;
	arena_release(&arena);
}
