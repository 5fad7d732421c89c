#include "cli/views/owner_table.h"

#include "cli/views/naming.h"
#include "cli/views/tally.h"
#include "profile/schema.h"
#include "text/sections.h"

#include <string.h>

/* Only this many rows are searched for one that reads the same. */
#define MAX_ROWS_COMPARED 64

static bool read_the_same(const struct profile_owner *one, const struct profile_owner *other)
{
	return one->cause == other->cause && one->site.frame_count && other->site.frame_count &&
	       strcmp(one->name ? one->name : "", other->name ? other->name : "") == 0 &&
	       tally_same_frame(text_own_frame(&one->site), text_own_frame(&other->site));
}

/* The nearest caller of `site`'s own frame that `other` does not have there, or NULL. */
static const struct profile_frame *other_caller(const struct profile_site *site,
                                                const struct profile_site *other)
{
	const struct profile_frame *frame = text_own_frame(site) + 1;
	const struct profile_frame *theirs = text_own_frame(other) + 1;

	for (; frame < site->frames + site->frame_count; frame++, theirs++)
		if (theirs == other->frames + other->frame_count ||
		    !tally_same_frame(frame, theirs))
			return frame;
	return NULL;
}

static const struct profile_frame *telling_caller(const struct profile_owner *owner,
                                                  const struct owner_row *rows, size_t count)
{
	const struct profile_frame *farthest = NULL;

	for (size_t i = 0; i < min_u64(count, MAX_ROWS_COMPARED); i++) {
		if (!read_the_same(owner, rows[i].owner))
			continue;

		const struct profile_frame *frame =
			other_caller(&owner->site, &rows[i].owner->site);

		if (frame && (!farthest || frame > farthest))
			farthest = frame;
	}
	return farthest;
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
		table_cell(table, "%s", naming_line(&table->arena, text_own_frame(&owner->site)));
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
			table_cell(&table, "  from %s", naming_line(&table.arena, caller));
		}
	}
	table_finish(&table, out);
}
