#include "text/sections.h"

#include <string.h>

/* Less than this is not worth a line. */
#define NOTABLE_WAIT_NS (10 * MILLISECOND_NS)

static const char *const depth_marks[] = {
	[DEPTH_EXACT] = "",
	[DEPTH_SAMPLED] = "~",
	[DEPTH_UPPER_BOUND] = "<=",
};

static uint64_t queue_rank(const void *item)
{
	const struct profile_queue *queue = item;

	return queue->peak_held_bytes + queue->peak_pinned_bytes + queue->commands;
}

/* A sampled depth that is within its own error is known only to be small. */
static bool is_shallow(const struct profile_queue *queue)
{
	return queue->depth_basis == DEPTH_SAMPLED &&
	       queue->peak_depth < 2 * queue->checkpoint_stride;
}

static void add_row(struct table *table, const struct profile_queue *queue, bool with_pins)
{
	const char *estimate = queue->bytes_basis == BYTES_ESTIMATE ? "~"
	                       : queue->bytes_incomplete            ? ">="
	                                                            : "";

	if (queue->folded)
		table_cell(table, "%s queues", COUNT(queue->folded));
	else
		table_cell(table, "%s%s%s", COUNT(queue->id), queue->name ? " " : "",
		           queue->name ? queue->name : "");
	table_cell(table, "%s", or_unknown(queue->device));
	table_cell(table, "%s", COUNT(queue->commands));
	if (is_shallow(queue))
		table_cell(table, "<=%s",
		           COUNT(min_u64(queue->peak_depth_bound ? queue->peak_depth_bound
		                                                 : queue->commands,
		                         queue->peak_depth + 2 * queue->checkpoint_stride)));
	else
		table_cell(table, "%s%s", depth_marks[queue->depth_basis],
		           COUNT(queue->peak_depth));
	table_cell(table, "%s", COUNT(queue->peak_unflushed));
	table_cell(table, "%s%s", estimate,
	           queue->bytes_per_command || queue->commands > queue->waits
	                   ? SIZE(queue->bytes_per_command)
	                   : "-");
	table_cell(table, "%s%s", estimate, SIZE(queue->peak_held_bytes));
	if (with_pins)
		table_cell(table, "%s", SIZE(queue->peak_pinned_bytes));
	table_cell(table, "%s", COUNT(queue->waits));
}

static void write_legend(struct strbuf *out, const void **queues, size_t count, bool with_pins)
{
	struct strbuf legend = { 0 };
	uint64_t stride = 0;
	bool bound = false;
	bool estimate = false;
	bool incomplete = false;

	for (size_t i = 0; i < count; i++) {
		const struct profile_queue *queue = queues[i];

		if (queue->depth_basis == DEPTH_SAMPLED && !is_shallow(queue))
			stride = max_u64(stride, queue->checkpoint_stride);
		bound |= queue->depth_basis == DEPTH_UPPER_BOUND;
		estimate |= queue->bytes_basis == BYTES_ESTIMATE;
		incomplete |= queue->bytes_incomplete;
	}
	if (stride)
		strbuf_printf(&legend, "; ~depth is sampled, and good to within %s",
		              COUNT(2 * stride));
	if (bound)
		strbuf_puts(&legend, "; <= is an upper bound");
	if (estimate)
		strbuf_puts(&legend, "; ~bytes are an estimate from growth against depth");
	if (incomplete)
		strbuf_puts(&legend, "; >= leaves out what the driver takes from its device node, "
		                     "which clqmem cannot see here");
	if (with_pins)
		strbuf_puts(
			&legend,
			"; pinned: released, but kept alive by pending commands (not page-locked)");
	if (legend.length)
		layout_printf(out, 2, "  %s", strbuf_text(&legend) + 2);
	strbuf_release(&legend);
}

/* A short stall could be a compilation, or another process's turn on the core. */
static bool is_notable_stall(const struct profile *profile, uint64_t ns)
{
	return ns >= max_u64(10 * NOTABLE_WAIT_NS, profile->process.elapsed_ns / 10);
}

static void write_stalls(struct strbuf *out, const struct profile *profile)
{
	const struct profile_process *process = &profile->process;

	if (is_notable_stall(profile, process->create_blocked_ns))
		layout_printf(out, 4, "  calls that make objects blocked the host for at least %s",
		              DURATION(process->create_blocked_ns));
	if (is_notable_stall(profile, process->release_blocked_ns))
		layout_printf(out, 4, "  releases blocked the host for at least %s",
		              DURATION(process->release_blocked_ns));
}

