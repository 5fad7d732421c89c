/* What the subcommands share: exit codes, messages and the reading of options. Main thread only. */
#pragma once

#include "base/util.h"

#include <getopt.h>

enum exit_code {
	EXIT_FINE = 0,
	EXIT_GATE_FAILED = 1,
	EXIT_BAD_INPUT = 2, /* bad usage, too */
};

struct command {
	const char *name;
	const char *summary;                /* its line in `clqmem --help` */
	const char *help;                   /* all of `clqmem NAME --help` */
	int (*main)(int argc, char **argv); /* argv[0] is its name; gives the exit code */
};

extern const struct command run_command;
extern const struct command doctor_command;
extern const struct command report_command;
extern const struct command top_command;
extern const struct command check_command;
extern const struct command diff_command;

/* Runs `command`. Messages about usage name it from here on. */
int command_run(const struct command *command, int argc, char **argv);

/* As getopt_long, but it answers -h and --help, and bad options, itself, and then exits. `options`
 * need not list --help. `letters` may start with "+", to stop at the first operand. */
int command_option(int argc, char **argv, const char *letters, const struct option *options);

/* The value of the option just read, which `name` spells as "--limit". They exit on a bad one. */
uint64_t command_size(const char *name);
uint64_t command_count(const char *name);

/* Print "clqmem: " and one printable line to standard error, and give EXIT_BAD_INPUT. The second
 * points to --help as well. */
int command_error(const char *format, ...) PRINTF_LIKE(1, 2);
int command_usage_error(const char *format, ...) PRINTF_LIKE(1, 2);

/* Gives `memory`, or says that memory ran out and exits where it is NULL. */
void *command_need(void *memory) __attribute__((returns_nonnull));
