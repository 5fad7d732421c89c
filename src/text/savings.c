/* What a device's need could be, and the steps to it. */
#include "text/sections.h"

#include <string.h>

#define STEP_COLUMNS 15
#define LINES_SHOWN 2
#define FRAMES_SHOWN 2
/* Below this no step would be given, so there is nothing to say. */
#define NOTABLE_BYTES MIB
#define NOTABLE_PART 10

static void write_indented(struct strbuf *out, const char *text)
{
	strbuf_repeat(out, ' ', STEP_COLUMNS);
	layout_wrap(out, STEP_COLUMNS, text);
}

static bool is_made(const struct profile_site *site)
{
	return strcmp(or_unknown(site->role), ROLE_MADE) == 0;
}

static void write_step(struct strbuf *out, const struct profile_saving *saving, bool is_verbose)
{
	const struct profile_site *end = saving->sites + saving->site_count;
	struct strbuf line = { 0 };
	size_t start = out->length;
	size_t lines = 0;

	strbuf_printf(out, "  to %s", SIZE(saving->needed_bytes));
	strbuf_repeat(out, ' ', excess(STEP_COLUMNS, out->length - start));
	layout_wrap(out, STEP_COLUMNS, or_unknown(saving->message));
	for (const struct profile_site *site = saving->sites; site < end; site++) {
		if (!is_made(site) || (++lines > LINES_SHOWN && !is_verbose))
			continue;
		strbuf_clear(&line);
		strbuf_puts(&line, ROLE_MADE " ");
		text_site(&line, site, FRAMES_SHOWN);
		if (site + 1 < end && !is_made(site + 1)) {
			strbuf_printf(&line, "; %s ", or_unknown(site[1].role));
			text_site(&line, site + 1, FRAMES_SHOWN);
		}
		write_indented(out, strbuf_text(&line));
	}
	if (lines > LINES_SHOWN && !is_verbose) {
		strbuf_clear(&line);
		strbuf_printf(&line, "and %s more line%s, which --verbose lists",
		              COUNT(lines - LINES_SHOWN), plural(lines - LINES_SHOWN));
		write_indented(out, strbuf_text(&line));
	}
	if (saving->kind != SAVING_UNUSED || is_verbose)
		write_indented(out, or_unknown(saving->fix));
	out->failed |= line.failed;
	strbuf_release(&line);
}

static void write_device(struct strbuf *out, const struct profile *profile, size_t index,
                         bool is_verbose)
{
	const struct profile_replay *replay = &profile->replays[index];
	bool is_blind =
		replay->unjudged && NOTABLE_PART * replay->unjudged_bytes >= replay->needed_bytes;

	strbuf_printf(out, "\n%s %s of ",
	              profile->complete ? "this program needs" : "so far it has needed",
	              SIZE(replay->needed_bytes));
	if (profile->replay_count > 1)
		strbuf_printf(out, "device %zu", index);
	else
		strbuf_puts(out, "a device");
	if (replay->least_bytes < replay->needed_bytes)
		strbuf_printf(out, ", and could do with %s\n", SIZE(replay->least_bytes));
	else
		strbuf_puts(out, is_blind ? "\n" : "; there is nothing worth saving\n");
	for (size_t i = 0; i < profile->saving_count; i++)
		if (profile->savings[i].device_index == index)
			write_step(out, &profile->savings[i], is_verbose);
	if (is_blind)
		layout_printf(out, 2, "  No advice is given for %s of that: %s.",
		              SIZE(replay->unjudged_bytes), replay->unjudged);
}

void text_savings(struct strbuf *out, const struct profile *profile, const struct text_style *style)
{
	uint64_t needed_bytes = 0;

	for (size_t i = 0; i < profile->replay_count; i++)
		if (profile->replays[i].needed_bytes >= NOTABLE_BYTES)
			write_device(out, profile, i, style->is_verbose);
	for (size_t i = 0; i < profile->device_count; i++)
		needed_bytes = max_u64(needed_bytes, profile->devices[i].needed_bytes);
	if (style->is_layers && needed_bytes >= NOTABLE_BYTES)
		strbuf_puts(out, "\nFor what to change and how much that saves, run it with "
		                 "`clqmem run`.\n");
}
