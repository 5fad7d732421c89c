/* The calling thread's Python frames, in a process that turns out to hold CPython. The
 * interpreter is found at run time, and the GIL is never taken. Any thread. */
#pragma once

#include "base/util.h"

#define PYTHON_FRAMES 3

struct python_stack {
	struct python_frame {
		char file[384];
		char function[96];
		uint64_t line;
	} frames[PYTHON_FRAMES];
	size_t count;
};

/* Called once, before any hook can run. */
void python_start(void);
bool python_present(void);

/* The program's innermost frames, past those of pyopencl; none where they cannot be had safely. */
void python_capture(struct python_stack *stack);
