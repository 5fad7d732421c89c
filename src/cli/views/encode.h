/* Users' text into jansson's values, and those values out as JSON. Main thread only. */
#pragma once

#include "base/strbuf.h"

#include <jansson.h>

/* A string, or null for NULL. A byte that is not UTF-8, which jansson would refuse, becomes the
 * four characters \xNN, as it does in a record. */
json_t *encode_text(const char *text);

/* Appends `value` and releases it; a NULL one sets `out->failed`. The JSON is ASCII, and safe both
 * on a terminal and inside an HTML script element. `flags` are added to those of json_dumps. */
void encode_write(struct strbuf *out, json_t *value, size_t flags);