static void write_remarks(struct strbuf *out, const struct profile *profile,
                          const struct profile_queue *queue, bool is_verbose)
{
	struct strbuf line = { 0 };

	if (is_notable_stall(profile, queue->enqueue_blocked_ns))
		strbuf_printf(&line, "; enqueues blocked the host for at least %s",
		              DURATION(queue->enqueue_blocked_ns));
	if (queue->wait_ns >= NOTABLE_WAIT_NS && (is_verbose || text_is_blamed(profile, queue->id)))
		strbuf_printf(&line, "; waits took %s, with %s%s of CPU%s",
		              DURATION(queue->wait_ns), queue->wait_cpu_sampled ? "about " : "",
		              DURATION(queue->wait_cpu_ns),
		              2 * queue->wait_cpu_ns > queue->wait_ns
		                      ? " (the driver spins, or works, in the waiting thread)"
		                      : "");
	if (queue->peak_mapped_bytes >= MIB)
		strbuf_printf(&line,
		              "; beside what it held, the driver took up to %s from the device "
		              "for its commands",
		              SIZE(queue->peak_mapped_bytes));
	if (queue->limit_waits)
		strbuf_printf(&line, "; CLQMEM_LIMIT=%s waited %s time%s, for %s in all",
		              SETTING(profile->settings.limit_bytes), COUNT(queue->limit_waits),
		              plural(queue->limit_waits), DURATION(queue->limit_wait_ns));
	if (queue->limit_stalls)
		strbuf_printf(&line, "%s stood down %s time%s",
		              queue->limit_waits ? ", and" : "; CLQMEM_LIMIT",
		              COUNT(queue->limit_stalls), plural(queue->limit_stalls));
	if (line.length)
		layout_printf(out, 4, "  %s %s:%s", queue->folded ? "queues like" : "queue",
		              COUNT(queue->id), strbuf_text(&line) + 1);
	strbuf_release(&line);
}

static void write_command_types(struct strbuf *out, const struct profile *profile)
{
	struct strbuf line = { 0 };

	/* The table of kernels says it all where there are only launches. */
	if (profile->command_type_count == 1 && profile->kernel_count)
		return;
	for (size_t i = 0; i < profile->command_type_count; i++) {
		const struct profile_command_type *type = &profile->command_types[i];

		strbuf_printf(&line, "%s %s %s", i ? "," : "", or_unknown(type->name),
		              COUNT(type->commands));
		if (type->bytes_per_command > 0)
			strbuf_printf(&line, " (%s each)", SIZE((uint64_t)type->bytes_per_command));
	}
	if (line.length)
		layout_printf(out, 4, "  by type:%s", strbuf_text(&line));
	strbuf_release(&line);
}

void text_queues(struct strbuf *out, const struct profile *profile, const struct text_room *room)
{
	struct table table = { 0 };
	bool with_pins = false;
	const void *queues[ROWS_SHOWN];
	size_t count = text_choose(queues, room->queue_rows, profile->queues, profile->queue_count,
	                           sizeof *profile->queues, queue_rank);

	if (!count)
		return;
	for (size_t i = 0; i < count; i++)
		with_pins |= ((const struct profile_queue *)queues[i])->peak_pinned_bytes >=
		             (room->is_verbose ? 1 : 64 * KIB);
	table.align = with_pins ? "llrrrrrrr" : "llrrrrrr";
	table_headings(&table,
	               with_pins ? "|||peak|peak|per|peak|peak|" : "|||peak|peak|per|peak|");
	table_headings(&table,
	               with_pins ? "queue|device|commands|depth|unflushed|command|held|pinned|waits"
	                         : "queue|device|commands|depth|unflushed|command|held|waits");
	for (size_t i = 0; i < count; i++)
		add_row(&table, queues[i], with_pins);
	strbuf_puts(out, "\n");
	table_finish(&table, out);
	if (count < profile->queue_count)
		layout_printf(out, 2, "  and %s smaller ones, in the record",
		              COUNT(profile->queue_count - count));
	write_legend(out, queues, count, with_pins);
	for (size_t i = 0; i < count; i++)
		write_remarks(out, profile, queues[i], room->is_verbose);
	write_stalls(out, profile);
	if (room->is_verbose || text_is_blamed(profile, 0))
		write_command_types(out, profile);
}
