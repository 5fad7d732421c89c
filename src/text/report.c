#include "text/sections.h"

#include <inttypes.h>
#include <string.h>

#define COMMAND_COLUMNS 40

/* "No warnings" is only for a run that was seen to its end. */
static const char *name_verdict(struct arena *arena, const struct profile *profile,
                                uint64_t warnings)
{
	if (warnings)
		return arena_printf(arena, "%s warning%s", COUNT(warnings), plural(warnings));
	if (profile->complete)
		return "no warnings";
	return profile->end.has_all_commands ? "nothing to warn of" : "saw";
}

static void write_verdict(struct strbuf *out, const struct profile *profile,
                          const struct text_style *style)
{
	const char *command = or_unknown(profile->process.command);
	const char *slash = memrchr(command, '/', strcspn(command, " "));
	struct arena arena = { 0 };
	uint64_t warnings = 0;

	for (size_t i = 0; i < profile->finding_count; i++)
		warnings += profile->findings[i].severity == SEVERITY_WARNING;
	command = slash ? slash + 1 : command;
	command = arena_printf(&arena, "%.*s%s", COMMAND_COLUMNS, command,
	                       strlen(command) > COMMAND_COLUMNS ? ".." : "");
	strbuf_printf(out, "clqmem: %s%s%s ", style->colour ? "\033[1m" : "",
	              name_verdict(&arena, profile, warnings), style->colour ? "\033[0m" : "");
	if (profile->complete) {
		layout_printf(out, 8, "for %s (pid %" PRIu64 ", %s)", command, profile->process.pid,
		              DURATION(profile->process.elapsed_ns));
	} else {
		layout_printf(out, 8, "%s %s of %s (pid %" PRIu64 ")",
		              warnings || profile->end.has_all_commands ? "in" : "only",
		              text_coverage(&arena, profile), command, profile->process.pid);
		layout_wrap(out, 0, text_ending(&arena, profile));
	}
	out->failed |= arena.failed;
	arena_release(&arena);
}

void text_phases(struct strbuf *out, const struct profile *profile)
{
	struct table table = { .align = "lrrrrr" };

	if (!profile->phase_count)
		return;
	table_headings(&table, "phase|entered|time|commands|peak held|peak resident");
	for (size_t i = 0; i < profile->phase_count; i++) {
		const struct profile_phase *phase = &profile->phases[i];

		table_cell(&table, "%s", or_unknown(phase->name));
		table_cell(&table, "%s", COUNT(phase->entered));
		table_cell(&table, "%s", DURATION(phase->duration_ns));
		table_cell(&table, "%s", COUNT(phase->commands));
		table_cell(&table, "%s", SIZE(phase->peak_held_bytes));
		table_cell(&table, "%s", phase->peak_rss_bytes ? SIZE(phase->peak_rss_bytes) : "-");
	}
	strbuf_puts(out, "\n");
	table_finish(&table, out);
}

void text_report(struct strbuf *out, const struct profile *profile, const struct text_style *style)
{
	write_verdict(out, profile, style);
	for (size_t i = 0; i < profile->finding_count; i++) {
		strbuf_puts(out, "\n");
		text_finding(out, "", &profile->findings[i], style);
	}
	text_savings(out, profile, style);
	text_host(out, profile);
	text_freed(out, profile);
	text_devices(out, profile);
	text_queues(out, profile);
	text_transfers(out, profile, style);
	text_phases(out, profile);
	text_kernels(out, profile);
	text_resources(out, profile);
	text_timing(out, profile);
}
