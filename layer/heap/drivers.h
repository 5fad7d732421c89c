/* Decides which modules are the drivers', and has them hooked. The program's own libraries are
 * left alone, also those that it shares with a driver: hooks there would slow its every malloc.
 * Any thread. */
#pragma once

enum caller_kind {
	CALLER_DRIVER,
	CALLER_COMPILER,
	CALLER_SHARED, /* a C++ library, which code that the program loads later may use too */
};

enum caller_kind drivers_caller_kind(const void *address);

/* Says that a hooked module is about to load `path`, which makes that a driver's as well. */
void drivers_expect(const char *path);
