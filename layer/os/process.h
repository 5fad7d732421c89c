/* What the kernel knows of this process. These read files, so they stay off the hooks' path. */
#pragma once

#include "base/arena.h"

struct process_usage {
	uint64_t rss_bytes;
	uint64_t peak_rss_bytes;
	uint64_t file_bytes; /* the part of rss that is mapped files */
	uint64_t data_bytes; /* private and writable, resident or not */
	uint64_t threads;
};

/* Opens each file that the calls below will read, and the executable. */
void process_open_files(void);

/* Any thread. All zeros where it cannot be had. */
struct process_usage process_usage(void);

/* What the process could still take, or -1. `where` names the limit that is nearest. */
int64_t process_available_bytes(const char **where);
/* The same, by the /proc and /sys in the folder `root`. */
int64_t process_available_under(const char *root, const char **where);

/* Whether the main thread has left with pthread_exit. */
bool process_main_has_ended(void);

/* Any thread: whether another has work to do. False where that cannot be told. */
bool process_others_run(void);

const char *process_command(struct arena *arena);
const char *process_host(void);

/* Under MPI or Slurm; else -1. */
int64_t process_rank(void);
