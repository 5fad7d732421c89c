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
