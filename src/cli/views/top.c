#include "cli/views/top.h"

#include "cli/views/figure.h"
#include "cli/views/naming.h"
#include "cli/views/top_owners.h"
#include "profile/causes.h"
#include "profile/end.h"
#include "profile/schema.h"
#include "text/sections.h"

#include <inttypes.h>
#include <time.h>

/* The layer rewrites or touches its record about once a second. */
#define STALE_S 5
#define HISTORY_COLUMNS 48
#define HISTORY_LEVELS 8
#define MAX_QUEUES_SHOWN 32

static uint64_t age_s(const struct watch *watch)
{
	return excess((uint64_t)time(NULL), (uint64_t)watch->file.st_mtime);
}

static const char *describe_state(const struct watch *watch, struct arena *arena)
{
	if (watch->latest.profile.complete)
		return "exited";
	if (profile_has_ended(&watch->latest.profile))
		return watch->latest.profile.end.has_all_commands ? "ended"
		                                                  : "ended after this record";
	if (!S_ISREG(watch->file.st_mode))
		return "last seen";
	if (age_s(watch) >= STALE_S)
		return arena_printf(arena, "silent for %s (killed or stopped?)",
		                    DURATION(scale(age_s(watch), SECOND_NS, 1)));
	return "running";
}

static bool is_running(const struct watch *watch)
{
	return !profile_has_ended(&watch->latest.profile) && age_s(watch) < STALE_S;
}

/* The record before the latest, if rates can be taken from it; or NULL. */
static const struct profile *earlier_record(const struct watch *watch)
{
	const struct profile_process *now = &watch->latest.profile.process;
	const struct profile_process *then = &watch->previous.profile.process;
	bool comparable = watch->previous.label && is_running(watch) &&
	                  now->elapsed_ns > then->elapsed_ns && now->pid == then->pid &&
	                  now->started_unix_ms == then->started_unix_ms;

	return comparable ? &watch->previous.profile : NULL;
}

static void write_rate(struct table *table, const struct watch *watch,
                       const struct profile_queue *queue)
{
	const struct profile *then = earlier_record(watch);

	for (size_t i = 0; then && i < then->queue_count; i++) {
		if (then->queues[i].id == queue->id) {
			uint64_t commands = excess(queue->commands, then->queues[i].commands);
			uint64_t span_ns =
				watch->latest.profile.process.elapsed_ns - then->process.elapsed_ns;

			table_cell(table, "%s", COUNT(scale(commands, SECOND_NS, span_ns)));
			return;
		}
	}
	table_cell(table, "-");
}

static void add_queue(struct table *table, const struct watch *watch,
                      const struct profile_queue *queue)
{
	table_cell(table, "%" PRIu64 "%s%s", queue->id, queue->name ? " " : "",
	           queue->name ? queue->name : "");
	table_cell(table, "%s", COUNT(queue->commands));
	write_rate(table, watch, queue);
	table_cell(table, "%s", FIGURE(figure_depth(queue->depth_basis, queue->depth)));
	table_cell(table, "%s", COUNT(queue->unflushed));
	table_cell(table, "%s", FIGURE(figure_held(queue, queue->held_bytes)));
	table_cell(table, "%s", SIZE(queue->pinned_bytes));
	table_cell(table, "%s", FIGURE(figure_held(queue, queue->peak_held_bytes)));
}

/* What holds memory now comes first; then live queues, then released ones, each by its peak. */
static bool is_ahead(const struct profile_queue *one, const struct profile_queue *other)
{
	int order = compare_numbers(one->held_bytes + one->pinned_bytes,
	                            other->held_bytes + other->pinned_bytes);

	if (!order)
		order = compare_numbers(other->released, one->released);
	if (!order)
		order = compare_numbers(one->peak_held_bytes, other->peak_held_bytes);
	return order ? order > 0 : one < other;
}

