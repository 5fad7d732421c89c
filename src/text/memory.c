#include "profile/causes.h"
#include "text/sections.h"

/* Below this, free memory in the allocator explains nothing that a user would ask about. */
#define NOTABLE_BYTES (16 * MIB)

static void add_pair(struct table *table, const char *name, const char *mark, uint64_t bytes)
{
	table_cell(table, "  %s", name);
	table_cell(table, "%s%s", bytes ? mark : "", SIZE(bytes));
}

static void add_rows(struct table *table, const struct profile_memory *peak)
{
	const struct {
		const char *name;
		const char *mark;
		uint64_t bytes;
	} resident[] = {
		{ "libraries and files", "", peak->file_bytes },
		{ peak->freed_unknown ? "malloc, used or freed" : "freed, kept by malloc",
		  "<=", peak->freed_bytes },
		{ "clqmem", "<=", peak->clqmem_bytes },
		{ "the rest", ">=", peak->rest_bytes },
		{ "  unattributed growth", ">=", peak->unattributed_bytes },
	};

	for (size_t i = 0; i < MEMORY_CAUSES; i++) {
		const struct memory_cause *cause = &memory_causes[i];

		add_pair(table, cause->label, cause->is_estimate ? "~" : "",
		         memory_cause_bytes(peak, cause));
		if (i < ARRAY_LENGTH(resident)) {
			table_cell(table, " ");
			add_pair(table, resident[i].name, resident[i].mark, resident[i].bytes);
		}
	}
}

void text_memory(struct strbuf *out, const struct profile *profile)
{
	const struct profile_memory *peak = &profile->peak_memory;
	struct table table = { .align = "lrllr", .indent = 2 };

	if (!peak->rss_bytes)
		return;
	strbuf_puts(out, "\n");
	layout_printf(out, 2,
	              "host memory: %s resident at its peak, and %s in the highest sample, %s into "
	              "the run",
	              SIZE(max_u64(profile->process.peak_rss_bytes, profile->memory.rss_bytes)),
	              SIZE(peak->rss_bytes), DURATION(peak->time_ns));
	table_headings(&table, "allocated by the driver for|||also resident|");
	add_rows(&table, peak);
	table_finish(&table, out);
	if (peak->device_bytes)
		layout_printf(out, 2, "  Apart from that, %s of buffers belonged in device memory.",
		              SIZE(peak->device_bytes));
	layout_wrap(out, 2,
	            "  This record is from a release that kept no owners, so it names no lines.");
}

void text_freed(struct strbuf *out, const struct profile *profile)
{
	/* Where malloc was not asked, this would be said of every program with a heap. */
	if (profile->memory.freed_unknown &&
	    (profile->memory.freed_bytes < profile->memory.rss_bytes / 2 ||
	     profile->outside.bytes > NOTABLE_BYTES) &&
	    profile->host.peak_bytes < profile->host.bytes + profile->memory.freed_bytes / 2)
		return;
	if (profile->memory.freed_bytes <= max_u64(NOTABLE_BYTES, profile->memory.rss_bytes / 5))
		return;
	layout_printf(out, 2, "  Of the %s resident at the end, up to %s %s",
	              SIZE(profile->memory.rss_bytes), SIZE(profile->memory.freed_bytes),
	              profile->memory.freed_unknown
	                      ? "was in malloc's heap. How much of that is free is unknown, since "
	                        "asking could stall the program; malloc_trim(0) may give it back."
	                      : "had been freed and the allocator kept it; malloc_trim(0) may give "
	                        "it back.");
}
