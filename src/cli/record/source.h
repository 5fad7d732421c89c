/* From a file to JSON text that is safe to parse: UTF-8, and within a record's limits. Each
 * function gives false with the record's error set. Threads as in record.h. */
#pragma once

#include "base/strbuf.h"
#include "cli/record/record.h"

bool record_source_read(struct record *record, const char *path, struct strbuf *bytes);

/* Narrows `*text` and `*length` to the JSON in them. Text that had to be converted is put in
 * `converted`. */
bool record_source_prepare(struct record *record, const char **text, size_t *length,
                           struct strbuf *converted);
