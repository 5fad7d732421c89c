#include "command/wait.h"

#include "base/pages.h"
#include "command/charge.h"
#include "command/event.h"
#include "command/learn.h"
#include "command/leftovers.h"
#include "command/refusal.h"
#include "command/timing.h"
#include "core/coverage.h"
#include "core/forked.h"
#include "core/settings.h"
#include "os/clock.h"
#include "queue/observe.h"
#include "queue/registry.h"

/* A thread's CPU time takes two system calls, which only a long wait makes up for. */
#define LONG_WAIT_NS (500 * MICROSECOND_NS)
#define SHORT_WAIT_PERIOD 32
#define USUAL_SLOTS 8

void wait_begin(struct wait *wait, struct queue *queue, uint64_t commands)
{
	uint64_t first_blocked = PEEK(queue->gates.first_blocked);
	uint64_t latest_ns = PEEK(queue->waits.latest_ns);

	*wait = (struct wait){ .queue = queue, .flushes = queue_mark(queue) };
	atomic_fetch_add(&queue->users, 1);
	wait->stuck = first_blocked ? commands >= first_blocked
	                            : PEEK(queue->gates.singly_blocked) && commands == UINT64_MAX;
	if (wait->stuck) {
		queue->waits.stuck_site = site_capture();
		learn_by_polling(queue);
	}

	struct levels levels =
		queue_observe(queue, commands >= wait->flushes.commands ? STEP_ANY : STEP_SMALL);

	wait->depth = levels.depth;
	wait->depth_basis = levels.basis;
	wait->flushed_before = PEEK(queue->counts.flushed);
	/* From here on it is flushed, also for a report that is made while the wait lasts. */
	counts_flush(&queue->counts, wait->flushes.commands);
	wait->start_ns = clock_now_ns();
	if (!latest_ns || latest_ns > LONG_WAIT_NS ||
	    table_hash(wait->start_ns) % SHORT_WAIT_PERIOD == 0)
		wait->start_cpu_ns = clock_thread_cpu_ns();
	/* A thread that was cancelled in its wait has left its time there. */
	if (wait->stuck || !gates_blocked(&queue->gates, wait->flushes.commands))
		counter_set(&queue->waits.stuck_since_ns, wait->stuck ? wait->start_ns : 0);
}

/* Gives the time now. */
static uint64_t count_time(const struct wait *wait)
{
	struct queue *queue = wait->queue;
	struct wait_times *times = &queue->waits.times;
	uint64_t cpu_ns = wait->start_cpu_ns ? clock_thread_cpu_ns() - wait->start_cpu_ns : 0;
	uint64_t wall_ns = clock_now_ns() - wait->start_ns;

	if (wait->stuck)
		POKE(queue->waits.stuck_since_ns, 0);
	POKE(queue->waits.latest_ns, wall_ns + 1);
	lock_take(&queue->lock, RANK_QUEUE);
	times->count++;
	times->wall_ns += wall_ns;
	if (wait->start_cpu_ns) {
		times->timed_wall_ns += wall_ns;
		times->timed_cpu_ns += min_u64(cpu_ns, wall_ns);
	}
	lock_drop(&queue->lock);
	return wait->start_ns + wall_ns;
}

/* What the driver still has after a wait is what it keeps. */
static void watch_kept_bytes(void)
{
	static struct alarm alarm;
	uint64_t kept_bytes = heap_total_bytes();
	uint64_t step_bytes = max_u64(settings.profile.warn_bytes / 8, kept_bytes / 256);

	if (alarm_at_high(&alarm, kept_bytes, PEEK(alarm.seen) + step_bytes, STEP_ANY))
		review_request();
}

/* Out of order, one command's end says nothing of those before it. */
static void learn(struct queue *queue, struct mark mark, enum proof proof, uint64_t now_ns)
{
	learn_proof(queue, mark, proof);
	history_note_wait(PEEK(queue->id), min_u64(mark.commands, PEEK(queue->progress.proven)),
	                  now_ns);
}

void wait_end(const struct wait *wait, bool succeeded, struct mark mark, enum proof proof)
{
	struct queue *queue = wait->queue;
	uint64_t now_ns = count_time(wait);

	work_note_wait(this_thread.thread);
	this_thread.thread->fresh = (struct fresh){ 0 };
	if (succeeded)
		learn(queue, mark, proof, now_ns);
	if (settings.profile.timing)
		timing_note_wait(queue, succeeded && proof == PROOF_ALL_BEFORE ? mark.commands : 0);
	if (!succeeded || (queue->progress.out_of_order && PEEK(queue->checkpoints.count)))
		learn_by_polling(queue);
	watch_kept_bytes();
	coverage_note_wait(counts_take_untold(&queue->counts));
	queue_let_go(queue);
}

