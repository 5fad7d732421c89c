/* How to step from a frame to its caller's on x86-64, read from its module's call frame
 * information. Only what compilers emit for ordinary functions is understood. Any thread. */
#pragma once

#include "base/util.h"

enum rule_kind {
	RULE_UNKNOWN,
	RULE_BY_STACK, /* the caller's stack pointer is this frame's, plus `size` */
	RULE_BY_BASE,  /* or its base pointer, plus `size` */
	RULE_LAST,
};

/* The return address lies just below the caller's stack pointer. */
struct rule {
	enum rule_kind kind;
	uint64_t size;
	uint64_t base_depth; /* how far below that the caller's base pointer is; 0 if unchanged */
};

/* `address` is within an instruction on the caller's stack, so its module is loaded. */
struct rule rule_at(const char *address);
