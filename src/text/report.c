#include "text/sections.h"

#include <inttypes.h>
#include <string.h>

#define COMMAND_COLUMNS 40
/* One more is left for where the record is. */
#define SCREEN_LINES 23
#define MANY_LEFT 100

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

bool text_is_blamed(const struct profile *profile, uint64_t queue)
{
	for (size_t i = 0; i < profile->finding_count; i++)
		if (profile->findings[i].severity == SEVERITY_WARNING &&
		    profile->findings[i].queue && (!queue || profile->findings[i].queue == queue))
			return true;
	return false;
}

/* Nobody acts on a few small objects that end with the process. */
static bool is_trifle(const struct profile *profile, const struct profile_finding *finding)
{
	return finding->severity == SEVERITY_NOTE &&
	       strcmp(or_unknown(finding->subject), "exit") == 0 && finding->figure < MANY_LEFT &&
	       profile->objects[OBJECT_BUFFER].live_bytes +
	                       profile->objects[OBJECT_SVM].live_bytes <
	               MIB;
}

static void write_findings(struct strbuf *out, const struct profile *profile,
                           const struct text_style *style, enum severity severity)
{
	for (const struct profile_finding *finding = profile->findings;
	     finding < END_OF(profile->findings, profile->finding_count); finding++) {
		if (finding->severity != severity ||
		    (!style->is_verbose && is_trifle(profile, finding)))
			continue;
		strbuf_puts(out, "\n");
		text_finding(out, "", finding, style);
	}
}

static void write_report(struct strbuf *out, const struct profile *profile,
                         const struct text_style *style, const struct text_room *room)
{
	write_verdict(out, profile, style);
	write_findings(out, profile, style, SEVERITY_WARNING);
	text_savings(out, profile, style);
	write_findings(out, profile, style, SEVERITY_NOTE);
	text_host(out, profile, room);
	if (style->is_verbose)
		text_freed(out, profile);
	text_devices(out, profile, room);
	text_queues(out, profile, room);
	text_transfers(out, profile, style);
	text_phases(out, profile);
	if (style->is_verbose || text_is_blamed(profile, 0) || profile->settings.kernels)
		text_kernels(out, profile);
	text_resources(out, profile);
	text_timing(out, profile);
	if (profile->process.python_unread)
		strbuf_puts(out,
		            "No Python lines: they need a release of CPython from 3.9 to 3.15.\n");
}

static size_t lines_since(const struct strbuf *out, size_t start)
{
	size_t count = 0;

	for (const char *at = strbuf_text(out) + start; (at = strchr(at, '\n')); at++)
		count++;
	return count;
}

/* A run with no warning gets the fullest form that fits a screen. */
void text_report(struct strbuf *out, const struct profile *profile, const struct text_style *style)
{
	static const struct text_room rooms[] = {
		{ false, 7, ROWS_SHOWN }, { false, 5, 3 }, { false, 5, 3 }, { false, 4, 1 }
	};
	size_t start = out->length;
	bool has_warnings = false;

	for (size_t i = 0; i < profile->finding_count; i++)
		has_warnings |= profile->findings[i].severity == SEVERITY_WARNING;
	for (size_t i = 0; !style->is_verbose && !has_warnings && i < ARRAY_LENGTH(rooms); i++) {
		struct text_style brief = *style;

		brief.is_terse = i > 1;
		write_report(out, profile, &brief, &rooms[i]);
		if (lines_since(out, start) <= SCREEN_LINES)
			return;
		strbuf_truncate(out, start);
	}
	write_report(out, profile, style,
	             style->is_verbose ? &(struct text_room){ true, 16, ROWS_SHOWN }
	                               : &rooms[!has_warnings]);
}
