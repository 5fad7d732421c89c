/* With CLQMEM_KERNELS: each kernel's sizes, and what its compiler made of it. */
#include "kernels/occupancy.h"
#include "text/sections.h"

#include <string.h>

static void optional_cell(struct table *table, int64_t figure,
                          const char *(*format)(char *, uint64_t))
{
	char text[FORMAT_BYTES];

	table_cell(table, "%s", figure < 0 ? "-" : format(text, (uint64_t)figure));
}

static void shape_cell(struct table *table, const struct profile_kernel *kernel,
                       const uint64_t size[3])
{
	table_cell(table, "%s",
	           !kernel->global_size[0] ? "-"
	           : size[0]               ? SHAPE(size, kernel->dimensions)
	                                   : "auto");
}

static void write_sizes(struct strbuf *out, const struct profile_kernel **kernels, size_t count)
{
	struct table table = { .align = "lllrrrr" };

	table_headings(&table, "kernel|global size|local size|static|dynamic|private|max group");
	for (size_t i = 0; i < count; i++) {
		const struct profile_kernel *kernel = kernels[i];
		int64_t largest = kernel->max_work_group;

		if (kernel->registers > 0 && kernel->limits.registers)
			largest = (int64_t)group_for_registers(&kernel->limits,
			                                       (uint64_t)kernel->registers);
		table_cell(&table, "%s", or_unknown(kernel->name));
		shape_cell(&table, kernel, kernel->global_size);
		shape_cell(&table, kernel, kernel->local_size);
		optional_cell(&table, kernel->static_local_bytes, format_size);
		table_cell(&table, "%s", SIZE(kernel->dynamic_local_bytes));
		optional_cell(&table, kernel->private_bytes, format_size);
		optional_cell(&table, largest, format_count);
	}
	table_finish(&table, out);
}

static void write_compiled(struct strbuf *out, const struct profile_kernel **kernels, size_t count)
{
	struct table table = { .align = "lrrrrl" };

	table_headings(&table, "kernel|registers|frame|spill stores / loads|groups/unit|limit");
	for (size_t i = 0; i < count; i++) {
		const struct profile_kernel *kernel = kernels[i];
		struct occupancy occupancy = occupancy_of_kernel(kernel);

		table_cell(&table, "%s", or_unknown(kernel->name));
		optional_cell(&table, kernel->registers, format_count);
		optional_cell(&table, kernel->stack_frame_bytes, format_size);
		if (kernel->spill_store_bytes >= 0 && kernel->spill_load_bytes >= 0)
			table_cell(&table, "%s / %s", SIZE((uint64_t)kernel->spill_store_bytes),
			           SIZE((uint64_t)kernel->spill_load_bytes));
		else
			optional_cell(&table, kernel->spill_bytes, format_size);
		table_cell(&table, "%s", occupancy.limiter ? COUNT(occupancy.groups) : "-");
		table_cell(&table, "%s", occupancy.limiter ? limiter_name(occupancy.limiter) : "-");
	}
	table_finish(&table, out);
}

static void write_device(struct strbuf *out, const struct profile_kernel **kernels, size_t count)
{
	bool has_figures = false;

	for (size_t i = 0; i < count; i++)
		has_figures |= kernels[i]->registers >= 0 || kernels[i]->spill_bytes >= 0;
	strbuf_puts(out, "\n");
	layout_printf(out, 2, "On %s:", or_unknown(kernels[0]->device));
	write_sizes(out, kernels, count);
	if (!has_figures) {
		layout_wrap(out, 2, "  its driver reports no registers or spills");
		return;
	}
	strbuf_puts(out, "\n");
	write_compiled(out, kernels, count);
}

void text_resources(struct strbuf *out, const struct profile *profile)
{
	const void *chosen[ROWS_SHOWN];
	size_t count = text_choose(chosen, ROWS_SHOWN, profile->kernels, profile->kernel_count,
	                           sizeof *profile->kernels, text_kernel_rank);

	for (size_t first = 0; profile->settings.kernels && first < count; first++) {
		const struct profile_kernel *kernels[ROWS_SHOWN] = { chosen[first] };
		size_t taken = 1;

		for (size_t i = first + 1; kernels[0] && i < count; i++) {
			const struct profile_kernel *other = chosen[i];

			if (other && strcmp(or_unknown(other->device),
			                    or_unknown(kernels[0]->device)) == 0) {
				kernels[taken++] = other;
				chosen[i] = NULL;
			}
		}
		if (kernels[0])
			write_device(out, kernels, taken);
	}
}
