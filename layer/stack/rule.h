/* How to step from a frame to its caller's, read from its module's call frame information. Only
 * what compilers emit for functions is understood. Any thread. */
#pragma once

#include "base/util.h"

#define RULE_WORDS_BITS 26

enum rule_kind {
	RULE_BY_STACK, /* the caller's stack pointer is this frame's, plus `size` */
	RULE_BY_BASE,  /* or its base pointer, plus `size` */
	/* It is saved `size` below the base pointer, which points at the caller's base pointer. */
	RULE_REALIGNED,
	RULE_SIGNAL, /* the kernel's frame, which has the registers of the interrupted code */
	RULE_LAST,   /* there is no caller, or no way to it that is understood */
};

/* Sizes are in words. */
struct rule {
	uint64_t kind : 4;
	/* How far below the return address the caller's base pointer is; 0 if it is unchanged. */
	int64_t base_gap : 8;
	/* How far below the caller's stack pointer the return address is; 0 if it is still in
	 * AArch64's link register. */
	uint64_t return_depth : RULE_WORDS_BITS;
	uint64_t size : RULE_WORDS_BITS;
};

/* For the frame that `address` returns to. It may be any number, but if it lies in a module then
 * that must stay loaded. */
struct rule rule_at(const char *address);
