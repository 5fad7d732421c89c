#include "cli/views/diff.h"

#include "cli/views/diff_owners.h"
#include "cli/views/figure.h"
#include "cli/views/naming.h"
#include "cli/views/owner_table.h"
#include "cli/views/pairing.h"
#include "profile/schema.h"
#include "text/sections.h"

#include <inttypes.h>

#define MAX_ROWS 16

/* The figures of one thing in one run. Both runs list the same rows in the same order. */
struct rows {
	struct row {
		const char *label;
		struct figure figure;
		bool known;
	} items[MAX_ROWS];
	size_t count;
};

struct diff {
	bool all;
	bool two_moments;
	bool is_partial; /* either record */
	bool marked;     /* a figure that is not certain has been shown */
	struct table table;
	struct strbuf *out;
	struct arena arena;
};

static void add_row(struct rows *rows, const char *label, struct figure figure, bool known)
{
	rows->items[rows->count++] = (struct row){ label, figure, known };
}

static void add_optional(struct rows *rows, const char *label, int64_t value, enum unit unit)
{
	add_row(rows, label, (struct figure){ (uint64_t)value, unit, CERTAIN },
	        value != PROFILE_UNKNOWN);
}

static void list_process(struct rows *rows, const void *item)
{
	static const char *const labels[OBJECT_KINDS] = {
		[OBJECT_EVENT] = "peak live events",
		[OBJECT_BUFFER] = "peak live buffers",
		[OBJECT_KERNEL] = "peak live kernels",
		[OBJECT_QUEUE] = "peak live queues",
		[OBJECT_PROGRAM] = "peak live programs",
		[OBJECT_CONTEXT] = "peak live contexts",
		[OBJECT_SAMPLER] = "peak live samplers",
		[OBJECT_SVM] = "peak live SVM allocations",
		[OBJECT_COMMAND_BUFFER] = "peak live command buffers",
		[OBJECT_SEMAPHORE] = "peak live semaphores",
	};
	const struct profile *profile = item;

	add_row(rows, "peak resident", figure_bytes(profile->process.peak_rss_bytes), true);
	add_optional(rows, "time", (int64_t)profile->process.elapsed_ns, UNIT_NS);
	for (size_t kind = 0; kind < OBJECT_KINDS; kind++)
		add_row(rows, labels[kind], figure_peak_live(&profile->objects[kind]), true);
}

static void list_queue(struct rows *rows, const void *item)
{
	const struct profile_queue *queue = item;

	add_row(rows, "commands", figure_count(queue->commands), true);
	add_row(rows, "peak depth", figure_depth(queue->depth_basis, queue->peak_depth), true);
	add_row(rows, "peak unflushed", figure_count(queue->peak_unflushed), true);
	add_row(rows, "per command", figure_held(queue, queue->bytes_per_command), true);
	add_row(rows, "peak held", figure_held(queue, queue->peak_held_bytes), true);
	add_row(rows, "peak pinned", figure_bytes(queue->peak_pinned_bytes), true);
	add_row(rows, "flushes", figure_count(queue->flushes), true);
	add_row(rows, "waits", figure_count(queue->waits), true);
	add_optional(rows, "time in waits", (int64_t)queue->wait_ns, UNIT_NS);
	add_optional(rows, "time busy", queue->busy_ns, UNIT_NS);
}

static void list_kernel(struct rows *rows, const void *item)
{
	const struct profile_kernel *kernel = item;

	add_row(rows, "launches", figure_count(kernel->launches), true);
	add_row(rows, "refused", figure_count(kernel->refused), true);
	add_row(rows, "per launch", figure_bytes(kernel->bytes_per_launch), kernel->launches > 0);
	add_row(rows, "most work-items", figure_count(kernel->max_work_items),
	        kernel->launches > 0);
	add_row(rows, "local memory", figure_bytes(kernel->local_bytes), true);
	add_optional(rows, "private memory", kernel->private_bytes, UNIT_BYTES);
	add_optional(rows, "registers", kernel->registers, UNIT_COUNT);
	add_optional(rows, "stack frame", kernel->stack_frame_bytes, UNIT_BYTES);
	add_optional(rows, "spill stores", kernel->spill_store_bytes, UNIT_BYTES);
	add_optional(rows, "device time",
	             kernel->timed_launches ? (int64_t)kernel->device_ns : PROFILE_UNKNOWN,
	             UNIT_NS);
}

