#include "cli/views/diff_owners.h"

#include "cli/base/compare.h"
#include "cli/base/message.h"
#include "cli/views/owner_table.h"
#include "cli/views/tally.h"
#include "text/sections.h"

#include <stdlib.h>
#include <string.h>

/* A change matters from this size, if it is also this part of all the change in its place. */
#define LEAST_BYTES (64 * KIB)
#define LEAST_PARTS 100
#define MAX_ROWS_SHOWN 10

struct comparison {
	const struct profile *before;
	const struct profile *after;
	uint64_t span_ns; /* between two moments; 0 for two runs */
	bool all;
	bool marked;
	size_t grown;
	struct strbuf text;
	struct arena arena;
};

/* The owners of one place that changed and are not shown. */
struct left_out {
	size_t count;
	struct amount before;
	struct amount after;
};

bool diff_is_two_moments(const struct profile *before, const struct profile *after)
{
	const struct profile_process *one = &before->process;
	const struct profile_process *other = &after->process;

	return one->pid == other->pid && one->started_unix_ms &&
	       one->started_unix_ms == other->started_unix_ms &&
	       strcmp(or_unknown(one->host), or_unknown(other->host)) == 0 &&
	       one->elapsed_ns != other->elapsed_ns;
}

static struct change change_of(const struct tally_pair *pair)
{
	return amount_change(pair->before, pair->after);
}

static struct change exact_change(uint64_t before, uint64_t after)
{
	return amount_change((struct amount){ before, 0 }, (struct amount){ after, 0 });
}

static int by_change(const void *one_pair, const void *other_pair)
{
	const struct tally_pair *one = one_pair;
	const struct tally_pair *other = other_pair;
	int order = compare_numbers(change_of(other).size.bytes, change_of(one).size.bytes);

	return order ? order : compare_numbers(other->after.bytes, one->after.bytes);
}

static bool has_grown(const struct tally_pair *pair)
{
	return pair->after.bytes > pair->before.bytes;
}

static int by_growth(const void *one, const void *other)
{
	int order = compare_numbers(has_grown(other), has_grown(one));

	return order ? order : by_change(one, other);
}

static uint64_t least_that_matters(struct tally_pairs pairs)
{
	struct amount total = { 0 };

	for (size_t i = 0; i < pairs.count; i++)
		total = amount_sum(total, change_of(&pairs.items[i]).size);
	return max_u64(LEAST_BYTES, total.bytes / LEAST_PARTS);
}

static struct owner_row make_row(struct comparison *comparison, const struct tally_pair *pair)
{
	struct arena *arena = &comparison->arena;
	const char *change = amount_change_text(arena, change_of(pair));
	const char *after = amount_text(arena, pair->after);

	comparison->marked |= change_of(pair).size.error > 0;
	if (!comparison->span_ns)
		return (struct owner_row){ pair->owner,
			                   { amount_text(arena, pair->before), after, change } };
	return (struct owner_row){
		pair->owner,
		{ change, amount_rate_text(arena, change_of(pair), comparison->span_ns), after },
	};
}

static void write_owners(struct comparison *comparison, struct tally_pairs pairs)
{
	struct owner_row *rows =
		need_memory(arena_array(&comparison->arena, pairs.count, sizeof *rows));
	uint64_t least = least_that_matters(pairs);
	struct left_out rest = { 0 };
	size_t count = 0;

	qsort(pairs.items, pairs.count, sizeof *pairs.items,
	      comparison->span_ns ? by_growth : by_change);
	for (size_t i = 0; i < pairs.count; i++) {
		const struct tally_pair *pair = &pairs.items[i];
		struct amount size = change_of(pair).size;
		bool stands_out = size.bytes >= LEAST_BYTES && size.bytes > size.error;

		/* Where the change is spread thinly, its largest part is still shown. */
		bool matters = stands_out && (size.bytes >= least || i == 0);

		comparison->grown += matters && has_grown(pair);
		if (comparison->all || (matters && count < MAX_ROWS_SHOWN))
			rows[count++] = make_row(comparison, pair);
		else if (size.bytes)
			rest = (struct left_out){ rest.count + 1,
				                  amount_sum(rest.before, pair->before),
				                  amount_sum(rest.after, pair->after) };
	}
	if (count)
		owner_table_write(&comparison->text, 2,
		                  comparison->span_ns ? "change|rate|now" : "before|after|change",
		                  rows, count);
	if (!rest.count)
		return;

	struct change net = amount_change(rest.before, rest.after);

	comparison->marked |= net.size.error > 0;
	layout_printf(&comparison->text, 2, "  Left out: %s %s change%s, %s in all.",
	              COUNT(rest.count), count ? "lesser" : "small", plural(rest.count),
	              amount_change_text(&comparison->arena, net));
}

static uint64_t bytes_of(const struct place *place, enum moment moment)
{
	if (!place)
		return 0;
	return moment == MOMENT_PEAK ? place->peak_bytes : place->bytes;
}

