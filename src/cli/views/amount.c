#include "cli/views/amount.h"

#include "base/format.h"

#include <inttypes.h>

/* A sampled figure whose own error is not in the record is taken as good to one part in this. */
#define USUAL_PARTS 10
#define SLOW_BYTES_PER_S (16 * KIB)

struct amount amount_of(const struct profile_owner *owner, enum moment moment)
{
	const struct profile_site *site = &owner->site;
	uint64_t bytes = moment == MOMENT_PEAK ? owner->peak_bytes : owner->bytes;

	if (!site->sampled || !bytes)
		return (struct amount){ bytes, 0 };

	/* A site's error is that of its present count. */
	bool has_error = site->count_error && owner->count && bytes == owner->bytes;
	uint64_t error =
		has_error ? scale(bytes, site->count_error, owner->count) : bytes / USUAL_PARTS;

	return (struct amount){ bytes, max_u64(error, 1) };
}

struct amount amount_sum(struct amount one, struct amount other)
{
	return (struct amount){ min_u64(one.bytes + other.bytes, INT64_MAX),
		                min_u64(one.error + other.error, INT64_MAX) };
}

struct change amount_change(struct amount before, struct amount after)
{
	uint64_t bytes = max_u64(before.bytes, after.bytes) - min_u64(before.bytes, after.bytes);

	return (struct change){ { bytes, max_u64(before.error, after.error) },
		                after.bytes < before.bytes };
}

/* The power of ten to round `value` to: no digit is finer than `spread`, but the first stays. */
static uint64_t step_for(uint64_t value, uint64_t spread)
{
	uint64_t step = 1;

	while (step <= min_u64(spread, value) / 10)
		step *= 10;
	return step;
}

static const char *rounded(struct arena *arena, struct amount amount)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB" };
	uint64_t unit_bytes = 1;
	size_t unit = 0;

	for (; unit + 1 < ARRAY_LENGTH(units) && amount.bytes / unit_bytes >= KIB; unit++)
		unit_bytes *= KIB;

	uint64_t spread = 2 * amount.error / unit_bytes;
	uint64_t step = step_for(amount.bytes / unit_bytes, spread);

	if (!spread)
		return arena_copy(arena, SIZE(amount.bytes));
	return arena_printf(arena, "%" PRIu64 " %s",
	                    scale(amount.bytes, 1, step * unit_bytes) * step, units[unit]);
}

const char *amount_text(struct arena *arena, struct amount amount)
{
	return arena_printf(arena, "%s%s", amount.error ? "~" : "", rounded(arena, amount));
}

const char *amount_change_text(struct arena *arena, struct change change)
{
	if (!change.size.bytes)
		return "0 B";
	return arena_printf(arena, "%s%c%s", change.size.error ? "~" : "",
	                    change.is_fall ? '-' : '+', rounded(arena, change.size));
}

static struct change within(struct change change, uint64_t unit_ns, uint64_t span_ns)
{
	change.size.bytes = scale(change.size.bytes, unit_ns, span_ns);
	if (change.size.error)
		change.size.error = max_u64(scale(change.size.error, unit_ns, span_ns), 1);
	return change;
}

const char *amount_per_second_text(struct arena *arena, struct change change, uint64_t span_ns)
{
	return amount_change_text(arena, within(change, SECOND_NS, span_ns));
}

const char *amount_rate_text(struct arena *arena, struct change change, uint64_t span_ns)
{
	if (within(change, SECOND_NS, span_ns).size.bytes >= SLOW_BYTES_PER_S)
		return arena_printf(arena, "%s/s", amount_per_second_text(arena, change, span_ns));
	return arena_printf(arena, "%s/min",
	                    amount_change_text(arena, within(change, 60 * SECOND_NS, span_ns)));
}

const char *amount_count_text(struct arena *arena, const struct profile_owner *owner)
{
	if (!owner->site.sampled)
		return arena_copy(arena, COUNT(owner->count));

	uint64_t error = owner->site.count_error;
	uint64_t step = step_for(owner->count, 2 * (error ? error : owner->count / USUAL_PARTS));

	return arena_printf(arena, "~%s", COUNT(scale(owner->count, 1, step) * step));
}
