/* Child processes: the user's program, helpers whose output is read, and work that may crash or
 * hang. A child never outlives the command. Main thread only. */
#pragma once

#include "base/arena.h"

#include <sys/types.h>

struct child_end {
	pid_t pid;
	int start_error; /* errno, if it never started */
	int status;      /* as from waitpid */
	bool timed_out;
};

/* Runs the user's program to its end, on the command's own streams, and passes signals on. Those
 * signals stay blocked afterwards, so that one sent to a whole job cannot cut the report off. */
struct child_end child_run(char *const *command);

/* Ends as that program did: by its signal, or else by giving its exit status. */
int child_imitate(const struct child_end *end);

/* Calls `work` in a child with no streams, which is killed after `limit_ns`. */
struct child_end child_try(void (*work)(void *), void *data, uint64_t limit_ns);

/* What a helper prints, with each NAME=VALUE of `settings` added to its environment. */
const char *child_output(struct arena *arena, const char *const *command,
                         const char *const *settings);

/* "signal 11 (Segmentation fault)" */
const char *child_signal_name(struct arena *arena, int signal_number);
