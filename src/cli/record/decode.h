/* Fills a record's profile from parsed JSON, by the tables of profile/schema.h. Threads as in
 * record.h. */
#pragma once

#include "cli/record/record.h"

#include <jansson.h>

/* As json_loadb, for a record's text. */
json_t *record_parse_json(const char *text, size_t length, json_error_t *error);

/* Gives false with the record's error set. Sets `*unknown_keys` where it passed any over. */
bool record_decode(struct record *record, const json_t *root, bool *unknown_keys);