static void write_queues(struct strbuf *out, const struct watch *watch)
{
	const struct profile *profile = &watch->latest.profile;
	struct table table = { .align = "lrrrrrrr", .indent = 2 };
	const struct profile_queue *last = NULL;

	table_headings(&table, "queue|commands|per s|depth|unflushed|held|pinned|peak held");
	for (size_t row = 0; row < MAX_QUEUES_SHOWN; row++) {
		const struct profile_queue *next = NULL;

		for (size_t i = 0; i < profile->queue_count; i++) {
			const struct profile_queue *queue = &profile->queues[i];

			if ((!last || is_ahead(last, queue)) && (!next || is_ahead(queue, next)))
				next = queue;
		}
		if (!next)
			break;
		add_queue(&table, watch, next);
		last = next;
	}
	table_finish(&table, out);
	if (profile->queue_count > MAX_QUEUES_SHOWN)
		strbuf_printf(out, "  and %s more\n",
		              COUNT(profile->queue_count - MAX_QUEUES_SHOWN));
}

static uint64_t resident_bytes(const struct profile_memory *memory)
{
	return memory->rss_bytes;
}

/* The whole run, in columns of equal time. Each shows its highest point. */
static void write_history(struct strbuf *out, const struct profile *profile, const char *label,
                          uint64_t (*figure)(const struct profile_memory *), bool blocks)
{
	static const char *const bars[2][HISTORY_LEVELS] = {
		{ "_", ".", ":", "-", "=", "+", "*", "#" },
		{ "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
	};
	uint64_t columns[HISTORY_COLUMNS] = { 0 };
	uint64_t highest = figure(&profile->memory);
	uint64_t standing = 0;
	size_t next = 0;

	for (size_t column = 0; column < HISTORY_COLUMNS; column++) {
		uint64_t end_ns = scale(profile->process.elapsed_ns, column + 1, HISTORY_COLUMNS);
		size_t first = next;

		for (; next < profile->point_count &&
		       profile->timeline[next].memory.time_ns <= end_ns;
		     next++) {
			standing = figure(&profile->timeline[next].memory);
			columns[column] = max_u64(columns[column], standing);
		}
		if (next == first)
			columns[column] = standing;
		highest = max_u64(highest, columns[column]);
	}
	strbuf_printf(out, "  %-13s %9s  ", label, SIZE(figure(&profile->memory)));
	for (size_t column = 0; column < HISTORY_COLUMNS; column++)
		strbuf_puts(out, bars[blocks][scale(columns[column], HISTORY_LEVELS - 1, highest)]);
	strbuf_puts(out, "\n");
}

static void write_process(struct strbuf *out, const struct watch *watch, bool blocks,
                          struct arena *arena)
{
	const struct profile *profile = &watch->latest.profile;
	const struct profile_process *process = &profile->process;
	struct table title = { .align = "l" };

	table_cell(&title, "%s at %s, %s: %s", watch->latest.label, DURATION(process->elapsed_ns),
	           describe_state(watch, arena), or_unknown(process->command));
	table_finish(&title, out);
	if (process->phase)
		layout_printf(out, 4, "  phase: %s", process->phase);
	write_history(out, profile, "resident", resident_bytes, blocks);
	write_history(out, profile, "in the driver", memory_allocated_bytes, blocks);
	layout_printf(out, 4, "  live events %s, buffers %s (%s), kernels %s",
	              COUNT(profile->objects[OBJECT_EVENT].live),
	              COUNT(profile->objects[OBJECT_BUFFER].live),
	              SIZE(profile->objects[OBJECT_BUFFER].live_bytes),
	              COUNT(profile->objects[OBJECT_KERNEL].live));
	for (size_t i = 0; i < profile->finding_count; i++)
		layout_printf(out, 4, "  %s: %s", severity_words[profile->findings[i].severity],
		              naming_finding(arena, &profile->findings[i]));
	top_owners(out, profile, earlier_record(watch), is_running(watch));
	strbuf_puts(out, "\n");
	write_queues(out, watch);
}

void top_view(struct strbuf *out, const struct watch *watches, size_t count, bool blocks)
{
	struct arena arena = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct watch *watch = &watches[i];

		if (i > 0)
			strbuf_puts(out, "\n");
		if (watch->failed.error && !watch->file.st_mode)
			layout_printf(out, 2, "waiting for %s", watch->path);
		else if (watch->failed.error)
			layout_printf(out, 2, "%s: %s", watch->path, watch->failed.error);
		if (watch->latest.label)
			write_process(out, watch, blocks, &arena);
	}
	out->failed |= arena.failed;
	arena_release(&arena);
}
