/* Reads the stack without a fault, wherever a wrong rule or a dummy frame may lead. The thread's
 * own stack is known to be mapped. Of any other, such as a coroutine's, the kernel is asked at each
 * walk, since it may have been freed since the last. Any thread, for itself. */
#pragma once

#include "os/atomic.h"

/* A word can be read at any of the `count` addresses from `start`. */
struct window {
	uintptr_t start;
	uintptr_t count;
};

/* `frame` is the caller's frame address. */
struct window window_from(uintptr_t frame);

/* Whether that word is of the thread's own stack. */
bool window_is_own(uintptr_t address);

/* The page of `address`, or an empty window. */
struct window window_at(uintptr_t address);

/* Unchecked, also by sanitizers: the word may be another frame's. */
static inline __attribute__((no_sanitize("address", "thread"))) uintptr_t
stack_word(uintptr_t address)
{
	typedef uintptr_t __attribute__((aligned(1), may_alias)) any_word;

	return *(const any_word *)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* Moves the window where it has to. False if there is nothing to read. */
static ALWAYS_INLINE bool window_read(struct window *window, uintptr_t address, uintptr_t *value)
{
	if (__builtin_expect(address - window->start >= window->count, false)) {
		*window = window_at(address);
		if (!window->count)
			return false;
	}
	*value = stack_word(address);
	return true;
}