void wait_end_command(const struct wait *wait, struct mark mark)
{
	struct queue *queue = wait->queue;

	counts_flush_from(&queue->counts, wait->flushed_before, mark.commands);
	lock_take(&queue->lock, RANK_QUEUE);
	peaks_raise_depth(&queue->peaks, wait->depth + 1, wait->depth_basis);
	/* That was so as the wait began, and a sample may have shown the queue drain since. */
	if (queue->peaks.taken_ns < wait->start_ns)
		peaks_raise_recent(&queue->peaks, wait->depth + 1,
		                   excess(mark.commands, wait->flushed_before));
	lock_drop(&queue->lock);
	wait_end(wait, true, mark, PROOF_ONE);
}

void wait_cancel(const struct wait *wait)
{
	struct queue *queue = wait->queue;

	counts_unflush(&queue->counts, wait->flushed_before, wait->flushes.commands);
	if (wait->stuck)
		POKE(queue->waits.stuck_since_ns, 0);
	queue_let_go(queue);
}

void wait_learn(struct queue *queue, struct mark mark, enum proof proof)
{
	if (mark.commands > PEEK(queue->progress.passed))
		queue_observe(queue, STEP_SMALL);
	/* It ran, so it was submitted, whether or not the program asked for that. */
	counts_flush(&queue->counts, mark.commands);
	learn(queue, mark, proof, clock_now_ns());
	if (settings.profile.timing)
		timing_note_wait(queue, 0);
}

static cl_int flush_by(struct queue *queue, cl_int(CL_API_CALL *call)(cl_command_queue))
{
	struct thread *thread = this_thread.thread;
	struct mark mark = queue_mark(queue);
	uint64_t flushed = PEEK(queue->counts.flushed);
	struct heap_scope scope;

	if (excess(mark.commands, flushed) > settings.profile.warn_commands) {
		queue_observe(queue, STEP_ANY);
	} else if (excess(mark.commands, flushed) > 1) {
		/* A batch is at its largest now, and may be gone by the next checkpoint. */
		queue_raise_peaks(queue);
	}

	struct heap_scope *open = heap_enter(&scope, NULL, heap_room(thread));

	open->follow_small = charge_follows(queue, mark.bytes, false);
	open->node_account = queue->node_account;
	open->is_command = true;

	cl_int error = call(queue->handle);
	uint64_t bytes = heap_leave(&scope);

	charge_flush(queue, thread, &scope, bytes);
	if (error != CL_SUCCESS)
		return error;
	counts_flush(&queue->counts, mark.commands);
	/* The one moment at which any driver may be asked, if there is a new checkpoint. */
	if (!queue->device->pollable && PEEK(queue->checkpoints.newest_at) > flushed)
		learn_by_polling(queue);
	if (settings.profile.timing && !queue->device->pollable)
		timing_collect(queue);
	return error;
}

static struct queue *queue_to_wait_on(cl_command_queue handle)
{
	struct thread *thread = thread_enter();

	if (!thread) {
		forked_note_call();
		leftovers_release();
	}
	return queue_find(thread, handle);
}

cl_int wait_flush(cl_command_queue handle)
{
	struct queue *queue = queue_to_wait_on(handle);
	cl_int error = queue ? flush_by(queue, next.clFlush) : next.clFlush(handle);

	if (queue && error == CL_SUCCESS)
		counts_note_flush_call(&queue->counts);
	return error;
}

/* The last release ends the queue, which does all this itself. */
cl_int wait_release(cl_command_queue handle, cl_int(CL_API_CALL *release)(cl_command_queue))
{
	struct queue *queue = queue_find(thread_enter(), handle);

	if (!queue || !queue->device->driver->release_flushes ||
	    !counts_unflushed(&queue->counts) || object_references(OBJECT_QUEUE, handle) < 2)
		return release(handle);
	atomic_fetch_add(&queue->users, 1);

	cl_int error = flush_by(queue, release);

	queue_let_go(queue);
	return error;
}

