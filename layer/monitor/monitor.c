#include "monitor/monitor.h"

#include "core/alarm.h"
#include "core/layer.h"
#include "core/log.h"
#include "heap/heap.h"
#include "monitor/freed.h"
#include "monitor/record.h"
#include "monitor/review.h"
#include "monitor/settle.h"
#include "object/gauge.h"
#include "os/clock.h"
#include "os/errand.h"
#include "os/file.h"
#include "os/heaps.h"
#include "os/process.h"
#include "os/sandbox.h"
#include "os/spawn.h"
#include "os/stderr.h"
#include "queue/gate.h"
#include "queue/registry.h"
#include "stack/site.h"

#include <stdlib.h>
#include <unistd.h>

#define TICK_NS (100 * MILLISECOND_NS)
/* A short program must have samples enough to show a trend. */
#define FIRST_TICK_NS (25 * MILLISECOND_NS)
#define FIRST_TICKS 60
#define START_PATIENCE_NS (500 * MILLISECOND_NS)
#define FINISH_PATIENCE_NS (5 * SECOND_NS)
#define MONITOR_STACK_BYTES MIB
/* If it is the process's last thread, the program's exit handlers run on it. */
#define WRITER_STACK_BYTES (8 * MIB)
#define OWN_THREADS 2
/* A review that took more than these is followed by a rest of many times as long. */
#define CHEAP_SAMPLE_NS (200 * MICROSECOND_NS)
#define CHEAP_RECORD_NS (2 * MILLISECOND_NS)
#define BUSY_REST 1000
#define IDLE_REST 2000
#define LONGEST_REST_NS (30 * SECOND_NS)
#define NO_THREAD "clqmem's thread could not be started"

static atomic_uint begun;
static _Atomic pid_t owner; /* the process that has the threads, which a forked child is not */
static pthread_t writer;

static void announce(void)
{
	begun = true;
	clock_wake(&begun);
}

/* A wait behind a user event is news by merely going on. */
static bool is_idle(void)
{
	bool have_changed = owners_take_news();

	return !threads_have_called() && !have_changed && !PEEK(gates_shut);
}

static uint64_t rest_after(enum review_kind kind, uint64_t cost_ns, bool has_news)
{
	uint64_t cheap_ns = kind == REVIEW_SECOND ? CHEAP_RECORD_NS : CHEAP_SAMPLE_NS;

	if (!has_news)
		return cost_ns > cheap_ns ? IDLE_REST * cost_ns : 0;
	if (kind == REVIEW_SECOND && record_is_wanted())
		return 0;
	return BUSY_REST * excess(cost_ns, 4 * cheap_ns);
}

/* With thousands of queues or owners, even a sample is dear. Gives the number of threads, or 0
 * for a tick that is put off. */
static uint64_t review_on_time(enum review_kind kind)
{
	static struct {
		uint64_t ended_ns;
		uint64_t cost_ns;
		bool has_news;
	} latest[REVIEW_FINAL];

	if (!is_idle())
		latest[REVIEW_TICK].has_news = latest[REVIEW_SECOND].has_news = true;

	uint64_t cost_ns = latest[kind].cost_ns;
	uint64_t rest_ns = rest_after(kind, cost_ns, latest[kind].has_news);

	if (clock_now_ns() < latest[kind].ended_ns + min_u64(rest_ns, LONGEST_REST_NS)) {
		if (kind != REVIEW_SECOND)
			return 0;
		record_touch();
		return process_usage().threads;
	}

	uint64_t start_ns = clock_thread_cpu_ns();
	uint64_t threads = review(kind);

	/* One dear review among cheap ones, as for the first look at a library, earns no rest. */
	latest[kind].cost_ns =
		min_u64(clock_thread_cpu_ns() - start_ns, 4 * cost_ns + CHEAP_SAMPLE_NS);
	latest[kind].ended_ns = clock_now_ns();
	latest[kind].has_news = false;
	return threads;
}

static void open_files(void)
{
	process_open_files();
	heaps_open_files();
	log_open_file();
}

