#include "kernels/nvidia.h"

#include <string.h>

#define MOST_DIGITS 12
#define DIGITS "0123456789"
#define BLANKS " \t\r\n"

/* These readers pass NULL on, so that a whole pattern is checked once, at its end. */
static const char *skip(const char *at, const char *expected)
{
	size_t length = strlen(expected);

	return at && strncmp(at, expected, length) == 0 ? at + length : NULL;
}

static const char *read_number(const char *at, uint64_t *value)
{
	size_t length = at ? strspn(at, DIGITS) : 0;

	if (!length || length > MOST_DIGITS)
		return NULL;
	*value = 0;
	for (size_t i = 0; i < length; i++)
		*value = *value * 10 + (uint64_t)(at[i] - '0');
	return at + length;
}

/* A line starts "ptxas info    : " or "ptxas         .     " from the driver, and may start with
 * blanks alone from the toolkit's ptxas. */
static const char *message_of(const char *line)
{
	const char *at = skip(line, "ptxas");

	at = skip(at, " info") ? skip(at, " info") : at;
	at = at ? at : line;
	return at + strspn(at, " \t:.");
}

static const char *next_line(const char *line)
{
	const char *end = strchr(line, '\n');

	return end ? end + 1 : NULL;
}

static bool read_frame(const char *at, struct compiled_kernel *compiled)
{
	at = skip(read_number(at, &compiled->stack_frame_bytes), " bytes stack frame, ");
	at = skip(read_number(at, &compiled->spill_store_bytes), " bytes spill stores, ");
	return skip(read_number(at, &compiled->spill_load_bytes), " bytes spill loads") != NULL;
}

bool nvidia_read_log(const char *log, const char *kernel, struct compiled_kernel *compiled)
{
	struct compiled_kernel total = { 0 };
	bool inside = false;
	bool own_properties = false;
	bool has_frame = false;

	for (const char *line = log; line; line = next_line(line)) {
		const char *message = message_of(line);
		const char *entry = skip(message, "Compiling entry function '");
		const char *function = skip(message, "Function properties for ");

		if (entry) {
			inside = skip(skip(entry, kernel), "'") != NULL;
			own_properties = has_frame = false;
		} else if (function) {
			function = skip(function, kernel);
			own_properties = inside && function && strspn(function, BLANKS);
		} else if (own_properties && !has_frame) {
			has_frame = read_frame(message, &total);
		} else if (has_frame && skip(read_number(skip(message, "Used "), &total.registers),
		                             " registers")) {
			*compiled = total;
			return true;
		}
	}
	return false;
}

/* Just past the brace that closes the function at `at`, or the semicolon of a declaration. */
static char *function_end(char *at)
{
	size_t depth = 0;

	for (; *at; at++) {
		if (skip(at, "//"))
			at += strcspn(at, "\n") - 1;
		else if (*at == '{')
			depth++;
		else if ((*at == '}' && depth && !--depth) || (*at == ';' && !depth))
			return at + 1;
	}
	return at;
}

/* The name that follows, if this line starts an entry function. */
static const char *entry_name(const char *line)
{
	static const char *const linkages[] = { ".visible ", ".weak ", ".extern ", "" };
	const char *at = NULL;

	line += strspn(line, " \t");
	for (size_t i = 0; !at && i < ARRAY_LENGTH(linkages); i++)
		at = skip(skip(line, linkages[i]), ".entry");
	return at && strspn(at, BLANKS) ? at + strspn(at, BLANKS) : NULL;
}

bool nvidia_isolate(char *ptx, const char *kernel)
{
	bool found = false;

	for (char *line = ptx; *line; line += *line == '\n') {
		const char *name = entry_name(line);

		if (name) {
			const char *after = skip(name, kernel);
			char *end = function_end(line);

			if (after && strspn(after, "(" BLANKS))
				found = true;
			else
				memset(line, ' ', (size_t)(end - line));
			line = end;
		}
		line += strcspn(line, "\n");
	}
	return found;
}

uint64_t nvidia_register_cap(const char *options)
{
	static const char option[] = "-cl-nv-maxrregcount";
	uint64_t cap = 0;

	for (const char *at = strstr(options, option); at; at = strstr(at, option)) {
		at += strlen(option);
		read_number(at + strspn(at, "= "), &cap);
	}
	return cap;
}
