#include "command/wait.h"

#include "command/charge.h"
#include "command/event.h"
#include "command/leftovers.h"
#include "command/refusal.h"
#include "core/settings.h"
#include "os/clock.h"
#include "queue/checkpoint.h"

#define QUEUES_TIMED 8
/* A thread's CPU time takes two system calls, which only a long wait makes up for. */
#define LONG_WAIT_NS (500 * MICROSECOND_NS)
#define SHORT_WAIT_PERIOD 32

void wait_begin(struct wait *wait, struct queue *queue, uint64_t commands)
{
	uint64_t blocked_after = PEEK(queue->blocked_after);
	uint64_t latest_ns = PEEK(queue->latest_wait_ns);

	*wait = (struct wait){ .queue = queue, .flushes = queue_mark(queue) };
	atomic_fetch_add(&queue->users, 1);
	wait->stuck = blocked_after ? commands >= blocked_after
	                            : PEEK(queue->blocked_commands) && commands == UINT64_MAX;
	if (wait->stuck)
		checkpoints_poll(queue);
	struct levels levels =
		queue_observe(queue, commands >= wait->flushes.commands ? STEP_ANY : STEP_SMALL);

	wait->depth = levels.depth;
	wait->depth_basis = levels.basis;
	wait->flushed_before = PEEK(queue->flushed);
	/* From here on it is flushed, also for a report that is made while the wait lasts. */
	queue_note_flush(queue, wait->flushes);
	wait->start_ns = clock_now_ns();
	if (!latest_ns || latest_ns > LONG_WAIT_NS ||
	    table_hash(wait->start_ns) % SHORT_WAIT_PERIOD == 0)
		wait->start_cpu_ns = clock_thread_cpu_ns();
	if (wait->stuck)
		POKE(queue->stuck_since_ns, wait->start_ns);
}

void wait_end(const struct wait *wait, bool succeeded, struct mark mark, enum proof proof)
{
	static struct alarm settled;
	struct queue *queue = wait->queue;
	uint64_t cpu_ns = wait->start_cpu_ns ? clock_thread_cpu_ns() - wait->start_cpu_ns : 0;
	uint64_t wall_ns = clock_now_ns() - wait->start_ns;

	if (wait->stuck)
		POKE(queue->stuck_since_ns, 0);
	POKE(queue->latest_wait_ns, wall_ns + 1);
	lock_take(&queue->lock);
	queue->waits.count++;
	queue->waits.wall_ns += wall_ns;
	if (wait->start_cpu_ns) {
		queue->waits.timed_wall_ns += wall_ns;
		queue->waits.timed_cpu_ns += min_u64(cpu_ns, wall_ns);
	}
	if (succeeded)
		queue_prove(queue, mark, proof);

	bool has_checkpoints = queue->checkpoints > 0;

	lock_drop(&queue->lock);
	if (has_checkpoints)
		checkpoints_release(queue, PEEK(queue->likely));
	if (settings.profile.timing)
		timing_note_wait(queue, succeeded && proof == PROOF_ALL_BEFORE ? mark.commands : 0);
	if (!succeeded)
		checkpoints_poll(queue);
	/* What the driver still has after a wait is what it keeps. */
	uint64_t kept_bytes = heap_total_bytes();
	uint64_t step_bytes = max_u64(settings.profile.warn_bytes / 8, kept_bytes / 256);

	if (alarm_rings(&settled, kept_bytes, PEEK(settled.seen) + step_bytes, STEP_ANY))
		monitor_review();
	queue_let_go(queue);
}

void wait_cancel(const struct wait *wait)
{
	struct queue *queue = wait->queue;

	atomic_compare_exchange_strong(&queue->flushed, &(uint64_t){ wait->flushes.commands },
	                               wait->flushed_before);
	if (wait->stuck)
		POKE(queue->stuck_since_ns, 0);
	queue_let_go(queue);
}

void wait_learn(struct queue *queue, struct mark mark, enum proof proof)
{
	if (mark.commands > PEEK(queue->likely))
		queue_observe(queue, STEP_SMALL);
	/* It ran, so it was submitted, whether or not the program asked for that. */
	queue_note_flush(queue, mark);
	lock_take(&queue->lock);
	queue_prove(queue, mark, proof);
	lock_drop(&queue->lock);
	checkpoints_release(queue, PEEK(queue->likely));
	if (settings.profile.timing)
		timing_note_wait(queue, 0);
}

