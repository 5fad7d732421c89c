#include "base/utf8.h"

#include <string.h>

size_t utf8_decode(const char *text, uint32_t *character)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;

	*character = bytes[0];
	if (bytes[0] < 0x80)
		return bytes[0] != 0;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;

	size_t length = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);
	uint32_t value = bytes[0] & (0x7fU >> length);

	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (bytes[i] & 0x3fU);
	}
	if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 0;
	*character = value;
	return length;
}

static bool is_control(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
	       (character >= 0x2028 && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

size_t utf8_printable_length(const char *text)
{
	uint32_t character;
	size_t length = utf8_decode(text, &character);

	return is_control(character) ? 0 : length;
}

void utf8_append_printable(struct strbuf *out, const char *text)
{
	while (*text) {
		size_t length = utf8_printable_length(text);

		if (length) {
			strbuf_append(out, text, length);
			text += length;
		} else {
			strbuf_printf(out, "\\x%02x", (unsigned char)*text++);
		}
	}
}

/* East Asian scripts and emoji. wcwidth would answer by the program's locale. */
static bool is_wide(uint32_t character)
{
	return (character >= 0x2e80 && character <= 0xd7a3) ||
	       (character >= 0xff01 && character <= 0xff60) || character >= 0x1f300;
}

size_t utf8_columns(const char *text, size_t length)
{
	size_t columns = 0;

	for (size_t at = 0; at < length;) {
		uint32_t character;

		at += max_u64(1, utf8_decode(text + at, &character));
		columns += is_wide(character) ? 2 : 1;
	}
	return columns;
}

size_t utf8_whole_length(const char *text, size_t most)
{
	size_t length = strnlen(text, most);

	while (length && (text[length] & 0xc0) == 0x80)
		length--;
	return length;
}
