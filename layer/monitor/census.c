#include "monitor/census.h"

#include "heap/account.h"
#include "object/holding.h"
#include "stack/site.h"

#define ROWS_PER_LOCK 256

size_t census_device(const struct census_row *row)
{
	size_t index = ((uintptr_t)row->place - (uintptr_t)placements) / sizeof *placements;

	return index < DEVICES_COUNTED && row->place == &placements[index].placed ? index
	                                                                          : SIZE_MAX;
}

static enum cause cause_of(const struct owner_key *key)
{
	if (key->state == STATE_PINNED)
		return OWNER_PINNED;
	return key->state == STATE_LEFT && key->cause != OWNER_COMPILER ? OWNER_DRIVER : key->cause;
}

static bool is_of_commands(const struct census_row *row)
{
	return row->cause == OWNER_COMMAND && row->key.place == &host_place;
}

static uint64_t charted_bytes(const struct owner *owner, size_t row)
{
	return owner->charted_rows >> row & 1 ? owner->charted_bytes : 0;
}

void census_note_charted(const struct census_row *row)
{
	struct owner *owner = row->owner;

	lock_take(&owners_lock, RANK_OWNERS);
	if (owner->id == row->id / ROWS_PER_OWNER) {
		owner->charted_bytes = max_u64(owner->charted_bytes, row->now.bytes);
		owner->charted_rows |= 1U << row->id % ROWS_PER_OWNER;
	}
	lock_drop(&owners_lock);
}

static void add_row(struct census *census, struct owner *owner)
{
	enum cause cause = owner->key.cause;
	struct census_row *row = &census->rows[census->count++];

	*row = (struct census_row){
		.owner = owner,
		.key = owner->key,
		.charted_bytes = charted_bytes(owner, 0),
		.place = owner->key.place,
		.id = ROWS_PER_OWNER * owner->id,
		.cause = cause_of(&owner->key),
		.now = owner->now,
		.at_peak = owner_at_peak(owner),
		.phase_bytes = owner_at_phase_peak(owner),
		.variance = owner->variance,
		.most_events = owner->key.state == STATE_WITH_EVENT
		                       ? pile_most_events(owner->key.site)
		                       : 0,
		.unit_bytes = owner->unit_bytes,
		.unit_lost_bytes = owner->unit_lost_bytes,
		.is_sampled = owner->variance || cause == OWNER_DRIVER || cause == OWNER_PROGRAM ||
		              cause == OWNER_CONTEXT || cause == OWNER_HOLES ||
		              cause == OWNER_HEAP || cause == OWNER_COMPILER ||
		              (cause == OWNER_COMMAND && owner->key.place == &host_place),
	};
}

static struct amount *amount_of(struct census_row *row, bool at_peak)
{
	return at_peak ? &row->at_peak : &row->now;
}

static struct amount part_of(struct amount amount, uint64_t part, uint64_t whole)
{
	return (struct amount){ scale(amount.count, part, whole),
		                scale(amount.bytes, part, whole) };
}

/* The lines whose commands may have finished, from the likeliest to all. */
enum suspects {
	THAT_KEEP_EVENTS,
	THAT_TAKE_EVENTS,
	ALL_LINES,
};

static bool is_suspect(struct census_row *row, bool at_peak, enum suspects suspects)
{
	if (!is_of_commands(row) || suspects == ALL_LINES)
		return is_of_commands(row);
	/* Both counts are from samples, so half is enough. */
	return row->key.state == STATE_WITH_EVENT &&
	       (suspects == THAT_TAKE_EVENTS ||
	        2 * row->most_events >= amount_of(row, at_peak)->count);
}

/* Moves `bytes` from the rows of commands to the rows `offset` after them, in proportion. Gives
 * what those rows were too small for. */
static uint64_t move_finished(struct census *census, bool at_peak, uint64_t bytes, size_t offset,
                              enum suspects suspects)
{
	struct census_row *end = END_OF(census->rows, census->count);
	uint64_t total = 0;

	for (struct census_row *row = census->rows; row < end; row++)
		total += is_suspect(row, at_peak, suspects) ? amount_of(row, at_peak)->bytes : 0;
	for (struct census_row *row = census->rows; row < end; row++) {
		if (!is_suspect(row, at_peak, suspects))
			continue;

		struct amount *from = amount_of(row, at_peak);
		struct amount *to = amount_of(row + offset, at_peak);
		struct amount moved = part_of(*from, min_u64(bytes, total), total);

		*to = (struct amount){ to->count + moved.count, to->bytes + moved.bytes };
		*from = (struct amount){ from->count - moved.count, from->bytes - moved.bytes };
	}
	return excess(bytes, total);
}

/* Pending commands that no followed block stands for are shared out as the others are, or else by
 * how many commands each line has enqueued. */
static void add_unseen(struct census *census, bool at_peak, uint64_t bytes)
{
	uint64_t totals[2] = { 0, 0 };
	struct census_row *end = census->rows + census->count;

	for (struct census_row *row = census->rows; row < end; row++) {
		totals[0] += is_of_commands(row) ? amount_of(row, at_peak)->bytes : 0;
		totals[1] += row->cause == OWNER_COMMAND && row->place == &counted_place
		                     ? row->now.count
		                     : 0;
	}
	for (struct census_row *row = census->rows; row < end; row++) {
		struct amount *amount = amount_of(row, at_peak);

		if (totals[0] && is_of_commands(row))
			*amount = part_of(*amount, totals[0] + bytes, totals[0]);
		else if (!totals[0] && row->cause == OWNER_COMMAND && row->place == &counted_place)
			amount_of(row + 1, at_peak)->bytes =
				scale(bytes, row->now.count, totals[1]);
	}
}

