/* The clqmem command: finds the subcommand, and hands over to it. */
#include "cli/base/output.h"
#include "cli/commands/commands.h"

#include <string.h>
#include <unistd.h>

static const struct command *const commands[] = {
	&run_command, &doctor_command, &report_command, &top_command, &check_command, &diff_command,
};

static int print_help(void)
{
	struct strbuf help = { 0 };

	strbuf_puts(&help, "Usage: clqmem COMMAND [OPTION]... [ARGUMENT]...\n"
	                   "Show where an OpenCL program's host memory goes, and which line to "
	                   "change.\n\nCommands:\n");
	for (size_t i = 0; i < ARRAY_LENGTH(commands); i++)
		strbuf_printf(&help, "  %-8s%s\n", commands[i]->name, commands[i]->summary);
	strbuf_puts(&help, "\nOptions:\n"
	                   "  -h, --help     show this help; after a command, that command's\n"
	                   "  -V, --version  show the version\n\n"
	                   "Exit status: 0 fine, 1 a gate failed, 2 bad usage or input.\n");
	return output_finish(NULL, &help);
}

static bool is_either(const char *word, const char *one, const char *other)
{
	return strcmp(word, one) == 0 || strcmp(word, other) == 0;
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(commands); i++)
		if (strcmp(name, commands[i]->name) == 0)
			return commands[i];
	return NULL;
}

static int reject_command(const char *word)
{
	if (word[0] == '-')
		return message_usage_error("unknown option '%s'; the command comes first", word);
	if (access(word, F_OK) == 0)
		return message_usage_error("unknown command '%s'; did you mean 'clqmem %s %s'?",
		                           word, access(word, X_OK) == 0 ? "run --" : "report",
		                           word);
	return message_usage_error("unknown command '%s'", word);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return message_usage_error("no command given; start with 'clqmem run -- PROGRAM'");
	if (is_either(argv[1], "-V", "--version"))
		return output_print("clqmem " CLQMEM_VERSION "\n");

	bool wants_help = is_either(argv[1], "-h", "--help") || strcmp(argv[1], "help") == 0;

	if (wants_help && argc == 2)
		return print_help();

	const char *name = argv[wants_help ? 2 : 1];
	const struct command *command = find_command(name);

	if (!command)
		return reject_command(name);
	return wants_help ? output_print(command->help) : command_run(command, argc - 1, argv + 1);
}