static void write_change(struct table *table, const struct row *before, const struct row *after)
{
	uint64_t old = before->figure.value;
	uint64_t new = after->figure.value;
	struct figure change = { max_u64(old, new) - min_u64(old, new), after->figure.unit,
		                 CERTAIN };
	bool bounded = before->figure.certainty == AT_MOST || after->figure.certainty == AT_MOST;
	bool certain = before->figure.certainty == CERTAIN && after->figure.certainty == CERTAIN;

	/* The difference of two upper bounds says nothing of the true change, so none is shown. */
	if (!before->known || !after->known || bounded || old == new)
		table_cell(table, "%s", "");
	else
		table_cell(table, "%s%c%s", certain ? "" : "~", new > old ? '+' : '-',
		           FIGURE(change));
}

static bool is_shown(const struct diff *diff, const struct row *before, const struct row *after)
{
	if (before->known && after->known)
		return diff->all || before->figure.value != after->figure.value;
	return (before->known && (diff->all || before->figure.value)) ||
	       (after->known && (diff->all || after->figure.value));
}

/* Gives whether it had anything to show. */
static bool write_section(struct diff *diff, const char *title, struct pair pair,
                          void (*list)(struct rows *, const void *))
{
	struct rows before = { .count = 0 };
	struct rows after = { .count = 0 };
	bool shown = false;

	if (pair.before)
		list(&before, pair.before);
	if (pair.after)
		list(&after, pair.after);
	for (size_t i = 0; i < max_u64(before.count, after.count); i++) {
		const struct row *old = &before.items[i];
		const struct row *new = &after.items[i];

		if (!is_shown(diff, old, new) && (i > 0 || (pair.before && pair.after)))
			continue;
		if (!shown) {
			table_cell(&diff->table, "%s", title);
			table_headings(&diff->table, "||");
		}
		shown = true;
		table_cell(&diff->table, "  %s", pair.before ? old->label : new->label);
		table_cell(&diff->table, "%s", old->known ? FIGURE(old->figure) : "-");
		table_cell(&diff->table, "%s", new->known ? FIGURE(new->figure) : "-");
		write_change(&diff->table, old, new);
		diff->marked |=
			old->figure.certainty != CERTAIN || new->figure.certainty != CERTAIN;
	}
	return shown;
}

static const char *presence(struct pair pair)
{
	if (!pair.before)
		return ", new";
	return pair.after ? "" : ", gone";
}

static const char *queue_title(struct arena *arena, struct pair pair)
{
	const struct profile_queue *before = pair.before;
	const struct profile_queue *after = pair.after;
	const char *name = naming_queue(arena, after ? after : before);

	if (before && after && before->id != after->id)
		return arena_printf(arena, "%s, was queue %" PRIu64, name, before->id);
	return arena_printf(arena, "%s%s", name, presence(pair));
}

static const char *kernel_title(struct arena *arena, struct pair pair)
{
	const struct profile_kernel *kernel = pair.after ? pair.after : pair.before;

	return arena_printf(arena, "kernel %s%s", or_unknown(kernel->name), presence(pair));
}