cl_int wait_finish(cl_command_queue handle)
{
	struct queue *queue = queue_to_wait_on(handle);
	struct heap_scope scope;
	struct wait wait;

	if (!queue)
		return next.clFinish(handle);

	bool proves =
		!queue->device->driver->finish_may_not_wait || counts_unflushed(&queue->counts);

	wait_begin(&wait, queue, UINT64_MAX);
	heap_enter(&scope, &heap_accounts[ACCOUNT_DRIVER], NULL);

	cl_int error = next.clFinish(handle);

	heap_leave(&scope);
	wait_end(&wait, error == CL_SUCCESS && proves, wait.flushes, PROOF_ALL_BEFORE);
	if (error != CL_SUCCESS)
		refusal_note_failure(queue, error);
	return error;
}

/* One of the queues that a wait for events involves, each of which counts its time. */
struct awaited {
	struct queue *queue;
	struct mark mark;
	struct wait wait;
};

/* A hash table by queue. */
struct awaiting {
	struct awaited *slots;
	size_t capacity;
	struct awaited usual[USUAL_SLOTS];
};

/* False if the table is too small. */
static bool gather(struct awaiting *all, cl_uint count, const cl_event *handles)
{
	size_t used = 0;

	for (cl_uint i = 0; handles && i < count; i++) {
		const struct event *event = object_find_slowly(OBJECT_EVENT, handles[i]);
		struct queue *queue = event ? queue_hold(event->queue) : NULL;
		size_t at = table_hash((uintptr_t)queue) % all->capacity;

		if (!queue)
			continue;
		while (all->slots[at].queue && all->slots[at].queue != queue)
			at = (at + 1) % all->capacity;
		if (all->slots[at].queue) {
			queue_let_go(queue);
			all->slots[at].mark = mark_later(all->slots[at].mark, event->mark);
			continue;
		}
		all->slots[at].queue = queue;
		all->slots[at].mark = event->mark;
		if (2 * ++used > all->capacity)
			return false;
	}
	return true;
}

static void gather_all(struct awaiting *all, cl_uint count, const cl_event *handles)
{
	all->slots = all->usual;
	all->capacity = USUAL_SLOTS;
	for (size_t i = 0; i < USUAL_SLOTS; i++)
		all->usual[i].queue = NULL;
	if (gather(all, count, handles))
		return;
	for (size_t i = 0; i < USUAL_SLOTS; i++)
		queue_let_go(all->usual[i].queue);
	all->slots = pages_map(2 * sizeof *all->slots * count);
	all->capacity = all->slots ? 2 * (size_t)count : 0;
	if (all->slots)
		gather(all, count, handles);
	else
		layer_out_of_memory();
}

/* On a queue that is in order, the latest event has said all that there is. */
static void learn_each(cl_uint count, const cl_event *handles)
{
	for (cl_uint i = 0; i < count; i++) {
		struct event *event = object_find_slowly(OBJECT_EVENT, handles[i]);
		struct queue *queue = event ? queue_hold(event->queue) : NULL;

		if (queue && queue->progress.out_of_order)
			learn_proof(queue, event->mark, event_proof(event));
		queue_let_go(queue);
	}
}

cl_int wait_for_events(cl_uint count, const cl_event *handles)
{
	struct awaiting all;
	struct heap_scope scope;
	bool out_of_order = false;

	if (!thread_enter()) {
		forked_note_call();
		leftovers_release();
		return next.clWaitForEvents(count, handles);
	}
	gather_all(&all, count, handles);
	for (struct awaited *each = all.slots; each < all.slots + all.capacity; each++) {
		if (each->queue) {
			wait_begin(&each->wait, each->queue, each->mark.commands);
			out_of_order |= each->queue->progress.out_of_order;
			queue_let_go(each->queue);
		}
	}
	heap_enter(&scope, &heap_accounts[ACCOUNT_DRIVER], NULL);

	cl_int error = next.clWaitForEvents(count, handles);

	heap_leave(&scope);
	if (error == CL_SUCCESS && out_of_order)
		learn_each(count, handles);
	for (struct awaited *each = all.slots; each < all.slots + all.capacity; each++)
		if (each->queue)
			wait_end(&each->wait, error == CL_SUCCESS, each->mark, PROOF_AGAIN);
	if (all.slots && all.slots != all.usual)
		pages_unmap(all.slots, all.capacity * sizeof *all.slots);
	if (error != CL_SUCCESS)
		refusal_note_wait(count, handles, error);
	return error;
}
