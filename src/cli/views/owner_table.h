/* A table of owners, which the command's views fill with figures of their own. Main thread only. */
#pragma once

#include "base/strbuf.h"
#include "profile/owners.h"

#define OWNER_TABLE_FIGURES 3

/* Ends a sentence about a record that has no owners. */

struct owner_row {
	const struct profile_owner *owner;
	const char *figures[OWNER_TABLE_FIGURES];
};

/* `headings` are those of the figures, between bars. Each row ends with the owner's cause and line.
 * Where two rows would read the same, each is followed by the caller that tells it apart. */
void owner_table_write(struct strbuf *out, size_t indent, const char *headings,
                       const struct owner_row *rows, size_t count);
