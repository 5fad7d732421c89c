#include "os/clock.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static uint64_t origin_ns;
static uint64_t started_unix_ms;

static uint64_t read_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

void clock_start(void)
{
	origin_ns = read_ns(CLOCK_MONOTONIC) - 1;
	started_unix_ms = read_ns(CLOCK_REALTIME) / MILLISECOND_NS;
}

__attribute__((noinline)) uint64_t clock_now_ns(void)
{
	return read_ns(CLOCK_MONOTONIC) - origin_ns;
}

uint64_t clock_started_unix_ms(void)
{
	return started_unix_ms;
}

uint64_t clock_thread_cpu_ns(void)
{
	return read_ns(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t clock_process_cpu_ns(void)
{
	return read_ns(CLOCK_PROCESS_CPUTIME_ID);
}

static void futex(atomic_uint *word, int operation, unsigned value, uint64_t ns)
{
	struct timespec timeout = { (time_t)(ns / SECOND_NS), (long)(ns % SECOND_NS) };
	int saved = errno;

	syscall(SYS_futex, word, operation, value, &timeout, NULL, 0);
	errno = saved;
}

void clock_wait(atomic_uint *word, unsigned value, uint64_t ns)
{
	futex(word, FUTEX_WAIT_PRIVATE, value, ns);
}

void clock_wake(atomic_uint *word)
{
	futex(word, FUTEX_WAKE_PRIVATE, INT_MAX, 0);
}

void clock_wait_shared(atomic_uint *word, unsigned value, uint64_t ns)
{
	futex(word, FUTEX_WAIT, value, ns);
}

void clock_wake_shared(atomic_uint *word)
{
	futex(word, FUTEX_WAKE, INT_MAX, 0);
}

void clock_sleep(uint64_t ns)
{
	atomic_uint never = 0;

	clock_wait(&never, 0, ns);
}
