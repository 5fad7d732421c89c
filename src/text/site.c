/* A call site as text: which frames are shown, and how. */
#include "base/format.h"
#include "base/utf8.h"
#include "text/text.h"

#include <inttypes.h>
#include <string.h>

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

void text_frame(struct strbuf *out, const struct profile_frame *frame)
{
	bool has_line = frame->file && frame->line;

	if (has_line) {
		utf8_append_printable(out, base_name(frame->file));
		strbuf_printf(out, ":%" PRIu64 "%s", frame->line, frame->function ? " in " : "");
	}
	if (frame->function)
		utf8_append_printable(out, frame->function);
	if (has_line || !frame->module)
		return;
	strbuf_puts(out, frame->function ? " (" : "");
	utf8_append_printable(out, base_name(frame->module));
	strbuf_printf(out, "+0x%" PRIx64 "%s", frame->offset, frame->function ? ")" : "");
}

const struct profile_frame *text_own_frame(const struct profile_site *site)
{
	for (size_t i = 0; i < site->frame_count; i++)
		if (!site->frames[i].library)
			return &site->frames[i];
	return site->frame_count ? site->frames : NULL;
}

const struct profile_frame *text_next_frame(const struct profile_site *site,
                                            const struct profile_frame *frame)
{
	for (size_t i = (size_t)(frame - site->frames) + 1; i < site->frame_count; i++)
		if (frame->library || !site->frames[i].library)
			return &site->frames[i];
	return NULL;
}

/* The package that a Python file is in, or else the file. */
static void write_package(struct strbuf *out, const char *file)
{
	static const char mark[] = "-packages/";
	const char *folder = strstr(file, mark);
	const char *name = folder ? folder + strlen(mark) : base_name(file);
	struct strbuf package = { 0 };

	strbuf_append(&package, name, strcspn(name, "/"));
	utf8_append_printable(out, strbuf_text(&package));
	out->failed |= package.failed;
	strbuf_release(&package);
}

/* `entry` is the library's frame that the program called. */
static void write_library(struct strbuf *out, const struct profile_frame *entry)
{
	const char *file = entry->file ? entry->file : entry->module;

	if (!entry->function && !file)
		return;
	strbuf_puts(out, " (through ");
	if (!entry->module && entry->file) {
		write_package(out, entry->file);
		strbuf_puts(out, entry->function ? "'s " : "");
	} else if (!entry->function) {
		utf8_append_printable(out, base_name(file));
	}
	if (entry->function)
		utf8_append_printable(out, entry->function);
	strbuf_puts(out, ")");
}

void text_site(struct strbuf *out, const struct profile_site *site, size_t most_frames)
{
	const struct profile_frame *frame = text_own_frame(site);

	if (!frame) {
		strbuf_puts(out, "an unknown place");
		return;
	}
	text_frame(out, frame);
	if (most_frames > 1 && frame != site->frames)
		write_library(out, frame - 1);
	for (size_t shown = 1; shown < most_frames && (frame = text_next_frame(site, frame));
	     shown++) {
		strbuf_puts(out, ", from ");
		text_frame(out, frame);
	}
}

static size_t columns_since(const struct strbuf *out, size_t start)
{
	return utf8_columns(strbuf_text(out) + start, out->length - start);
}

/* Gives whether it fitted. If not, it is taken back. */
static bool fits(struct strbuf *out, size_t start, size_t columns)
{
	if (columns_since(out, start) <= columns)
		return true;
	strbuf_truncate(out, start);
	return false;
}

static void write_brief(struct strbuf *out, const struct profile_frame *frame)
{
	struct profile_frame brief = *frame;

	if (brief.file && brief.line)
		brief.function = NULL;
	else if (brief.function)
		brief.module = NULL;
	text_frame(out, &brief);
}

void text_frame_within(struct strbuf *out, const struct profile_frame *frame, size_t columns)
{
	struct strbuf brief = { 0 };
	size_t start = out->length;

	text_frame(out, frame);
	if (fits(out, start, columns))
		return;
	if (!frame->line && frame->function && frame->module) {
		write_brief(out, frame);
		strbuf_puts(out, " (");
		utf8_append_printable(out, base_name(frame->module));
		strbuf_puts(out, ")");
		if (fits(out, start, columns))
			return;
	}
	write_brief(&brief, frame);

	const char *tail = strbuf_text(&brief);
	bool is_cut = utf8_columns(tail, strlen(tail)) > columns;

	while (is_cut && *tail && utf8_columns(tail, strlen(tail)) + 2 > columns)
		tail += max_u64(utf8_decode(tail, &(uint32_t){ 0 }), 1);
	strbuf_printf(out, "%s%s", is_cut ? ".." : "", tail);
	out->failed |= brief.failed;
	strbuf_release(&brief);
}