static void write_figures(struct diff *diff, struct pair profiles, const struct pairing *pairing)
{
	size_t same_queues = 0;
	size_t same_kernels = 0;

	diff->table = (struct table){ .align = "lrrr" };
	table_headings(&diff->table, "|before|after|change");

	bool changed = write_section(diff, "process", profiles, list_process);

	for (size_t i = 0; i < pairing->queues.count; i++) {
		struct pair pair = pairing->queues.items[i];

		same_queues +=
			!write_section(diff, queue_title(&diff->arena, pair), pair, list_queue);
	}
	for (size_t i = 0; i < pairing->kernels.count; i++) {
		struct pair pair = pairing->kernels.items[i];

		same_kernels +=
			!write_section(diff, kernel_title(&diff->arena, pair), pair, list_kernel);
	}
	strbuf_puts(diff->out, "\n");
	if (!changed &&
	    same_queues + same_kernels == pairing->queues.count + pairing->kernels.count) {
		arena_release(&diff->table.arena);
		strbuf_puts(diff->out, "No other figure changed.\n");
		if (diff->marked)
			strbuf_puts(diff->out, FIGURE_LEGEND "\n");
		return;
	}
	table_finish(&diff->table, diff->out);
	if (diff->marked)
		strbuf_puts(diff->out, FIGURE_LEGEND "\n");
	if (same_queues + same_kernels)
		layout_printf(diff->out, 0, "Unchanged: %s queue%s and %s kernel%s.",
		              COUNT(same_queues), plural(same_queues), COUNT(same_kernels),
		              plural(same_kernels));
}

static bool warns(const struct profile_finding *finding)
{
	return finding && finding->severity == SEVERITY_WARNING;
}

static void write_finding(struct diff *diff, const struct profile_finding *before,
                          const struct profile_finding *after)
{
	const struct profile_finding *latest = after ? after : before;
	const char *severity = severity_words[latest->severity];
	const char *state = before ? "still" : "new";
	const char *bytes = "";

	if (!after)
		state = "gone";
	else if (before && before->severity != after->severity)
		state = warns(after) ? "worse" : "eased";
	if (before && after && before->bytes != after->bytes)
		bytes = arena_printf(&diff->arena, ", from %s to %s", SIZE(before->bytes),
		                     SIZE(after->bytes));
	else if (latest->bytes)
		bytes = arena_printf(&diff->arena, ", %s", SIZE(latest->bytes));
	layout_printf(diff->out, 9, "  %-5s  %s%s: %s%s", state,
	              before && after && before->severity != after->severity ? "now a " : "",
	              severity, naming_finding(&diff->arena, latest), bytes);
}

static void write_findings(struct diff *diff, const struct pairs *findings)
{
	size_t fixed = 0;
	size_t added = 0;
	size_t remaining = 0;

	for (size_t i = 0; i < findings->count; i++) {
		bool before = warns(findings->items[i].before);
		bool after = warns(findings->items[i].after);

		fixed += before && !after;
		added += !before && after;
		remaining += before && after;
	}
	if (fixed + added + remaining)
		strbuf_printf(diff->out, "clqmem: %s warning%s fixed, %s new, %s remaining\n",
		              COUNT(fixed), plural(fixed), COUNT(added), COUNT(remaining));
	else if (!diff->two_moments && diff->is_partial)
		strbuf_puts(
			diff->out,
			"clqmem: nothing to warn of as far as recorded, which is not to the end\n");
	else
		strbuf_printf(diff->out, "clqmem: no warnings %s\n",
		              diff->two_moments ? "at either moment" : "in either run");
	for (size_t i = 0; i < findings->count; i++)
		write_finding(diff, findings->items[i].before, findings->items[i].after);
}

static void write_run(struct diff *diff, const char *which, const struct record *record)
{
	layout_printf(diff->out, 8, "%-6s  %s: %s%s", which, record->path,
	              or_unknown(record->profile.process.command),
	              record->profile.complete ? "" : " (not seen to its end)");
}

void diff_view(struct strbuf *out, const struct record *before, const struct record *after,
               bool all)
{
	struct diff diff = {
		.all = all,
		.two_moments = diff_is_two_moments(&before->profile, &after->profile),
		.is_partial = !before->profile.complete || !after->profile.complete,
		.out = out,
	};
	struct pairing pairing = pairing_make(&before->profile, &after->profile, &diff.arena);

	diff.marked = diff_owners(out, &before->profile, &after->profile, all);
	strbuf_puts(out, "\n");
	write_findings(&diff, &pairing.findings);
	strbuf_puts(out, "\n");
	write_run(&diff, "before", before);
	write_run(&diff, "after", after);
	write_figures(&diff, (struct pair){ &before->profile, &after->profile }, &pairing);
	out->failed |= diff.arena.failed;
	arena_release(&diff.arena);
}
