/* The functions that take the place of a driver's allocator calls. Each forwards to `real`, which
 * the scan sets before any slot points at the hook, and never changes. */
#pragma once

#include "os/atomic.h"

/* A module's slots of one family are hooked all together or not at all. */
enum family {
	FAMILY_MALLOC,
	FAMILY_SIZED_FREE, /* where the C library lacks these, a module may bring its own */
	FAMILY_NEW,
	FAMILY_MMAP,
	FAMILY_IOCTL,
	FAMILY_DLOPEN,
	FAMILY_EXIT,
	FAMILIES,
};

struct heap_hook {
	const char *name;
	enum family family;
	void (*function)(void);
	void *_Atomic *real;
};

/* Where it is set, the program's _exit calls this first. Set before the first scan. */
extern void (*_Atomic heap_on_exit)(void);

extern const struct heap_hook heap_hooks[];
extern const size_t heap_hook_count;