void text_site_within(struct strbuf *out, const struct profile_site *site, size_t most_frames,
                      size_t columns)
{
	const struct profile_frame *own = text_own_frame(site);
	size_t start = out->length;

	text_site(out, site, most_frames);
	if (!own || fits(out, start, columns))
		return;
	/* Without a line, the offset is what finds one. */
	for (size_t frames = own->line ? most_frames : 1; frames > 1; frames--) {
		const struct profile_frame *frame = own;

		for (size_t shown = 0; frame && shown < frames;
		     shown++, frame = text_next_frame(site, frame)) {
			strbuf_puts(out, shown ? ", from " : "");
			write_brief(out, frame);
		}
		if (text_next_frame(site, own) && fits(out, start, columns))
			return;
		strbuf_truncate(out, start);
	}
	text_frame_within(out, own, columns);
}

const struct profile_frame *text_nth_frame(const struct profile_site *site, size_t index)
{
	const struct profile_frame *own = text_own_frame(site);

	for (const struct profile_frame *frame = own; frame; frame = text_next_frame(site, frame))
		if (!index--)
			return frame;
	return own && index < (size_t)(own - site->frames) ? &site->frames[index] : NULL;
}

bool text_same_frame(const struct profile_frame *one, const struct profile_frame *other)
{
	if (!one || !other)
		return one == other;
	if (one->line != other->line || !same_text(one->function, other->function))
		return false;
	if (one->line)
		return same_text(one->file, other->file);
	return same_text(one->module, other->module) &&
	       ((one->library && one->function) || one->offset == other->offset);
}

const struct profile_frame *text_parting_frame(const struct profile_site *site,
                                               const struct profile_site *other)
{
	size_t index = 0;

	while (text_nth_frame(site, index) &&
	       text_same_frame(text_nth_frame(site, index), text_nth_frame(other, index)))
		index++;
	return text_nth_frame(site, index);
}

const struct profile_frame *text_telling_frame(const struct profile_site *site,
                                               const struct profile_site *sites, size_t count,
                                               size_t shown)
{
	for (const struct profile_site *other = sites; other < END_OF(sites, count); other++) {
		const struct profile_frame *parting = text_parting_frame(site, other);
		const struct profile_frame *frame = text_own_frame(site);

		for (size_t i = 1; frame && frame != parting; i++)
			frame = i < shown ? text_next_frame(site, frame) : NULL;
		if (parting && !frame)
			return parting;
	}
	return NULL;
}

/* What the second significant digit of `value` stands for. */
static uint64_t second_digit(uint64_t value)
{
	uint64_t step = 1;

	while (value / step >= 100)
		step *= 10;
	return step;
}

static uint64_t two_digits(uint64_t value)
{
	uint64_t step = second_digit(value);

	return (value + step / 2) / step * step;
}

static void write_rough_count(struct strbuf *out, uint64_t count, uint64_t error)
{
	if (error <= count / 10) {
		strbuf_printf(out, "about %s", COUNT(two_digits(count)));
		return;
	}

	/* Rounded outwards. The site was seen, so it ran at least once. */
	uint64_t low = max_u64(excess(count, error), 1);
	uint64_t high = min_u64(count + error, INT64_MAX);
	uint64_t step = second_digit(high);

	strbuf_printf(out, "%s to %s", COUNT(low - low % second_digit(low)),
	              COUNT((high + step - 1) / step * step));
}

/* Two digits of the unit that it is shown in: 3.4 MiB, 34 MiB, 340 MiB. */
static void write_rough_size(struct strbuf *out, uint64_t bytes)
{
	char text[FORMAT_BYTES];
	uint64_t unit = 1;

	while (unit < 1024 * GIB && bytes / unit >= KIB)
		unit *= KIB;
	if (scale(bytes, 10, unit) < 100) {
		strbuf_puts(out, SIZE(bytes));
		return;
	}

	uint64_t step = second_digit(bytes / unit);

	format_size(text, scale(bytes, 1, step * unit) * step * unit);

	const char *fraction = strstr(text, ".0 ");

	strbuf_append(out, text, fraction ? (size_t)(fraction - text) : strlen(text));
	strbuf_puts(out, fraction ? fraction + strlen(".0") : "");
}

void text_site_figures(struct strbuf *out, const struct profile_site *site)
{
	if (site->sampled)
		write_rough_count(out, site->count, site->count_error);
	else
		strbuf_puts(out, COUNT(site->count));
	if (!site->bytes)
		return;
	strbuf_puts(out, site->sampled && site->count_error > site->count / 10 ? "; about " : "; ");
	if (site->sampled)
		write_rough_size(out, site->bytes);
	else
		strbuf_puts(out, SIZE(site->bytes));
}
