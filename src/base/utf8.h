/* Users' text may hold any bytes. These tell what is safe to pass on. Any thread. */
#pragma once

#include "base/strbuf.h"

/* Decodes one character, and gives its length in bytes; 0 at the end or where it is not UTF-8. */
size_t utf8_decode(const char *text, uint32_t *character);

/* The length of the first character if a terminal may be shown it, else 0. */
size_t utf8_printable_length(const char *text);

/* Appends `text` fit for a terminal: control characters, direction overrides and bytes that are
 * not UTF-8 are spelled out as \xNN. */
void utf8_append_printable(struct strbuf *out, const char *text);

/* The columns that the first `length` bytes of printable text take. */
size_t utf8_columns(const char *text, size_t length);

/* The length of `text`, or of as much as fits in `most` bytes without splitting a character. */
size_t utf8_whole_length(const char *text, size_t most);
