/* The part of a profile that says where in the program something happened. Plain data. */
#pragma once

#include "base/util.h"

/* A native frame has a module; a Python frame has only a function, a file and a line. */
struct profile_frame {
	const char *module;
	const char *build_id; /* hexadecimal */
	uint64_t offset;      /* inside the call instruction, as addr2line takes it */
	const char *function;
	const char *file; /* for a native frame, added by the clqmem command */
	uint64_t line;
	bool library; /* by where it is installed, it is not the program's own code */
};

struct profile_site {
	uint64_t id;      /* the same for the same stack, within one record */
	const char *role; /* "enqueued at", "made at", ... */
	const char *what; /* a kernel's name or a type of command, where that says more */
	uint64_t count;
	uint64_t bytes;
	bool sampled;                 /* count and bytes are estimated from a sample of stacks */
	uint64_t count_error;         /* then the true count is within this, 19 times in 20 */
	struct profile_frame *frames; /* innermost first */
	size_t frame_count;
};

/* For sort_by_rank: by bytes, then by count. It suits any struct that starts with a site. */
static inline uint64_t site_rank(const void *item)
{
	const struct profile_site *site = item;

	return site->bytes + site->count;
}
