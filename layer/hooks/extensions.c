/* Hands the program a wrapper in place of an extension function. Each driver's function gets an
 * entry of its own, so a call goes where it would have gone without the layer. Its arguments could
 * not show that: a command buffer or a semaphore need not start with a dispatch table. */
#include "hooks/wrappers.h"

#include <stdarg.h>
#include <string.h>

struct route {
	const struct wrapper *wrapper;
	void *real;
};

/* clang-format off */
#define SIXTEEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) \
	X(n##8) X(n##9) X(n##a) X(n##b) X(n##c) X(n##d) X(n##e) X(n##f)
#define ROUTES(X) SIXTEEN(X, 0x0) SIXTEEN(X, 0x1) SIXTEEN(X, 0x2) SIXTEEN(X, 0x3) \
	SIXTEEN(X, 0x4) SIXTEEN(X, 0x5) SIXTEEN(X, 0x6) SIXTEEN(X, 0x7) \
	SIXTEEN(X, 0x8) SIXTEEN(X, 0x9) SIXTEEN(X, 0xa) SIXTEEN(X, 0xb) \
	SIXTEEN(X, 0xc) SIXTEEN(X, 0xd) SIXTEEN(X, 0xe) SIXTEEN(X, 0xf)
#define ROUTES_MAX 0x100
/* clang-format on */

/* Each is written once, before its entry is handed out. */
static struct route routes[ROUTES_MAX];

/* Reads only the arguments that were passed, since the caller's stack may end right after them. */
static __attribute__((noinline)) uintptr_t follow(const struct route *route, uintptr_t first,
                                                  va_list others)
{
	uintptr_t (*wrapper)(void *, ...) = route->wrapper->function;
	uintptr_t words[WORDS_MAX] = { first };

	for (size_t i = 1; i < route->wrapper->argument_count; i++)
		words[i] = va_arg(others, uintptr_t);
	return wrapper(route->real, words[0], words[1], words[2], words[3], words[4], words[5],
	               words[6], words[7], words[8], words[9], words[10], words[11], words[12],
	               words[13], words[14], words[15]);
}

#define DEFINE_ENTRY(index)                                               \
	static uintptr_t entry_##index(uintptr_t first, ...)              \
	{                                                                 \
		va_list others;                                           \
		va_start(others, first);                                  \
		uintptr_t result = follow(&routes[index], first, others); \
		va_end(others);                                           \
		return result;                                            \
	}
#define LIST_ENTRY(index) (void *)entry_##index,

ROUTES(DEFINE_ENTRY)

/* Where no entry is left, the driver is called directly. */
static void *entry_for(const struct wrapper *wrapper, void *real)
{
	static void *const entries[ROUTES_MAX] = { ROUTES(LIST_ENTRY) };
	static struct lock lock;
	static size_t count;
	size_t index = 0;

	lock_take(&lock, RANK_LIST);
	while (index < count && (routes[index].wrapper != wrapper || routes[index].real != real))
		index++;
	if (index == count && count < ROUTES_MAX)
		routes[count++] = (struct route){ wrapper, real };
	lock_drop(&lock);
	return index < ROUTES_MAX ? entries[index] : real;
}

void *extension_wrap(const char *name, void *real)
{
	const struct wrapper *const lists[] = { memory_wrappers, command_wrappers,
		                                recording_wrappers, program_wrappers,
		                                label_wrappers };

	for (size_t i = 0; name && layer_on() && i < ARRAY_LENGTH(lists); i++)
		for (const struct wrapper *each = lists[i]; each->name; each++) {
			if (strcmp(name, each->name) != 0)
				continue;
			if (!each->argument_count)
				return each->function;
			return real ? entry_for(each, real) : NULL;
		}
	return real;
}
