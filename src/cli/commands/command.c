#include "cli/commands/command.h"

#include "base/parse.h"
#include "cli/base/output.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_OPTIONS 32
#define BLANKS " \t\r\n"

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

/* Case does not count, nor do blanks around `text`. */
static bool is_word(const char *text, const char *word)
{
	size_t length = strlen(word);

	text += strspn(text, BLANKS);
	return strncasecmp(text, word, length) == 0 &&
	       !text[length + strspn(text + length, BLANKS)];
}

static const char *parse_period(const char *text, uint64_t *ns)
{
	static const struct {
		const char *word;
		double seconds;
	} units[] = { { "", 1 },      { "s", 1 },  { "sec", 1 },  { "seconds", 1 },
		      { "ms", 1e-3 }, { "m", 60 }, { "min", 60 }, { "h", 3600 } };
	char *unit;
	double number = strtod(text, &unit);

	for (size_t i = 0; unit != text && i < ARRAY_LENGTH(units); i++) {
		double seconds = number * units[i].seconds;

		if (!is_word(unit, units[i].word))
			continue;
		if (!(seconds >= 0.1 && seconds <= 24 * 3600))
			return "not between 0.1 seconds and a day";
		*ns = (uint64_t)(seconds * SECOND_NS);
		return NULL;
	}
	return "not a time such as 15, 0.5 or 2min";
}

uint64_t command_period(const char *name)
{
	return read_value(name, parse_period);
}

size_t command_choice(const char *what, const char *const *words)
{
	struct strbuf list = { 0 };

	for (size_t i = 0; words[i]; i++)
		if (is_word(optarg, words[i]))
			return i;
	for (size_t i = 0; words[i]; i++)
		strbuf_printf(&list, "%s%s", !i ? "" : words[i + 1] ? ", " : " or ", words[i]);
	exit(message_usage_error("unknown %s '%s'; choose %s", what, optarg, strbuf_text(&list)));
}
