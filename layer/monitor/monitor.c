#include "monitor/monitor.h"

#include "core/alarm.h"
#include "core/layer.h"
#include "core/settings.h"
#include "heap/heap.h"
#include "monitor/review.h"
#include "os/clock.h"
#include "os/errand.h"
#include "os/process.h"
#include "os/spawn.h"
#include "os/stderr.h"
#include "stack/symbols.h"

#include <unistd.h>

#define TICK_NS (100 * MILLISECOND_NS)
/* A short program must have samples enough to show a trend. */
#define FIRST_TICK_NS (25 * MILLISECOND_NS)
#define FIRST_TICKS 60
#define START_PATIENCE_NS (500 * MILLISECOND_NS)
/* exit may be called from a signal handler that has interrupted the holder of one of our locks. */
#define FINISH_PATIENCE_NS (5 * SECOND_NS)
#define MONITOR_STACK_BYTES MIB
/* If it is the process's last thread, the program's exit handlers run on it. */
#define WRITER_STACK_BYTES (8 * MIB)
#define OWN_THREADS 2
#define NO_THREAD "clqmem's thread could not be started"

static atomic_uint begun;
static _Atomic pid_t owner; /* the process that has the threads, which a forked child is not */
static pthread_t writer;

static void announce(void)
{
	begun = true;
	clock_wake(&begun);
}

static void *run(void *unused)
{
	uint64_t tick_ns = clock_now_ns() + FIRST_TICK_NS;
	uint64_t record_ns = clock_now_ns() + SECOND_NS;

	pthread_setname_np(pthread_self(), "clqmem");
	errands_begin();
	announce();
	for (uint64_t ticks = 0; layer_on();) {
		errands_serve(excess(tick_ns, clock_now_ns()));
		if (!layer_on())
			break;

		unsigned ticket;
		bool due = reviews_due(&ticket);

		if (reviews_are_ending()) {
			review(REVIEW_FINAL);
			break;
		}
		if (due) {
			review(REVIEW_ASKED);
			reviews_serve(ticket);
		}
		if (clock_now_ns() < tick_ns)
			continue;

		bool is_second = tick_ns >= record_ns;
		uint64_t threads = review(is_second ? REVIEW_SECOND : REVIEW_TICK);

		if (is_second)
			record_ns = tick_ns + SECOND_NS - TICK_NS / 2;

		/* A process ends with its last thread, and must not be kept waiting for ours.
		 */
		if (threads == OWN_THREADS + 1 && process_main_has_ended()) {
			review(REVIEW_FINAL);
			break;
		}
		/* The program may have loaded more modules, which no hook tells of. */
		if (settings.profile.heap)
			heap_rescans_due = max_u64(heap_rescans_due, 1) & UINT32_MAX;
		tick_ns = clock_now_ns() + (++ticks < FIRST_TICKS ? FIRST_TICK_NS : TICK_NS);
	}
	errands_end();
	stderr_close();
	return unused;
}

/* This thread outlives the monitor, whose descriptors are not the program's: the last thread of a
 * process runs its exit handlers and flushes its streams. */
static void *write_text(void *unused)
{
	pthread_t monitor;

	pthread_setname_np(pthread_self(), "clqmem-text");
	stderr_open();
	if (spawn(&monitor, MONITOR_STACK_BYTES, run)) {
		stderr_serve();
		pthread_join(monitor, NULL);
	} else {
		layer_fail(NO_THREAD);
		stderr_close();
		stderr_serve();
		announce();
	}
	reviews_close();
	return unused;
}

void monitor_start(void)
{
	if (layer_started() || !layer_on())
		return;
	accounts_start();
	if (!layer_start())
		return;
	symbols_start();
	reviews_open();
	if (!spawn(&writer, WRITER_STACK_BYTES, write_text)) {
		reviews_close();
		layer_fail(NO_THREAD);
		return;
	}
	owner = getpid();
	/* The monitor holds the program's files for a moment as it leaves their table. */
	clock_wait(&begun, false, START_PATIENCE_NS);
}

void monitor_finish(void)
{
	if (owner == getpid() && !pthread_equal(writer, pthread_self()) &&
	    reviews_request_last(FINISH_PATIENCE_NS))
		spawn_reap(writer);
}

void monitor_finish_at_once(void)
{
	if (owner == getpid() && !pthread_equal(writer, pthread_self()))
		reviews_request_last(START_PATIENCE_NS);
}
