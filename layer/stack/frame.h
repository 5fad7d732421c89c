/* One place in the code, native or Python. */
#pragma once

#include "stack/module.h"

#define SITE_FRAMES 64

struct site_frame {
	struct site_module *module; /* NULL for a Python frame */
	uint64_t offset;            /* or the line */
	const char *function;
	const char *file;
	bool library;
	/* The monitor's, like a native frame's function. */
	bool named;
	bool binding; /* a thin C++ wrapper of an OpenCL call */
	bool weak;    /* a template or an inline function, and so maybe from a library's header */
	struct site_frame *next_unnamed;
};

/* The index of the innermost frame that is the program's own, or `count`. */
static inline size_t frames_first_own(const struct site_frame *frames, size_t count)
{
	size_t own = 0;

	while (own < count && frames[own].library)
		own++;
	return own;
}
