#include "text/sections.h"

uint64_t text_kernel_rank(const void *item)
{
	const struct profile_kernel *kernel = item;

	return kernel->launches + kernel->refused;
}

void text_kernels(struct strbuf *out, const struct profile *profile)
{
	struct table table = { 0 };
	bool with_local = false;
	const void *kernels[ROWS_SHOWN];
	size_t count = text_choose(kernels, ROWS_SHOWN, profile->kernels, profile->kernel_count,
	                           sizeof *profile->kernels, text_kernel_rank);

	if (!count)
		return;
	for (size_t i = 0; i < count; i++)
		with_local |= ((const struct profile_kernel *)kernels[i])->local_bytes > 0;
	table.align = with_local ? "lrrrrr" : "lrrrr";
	table_headings(&table, with_local ? "kernel|launches|per launch|arguments|buffers|local"
	                                  : "kernel|launches|per launch|arguments|buffers");
	for (size_t i = 0; i < count; i++) {
		const struct profile_kernel *kernel = kernels[i];

		table_cell(&table, "%s", or_unknown(kernel->name));
		table_cell(&table, "%s", COUNT(kernel->launches));
		table_cell(&table, "%s",
		           kernel->bytes_per_launch ? SIZE(kernel->bytes_per_launch) : "-");
		table_cell(&table, "%s", SIZE(kernel->argument_bytes));
		table_cell(&table, "%s", SIZE(kernel->buffer_bytes));
		if (!with_local)
			continue;
		if (kernel->static_local_bytes != PROFILE_UNKNOWN)
			table_cell(&table, "%s", SIZE(kernel->local_bytes));
		else if (kernel->local_bytes)
			table_cell(&table, ">=%s", SIZE(kernel->local_bytes));
		else
			table_cell(&table, "-");
	}
	strbuf_puts(out, "\n");
	table_finish(&table, out);
	if (count < profile->kernel_count)
		layout_printf(out, 2, "  and %s with fewer launches, in the record",
		              COUNT(profile->kernel_count - count));
}