static void write_total(struct comparison *comparison, const char *title, uint64_t before,
                        uint64_t after)
{
	if (before == after)
		layout_printf(&comparison->text, 2, "%s: %s in both", title, SIZE(after));
	else
		layout_printf(&comparison->text, 2, "%s: from %s to %s, %s", title, SIZE(before),
		              SIZE(after),
		              amount_change_text(&comparison->arena, exact_change(before, after)));
}

/* Either place is NULL where only the other record has it. */
static void write_place(struct comparison *comparison, const char *title,
                        const struct place *before, const struct place *after)
{
	struct arena *arena = &comparison->arena;
	enum moment moment = comparison->span_ns ? MOMENT_NOW : MOMENT_PEAK;

	strbuf_puts(&comparison->text, "\n");
	write_total(comparison, arena_printf(arena, "on %s", title), bytes_of(before, moment),
	            bytes_of(after, moment));
	write_owners(comparison,
	             tally_pair(arena, tally_make(arena, comparison->before, before, moment),
	                        tally_make(arena, comparison->after, after, moment),
	                        !comparison->span_ns));
}

/* How sure it is that two records mean the same device, from 0 to SAME_DEVICE. */
#define SAME_DEVICE 2
static int likeness(const struct place *one, const struct place *other)
{
	if (strcmp(or_unknown(one->device->name), or_unknown(other->device->name)) != 0)
		return 0;
	return one->device_index == other->device_index ? SAME_DEVICE : 1;
}

/* Devices are paired by name and index, then by name, and then in order. */
static void write_devices(struct comparison *comparison, struct places before, struct places after)
{
	const struct place *partners[PLACES_MAX] = { NULL };
	bool taken[PLACES_MAX] = { false };

	for (int least = SAME_DEVICE; least >= 0; least--)
		for (size_t i = 1; i < after.count; i++)
			for (size_t j = 1; j < before.count && !partners[i]; j++)
				if (!taken[j] &&
				    likeness(&before.items[j], &after.items[i]) >= least) {
					partners[i] = &before.items[j];
					taken[j] = true;
				}
	for (size_t i = 1; i < after.count; i++) {
		const char *title = after.items[i].title;

		if (partners[i] && likeness(partners[i], &after.items[i]) != SAME_DEVICE)
			title = arena_printf(&comparison->arena, "%s, was %s", title,
			                     partners[i]->title);
		write_place(comparison, title, partners[i], &after.items[i]);
	}
	for (size_t j = 1; j < before.count; j++)
		if (!taken[j])
			write_place(comparison, before.items[j].title, &before.items[j], NULL);
}

/* The owners are only what clqmem sees, so the process's own growth stands beside them. */
static void write_resident(struct comparison *comparison)
{
	const struct profile *before = comparison->before;
	const struct profile *after = comparison->after;
	uint64_t unowned = excess(excess(after->memory.rss_bytes, before->memory.rss_bytes),
	                          excess(after->host.bytes, before->host.bytes));

	strbuf_puts(&comparison->text, "\n");
	write_total(comparison, "resident", before->memory.rss_bytes, after->memory.rss_bytes);
	if (unowned >= MIB)
		layout_printf(&comparison->text, 2,
		              "  That is %s more than the host's owners grew.%s", SIZE(unowned),
		              after->settings.heap ? ""
		                                   : " To name the lines of the program's own "
		                                     "allocations, use clqmem run --heap.");
}

static void write_moments_verdict(struct strbuf *out, const struct comparison *comparison,
                                  bool swapped)
{
	layout_printf(out, 0, "clqmem: two moments of one process, %s apart: %s owner%s grew%s",
	              DURATION(comparison->span_ns),
	              comparison->grown ? COUNT(comparison->grown) : "no",
	              comparison->grown ? plural(comparison->grown) : "",
	              comparison->grown ? "" : " notably");
	if (swapped)
		layout_wrap(
			out, 0,
			"The later record was named first. Owners are compared in order of time.");
}

bool diff_owners(struct strbuf *out, const struct profile *before, const struct profile *after,
                 bool all)
{
	bool moments = diff_is_two_moments(before, after);
	bool swapped = moments && after->process.elapsed_ns < before->process.elapsed_ns;
	struct comparison comparison = { .before = swapped ? after : before,
		                         .after = swapped ? before : after,
		                         .all = all };
	struct places old = places_list(&comparison.arena, comparison.before);
	struct places new = places_list(&comparison.arena, comparison.after);

	if (moments)
		comparison.span_ns = comparison.after->process.elapsed_ns -
		                     comparison.before->process.elapsed_ns;
	write_place(&comparison, new.items[0].title, old.items, new.items);
	write_devices(&comparison, old, new);
	if (moments) {
		write_resident(&comparison);
		write_moments_verdict(out, &comparison, swapped);
	} else {
		strbuf_puts(out, "clqmem: two runs, each at its peak\n");
	}
	strbuf_puts(out, strbuf_text(&comparison.text));
	out->failed |= comparison.text.failed || comparison.arena.failed;
	strbuf_release(&comparison.text);
	arena_release(&comparison.arena);
	return comparison.marked;
}