/* Of small blocks that have outlasted their objects. That account is a sample, so only what is well
 * beyond its error counts. */
static uint64_t outlasting_bytes(void)
{
	uint64_t bytes = holdings_small_bytes();

	return excess(PEEK(heap_accounts[ACCOUNT_SMALL].bytes),
	              bytes + bytes / 16 + 8 * HEAP_SAMPLE_BYTES);
}

static void share_out(struct census *census, bool at_peak, struct backlog backlog,
                      uint64_t small_bytes)
{
	uint64_t left_bytes =
		move_finished(census, at_peak, backlog.event_bytes, 1, THAT_KEEP_EVENTS);

	move_finished(census, at_peak, left_bytes, 1, THAT_TAKE_EVENTS);
	move_finished(census, at_peak, backlog.kept_bytes, 2, ALL_LINES);
	add_unseen(census, at_peak, backlog.unseen_bytes);
	for (struct census_row *row = census->rows; row < END_OF(census->rows, census->count);
	     row++) {
		struct amount *amount = amount_of(row, at_peak);

		if (row->owner == heap_accounts[ACCOUNT_DRIVER].owner)
			amount->bytes = excess(amount->bytes, backlog.borrowed_bytes) + small_bytes;
	}
}

/* The host's peak gets what the census that came nearest to it was told. A peak that is far from
 * any was of something else, such as a passing buffer. */
static void share_out_both(struct census *census, struct backlog backlog)
{
	static struct {
		struct backlog backlog;
		uint64_t small_bytes;
		uint64_t bytes;
	} nearest;
	uint64_t small_bytes = outlasting_bytes();
	uint64_t bytes = PEEK(host_place.bytes) + backlog.unseen_bytes - backlog.borrowed_bytes +
	                 small_bytes;

	if (bytes >= nearest.bytes) {
		nearest.backlog = backlog;
		nearest.small_bytes = small_bytes;
		nearest.bytes = bytes;
	}
	share_out(census, false, backlog, small_bytes);
	if (2 * nearest.bytes >= PEEK(host_place.peak_bytes))
		share_out(census, true, nearest.backlog, nearest.small_bytes);
}

static bool is_blank(const struct owner *owner)
{
	return !(owner->now.count | owner->now.bytes | owner_at_peak(owner).bytes |
	         owner_at_phase_peak(owner) | owner->charted_bytes) &&
	       (owner->key.cause != OWNER_DRIVER || owner->key.site);
}

static void add_twins(struct census *census)
{
	const struct census_row *row = &census->rows[census->count - 1];
	bool is_counted = row->place == &counted_place;

	for (size_t i = 1; i < (is_counted ? 2 : ROWS_PER_OWNER); i++)
		census->rows[census->count++] = (struct census_row){
			.owner = row->owner,
			.key = row->key,
			.charted_bytes = charted_bytes(row->owner, i),
			.place = &host_place,
			.id = row->id + i,
			.cause = is_counted ? OWNER_COMMAND
			         : i == 1   ? OWNER_EVENT
			                    : OWNER_DRIVER,
			.is_sampled = true,
		};
}

/* That, or a change while the owners were copied, may leave the present above the peak. The
 * compiler has no say in the moment, and keeps at the peak at least what it has now. */
static void settle(struct census *census)
{
	uint64_t now_bytes = 0;
	uint64_t peak_bytes = 0;

	for (const struct census_row *row = census->rows; row < END_OF(census->rows, census->count);
	     row++) {
		bool counts = row->place == &host_place && row->cause != OWNER_COMPILER;

		now_bytes += counts ? row->now.bytes : 0;
		peak_bytes += counts ? row->at_peak.bytes : 0;
	}
	for (struct census_row *row = census->rows; row < END_OF(census->rows, census->count);
	     row++)
		if (row->cause == OWNER_COMPILER
		            ? row->now.bytes > row->at_peak.bytes
		            : now_bytes > peak_bytes && row->place == &host_place)
			row->at_peak = row->now;
}

void census_tidy(struct census *census)
{
	size_t kept = 0;

	for (const struct census_row *row = census->rows; row < END_OF(census->rows, census->count);
	     row++)
		if (row->now.count || row->now.bytes || row->at_peak.bytes || row->phase_bytes ||
		    (row->owner == heap_accounts[ACCOUNT_DRIVER].owner) || row->charted_bytes)
			census->rows[kept++] = *row;
	census->count = kept;
}

struct census census_take(struct backlog backlog, struct arena *arena)
{
	size_t count;

	lock_take(&owners_lock, RANK_OWNERS);

	struct owner *owner = owners_newest(&count);

	lock_drop(&owners_lock);

	struct census census = { arena_array(arena, ROWS_PER_OWNER * count, sizeof *census.rows),
		                 0 };

	while (owner && census.rows) {
		lock_take(&owners_lock, RANK_OWNERS);
		for (size_t i = 0; owner && i < ROWS_PER_LOCK; i++, owner = owner->older) {
			if (!owner->id || is_blank(owner))
				continue;
			add_row(&census, owner);
			if (owner->key.cause == OWNER_COMMAND)
				add_twins(&census);
		}
		lock_drop(&owners_lock);
	}
	share_out_both(&census, backlog);
	settle(&census);
	return census;
}

struct profile_site census_site(const struct census_row *row, const char *role)
{
	const struct site *site = row->key.site;

	return (struct profile_site){
		.id = site ? site->id : 0,
		.role = role,
		.count = row->now.count,
		.bytes = row->now.bytes,
		.sampled = row->is_sampled,
		.count_error = 2 * square_root(row->variance),
	};
}
