/* A kernel that sums 336 random sequences for each work-item. Each sequence that it advances at
 * once needs a register, so that number sets how many it uses. Errors end the program. */
#pragma once

#include "session.h"

struct chains {
	struct session session;
	cl_kernel kernel;
	cl_mem sums;
	size_t count;
};

/* `at_once` must divide 336. */
struct chains chains_open(const char *device, size_t count, unsigned at_once);

/* Gives what the driver answers. */
cl_int chains_launch(const struct chains *chains, size_t local_size);

/* Says whether the sums are right, releases everything, and gives an exit status. */
int chains_close(struct chains *chains);

/* All three, with work-groups of 128. */
int chains_run(const char *device, size_t groups, unsigned at_once);
