#include "command/timing.h"

#include "command/event.h"
#include "command/learn.h"
#include "command/overlap.h"
#include "kernel/kernel.h"
#include "kernels/occupancy.h"
#include "os/clock.h"
#include "queue/observe.h"
#include "store/pool.h"

#define PENDING_PER_QUEUE 8192
#define PENDING_IN_ALL 65536
/* More than one for each enqueue, so that a backlog of ended commands shrinks. */
#define POLLS_PER_COMMAND 2

struct pending {
	struct pending *newer;
	cl_event event;
	struct queue_ref queue;
	struct kernel_stats *stats;
	uint64_t host_ns;  /* as its enqueue call began */
	uint64_t commands; /* on its queue, once it was counted */
	struct mark mark;
	bool is_own; /* the program does not have its event, and no wait has counted it */
	struct timed_command command;
};

static struct pool pool = { .item_bytes = sizeof(struct pending) };
static struct lock lock;
static struct queue *busy_ring;
static _Atomic uint64_t pending_count;
static _Atomic uint64_t offered;
static _Atomic uint64_t waits;

static void join_ring(struct queue *queue)
{
	struct queue *after = busy_ring ? busy_ring : queue;
	struct queue *before = busy_ring ? busy_ring->timing.previous_busy : queue;

	queue->timing.next_busy = after;
	queue->timing.previous_busy = before;
	after->timing.previous_busy = queue;
	before->timing.next_busy = queue;
	busy_ring = after;
}

static void leave_ring(struct queue *queue)
{
	struct queue_timing *timing = &queue->timing;

	timing->next_busy->timing.previous_busy = timing->previous_busy;
	timing->previous_busy->timing.next_busy = timing->next_busy;
	if (busy_ring == queue)
		busy_ring = timing->next_busy == queue ? NULL : timing->next_busy;
}

static void discard(struct pending *pending)
{
	event_release(pending->event);
	pool_give(&pool, pending);
	counter_subtract(&pending_count, 1);
}

/* Gives false if its queue has been closed. */
static bool put(struct pending *pending, bool is_oldest)
{
	lock_take(&lock, RANK_TIMING);

	struct queue *queue = queue_follow(pending->queue);
	struct queue_timing *timing =
		queue && !queue->timing.closed && layer_on() ? &queue->timing : NULL;

	if (timing) {
		pending->newer = is_oldest ? timing->oldest : NULL;
		if (!timing->count++) {
			timing->oldest = timing->newest = pending;
			join_ring(queue);
		} else if (is_oldest) {
			timing->oldest = pending;
		} else {
			timing->newest->newer = pending;
			timing->newest = pending;
		}
	}
	lock_drop(&lock);
	return timing != NULL;
}

/* The caller has the lock. Whoever takes a command off its list may ask the driver about it. */
static struct pending *detach_oldest(struct queue *queue)
{
	struct pending *pending = queue->timing.oldest;

	if (pending) {
		queue->timing.oldest = pending->newer;
		if (!--queue->timing.count)
			leave_ring(queue);
	}
	return pending;
}

static struct pending *take_from(struct queue *queue)
{
	lock_take(&lock, RANK_TIMING);

	struct pending *pending = detach_oldest(queue);

	lock_drop(&lock);
	return pending;
}

/* Other queues are asked in turn, so that one which the host leaves alone is not timed too late
 * to be compared. */
static struct pending *take_from_another(const struct queue *own)
{
	struct pending *pending = NULL;

	lock_take(&lock, RANK_TIMING);

	struct queue *queue = busy_ring == own ? own->timing.next_busy : busy_ring;

	if (queue && queue != own) {
		busy_ring = queue->timing.next_busy;
		pending = queue->device->pollable ? detach_oldest(queue) : NULL;
	}
	lock_drop(&lock);
	return pending;
}

static bool read_time(cl_event event, cl_profiling_info name, uint64_t *ns)
{
	return next.clGetEventProfilingInfo(event, name, sizeof *ns, ns, NULL) == CL_SUCCESS;
}