static cl_int flush_by(struct queue *queue, cl_int(CL_API_CALL *call)(cl_command_queue))
{
	struct thread *thread = this_thread.thread;
	struct mark mark = queue_mark(queue);
	struct heap_scope scope;

	if (excess(mark.commands, PEEK(queue->flushed)) > settings.profile.warn_commands)
		queue_observe(queue, STEP_ANY);

	struct heap_scope *open = heap_enter(&scope, NULL, thread->blocks);

	open->follow_small = charge_follows(queue, mark, false);
	open->node_account = queue->node_account;

	cl_int error = call(queue->handle);
	uint64_t bytes = heap_leave(&scope);

	charge_flush(queue, thread, &scope, bytes);
	if (error != CL_SUCCESS)
		return error;
	queue_note_flush(queue, mark);
	/* The one moment at which any driver may be asked. */
	if (!queue->device->pollable && PEEK(queue->poll_due))
		checkpoints_poll(queue);
	if (settings.profile.timing && !queue->device->pollable)
		timing_collect(queue);
	return error;
}

static struct queue *queue_to_wait_on(cl_command_queue handle)
{
	struct thread *thread = thread_enter();

	if (!thread)
		leftovers_release();
	return queue_find(thread, handle);
}

cl_int wait_flush(cl_command_queue handle)
{
	struct queue *queue = queue_to_wait_on(handle);
	cl_int error = queue ? flush_by(queue, next.clFlush) : next.clFlush(handle);

	if (queue && error == CL_SUCCESS)
		counter_add(&queue->flushes, 1);
	return error;
}

/* The last release ends the queue, which does all this itself. */
cl_int wait_release(cl_command_queue handle, cl_int(CL_API_CALL *release)(cl_command_queue))
{
	struct queue *queue = queue_find(thread_enter(), handle);

	if (!queue || !queue->device->release_flushes || !queue_has_unflushed(queue) ||
	    object_references(OBJECT_QUEUE, handle) < 2)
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

	bool proves = !queue->device->finish_may_not_wait || queue_has_unflushed(queue);

	wait_begin(&wait, queue, UINT64_MAX);
	heap_enter(&scope, &heap_accounts[ACCOUNT_DRIVER], NULL);

	cl_int error = next.clFinish(handle);

	heap_leave(&scope);
	wait_end(&wait, error == CL_SUCCESS && proves, wait.flushes, PROOF_ALL_BEFORE);
	if (error != CL_SUCCESS)
		refusal_note_failure(queue, error);
	return error;
}

/* The time of a wait is counted on each queue that it involves. */
struct event_waits {
	struct wait waits[QUEUES_TIMED];
	struct queue *queues[QUEUES_TIMED];
	struct mark marks[QUEUES_TIMED];
	size_t count;
};

static void gather(struct event_waits *all, cl_uint count, const cl_event *handles)
{
	for (cl_uint i = 0; handles && i < count; i++) {
		const struct event *event = object_find_slowly(OBJECT_EVENT, handles[i]);
		struct queue *queue = event ? queue_hold(event->queue) : NULL;
		size_t index = 0;

		while (index < all->count && all->queues[index] != queue)
			index++;
		if (index < all->count || index == QUEUES_TIMED)
			queue_let_go(queue);
		if (!queue || index == QUEUES_TIMED)
			continue;
		if (index == all->count || event->mark.commands > all->marks[index].commands)
			all->marks[index] = event->mark;
		all->queues[index] = queue;
		all->count = max_u64(all->count, index + 1);
	}
}

/* On a queue that is in order, the latest event has said all that there is. */
static void learn_the_rest(cl_uint count, const cl_event *handles)
{
	for (cl_uint i = 0; i < count; i++) {
		struct event *event = object_find_slowly(OBJECT_EVENT, handles[i]);
		struct queue *queue = event ? queue_hold(event->queue) : NULL;

		if (queue && (queue->out_of_order || event->mark.commands > PEEK(queue->likely)))
			wait_learn(queue, event->mark, event_proof(event));
		queue_let_go(queue);
	}
}

cl_int wait_for_events(cl_uint count, const cl_event *handles)
{
	struct event_waits all;
	struct heap_scope scope;

	if (!thread_enter()) {
		leftovers_release();
		return next.clWaitForEvents(count, handles);
	}
	all.count = 0;
	gather(&all, count, handles);

	bool has_more = all.count == QUEUES_TIMED;

	for (size_t i = 0; i < all.count; i++) {
		wait_begin(&all.waits[i], all.queues[i], all.marks[i].commands);
		has_more |= all.queues[i]->out_of_order;
		queue_let_go(all.queues[i]);
	}
	heap_enter(&scope, &heap_accounts[ACCOUNT_DRIVER], NULL);

	cl_int error = next.clWaitForEvents(count, handles);

	heap_leave(&scope);
	for (size_t i = 0; i < all.count; i++)
		wait_end(&all.waits[i], error == CL_SUCCESS, all.marks[i], PROOF_AGAIN);
	if (error != CL_SUCCESS)
		refusal_note_wait(count, handles, error);
	if (error == CL_SUCCESS && has_more)
		learn_the_rest(count, handles);
	return error;
}
