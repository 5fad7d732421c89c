/* Extension functions. Their pointers lead straight to the driver, past any layer, so the program
 * is given wrappers. Types that older headers lack are spelled as what they are. */
#pragma once

#include "command/command.h"
#include "hooks/hooks.h"

struct wrapper {
	const char *name; /* NULL ends a list */
	void *function;
	size_t argument_count; /* 0 for those of clqmem.h, which wrap nothing */
};

extern const struct wrapper memory_wrappers[];
extern const struct wrapper command_wrappers[];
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

#define UNPACK(...) __VA_ARGS__
#define ENQUEUE(name, parameters, arguments, ...)                                              \
	WRAPPER(cl_int, name, cl_command_queue queue, UNPACK parameters, WAIT_LIST)            \
	{                                                                                      \
		struct command command;                                                        \
		COMMAND_BEGIN(&command, __VA_ARGS__);                                          \
		return command_end(&command, real(queue, UNPACK arguments, FORWARD(command))); \
	}

/* clang-format off */
#define WRAPS(text, function) { text, (void *)(function), arguments_of_##function }
/* clang-format on */
