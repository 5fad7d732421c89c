#include "base/function_name.h"

#include <string.h>

#define RUST_HASH_DIGITS 16

/* The older scheme looks like C++ whose last part is a hash: 17h0123456789abcdefE. */
bool function_name_is_rust(const char *mangled)
{
	if (strncmp(mangled, "_ZN", 3) != 0)
		return strncmp(mangled, "_R", 2) == 0;
	for (const char *at = mangled; (at = strstr(at, "17h")); at++)
		if (strspn(at + 3, "0123456789abcdef") == RUST_HASH_DIGITS &&
		    at[3 + RUST_HASH_DIGITS] == 'E')
			return true;
	return false;
}

/* Just past the bracket that closes the one at `at`. Within parentheses, < may be an operator. */
static const char *past_brackets(const char *at)
{
	int angles = 0;
	int others = 0;

	do {
		others += (strchr("({[", *at) != NULL) - (strchr(")}]", *at) != NULL);
		if (!others)
			angles += (*at == '<') - (*at == '>');
		at++;
	} while (*at && (angles > 0 || others > 0));
	return at;
}

/* The length of a part that is kept although it has brackets or spaces, or 0. */
static size_t kept_whole(const char *at, bool starts_word)
{
	static const char anonymous[] = "(anonymous namespace)";
	size_t length = strlen("operator");

	if (strncmp(at, anonymous, strlen(anonymous)) == 0)
		return strlen(anonymous);
	if (*at == '{')
		return (size_t)(past_brackets(at) - at);
	if (!starts_word || strncmp(at, "operator", length) != 0)
		return 0;
	if (at[length] == ' ')
		return strcspn(at, "(<");
	if (at[length] == '(' && at[length + 1] == ')')
		return length + 2;
	return length + strspn(at + length, "+-*/%^&|~!=<>,[]");
}

void function_name_shorten(char *name)
{
	char *end = name;
	bool past_parameters = false;

	for (const char *at = name; *at;) {
		size_t whole = kept_whole(at, end == name || end[-1] == ':');

		if (whole) {
			end = (char *)memmove(end, at, whole) + whole;
			at += whole;
		} else if (strchr("<([", *at)) {
			past_parameters = *at == '(';
			at = past_brackets(at);
		} else if (*at != ' ') {
			*end++ = *at++;
		} else if (at[1] == '<') {
			at++;
		} else if (past_parameters && (at[1] == '&' || !strchr(at, '(') ||
		                               strncmp(at, " const::", strlen(" const::")) == 0)) {
			at += 1 + strcspn(at + 1, ": ");
		} else {
			end = name; /* that was the type of the result */
			at++;
		}
	}
	*end = '\0';
}
