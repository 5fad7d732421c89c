/* Exit codes, and the messages that go with them. Main thread only. */
#pragma once

#include "base/util.h"

enum exit_code {
	EXIT_FINE = 0,
	EXIT_GATE_FAILED = 1,
	EXIT_BAD_INPUT = 2, /* bad usage, too */
};

/* Both print "clqmem: " and one printable line to standard error, and give EXIT_BAD_INPUT. The
 * second also points to --help: that of the subcommand, once one has been named. */
int message_error(const char *format, ...) PRINTF_LIKE(1, 2);
int message_usage_error(const char *format, ...) PRINTF_LIKE(1, 2);
void message_name_command(const char *name);

/* The same line, for what does not end the command. */
#define message_note(...) ((void)message_error(__VA_ARGS__))

/* Gives `memory`, or says that memory ran out and exits where it is NULL. */
void *need_memory(void *memory) __attribute__((returns_nonnull));
