#include "device.h"

#include "standin.h"

#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>

static uint64_t kernel_ns;
static atomic_bool stalled;
static _Atomic uint64_t retired;
static _Atomic uint64_t submissions;
static _Atomic int64_t object_bytes;
static _Atomic int64_t host_object_bytes;

uint64_t device_setting(const char *name, uint64_t otherwise)
{
	const char *text = getenv(name);

	return text ? strtoull(text, NULL, 0) : otherwise;
}

__attribute__((constructor)) static void read_settings(void)
{
	kernel_ns = device_setting("STANDIN_KERNEL_US", 0) * 1000;
}

uint64_t device_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * DEVICE_SECOND_NS + (uint64_t)now.tv_nsec;
}

pthread_t device_start_thread(void *(*run)(void *), void *argument)
{
	sigset_t all;
	sigset_t before;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (pthread_create(&thread, NULL, run, argument) != 0)
		device_fail("cannot start a thread");
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return thread;
}

void device_run_kernel(uint64_t *busy_until_ns)
{
	uint64_t now_ns = device_now_ns();
	uint64_t end_ns = (*busy_until_ns ? *busy_until_ns : now_ns) + kernel_ns;

	if (end_ns > now_ns) {
		struct timespec end = { .tv_sec = (time_t)(end_ns / DEVICE_SECOND_NS),
			                .tv_nsec = (long)(end_ns % DEVICE_SECOND_NS) };

		prctl(PR_SET_TIMERSLACK, 1000); /* the usual 50 us is longer than many kernels */
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
	}
	while (stalled)
		nanosleep(&(struct timespec){ .tv_nsec = DEVICE_SECOND_NS / 1000 }, NULL);
	*busy_until_ns = end_ns;
	retired++;
}

void device_count_submission(void)
{
	submissions++;
}

void device_count_object(int64_t change_bytes, bool on_host)
{
	object_bytes += change_bytes;
	if (on_host)
		host_object_bytes += change_bytes;
}

void device_note_unanswered(const char *what, uint64_t number)
{
	if (device_setting("STANDIN_TRACE", 0))
		fprintf(stderr, "stand-in: no answer to %s %#" PRIx64 "\n", what, number);
}

void device_fail(const char *why)
{
	fprintf(stderr, "stand-in: %s\n", why);
	abort();
}

uint64_t standin_retired(void)
{
	return retired;
}

uint64_t standin_stall(void)
{
	stalled = true;
	return retired;
}

uint64_t standin_resume(void)
{
	stalled = false;
	return retired;
}

uint64_t standin_submissions(void)
{
	return submissions;
}

uint64_t standin_object_bytes(void)
{
	return (uint64_t)object_bytes;
}

uint64_t standin_host_object_bytes(void)
{
	return (uint64_t)host_object_bytes;
}
