#include "text/layout.h"

#include "base/utf8.h"

#include <string.h>

#define GAP 2
#define NARROWEST 6

struct table_cell {
	struct table_cell *next;
	const char *text;
};

/* The column that the last line has reached. Colour codes take none. */
static size_t current_column(const struct strbuf *out)
{
	const char *text = strbuf_text(out);
	const char *line = memrchr(text, '\n', out->length);
	size_t columns = 0;

	for (line = line ? line + 1 : text; *line;) {
		size_t plain = strcspn(line, "\033");

		columns += utf8_columns(line, plain);
		line += plain;
		if (*line)
			line += min_u64(strcspn(line, "m") + 1, strlen(line));
	}
	return columns;
}

/* A word runs to the next space, but a figure stays with its unit. */
static size_t word_length(const char *text)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "us", "ms", "s" };
	size_t length = strcspn(text, " ");

	if (!length || !text[length] || text[length - 1] < '0' || text[length - 1] > '9')
		return length;

	const char *next = text + length + 1;
	size_t letters = strcspn(next, " ,.;:)/");

	for (size_t i = 0; i < ARRAY_LENGTH(units); i++)
		if (strlen(units[i]) == letters && strncmp(next, units[i], letters) == 0)
			return length + 1 + strcspn(next, " ");
	return length;
}

void layout_wrap(struct strbuf *out, size_t indent, const char *text)
{
	struct strbuf printable = { 0 };
	size_t column = current_column(out);
	size_t spaces = 0;

	utf8_append_printable(&printable, text ? text : "");
	for (const char *word = strbuf_text(&printable); *word;) {
		size_t length = word_length(word);
		size_t columns = utf8_columns(word, length);

		if (column + spaces + columns > LAYOUT_COLUMNS && column > indent) {
			strbuf_puts(out, "\n");
			column = 0;
			spaces = indent;
		}
		strbuf_repeat(out, ' ', spaces);
		strbuf_append(out, word, length);
		column += spaces + columns;
		spaces = strspn(word + length, " ");
		word += length + spaces;
	}
	strbuf_puts(out, "\n");
	out->failed |= printable.failed;
	strbuf_release(&printable);
}

void layout_printf(struct strbuf *out, size_t indent, const char *format, ...)
{
	struct strbuf text = { 0 };
	va_list args;

	va_start(args, format);
	strbuf_vprintf(&text, format, args);
	va_end(args);
	layout_wrap(out, indent, strbuf_text(&text));
	out->failed |= text.failed;
	strbuf_release(&text);
}

void table_cell(struct table *table, const char *format, ...)
{
	struct table_cell *cell = arena_array(&table->arena, 1, sizeof *cell);
	struct strbuf printable = { 0 };
	va_list args;

	if (!cell)
		return;
	va_start(args, format);
	utf8_append_printable(&printable, arena_vprintf(&table->arena, format, args));
	va_end(args);
	cell->text = arena_copy(&table->arena, strbuf_text(&printable));
	table->arena.failed |= printable.failed;
	strbuf_release(&printable);
	*(table->last ? &table->last->next : &table->first) = cell;
	table->last = cell;
}

void table_headings(struct table *table, const char *headings)
{
	for (bool more = true; more;) {
		size_t length = strcspn(headings, "|");

		table_cell(table, "%.*s", (int)length, headings);
		more = headings[length] != '\0';
		headings += length + 1;
	}
}

/* Each column is as wide as its widest cell; then the widest left-aligned ones give way. */
static void measure(const struct table *table, size_t count, size_t *widths)
{
	size_t total = table->indent + GAP * (count - 1);
	size_t index = 0;

	for (const struct table_cell *cell = table->first; cell; cell = cell->next, index++) {
		size_t *width = &widths[index % count];

		*width = max_u64(*width, min_u64(utf8_columns(cell->text, strlen(cell->text)),
		                                 LAYOUT_COLUMNS));
	}
	for (size_t i = 0; i < count; i++)
		total += widths[i];
	for (; total > LAYOUT_COLUMNS; total--) {
		size_t *widest = NULL;

		for (size_t i = 0; i < count; i++)
			if (table->align[i] == 'l' && widths[i] > (widest ? *widest : NARROWEST))
				widest = &widths[i];
		if (!widest)
			return;
		(*widest)--;
	}
}

/* Appends as much of `text` as fits `width`, and gives the columns that it took. */
static size_t append_cut(struct strbuf *out, const char *text, size_t width)
{
	size_t columns = utf8_columns(text, strlen(text));

	if (columns <= width) {
		strbuf_puts(out, text);
		return columns;
	}
	for (columns = 0; *text;) {
		uint32_t character;
		size_t length = max_u64(1, utf8_decode(text, &character));

		if (columns + utf8_columns(text, length) + 2 > width)
			break;
		strbuf_append(out, text, length);
		columns += utf8_columns(text, length);
		text += length;
	}
	strbuf_puts(out, "..");
	return columns + 2;
}

void table_finish(struct table *table, struct strbuf *out)
{
	size_t count = min_u64(max_u64(strlen(table->align), 1), TABLE_MAX_COLUMNS);
	size_t widths[TABLE_MAX_COLUMNS] = { 0 };
	size_t spaces = table->indent;
	size_t index = 0;

	measure(table, count, widths);
	for (const struct table_cell *cell = table->first; cell; cell = cell->next, index++) {
		size_t width = widths[index % count];
		size_t lead = 0;

		if (table->align[index % count] == 'r')
			lead = excess(width, utf8_columns(cell->text, strlen(cell->text)));
		spaces += lead;
		if (*cell->text) {
			strbuf_repeat(out, ' ', spaces);
			spaces = 0;
		}
		spaces += excess(width, lead + append_cut(out, cell->text, width)) + GAP;
		if (index % count == count - 1 || !cell->next) {
			strbuf_puts(out, "\n");
			spaces = table->indent;
		}
	}
	out->failed |= table->arena.failed;
	arena_release(&table->arena);
	table->first = table->last = NULL;
}
