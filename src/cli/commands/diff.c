/* clqmem diff: what changed between two runs, or two moments of one. */
#include "cli/views/diff.h"
#include "cli/base/output.h"
#include "cli/commands/commands.h"
#include "cli/symbols/kernel_names.h"
#include "cli/symbols/lines.h"

static const char help[] =
	"Usage: clqmem diff [OPTION]... BEFORE AFTER\n"
	"Show what changed between two records: the lines that hold memory, the\n"
	"findings, then the figures of the process, of each queue and of each kernel.\n"
	"Two runs are compared at their peaks. Two records of one process show the\n"
	"lines that grew between them, and how fast.\n"
	"\n"
	"Options:\n"
	"  -a, --all   show small changes, and what did not change, as well\n"
	"  -h, --help  show this help\n"
	"\n"
	"Queues are paired by name, or else by device and number of commands, since ids\n"
	"can shift between runs. The exit status is 0 whatever changed; to gate, use\n"
	"clqmem check.\n";

static int diff_main(int argc, char **argv)
{
	static const struct option options[] = { { "all", no_argument, NULL, 'a' }, { 0 } };
	struct strbuf out = { 0 };
	bool all = false;
	struct record_set set;

	while (command_option(argc, argv, "a", options) != -1)
		all = true;
	if (argc - optind != 2)
		return message_usage_error(
			"diff takes two records, BEFORE and AFTER, and was given %d",
			argc - optind);

	int code = record_set_load(&set, argv + optind, 2);

	if (code == EXIT_FINE) {
		lines_add(&set);
		kernel_names_demangle(&set);
		diff_view(&out, &set.records[0], &set.records[1], all);
		code = output_finish(NULL, &out);
	}
	record_set_release(&set);
	return code;
}

const struct command diff_command = {
	.name = "diff",
	.summary = "show what changed between two records",
	.help = help,
	.main = diff_main,
};
