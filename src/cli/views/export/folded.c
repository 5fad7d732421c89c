/* Folded stacks: frames from the root, a buffer's name, the cause; then a space and the bytes. */
#include "base/utf8.h"
#include "cli/base/paths.h"
#include "cli/views/export/export.h"
#include "profile/schema.h"

#include <inttypes.h>

/* The format has no escapes, so a semicolon is spelled out as control characters are. */
static void write_text(struct strbuf *out, const char *text)
{
	while (*text) {
		size_t length = *text == ';' ? 0 : utf8_printable_length(text);

		if (length)
			strbuf_append(out, text, length);
		else
			strbuf_printf(out, "\\x%02x", (unsigned char)*text);
		text += max_u64(length, 1);
	}
}

static void write_frame(struct strbuf *out, const struct profile_frame *frame)
{
	bool has_line = frame->file && frame->line;

	write_text(out, frame->function ? frame->function : "??");
	if (has_line || frame->module) {
		strbuf_puts(out, " (");
		write_text(out, path_base(has_line ? frame->file : frame->module));
		if (has_line)
			strbuf_printf(out, ":%" PRIu64 ")", frame->line);
		else
			strbuf_printf(out, "+0x%" PRIx64 ")", frame->offset);
	}
	strbuf_puts(out, ";");
}

static void write_owner(struct strbuf *out, const struct profile_owner *owner, uint64_t bytes)
{
	for (size_t i = owner->site.frame_count; i-- > 0;)
		write_frame(out, &owner->site.frames[i]);
	if (owner->folded)
		strbuf_puts(out, SELECTION_FOLDED ";");
	if (owner->name) {
		strbuf_puts(out, "\"");
		write_text(out, owner->name);
		strbuf_puts(out, "\";");
	}
	strbuf_printf(out, "%s %" PRIu64 "\n", cause_words[owner->cause], bytes);
}

void export_folded(struct strbuf *out, const struct selection *selection)
{
	for (size_t i = 0; i < selection->count; i++) {
		const struct selected *item = &selection->items[i];

		if (item->bytes[selection->moment])
			write_owner(out, item->owner, item->bytes[selection->moment]);
	}
}
