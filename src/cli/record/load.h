/* Reads a record. Threads may load different ones at once. Nothing here prints. */
#pragma once

#include "cli/record/record.h"

/* Reads the file at `path`; "-" is standard input. Gives false with `error` set. Either way,
 * release the record afterwards. */
bool record_load(struct record *record, const char *path);

/* The same, from a file's bytes. */
bool record_parse(struct record *record, const char *bytes, size_t length);
