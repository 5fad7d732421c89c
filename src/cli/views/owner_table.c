#include "cli/views/owner_table.h"

#include "cli/views/tally.h"
#include "profile/schema.h"
#include "text/sections.h"

#include <string.h>

/* Only this many rows are searched for one that reads the same. */
#define MAX_ROWS_COMPARED 64
#define WHERE_COLUMNS 36

static bool read_the_same(const struct profile_owner *one, const struct profile_owner *other)
{
	return one->cause == other->cause && one->site.frame_count && other->site.frame_count &&
	       strcmp(one->name ? one->name : "", other->name ? other->name : "") == 0 &&
	       tally_same_frame(text_own_frame(&one->site), text_own_frame(&other->site));
}

static const struct profile_frame *telling_caller(const struct profile_owner *owner,
                                                  const struct owner_row *rows, size_t count)
{
	const struct profile_frame *farthest = NULL;

	for (size_t i = 0; i < min_u64(count, MAX_ROWS_COMPARED); i++) {
		if (!read_the_same(owner, rows[i].owner))
			continue;

		const struct profile_frame *frame =
			text_parting_frame(&owner->site, &rows[i].owner->site);

		if (frame && frame != text_own_frame(&owner->site) &&
		    (!farthest || frame > farthest))
			farthest = frame;
	}
	return farthest;
}

static void add_frame(struct table *table, const char *before, const struct profile_frame *frame)
{
	struct strbuf line = { 0 };

	text_frame_within(&line, frame, WHERE_COLUMNS - strlen(before));
	table_cell(table, "%s%s", before, strbuf_text(&line));
	table->arena.failed |= line.failed;
	strbuf_release(&line);
}

static void add_owner(struct table *table, const struct profile_owner *owner)
{
	if (owner->name)
		table_cell(table, "%s \"%s\"", cause_words[owner->cause], owner->name);
	else
		table_cell(table, "%s", cause_words[owner->cause]);
	if (owner->folded)
		table_cell(table, "(small owners, together)");
	else if (!owner->site.frame_count)
		table_cell(table, "(no line)");
	else
		add_frame(table, "", text_own_frame(&owner->site));
}

void owner_table_write(struct strbuf *out, size_t indent, const char *headings,
                       const struct owner_row *rows, size_t count)
{
	struct table table = { .align = "rrrll", .indent = indent };

	table_headings(&table, headings);
	table_headings(&table, "what|where");
	for (size_t i = 0; i < count; i++) {
		const struct profile_frame *caller = telling_caller(rows[i].owner, rows, count);

		for (size_t j = 0; j < OWNER_TABLE_FIGURES; j++)
			table_cell(&table, "%s", rows[i].figures[j]);
		add_owner(&table, rows[i].owner);
		if (caller) {
			table_headings(&table, "|||");
			add_frame(&table,
			          caller < text_own_frame(&rows[i].owner->site) ? "  via "
			                                                        : "  from ",
			          caller);
		}
	}
	table_finish(&table, out);
}
