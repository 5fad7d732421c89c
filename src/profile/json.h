/* Writes a profile as a record. Any thread. */
#pragma once

#include "base/strbuf.h"
#include "profile/schema.h"

void json_write_profile(struct strbuf *out, const struct profile *profile);

/* One of the profile's structs, as an object. */
void json_write_object(struct strbuf *out, const struct schema *schema, const void *item);

/* A quoted string, or null. It is valid UTF-8, and safe to print and to put inside an HTML
 * script element. A byte that is not UTF-8 becomes the four characters \xNN. */
void json_write_string(struct strbuf *out, const char *text);
