/* Preloaded, it refuses the layer's own requests for pages and threads. Call stacks are numbered
 * from 1 as they first ask; those from $STARVE_FIRST to $STARVE_LAST are refused, and the first of
 * them makes the folder `refused-N`: the layer's thread has no standard output. Any thread. */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STACK_DEPTH 8
#define MOST_STACKS 4096

static unsigned long first;
static unsigned long last;

static unsigned long setting(const char *name)
{
	const char *text = getenv(name);

	return text ? strtoul(text, NULL, 10) : 0;
}

__attribute__((constructor)) static void start(void)
{
	void *frame;

	backtrace(&frame, 1); /* its first call loads a library */
	first = setting("STARVE_FIRST");
	last = setting("STARVE_LAST");
}

static bool is_in_layer(void *address)
{
	Dl_info info;

	return dladdr(address, &info) && strstr(info.dli_fname, "libclqmem.so");
}

static unsigned long number_of(uintptr_t stack)
{
	static _Atomic uintptr_t stacks[MOST_STACKS];

	for (unsigned long i = 0; i < MOST_STACKS; i++) {
		uintptr_t seen = 0;

		if (atomic_compare_exchange_strong(&stacks[i], &seen, stack) || seen == stack)
			return i + 1;
	}
	abort();
}

/* A driver's mmap, forwarded by a hook, also comes from the layer, but has one frame there. */
__attribute__((noinline)) static bool refuses(void)
{
	void *frames[STACK_DEPTH];
	int depth = first ? backtrace(frames, STACK_DEPTH) : 0;
	uintptr_t stack = 1;

	if (depth < 4 || !is_in_layer(frames[2]) || !is_in_layer(frames[3]))
		return false;
	for (int i = 0; i < depth; i++)
		stack = stack * 1000003 + (uintptr_t)frames[i];

	unsigned long number = number_of(stack);

	if (number < first || number > last)
		return false;
	if (number == first) {
		char mark[32];

		snprintf(mark, sizeof mark, "refused-%lu", number);
		mkdir(mark, 0700);
	}
	return true;
}

void *mmap(void *address, size_t length, int protection, int flags, int descriptor, off_t offset)
{
	if (refuses()) {
		errno = ENOMEM;
		return MAP_FAILED;
	}
	return (void *)syscall(SYS_mmap, address, length, protection, flags, descriptor, offset);
}

/* What the layer calls where off_t was asked to be 64 bits wide. */
__typeof__(mmap64) mmap64 __attribute__((alias("mmap")));

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                   void *argument)
{
	__typeof__(pthread_create) *real = dlsym(RTLD_NEXT, "pthread_create");

	return refuses() ? EAGAIN : real(thread, attributes, function, argument);
}
