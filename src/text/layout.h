/* Paragraphs and tables that fit 80 columns. Text is made printable on its way in. One thread at
 * a time may use a table. */
#pragma once

#include "base/arena.h"
#include "base/strbuf.h"

#define LAYOUT_COLUMNS 80
#define TABLE_MAX_COLUMNS 12

/* Appends `text` and a newline, from wherever the line stands. Further lines start at `indent`. */
void layout_wrap(struct strbuf *out, size_t indent, const char *text);
void layout_printf(struct strbuf *out, size_t indent, const char *format, ...) PRINTF_LIKE(3, 4);

/* Start one as { .align = "llrr" }: a letter for each column, left or right. Then add cells, row
 * by row, headings first. Left-aligned cells are cut short where the table would be too wide. */
struct table {
	const char *align;
	size_t indent;
	struct arena arena;
	struct table_cell *first;
	struct table_cell *last;
};

void table_cell(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds a cell for each part of `headings` between bars: "queue|device|commands". */
void table_headings(struct table *table, const char *headings);

/* Appends the table, and frees it. */
void table_finish(struct table *table, struct strbuf *out);