static void read_times(struct pending *pending)
{
	struct timed_command *command = &pending->command;

	/* Rusticl 22.3 has no clock, and counts 0, 1, 2, 3. */
	if (!read_time(pending->event, CL_PROFILING_COMMAND_QUEUED, &command->queued_ns) ||
	    !read_time(pending->event, CL_PROFILING_COMMAND_START, &command->start_ns) ||
	    !read_time(pending->event, CL_PROFILING_COMMAND_END, &command->end_ns) ||
	    !command->queued_ns || !command->start_ns || command->end_ns < command->start_ns)
		return;
	if (pending->stats) {
		counter_add(&pending->stats->timed_launches, 1);
		counter_add(&pending->stats->device_ns, command->end_ns - command->start_ns);
		counter_add(&pending->stats->queued_ns,
		            excess(command->start_ns, command->queued_ns));
	}
	overlap_add(*command, pending->host_ns);
}

/* Gives false if it is back on its list. */
static bool settle_on(struct queue *queue, struct pending *pending)
{
	if (queue && !queue_may_be_asked(queue, pending->commands) && put(pending, true))
		return false;

	/* On rusticl a status can lag behind clFinish. An event kept for that would pin memory. */
	bool finished = queue && pending->commands <= PEEK(queue->timing.finished);
	cl_int status = event_ask_status(pending->event, CL_COMPLETE);

	if (queue && status > CL_COMPLETE && !finished && put(pending, true)) {
		lock_take(&queue->lock, RANK_QUEUE);
		queue_note_poll(queue);
		lock_drop(&queue->lock);
		return false;
	}
	/* Another thread may have finished and released its queue since we asked. */
	if (status > CL_COMPLETE)
		status = event_ask_status(pending->event, CL_COMPLETE);
	if (status == CL_COMPLETE)
		read_times(pending);
	if (queue && status <= CL_COMPLETE)
		learn_status(queue, pending->mark, status,
		             pending->is_own ? PROOF_ONE : event_proof_of(pending->event));
	discard(pending);
	return true;
}

static bool settle(struct pending *pending)
{
	struct queue *queue = pending ? queue_hold(pending->queue) : NULL;
	bool settled = pending && settle_on(queue, pending);

	queue_let_go(queue);
	return settled;
}

static void poll(struct queue *queue, size_t most)
{
	for (size_t i = 0; i < most && !this_thread.callbacks; i++) {
		settle(take_from_another(queue));
		if (!settle(take_from(queue)))
			return;
	}
}

static bool is_work(const struct request *request)
{
	return request->type != COMMAND_MARKER && request->type != COMMAND_BARRIER;
}

static bool waits_for_another_queue(const struct command *command)
{
	const struct request *request = command->request;

	for (cl_uint i = 0; request->waits && i < request->wait_count; i++) {
		const struct event *event = object_find_slowly(OBJECT_EVENT, request->waits[i]);

		if (event && event->queue.id && event->queue.id != PEEK(command->queue->id))
			return true;
	}
	return false;
}

void timing_begin(struct command *command)
{
	struct queue *queue = command->queue;

	command->timing_event = NULL;
	command->timing_ns = 0;
	if (!queue || !is_work(command->request) || command->request->has_no_event ||
	    this_thread.callbacks || PEEK(pending_count) >= PENDING_IN_ALL)
		return;
	lock_take(&lock, RANK_TIMING);

	bool has_room = queue->timing.count < PENDING_PER_QUEUE;

	lock_drop(&lock);
	if (!has_room)
		return;
	command->timing_ns = clock_now_ns();
	if (!command->event)
		command->event = &command->timing_event;
}

static uint32_t narrow(uint64_t value)
{
	return (uint32_t)min_u64(value, UINT32_MAX);
}

