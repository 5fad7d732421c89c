/* The input is an environment, a variable a line. */
#include "core/settings.h"

#include "base/parse.h"
#include "core/log.h"
#include "core/pattern.h"
#include "fuzz.h"

#include <inttypes.h>
#include <stdarg.h>
#include <unistd.h>

#define MOST_VARIABLES 16
#define UNTOUCHED UINT64_MAX

char log_path[PATH_MAX];

/* Takes the place of the layer's log, and reads the arguments as that would. */
void log_line(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	REQUIRE(vsnprintf(NULL, 0, format, arguments) > 0);
	va_end(arguments);
}

/* A value is set exactly when there is no complaint, and reads the same once written out. */
static void try_number(const char *(*parse)(const char *, uint64_t *), const char *text)
{
	uint64_t value = UNTOUCHED;
	uint64_t again = 0;
	char digits[32];
	bool refused = parse(text, &value) != NULL;

	REQUIRE(refused == (value == UNTOUCHED));
	snprintf(digits, sizeof digits, "%" PRIu64, value);
	REQUIRE(refused || (!parse(digits, &again) && again == value));
}

static void try_environment(char **variables)
{
	char **original = environ;
	char path[PATH_MAX];

	environ = variables;
	settings = (struct settings){ .profile = { .warn_commands = 1, .warn_bytes = 1 } };
	settings_read();
	environ = original;
	REQUIRE(settings.profile.warn_commands > 0 && settings.profile.warn_bytes > 0);
	pattern_expand(path, settings.output);
	REQUIRE(strlen(path) < sizeof path && (*path == '/') == (*settings.output != '\0'));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *variables[MOST_VARIABLES + 1] = { NULL };
	char *text = fuzz_text(data, size);
	char *rest = text;
	size_t count = 0;

	while (rest && count < MOST_VARIABLES) {
		char *variable = fuzz_text(strsep(&rest, "\n"), size);
		const char *equals = strchr(variable, '=');

		try_number(parse_size, equals ? equals + 1 : variable);
		try_number(parse_count, equals ? equals + 1 : variable);
		variables[count++] = variable;
	}
	try_environment(variables);
	while (count > 0)
		free(variables[--count]);
	free(text);
	return 0;
}
