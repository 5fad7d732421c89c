#include "base/strbuf.h"

#include "base/pages.h"

#include <stdio.h>
#include <string.h>

/* Lengthens the string by `length` bytes, and returns where they go. */
static char *extend(struct strbuf *out, size_t length)
{
	if (out->failed)
		return NULL;
	if (length >= out->capacity - out->length) {
		size_t capacity = max_u64(16 * KIB, 2 * (out->length + length));
		char *data = pages_map(capacity);

		if (!data) {
			out->failed = true;
			return NULL;
		}
		memcpy(data, strbuf_text(out), out->length);
		pages_unmap(out->data, out->capacity);
		out->data = data;
		out->capacity = capacity;
	}
	out->length += length;
	out->data[out->length] = '\0';
	return out->data + out->length - length;
}

void strbuf_append(struct strbuf *out, const char *bytes, size_t length)
{
	char *room = extend(out, length);

	if (room)
		memcpy(room, bytes, length);
}

void strbuf_puts(struct strbuf *out, const char *text)
{
	strbuf_append(out, text, strlen(text));
}

void strbuf_repeat(struct strbuf *out, char character, size_t count)
{
	char *room = extend(out, count);

	if (room)
		memset(room, character, count);
}

void strbuf_vprintf(struct strbuf *out, const char *format, va_list args)
{
	va_list again;

	va_copy(again, args);
	int length = vsnprintf(NULL, 0, format, again);
	va_end(again);

	char *room = length < 0 ? NULL : extend(out, (size_t)length);

	if (room)
		vsnprintf(room, (size_t)length + 1, format, args);
}

void strbuf_printf(struct strbuf *out, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	strbuf_vprintf(out, format, args);
	va_end(args);
}

const char *strbuf_text(const struct strbuf *out)
{
	return out->data ? out->data : "";
}

void strbuf_truncate(struct strbuf *out, size_t length)
{
	out->length = min_u64(out->length, length);
	if (out->data)
		out->data[out->length] = '\0';
}

void strbuf_release(struct strbuf *out)
{
	pages_unmap(out->data, out->capacity);
	*out = (struct strbuf){ 0 };
}