/* Where the driver chose the groups, their number and size are not known. */
static void describe_launch(struct timed_command *timed, const struct command *command,
                            const struct kernel_stats *stats)
{
	const struct request *request = command->request;
	const struct kernel *kernel = object_find(command->thread, OBJECT_KERNEL, request->kernel);
	struct group_needs needs = { 1, resources_registers(&stats->resources), 0 };

	timed->name = stats->name;
	timed->groups = 1;
	if (!kernel || !request->global_size || !request->local_size)
		return;
	for (size_t i = 0; i < min_u64(request->dimensions, 3); i++) {
		timed->groups *= request->global_size[i] / max_u64(request->local_size[i], 1);
		needs.work_items *= request->local_size[i];
	}
	needs.local_bytes = kernel->dynamic_local_bytes + known_or_zero(stats->static_local_bytes);
	timed->group_size = narrow(needs.work_items);
	timed->local_bytes = narrow(needs.local_bytes);
	timed->resident_groups = narrow(resident_groups(&stats->device->limits, needs));
}

static void keep(struct command *command, struct mark mark, struct kernel_stats *stats,
                 struct timed_command timed)
{
	cl_event event = *command->event;

	if (!event || (event != command->timing_event && !event_retain(event)))
		return;

	struct pending *pending = pool_take(&pool);

	if (!pending) {
		event_release(event);
		layer_out_of_memory();
		return;
	}
	if (stats)
		describe_launch(&timed, command, stats);
	*pending = (struct pending){
		.event = event,
		.queue = queue_refer(command->queue),
		.stats = stats,
		.host_ns = command->timing_ns,
		.commands = tally_count(&command->queue->counts.tally),
		.mark = mark,
		.is_own = !command->request->event && !command->request->blocking,
		.command = timed,
	};
	counter_add(&pending_count, 1);
	if (!put(pending, false))
		discard(pending);
}

void timing_accept(struct command *command, struct mark mark, struct kernel_stats *stats)
{
	struct queue *queue = command->queue;
	bool works = is_work(command->request);
	struct timed_command timed = {
		.queue = PEEK(queue->id),
		.device = queue->device,
		.name = command_type_names[command->request->type],
		.after_event = waits_for_another_queue(command),
	};

	lock_take(&lock, RANK_TIMING);
	timed.after_event |= queue->timing.after_event;
	timed.after_wait = queue->timing.waits_seen != PEEK(waits);
	queue->timing.after_event = timed.after_event && !works;
	if (works)
		queue->timing.waits_seen = PEEK(waits);
	lock_drop(&lock);
	/* Before this command joins the list: it has hardly ended yet. */
	if (queue->device->pollable)
		poll(queue, POLLS_PER_COMMAND);
	counter_add(&offered, works);
	if (command->timing_ns)
		keep(command, mark, stats, timed);
}

void timing_collect(struct queue *queue)
{
	poll(queue, PENDING_PER_QUEUE + 1);
}

void timing_note_wait(struct queue *queue, uint64_t finished_commands)
{
	counter_raise(&queue->timing.finished, finished_commands);
	counter_add(&waits, 1);
	timing_collect(queue);
}

/* The release flushes the queue anyway, and an event of ours would keep it alive. */
void timing_close(struct queue *queue)
{
	lock_take(&lock, RANK_TIMING);
	queue->timing.closed = true;
	lock_drop(&lock);
	for (struct pending *pending; (pending = take_from(queue));)
		if (this_thread.callbacks)
			discard(pending);
		else
			settle(pending);
}

void timing_abandon(void)
{
	for (;;) {
		lock_take(&lock, RANK_TIMING);

		struct pending *pending = busy_ring ? detach_oldest(busy_ring) : NULL;

		lock_drop(&lock);
		if (!pending)
			return;
		discard(pending);
	}
}

void timing_describe(struct profile *profile, struct arena *arena)
{
	overlap_describe(profile, arena);
	profile->timing.untimed_commands = excess(PEEK(offered), profile->timing.timed_commands);
}
