#include "monitor/monitor.h"

#include "heap/heap.h"
#include "layer.h"
#include "monitor/review.h"
#include "os/clock.h"
#include "os/process.h"
#include "site/symbols.h"

#include <pthread.h>
#include <signal.h>

#define TICK_NS (100 * MILLISECOND_NS)
#define TICKS_PER_REVIEW 10
#define REVIEW_PATIENCE_NS (500 * MILLISECOND_NS)
/* exit may be called from a signal handler that has interrupted the holder of one of our locks. */
#define FINISH_PATIENCE_NS (5 * SECOND_NS)
#define WATCHED_HEAP_BYTES (4 * MIB)

static atomic_uint requested;
static atomic_uint served;
static atomic_bool running;
static atomic_bool finishing;
static atomic_bool lagging;

static void serve(unsigned ticket)
{
	served = ticket;
	lagging = false;
	clock_wake(&served);
}

static void *run(void *unused)
{
	uint64_t tick_ns = clock_now_ns() + TICK_NS;

	for (uint64_t ticks = 0; layer_on();) {
		clock_wait(&requested, served, excess(tick_ns, clock_now_ns()));

		unsigned ticket = requested;

		if (finishing) {
			review(REVIEW_FINAL);
			break;
		}
		if (ticket != served) {
			review(REVIEW_ASKED);
			serve(ticket);
		}
		if (clock_now_ns() < tick_ns)
			continue;

		uint64_t threads = review(++ticks % TICKS_PER_REVIEW ? REVIEW_TICK : REVIEW_SECOND);

		/* A process ends with its last thread, and must not be kept waiting for this one.
		 */
		if (threads == 2 && process_main_has_ended()) {
			review(REVIEW_FINAL);
			break;
		}
		tick_ns = clock_now_ns() + TICK_NS;
	}
	running = false;
	serve(requested + 1);
	return unused;
}

void monitor_start(void)
{
	pthread_t thread;
	sigset_t all;
	sigset_t before;

	symbols_start();
	running = true;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	int error = pthread_create(&thread, NULL, run, NULL);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (error) {
		running = false;
		layer_fail("clqmem's thread could not be started");
		return;
	}
	pthread_setname_np(thread, "clqmem");
	pthread_detach(thread);
}

/* Gives false if the wait ran out. The final wait is for the thread's end. */
static bool ask(uint64_t patience_ns, bool to_the_end)
{
	unsigned ticket = atomic_fetch_add(&requested, 1) + 1;
	uint64_t deadline_ns = clock_now_ns() + patience_ns;

	clock_wake(&requested);
	for (unsigned seen = served; running && (to_the_end || (int)(seen - ticket) < 0);
	     seen = served) {
		if (clock_now_ns() >= deadline_ns)
			return false;
		clock_wait(&served, seen, min_u64(TICK_NS, excess(deadline_ns, clock_now_ns())));
	}
	return true;
}

void monitor_review(void)
{
	/* A monitor that is stuck, on a slow disk or a full pipe, is waited for only once. */
	if (running && !finishing && layer_on() && !ask(lagging ? 0 : REVIEW_PATIENCE_NS, false))
		lagging = true;
}

void monitor_watch_heap(void)
{
	static struct alarm alarm;

	if (alarm_rings(&alarm, heap_total_bytes(), WATCHED_HEAP_BYTES, STEP_SMALL))
		monitor_review();
}

void monitor_finish(void)
{
	if (running && layer_on() && !atomic_exchange(&finishing, true))
		ask(FINISH_PATIENCE_NS, true);
}
