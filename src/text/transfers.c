/* Transfers by line, where they take a good part of the run. */
#include "profile/schema.h"
#include "text/sections.h"

#define NOTABLE_PART 10
#define LINES_SHOWN 3
#define LINE_COLUMNS 28
/* Smaller transfers gain little from pinned memory. */
#define BULK_BYTES MIB

static void add_row(struct table *table, const struct profile_transfer *line)
{
	struct strbuf site = { 0 };

	text_site_within(&site, &line->site, 1, LINE_COLUMNS);
	table_cell(table, "%s %s%s", COUNT(line->count), direction_words[line->direction],
	           plural(line->count));
	table_cell(table, "%s", SIZE(line->bytes));
	table_cell(table, "%s", DURATION(line->blocked_ns));
	if (line->alone_ns && line->direction != DIRECTION_MAP)
		table_cell(table, "%s/s",
		           SIZE(scale(line->alone_bytes, SECOND_NS, line->alone_ns)));
	else
		table_cell(table, "-");
	table_cell(table, "%s", strbuf_text(&site));
	strbuf_release(&site);
}

/* A transfer that follows other work also waits for that, so only the others' time is surely
 * theirs. */
void text_transfers(struct strbuf *out, const struct profile *profile,
                    const struct text_style *style)
{
	struct table table = { .align = "rrrrl", .indent = 2 };
	uint64_t alone_ns = 0;
	uint64_t unpinned_bytes = 0;

	for (const struct profile_transfer *line = profile->transfers;
	     line < END_OF(profile->transfers, profile->transfer_count); line++) {
		alone_ns += line->alone_ns;
		unpinned_bytes +=
			line->bytes / BULK_BYTES >= line->count ? line->unpinned_bytes : 0;
	}
	if (!profile->transfer_count ||
	    (!style->is_verbose && alone_ns <= profile->process.elapsed_ns / NOTABLE_PART))
		return;
	strbuf_printf(out,
	              "\ntransfers took at least %s of the run's %s; bytes, time blocked, rate:\n",
	              DURATION(alone_ns), DURATION(profile->process.elapsed_ns));
	for (size_t i = 0;
	     i < min_u64(profile->transfer_count, style->is_verbose ? ROWS_SHOWN : LINES_SHOWN);
	     i++)
		add_row(&table, &profile->transfers[i]);
	table_finish(&table, out);
	if (unpinned_bytes)
		layout_printf(out, 2,
		              "  %s went to or from host memory that is not pinned. A card can be "
		              "several times faster with a mapped CL_MEM_ALLOC_HOST_PTR buffer.",
		              SIZE(unpinned_bytes));
}
