#include "base/parse.h"

#include <string.h>

#define LARGEST (UINT64_C(1) << 60)

static const char *skip_blanks(const char *text)
{
	for (;;) {
		text += strspn(text, " \t\r\n");
		if (strncmp(text, "\xc2\xa0", 2) != 0) /* a no-break space, as pasted from a page */
			return text;
		text += 2;
	}
}

static bool is_digit(char character)
{
	return character >= '0' && character <= '9';
}

/* Whether all that is left of `text` is `word`, in either case. */
static bool is_word(const char *text, const char *word)
{
	for (; *word; text++, word++)
		if (*text != *word && !(*word >= 'a' && *text == *word - 'a' + 'A'))
			return false;
	return *skip_blanks(text) == '\0';
}

/* Reads digits, which `separators` may split into thousands. Stops growing past LARGEST. */
static const char *read_whole(const char *text, const char *separators, uint64_t *value)
{
	for (*value = 0; is_digit(*text); text++) {
		*value = min_u64(*value * 10 + (uint64_t)(*text - '0'), LARGEST + 1);
		if (text[1] && strchr(separators, text[1]) && strspn(text + 2, "0123456789") == 3)
			text++;
	}
	return text;
}

static uint64_t read_unit(const char *text)
{
	static const char letters[] = "kKmMgGtT";
	const char *letter = *text ? strchr(letters, *text) : NULL;

	if (!letter)
		return is_word(text, "") || is_word(text, "b") || is_word(text, "bytes");
	if (is_word(text + 1, "") || is_word(text + 1, "b") || is_word(text + 1, "i") ||
	    is_word(text + 1, "ib"))
		return KIB << (10 * ((letter - letters) / 2));
	return 0;
}

const char *parse_size(const char *text, uint64_t *bytes)
{
	uint64_t whole;
	double fraction = 0;

	text = skip_blanks(text);
	if (!is_digit(text[0]) && !(text[0] == '.' && is_digit(text[1])))
		return "not a size such as 64M or 1.5GiB";
	text = read_whole(text, "_", &whole);
	if (*text == ',')
		return "a comma in a size is ambiguous; write 1.5G or 1500M";
	if (*text == '.') {
		double place = 1;

		for (text++; is_digit(*text); text++) {
			place /= 10;
			fraction += place * (*text - '0');
		}
	}

	uint64_t unit = read_unit(skip_blanks(text));

	if (!unit)
		return "the unit is not one of K, M, G and T";
	if (unit == 1 && fraction > 0)
		return "a fraction needs a unit, as in 1.5G";
	if (whole > LARGEST / unit)
		return "too large";
	*bytes = whole * unit + (uint64_t)(fraction * (double)unit + 0.5);
	return NULL;
}

const char *parse_count(const char *text, uint64_t *count)
{
	uint64_t whole;

	text = skip_blanks(text);
	if (!is_digit(*text) || !is_word(read_whole(text, ",_", &whole), ""))
		return "not a whole number such as 8192";
	if (whole > LARGEST)
		return "too large";
	*count = whole;
	return NULL;
}

const char *parse_switch(const char *text, bool *on)
{
	static const char *const words[] = { "0", "1", "no", "yes", "off", "on", "false", "true" };

	for (size_t i = 0; i < ARRAY_LENGTH(words); i++) {
		if (is_word(skip_blanks(text), words[i])) {
			*on = i % 2 == 1;
			return NULL;
		}
	}
	return "neither 1 nor 0";
}
