#include "core/settings.h"

#include "base/parse.h"
#include "core/log.h"
#include "core/pattern.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "CLQMEM_"
/* Room for what the patterns in a path expand to. */
#define EXPANSION_BYTES 256

struct settings settings = { .profile = { .warn_commands = 8192, .warn_bytes = 64 * MIB } };

static const char *read_path(const char *text, void *value)
{
	char folder[PATH_MAX] = "";
	char *path = value;
	size_t length = 0;

	for (const char *at = strchr(text, '%'); at; at = strchr(at + 2, '%'))
		if (!at[1] || !strchr("phr%", at[1]))
			return "only %p, %h, %r and %% may stand in a path";
	/* The program may change its folder later. */
	if (*text != '/' && !getcwd(folder, sizeof folder))
		return "the current folder cannot be found";
	if (2 * strlen(folder) + strlen(text) + EXPANSION_BYTES > PATH_MAX)
		return "too long";
	for (const char *at = folder; *at; at++) {
		if (*at == '%')
			path[length++] = '%';
		path[length++] = *at;
	}
	snprintf(path + length, PATH_MAX - length, "%s%s", length ? "/" : "", text);
	return NULL;
}

static const char *read_folder(const char *text, void *value)
{
	if (strlen(text) + EXPANSION_BYTES > PATH_MAX)
		return "too long";
	snprintf(value, PATH_MAX, "%s", text);
	return NULL;
}

static const char *above_zero(const char *problem, uint64_t number, uint64_t *value)
{
	if (!problem && number)
		*value = number;
	return problem || number ? problem : "it must be above 0";
}

static const char *read_count(const char *text, void *value)
{
	uint64_t count = 0;
	const char *problem = parse_count(text, &count);

	return above_zero(problem, count, value);
}

static const char *read_size(const char *text, void *value)
{
	uint64_t bytes = 0;
	const char *problem = parse_size(text, &bytes);

	return above_zero(problem, bytes, value);
}

static const char *read_limit(const char *text, void *value)
{
	bool on = true;

	return !parse_switch(text, &on) && !on ? NULL : parse_size(text, value);
}

static const char *read_switch(const char *text, void *value)
{
	return parse_switch(text, value);
}

/* The log comes first, so that complaints about the others go there. */
static const struct option {
	const char *name;
	const char *(*read)(const char *text, void *value);
	void *value;
	const char *otherwise;
} options[] = {
	{ PREFIX "LOG", read_path, log_path, "using standard error" },
	{ PREFIX "OUTPUT", read_path, settings.output, "keeping no record" },
	{ PREFIX "WARN_COMMANDS", read_count, &settings.profile.warn_commands, "using 8192" },
	{ PREFIX "WARN_BYTES", read_size, &settings.profile.warn_bytes, "using 64M" },
	{ PREFIX "LIMIT", read_limit, &settings.profile.limit_bytes, "using no limit" },
	{ PREFIX "DEVICE_MEMORY", read_limit, &settings.profile.device_bytes,
	  "pretending nothing" },
	{ PREFIX "HEAP", read_switch, &settings.profile.heap, "leaving it off" },
	{ PREFIX "KERNELS", read_switch, &settings.profile.kernels, "leaving it off" },
	{ PREFIX "TIMING", read_switch, &settings.profile.timing, "leaving it off" },
	{ PREFIX "VERBOSE", read_switch, &settings.is_verbose, "leaving it off" },
	{ PREFIX "RUN", read_folder, settings.run, "ignoring it" },
};

static void complain_if_unknown(const char *entry)
{
	size_t length = strcspn(entry, "=");

	if (strncmp(entry, PREFIX, strlen(PREFIX)) != 0)
		return;
	for (size_t i = 0; i < ARRAY_LENGTH(options); i++)
		if (strlen(options[i].name) == length &&
		    strncmp(options[i].name, entry, length) == 0)
			return;
	log_line("%.*s is not a setting, and is ignored (man libclqmem lists them)", (int)length,
	         entry);
}

void settings_read(void)
{
	pattern_start();
	for (size_t i = 0; i < ARRAY_LENGTH(options); i++) {
		const struct option *option = &options[i];
		const char *text = secure_getenv(option->name);
		const char *problem = text && *text ? option->read(text, option->value) : NULL;

		if (problem)
			log_line("%s=%.200s: %s; %s", option->name, text, problem,
			         option->otherwise);
	}
	for (char **entry = environ; entry && *entry; entry++)
		complain_if_unknown(*entry);
}
