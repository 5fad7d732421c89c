/* A subcommand, and the reading of its options. Main thread only. */
#pragma once

#include "cli/base/message.h"

#include <getopt.h>

struct command {
	const char *name;
	const char *summary;                /* its line in `clqmem --help` */
	const char *help;                   /* all of `clqmem NAME --help` */
	int (*main)(int argc, char **argv); /* argv[0] is its name; gives the exit code */
};

/* Runs `command`. Messages about usage name it from here on. */
int command_run(const struct command *command, int argc, char **argv);

/* As getopt_long, but it answers -h and --help, and bad options, itself, and then exits. `options`
 * need not list --help. `letters` may start with "+", to stop at the first operand. */
int command_option(int argc, char **argv, const char *letters, const struct option *options);

/* The value of the option just read, which `name` spells as "--limit". They exit on a bad one. */
uint64_t command_size(const char *name);
uint64_t command_count(const char *name);

/* In nanoseconds, from 15, 0.5, 15s, 500ms or 2 min. */
uint64_t command_period(const char *name);

/* Its index among `words`, which end with NULL. `what` is a noun, such as "format". */
size_t command_choice(const char *what, const char *const *words);
