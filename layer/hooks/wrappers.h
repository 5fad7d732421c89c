/* Extension functions. Their pointers lead straight to the driver, past any layer, so the program
 * is given wrappers. Types that older headers lack are spelled as what they are. */
#pragma once

#include "command/command.h"
#include "hooks/hooks.h"

#define PLATFORMS_MAX 8

/* One function, as each driver has it. */
struct targets {
	const void *_Atomic drivers[PLATFORMS_MAX];
	void *_Atomic functions[PLATFORMS_MAX];
};

struct wrapper {
	const char *name; /* NULL ends a list */
	void *function;
	struct targets *targets; /* NULL for those of clqmem.h */
};

extern const struct wrapper memory_wrappers[];
extern const struct wrapper command_wrappers[];
extern const struct wrapper label_wrappers[];

static inline const void *driver_of(const void *handle)
{
	return handle ? *(const void *const *)handle : NULL;
}

/* A handle that is no driver's goes to the first, whose error it is to give. */
static inline void *target_for(const struct targets *targets, const void *handle)
{
	for (size_t i = 1; i < PLATFORMS_MAX && targets->functions[i]; i++)
		if (targets->drivers[i] == driver_of(handle))
			return targets->functions[i];
	return targets->functions[0];
}

#define WRAPPER(result, name, ...)            \
	static struct targets targets_##name; \
	static result CL_API_CALL name(__VA_ARGS__)
#define REAL(name, handle) ((__typeof__(&(name)))target_for(&targets_##name, handle))

#define UNPACK(...) __VA_ARGS__
#define ENQUEUE(name, parameters, arguments, ...)                                                 \
	WRAPPER(cl_int, name, cl_command_queue queue, UNPACK parameters, WAIT_LIST)               \
	{                                                                                         \
		struct command command;                                                           \
		COMMAND_BEGIN(&command, __VA_ARGS__);                                             \
		return command_end(&command,                                                      \
		                   REAL(name, queue)(queue, UNPACK arguments, FORWARD(command))); \
	}

/* clang-format off */
#define WRAPS(text, function) { text, (void *)(function), &targets_##function }
/* clang-format on */