static void review_last(void)
{
	if (queues_made() && sandbox_came())
		log_line("the program installed a seccomp filter, so clqmem opened no more files, "
		         "and may lack the names of libraries' functions; `clqmem report` finds "
		         "them");
	review(REVIEW_FINAL);
}

static void *monitor_thread(void *unused)
{
	uint64_t tick_ns = clock_now_ns() + FIRST_TICK_NS;
	uint64_t record_ns = clock_now_ns() + SECOND_NS;

	pthread_setname_np(pthread_self(), "clqmem");
	files_leave_program(open_files);
	errands_begin();
	announce();
	for (uint64_t ticks = 0; layer_on();) {
		errands_serve(excess(tick_ns, clock_now_ns()));
		if (!layer_on())
			break;

		unsigned ticket;
		bool due = reviews_due(&ticket);

		if (reviews_are_ending()) {
			review_last();
			break;
		}
		if (due) {
			review(REVIEW_ASKED);
			reviews_serve(ticket);
		}
		if (reviews_take_hint())
			review(REVIEW_TICK);
		if (clock_now_ns() < tick_ns)
			continue;

		bool is_second = tick_ns >= record_ns;
		uint64_t threads = review_on_time(is_second ? REVIEW_SECOND : REVIEW_TICK);

		if (is_second)
			record_ns = tick_ns + SECOND_NS - TICK_NS / 2;

		/* A process ends with its last thread, and must not be kept waiting for ours.
		 */
		if (threads == OWN_THREADS + 1 && process_main_has_ended()) {
			review_last();
			break;
		}
		/* The program may have loaded modules, which no hook tells of. */
		heap_remind();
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
	if (spawn(&monitor, MONITOR_STACK_BYTES, monitor_thread)) {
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

/* A signal handler that calls exit may have interrupted the holder of one of our locks. An exit
 * handler that calls OpenCL would then wait for its own thread. */
static void finish_if_locked(void)
{
	if (!locks_held)
		return;
	monitor_finish();
	layer_stop();
}

void monitor_start(void)
{
	if (layer_started() || !layer_on())
		return;
	if (sandbox_came()) {
		layer_fail(
			"the program installed a seccomp filter before its first context, and that "
			"may forbid what clqmem needs");
		return;
	}
	accounts_start();
	if (!layer_start())
		return;
	reviews_open();
	if (!spawn(&writer, WRITER_STACK_BYTES, write_text)) {
		reviews_close();
		layer_fail(NO_THREAD);
		return;
	}
	owner = getpid();
	atexit(finish_if_locked);
	/* The monitor holds the program's files for a moment as it leaves their table. */
	clock_wait(&begun, false, START_PATIENCE_NS);
}

static bool begin_finishing(void)
{
	if (owner != getpid() || pthread_equal(writer, pthread_self()) || reviews_are_ending())
		return false;
	freed_note_exit();
	return true;
}

void monitor_finish(void)
{
	if (!begin_finishing())
		return;
	if (reviews_request_last(FINISH_PATIENCE_NS))
		spawn_reap(writer);
	else if (locks_held)
		log_last_line(
			"gave up on the last report: a signal handler called exit while clqmem "
			"was changing its figures; `clqmem run` reports from the latest record");
	else
		log_last_line(
			"gave up on the last report after 5 s; a disk that does not answer can "
			"cause that");
}

void monitor_before_exit(void)
{
	finish_if_locked();
	if (owner == getpid())
		gauges_read(GAUGING_QUIET);
	if (owner != getpid() || !layer_on() || reviews_are_ending() || settle_drivers())
		return;
	/* Another thread may be ending alone. */
	if (gettid() != getpid())
		return;
	log_line("the driver still compiles at exit, so the report comes early, and does not see "
	         "what exit handlers do; wait for the last command's event before you exit");
	monitor_finish();
}

void monitor_finish_at_once(void)
{
	if (begin_finishing())
		reviews_request_last(START_PATIENCE_NS);
}
