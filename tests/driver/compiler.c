#include "compiler.h"

#include "script.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define COMPILE_NS (150 * MILLISECOND_NS)
#define STEP_NS MILLISECOND_NS

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __cxa_thread_atexit_impl(void (*function)(void *), void *data, void *in_module);

static atomic_bool is_busy;

static uint64_t cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

static void *work(void *unused)
{
	static void *volatile blocks[16];

	for (size_t step = 0; script.at_exit != EXIT_COMPILES || cpu_ns() < COMPILE_NS; step++) {
		for (size_t i = 0; step % ARRAY_LENGTH(blocks) == 0 && i < ARRAY_LENGTH(blocks);
		     i++)
			free(blocks[i]);
		if (script.at_exit != EXIT_COMPUTES)
			blocks[step % ARRAY_LENGTH(blocks)] = malloc(64 * KIB);
		while (cpu_ns() < step * STEP_NS)
			continue;
	}
	is_busy = false;
	return unused;
}

static void tear_down(void)
{
	fprintf(stderr, "scripted driver: torn down while %s\n", is_busy ? "busy" : "idle");
}

/* It starts with the exit, so that no test depends on how soon that comes. */
static void start(void *unused)
{
	pthread_t thread;

	is_busy = true;
	if (pthread_create(&thread, NULL, work, unused) != 0 || atexit(tear_down) != 0)
		script_abort("SCRIPTED_AT_EXIT", "no thread or no exit handler");
	pthread_detach(thread);
}

void compiler_arm(void)
{
	if (script.at_exit != EXIT_RESTS)
		__cxa_thread_atexit_impl(start, NULL, &is_busy);
}
