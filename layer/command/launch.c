#include "command/launch.h"

#include "command/charge.h"
#include "command/event.h"
#include "command/last_launch.h"
#include "command/lines.h"
#include "command/touch.h"
#include "core/blocking.h"
#include "core/settings.h"

#define LAUNCH_PARAMETERS                                                                   \
	cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset, \
		const size_t *global, const size_t *local, WAIT_LIST
#define LAUNCH queue, kernel, dimensions, offset, global, local, wait_count, waits, event

static struct repeat *slot_of(struct thread *thread, cl_command_queue queue, cl_kernel kernel)
{
	uintptr_t key = (uintptr_t)queue + (uintptr_t)kernel;

	return &thread->repeats[table_index(key, THREAD_REPEAT_BITS)];
}

static bool fill(struct repeat *repeat, const struct command *command, struct kernel_stats *stats,
                 uint64_t epoch)
{
	struct queue *queue = command->queue;
	struct lane *lane = kernel_stats_lane(stats, command->thread);
	struct share *share = share_find(&queue->batch.kernels, stats);

	if (lane && share)
		*repeat = (struct repeat){
			.kernel_handle = command->request->kernel,
			.queue_handle = command->request->queue,
			.epoch = epoch,
			.kernel = command->kernel,
			.queue = queue,
			.stats = stats,
			.lane = lane,
			.share = share,
			.last_launch = last_launch_of(queue),
			.launch = launch_word(stats->serial, 0),
			.device_bit = queue->device->bit,
			.owns_queue = tally_claim(&queue->counts.tally, command->thread),
			.is_out_of_order = queue->progress.out_of_order,
		};
	return lane && share;
}

static inline void set_price(struct repeat *repeat, uint64_t asked_bytes, uint64_t bytes)
{
	repeat->left_bytes = HEAP_BUDGET_BYTES - (int64_t)asked_bytes;
	repeat->bytes = bytes;
}

/* Lets later launches be repeats of one that has gone the whole way. */
static void learn(const struct command *command)
{
	const struct request *request = command->request;
	struct repeat *repeat = slot_of(command->thread, request->queue, request->kernel);
	struct kernel_stats *stats = command->kernel->stats;
	uint64_t asked_bytes = command->scope.asked_bytes;
	uint64_t epoch = objects_epoch;
	uint64_t bytes = 0;

	/* Within another call, the entry may be in use. */
	if (heap_thread.scope.frame || !stats || stats->device != command->queue->device ||
	    command->own_event || event_counts.unset || PEEK(gates_shut) ||
	    settings.profile.timing || PEEK(command->queue->costs.spills) ||
	    asked_bytes > HEAP_BUDGET_BYTES || !price_find(&stats->prices, asked_bytes, &bytes))
		return;
	if ((repeat->kernel != command->kernel || repeat->queue != command->queue ||
	     repeat->epoch != epoch) &&
	    !fill(repeat, command, stats, epoch))
		return;
	set_price(repeat, asked_bytes, bytes);
	if (command->site)
		repeat->line = stamp_line(command->site, true);
}

static cl_int end(struct command *command, cl_int error)
{
	if (command_end(command, error) == CL_SUCCESS && command->thread && command->queue &&
	    command->kernel && layer_on())
		learn(command);
	return error;
}

static __attribute__((noinline)) cl_int launch_fully(LAUNCH_PARAMETERS)
{
	struct command command;
	cl_int error =
		COMMAND_BEGIN(&command, COMMAND_KERNEL, .kernel = kernel, .dimensions = dimensions,
	                      .global_size = global, .local_size = local);

	return end(&command, error ? error
	                           : next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset,
	                                                         global, local, FORWARD(command)));
}

/* Ends the glance if the launch has a price, which need not be that of the one before. */
static ALWAYS_INLINE bool leave_priced(struct repeat *repeat)
{
	uint64_t asked_bytes = heap_asked_bytes();
	uint64_t bytes;

	if (asked_bytes != (uint64_t)(HEAP_BUDGET_BYTES - repeat->left_bytes)) {
		if (asked_bytes > HEAP_BUDGET_BYTES ||
		    !price_find(&repeat->stats->prices, asked_bytes, &bytes))
			return false;
		set_price(repeat, asked_bytes, bytes);
	}
	heap_leave_glance();
	return true;
}

