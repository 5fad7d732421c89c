#include "cli/commands/command.h"

#include "base/parse.h"
#include "cli/base/output.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_OPTIONS 32

static const struct command *current;

int command_run(const struct command *command, int argc, char **argv)
{
	current = command;
	message_name_command(command->name);
	return command->main(argc, argv);
}

/* getopt_long has stepped past a long option, but may still be inside a group of letters. */
static int reject_option(int problem, char **argv, int index_before)
{
	const char *word = argv[optind - 1];
	const char letter[] = { '-', (char)optopt, '\0' };
	bool is_long = optind > index_before && strncmp(word, "--", 2) == 0;

	if (problem == ':')
		return message_usage_error("%s needs a value", is_long ? word : letter);
	if (is_long && optopt)
		return message_usage_error("%.*s takes no value", (int)strcspn(word, "="), word);
	return message_usage_error("unknown option '%s'", is_long ? word : letter);
}

int command_option(int argc, char **argv, const char *letters, const struct option *options)
{
	struct option all[MAX_OPTIONS + 2] = { { "help", no_argument, NULL, 'h' } };
	char all_letters[2 * MAX_OPTIONS + 4];
	bool in_order = letters[0] == '+';
	int index_before = optind;

	for (size_t i = 0; i < MAX_OPTIONS && options && options[i].name; i++)
		all[i + 1] = options[i];
	snprintf(all_letters, sizeof all_letters, "%s:h%s", in_order ? "+" : "",
	         letters + in_order);

	int option = getopt_long(argc, argv, all_letters, all, NULL);

	if (option == 'h')
		exit(output_print(current->help));
	if (option == '?' || option == ':')
		exit(reject_option(option, argv, index_before));
	return option;
}

static uint64_t read_value(const char *name, const char *(*parse)(const char *, uint64_t *))
{
	uint64_t value = 0;
	const char *problem = parse(optarg, &value);

	if (problem)
		exit(message_usage_error("%s '%s': %s", name, optarg, problem));
	return value;
}

uint64_t command_size(const char *name)
{
	return read_value(name, parse_size);
}

uint64_t command_count(const char *name)
{
	return read_value(name, parse_count);
}
