/* A string that grows without the heap. A zeroed one is empty. When memory runs out it sets
 * `failed` and takes no more, so a writer checks once, at the end. One thread at a time. */
#pragma once

#include "base/util.h"

#include <stdarg.h>

struct strbuf {
	char *data;
	size_t length;
	size_t capacity;
	bool failed;
};

void strbuf_append(struct strbuf *out, const char *bytes, size_t length);
void strbuf_puts(struct strbuf *out, const char *text);
void strbuf_repeat(struct strbuf *out, char character, size_t count);
void strbuf_printf(struct strbuf *out, const char *format, ...) PRINTF_LIKE(2, 3);
void strbuf_vprintf(struct strbuf *out, const char *format, va_list args) PRINTF_LIKE(2, 0);

/* The contents, terminated; never NULL. */
const char *strbuf_text(const struct strbuf *out);
void strbuf_truncate(struct strbuf *out, size_t length);
void strbuf_release(struct strbuf *out);