static SELDOM bool leave_repriced(struct repeat *repeat)
{
	return leave_priced(repeat);
}

/* One that began as a repeat and is none ends like any other command. */
static SELDOM cl_int end_fully(const struct repeat *repeat, const struct mark *before, cl_int error,
                               cl_uint dimensions, const size_t *global, const size_t *local,
                               WAIT_LIST)
{
	struct request request = { COMMAND_KERNEL,
		                   wait_count,
		                   (cl_command_queue)repeat->queue_handle,
		                   waits,
		                   event,
		                   .dimensions = dimensions,
		                   .kernel = (cl_kernel)repeat->kernel_handle,
		                   .global_size = global,
		                   .local_size = local };
	struct command command = { &request,       event,   this_thread.thread, repeat->queue,
		                   repeat->kernel, *before, .scope.frame = NULL };

	return end(&command, error);
}

static ALWAYS_INLINE void note_shape(const struct repeat *repeat, cl_uint dimensions,
                                     const size_t *global, const size_t *local)
{
	struct launch_shape shape = kernel_shape(repeat->kernel, dimensions, global, local);

	kernel_stats_note_shape(repeat->stats, &shape);
}

static SELDOM void reshape(const struct repeat *repeat, cl_uint dimensions, const size_t *global,
                           const size_t *local)
{
	note_shape(repeat, dimensions, global, local);
}

/* Gives the line for the stamps of this launch. */
static SELDOM uint64_t sample(struct thread *thread, struct repeat *repeat)
{
	struct site *site = site_capture();

	lines_sample(thread, repeat->queue, site, repeat->bytes);
	last_launch_locate(repeat->queue, repeat->stats, site);
	repeat->line = stamp_line(site, true);
	return stamp_line(site, false);
}

static inline bool is_for(const struct repeat *repeat, cl_command_queue queue, cl_kernel kernel)
{
	return repeat->kernel_handle == kernel && repeat->queue_handle == queue;
}

/* Whether the launch is likely a repeat, with nothing else due for it. Sets `before`. */
static ALWAYS_INLINE bool may_repeat(const struct thread *thread, const struct repeat *repeat,
                                     const cl_event *event, struct mark *before)
{
	const struct queue *queue = repeat->queue;

	/* Out of order, an event may have to be a checkpoint. */
	if (!thread->commands_to_glance || heap_thread.scope.frame ||
	    (event && repeat->is_out_of_order))
		return false;
	*before = queue_mark(queue);
	return !checkpoint_is_due(&queue->checkpoints, before->commands) &&
	       !charge_follows(queue, before->bytes + repeat->bytes, false);
}

static ALWAYS_INLINE void begin_repeat(struct thread *thread, const struct repeat *repeat,
                                       const struct mark *before, const cl_event *waits)
{
	if (waits)
		counts_note_wait_list(&repeat->queue->counts);
	thread->commands_to_glance--;
	POKE(thread->has_called, true);
	last_launch_set(repeat->last_launch, repeat->launch);
	blocking_begin(thread);

	struct heap_scope *scope = heap_glance_quickly(before, thread);

	scope->node_account = repeat->queue->node_account;
	scope->is_command = true;
}

static ALWAYS_INLINE void count(const struct repeat *repeat, bool is_owner)
{
	struct queue *queue = repeat->queue;
	struct lane *lane = repeat->lane;
	uint64_t bytes = repeat->bytes;

	POKE(lane->bytes, PEEK(lane->bytes) + bytes);
	POKE(lane->count, PEEK(lane->count) + 1);
	share_count(repeat->share, PEEK(queue->batch.serial), 1, is_owner);
	sum_add(&queue->counts.tally.bytes, bytes, is_owner);
	sum_add(&queue->counts.tally.count, 1, is_owner);
}

