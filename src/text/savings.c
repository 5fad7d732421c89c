/* What a device's need could be, and the steps to it. */
#include "text/sections.h"

#include <string.h>

#define STEP_COLUMNS 15
#define LINES_SHOWN 2
#define FRAMES_SHOWN 3
#define LONGEST_ROLE 13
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

static void write_site(struct strbuf *out, const struct profile_saving *saving,
                       const struct profile_site *site)
{
	const struct profile_frame *own = text_own_frame(site);
	const struct profile_frame *telling =
		text_telling_frame(site, saving->sites, saving->site_count, 1);
	struct strbuf line = { 0 };

	strbuf_printf(&line, "%s ", or_unknown(site->role));

	size_t columns = excess(LAYOUT_COLUMNS - STEP_COLUMNS, min_u64(line.length, LONGEST_ROLE));

	if (telling || (own && own != site->frames)) {
		text_site(&line, site, telling ? 1 : 2);
	} else {
		text_site_within(&line, site, FRAMES_SHOWN, columns);
	}
	if (telling) {
		strbuf_puts(&line, telling < own ? ", via " : ", from ");
		text_frame_within(&line, telling, LAYOUT_COLUMNS - STEP_COLUMNS);
	}
	write_indented(out, strbuf_text(&line));
	out->failed |= line.failed;
	strbuf_release(&line);
}

static void write_step(struct strbuf *out, const struct profile_saving *saving,
                       const struct text_style *style)
{
	size_t most = style->is_verbose ? SIZE_MAX : style->is_terse ? 1 : LINES_SHOWN;
	size_t start = out->length;
	size_t lines = 0;

	strbuf_printf(out, "  to %s", SIZE(saving->needed_bytes));
	strbuf_repeat(out, ' ', excess(STEP_COLUMNS, out->length - start));
	layout_wrap(out, STEP_COLUMNS, or_unknown(saving->message));
	for (const struct profile_site *site = saving->sites;
	     site < END_OF(saving->sites, saving->site_count); site++)
		if ((lines += is_made(site)) <= most)
			write_site(out, saving, site);
	if (lines > most) {
		strbuf_repeat(out, ' ', STEP_COLUMNS);
		strbuf_printf(out, "and %s more line%s, which --verbose lists\n",
		              COUNT(lines - most), plural(lines - most));
	}
	/* The message says it all for these two. */
	if (style->is_verbose ||
	    (saving->kind != SAVING_UNUSED && saving->kind != SAVING_OVERSIZED))
		write_indented(out, or_unknown(saving->fix));
}

static bool ran_out(const struct profile *profile, size_t device)
{
	for (size_t i = 0; i < profile->refusal_count; i++)
		if (profile->refusals[i].on_device &&
		    strcmp(or_unknown(profile->refusals[i].device),
		           or_unknown(profile->devices[device].name)) == 0)
			return true;
	return false;
}

static void write_device(struct strbuf *out, const struct profile *profile, size_t index,
                         const struct text_style *style)
{
	const struct profile_replay *replay = &profile->replays[index];
	bool is_blind =
		replay->unjudged && NOTABLE_PART * replay->unjudged_bytes >= replay->needed_bytes;
	bool is_whole = profile->complete && !ran_out(profile, index);

	strbuf_printf(out, "\n%s %s of ",
	              is_whole            ? "this program needs"
	              : profile->complete ? "apart from what was refused, it needed"
	                                  : "so far it has needed",
	              SIZE(replay->needed_bytes));
	if (profile->replay_count > 1)
		strbuf_printf(out, "device %zu", index);
	else
		strbuf_puts(out, "a device");
	if (replay->least_bytes < replay->needed_bytes)
		strbuf_printf(out, ", and could do with %s\n", SIZE(replay->least_bytes));
	else
		strbuf_puts(out,
		            is_blind || !is_whole ? "\n" : "; there is nothing worth saving\n");
	for (size_t i = 0; i < profile->saving_count; i++)
		if (profile->savings[i].device_index == index)
			write_step(out, &profile->savings[i], style);
	if (is_blind)
		layout_printf(out, 2, "  No advice is given for %s of that: %s.",
		              SIZE(replay->unjudged_bytes), replay->unjudged);
}

void text_savings(struct strbuf *out, const struct profile *profile, const struct text_style *style)
{
	uint64_t needed_bytes = 0;

	for (size_t i = 0; i < profile->replay_count; i++)
		if (profile->replays[i].needed_bytes >= NOTABLE_BYTES)
			write_device(out, profile, i, style);
	for (size_t i = 0; i < profile->device_count; i++)
		needed_bytes = max_u64(needed_bytes, profile->devices[i].needed_bytes);
	if (style->is_layers && needed_bytes >= NOTABLE_BYTES)
		strbuf_puts(out, "\nFor what to change and how much that saves, run it with "
		                 "`clqmem run`.\n");
}
