#include "stack/python_decode.h"

#define NO_LINE_3_10 0x80
#define ENTRY_START 0x80
#define VARINT_MORE 0x40
#define LONGEST_CHARACTER 4

enum {
	FORM_SAME_LINE = 10,
	FORM_NO_COLUMNS = 13,
	FORM_LONG,
	FORM_NO_LINE
};

static int64_t signed_byte(uint8_t byte)
{
	return byte < 0x80 ? byte : byte - 0x100;
}

/* Pairs of steps: to the offset at which a line starts, and to that line. */
static int64_t line_in_3_9(const uint8_t *table, size_t bytes, int64_t line, size_t offset)
{
	for (size_t at = 0, start = 0; at + 1 < bytes && (start += table[at]) <= offset; at += 2)
		line += signed_byte(table[at + 1]);
	return line;
}

/* Pairs: the length of a range, and the step to its line. */
static int64_t line_in_3_10(const uint8_t *table, size_t bytes, int64_t line, size_t offset)
{
	for (size_t at = 0, end = 0; at + 1 < bytes; at += 2) {
		bool has_line = table[at + 1] != NO_LINE_3_10;

		line += has_line ? signed_byte(table[at + 1]) : 0;
		end += table[at];
		if (end > offset)
			return has_line ? line : 0;
	}
	return 0;
}

static int64_t signed_varint(const uint8_t *at, const uint8_t *end)
{
	uint64_t value = 0;

	for (unsigned shift = 0; at < end && shift < 36; shift += 6) {
		value |= (uint64_t)(*at & (VARINT_MORE - 1)) << shift;
		if (!(*at++ & VARINT_MORE))
			break;
	}
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* An entry's first byte, alone in having the top bit, holds its form and its length. */
static int64_t line_in_3_11(const uint8_t *table, size_t bytes, int64_t line, size_t offset)
{
	for (size_t at = 0, end = 0; at < bytes; at++) {
		int form = table[at] >> 3 & 0xf;

		if (!(table[at] & ENTRY_START))
			continue;
		if (form == FORM_NO_COLUMNS || form == FORM_LONG)
			line += signed_varint(table + at + 1, table + bytes);
		else if (form > FORM_SAME_LINE && form < FORM_NO_COLUMNS)
			line += form - FORM_SAME_LINE;
		end += 2 * (size_t)((table[at] & 7) + 1);
		if (end > offset)
			return form == FORM_NO_LINE ? 0 : line;
	}
	return 0;
}

uint64_t python_decode_line(unsigned minor, const uint8_t *table, size_t bytes, int first_line,
                            size_t offset)
{
	int64_t line = minor == 9    ? line_in_3_9(table, bytes, first_line, offset)
	               : minor == 10 ? line_in_3_10(table, bytes, first_line, offset)
	                             : line_in_3_11(table, bytes, first_line, offset);

	return line > 0 ? (uint64_t)line : 0;
}

static size_t encode(uint32_t character, char *out)
{
	/* A byte of a file's name that is not UTF-8 stands as a lone surrogate. */
	if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
		*out = (char)character;
		return 1;
	}

	size_t more = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;

	out[0] = (char)(0xff80U >> more | character >> 6 * more);
	for (size_t i = 1; i <= more; i++)
		out[i] = (char)(0x80 | (character >> 6 * (more - i) & 0x3f));
	return more + 1;
}

size_t python_decode_text(const void *characters, size_t length, size_t width, char *out,
                          size_t room)
{
	size_t used = 0;

	for (size_t i = 0; i < length; i++) {
		if (used + LONGEST_CHARACTER >= room)
			return 0;
		used += encode(width == 1   ? ((const uint8_t *)characters)[i]
		               : width == 2 ? ((const uint16_t *)characters)[i]
		                            : ((const uint32_t *)characters)[i],
		               out + used);
	}
	if (used >= room)
		return 0;
	out[used] = '\0';
	return used + 1;
}