static ALWAYS_INLINE void use_buffers(const struct repeat *repeat, uint64_t commands, uint64_t line)
{
	const struct kernel *kernel = repeat->kernel;
	uint64_t stamp = stamp_now(line);

	for (const struct argument *argument = kernel->arguments; argument < kernel->buffers_end;
	     argument++) {
		struct buffer *buffer = buffer_follow(argument->storage);

		if (buffer)
			buffer_use(buffer, repeat->queue, commands, stamp, ACCESS_READ, true);
	}
}

static ALWAYS_INLINE cl_int end_repeat(struct thread *thread, struct repeat *repeat,
                                       const struct mark *before, cl_event *event)
{
	uint64_t blocked_ns = blocking_end(thread);

	if (blocked_ns)
		counts_note_blocked(&repeat->queue->counts, blocked_ns);
	if (repeat->owns_queue)
		count(repeat, true);
	else
		count(repeat, false);
	thread->launches++;
	use_buffers(repeat, before->commands + 1,
	            thread->commands_to_skip-- ? repeat->line : sample(thread, repeat));
	if (event)
		event_add_launch(
			*event, repeat->queue,
			(struct mark){ before->commands + 1, before->bytes + repeat->bytes });
	return CL_SUCCESS;
}

/* For the thread's latest repeat, whose kernel has other arguments than at its last launch. Other
 * local memory, or a device of a pretended size, may have the launch refused. */
static ALWAYS_INLINE cl_int launch_changed(LAUNCH_PARAMETERS)
{
	struct thread *thread = this_thread.thread;
	struct repeat *repeat = thread->latest_repeat;
	uint64_t unsettled_bytes;
	struct mark before;

	if (!touches_survey_kernel(repeat->kernel, &unsettled_bytes) ||
	    settings.profile.device_bytes ||
	    repeat->kernel->dynamic_local_bytes !=
	            PEEK(repeat->stats->latest_dynamic_local_bytes) ||
	    !may_repeat(thread, repeat, event, &before))
		return launch_fully(LAUNCH);
	begin_repeat(thread, repeat, &before, waits);
	heap_list_from(unsettled_bytes);

	cl_int error = next.clEnqueueNDRangeKernel(LAUNCH);

	if (error == CL_SUCCESS && layer_on())
		touches_accept_kernel(repeat->kernel, repeat->queue);
	if (error != CL_SUCCESS || !leave_priced(repeat))
		return end_fully(repeat, &before, error, dimensions, global, local, wait_count,
		                 waits, event);
	note_shape(repeat, dimensions, global, local);
	return end_repeat(thread, repeat, &before, event);
}

cl_int CL_API_CALL launch_kernel(LAUNCH_PARAMETERS)
{
	struct thread *thread = this_thread.thread;
	struct repeat *repeat = thread && layer_on() ? thread->latest_repeat : NULL;
	struct mark before;

	if (repeat && !is_for(repeat, queue, kernel)) {
		repeat = thread->latest_repeat = slot_of(thread, queue, kernel);
		repeat = is_for(repeat, queue, kernel) ? repeat : NULL;
	}
	if (__builtin_expect(!repeat || repeat->epoch != PEEK(objects_epoch), false))
		return launch_fully(LAUNCH);
	if (!(PEEK(repeat->kernel->ready_on) & repeat->device_bit))
		return launch_changed(LAUNCH);
	if (__builtin_expect(!may_repeat(thread, repeat, event, &before), false))
		return launch_fully(LAUNCH);
	begin_repeat(thread, repeat, &before, waits);

	cl_int error = next.clEnqueueNDRangeKernel(LAUNCH);

	if (__builtin_expect(error != CL_SUCCESS || (!heap_leave_quickly(repeat->left_bytes) &&
	                                             !leave_repriced(repeat)),
	                     false))
		return end_fully(repeat, &before, error, dimensions, global, local, wait_count,
		                 waits, event);
	if (sizes_hash(dimensions, global, local) != PEEK(repeat->stats->sizes))
		reshape(repeat, dimensions, global, local);
	return end_repeat(thread, repeat, &before, event);
}
