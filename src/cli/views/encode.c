#include "cli/views/encode.h"

#include "base/utf8.h"

json_t *encode_text(const char *text)
{
	json_t *string = text ? json_string(text) : json_null();
	struct strbuf valid = { 0 };
	uint32_t character;

	if (string)
		return string;
	while (text && *text) {
		size_t length = utf8_decode(text, &character);

		if (length)
			strbuf_append(&valid, text, length);
		else
			strbuf_printf(&valid, "\\x%02x", (unsigned char)*text);
		text += max_u64(length, 1);
	}
	string = valid.failed ? NULL : json_string(strbuf_text(&valid));
	strbuf_release(&valid);
	return string;
}

/* jansson has no flag to escape these characters. In JSON they can stand only inside strings. */
static int append_escaped(const char *text, size_t length, void *out)
{
	size_t start = 0;

	for (size_t i = 0; i < length; i++) {
		if (text[i] == '<' || text[i] == '>' || text[i] == '&' || text[i] == '\x7f') {
			strbuf_append(out, text + start, i - start);
			strbuf_printf(out, "\\u%04x", (unsigned char)text[i]);
			start = i + 1;
		}
	}
	strbuf_append(out, text + start, length - start);
	return 0;
}

void encode_write(struct strbuf *out, json_t *value, size_t flags)
{
	if (json_dump_callback(value, append_escaped, out,
	                       flags | JSON_COMPACT | JSON_ENSURE_ASCII) != 0)
		out->failed = true;
	json_decref(value);
}
