/* Extension functions. Their pointers lead straight to the driver, past any layer, so the program
 * is given wrappers. Types that older headers lack are spelled as what they are. */
#pragma once

#include "hooks/hooks.h"

struct wrapper {
	const char *name; /* NULL ends a list */
	void *function;
	size_t argument_count; /* 0 for those of clqmem.h, which wrap nothing */
};

extern const struct wrapper memory_wrappers[];
extern const struct wrapper command_wrappers[];
extern const struct wrapper recording_wrappers[];
extern const struct wrapper program_wrappers[];
extern const struct wrapper label_wrappers[];

/* Every argument is an integer or a pointer. On x86-64 and AArch64 each then takes one word, so a
 * call can be passed on without knowing their types. */
#define WORDS_MAX 16
#define SEVENTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, ...) q
#define COUNT_OF(...) \
	SEVENTEENTH(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)

/* A wrapper gets `real` before the program's arguments: the function that the driver had given for
 * the pointer that the program has called. */
#define WRAPPER(result, name, ...)                          \
	enum {                                              \
		arguments_of_##name = COUNT_OF(__VA_ARGS__) \
	};                                                  \
	static result name(result (*real)(__VA_ARGS__), __VA_ARGS__)

/* As ENQUEUE. */
#define ENQUEUE_WRAPPER(name, parameters, arguments, ...)                                      \
	WRAPPER(cl_int, name, cl_command_queue queue, UNPACK parameters, WAIT_LIST)            \
	{                                                                                      \
		FORWARD_COMMAND(real(queue, UNPACK arguments, FORWARD(command)), __VA_ARGS__); \
	}

/* Defines retain_NAME and release_NAME. `release` counts the program's release of `handle`. */
#define LIFETIME_WRAPPERS(name, kind, release)        \
	WRAPPER(cl_int, retain_##name, void *handle)  \
	{                                             \
		cl_int error = real(handle);          \
		if (error == CL_SUCCESS)              \
			holding_retain(kind, handle); \
		return error;                         \
	}                                             \
	WRAPPER(cl_int, release_##name, void *handle) \
	{                                             \
		release;                              \
		return real(handle);                  \
	}

/* clang-format off */
#define WRAPS(text, function) { text, (void *)(function), arguments_of_##function }
/* clang-format on */
