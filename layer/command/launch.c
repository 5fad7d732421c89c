#include "command/launch.h"

#include "command/charge.h"
#include "command/event.h"
#include "command/last_launch.h"
#include "command/lines.h"
#include "core/blocking.h"
#include "core/settings.h"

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
	repeat->left_bytes = HEAP_BUDGET_BYTES - (int64_t)asked_bytes;
	repeat->bytes = bytes;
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

static __attribute__((noinline)) cl_int launch_fully(cl_command_queue queue, cl_kernel kernel,
                                                     cl_uint dimensions, const size_t *offset,
                                                     const size_t *global, const size_t *local,
                                                     WAIT_LIST)
{
	struct command command;
	cl_int error =
		COMMAND_BEGIN(&command, COMMAND_KERNEL, .kernel = kernel, .dimensions = dimensions,
	                      .global_size = global, .local_size = local);

	return end(&command, error ? error
	                           : next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset,
	                                                         global, local, FORWARD(command)));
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

static SELDOM void reshape(const struct repeat *repeat, cl_uint dimensions, const size_t *global,
                           const size_t *local)
{
	const struct kernel *kernel = repeat->kernel;
	struct launch_shape shape = { dimensions,
		                      global,
		                      local,
		                      kernel->argument_bytes,
		                      kernel->buffer_count,
		                      kernel->buffer_bytes,
		                      kernel->dynamic_local_bytes };

	kernel_stats_note_shape(repeat->stats, &shape);
}

/* Gives the line for the stamps of this launch. */
static SELDOM uint64_t sample(struct thread *thread, struct repeat *repeat)
{
	const struct site *site = site_capture();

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
static inline bool may_repeat(const struct thread *thread, const struct repeat *repeat,
                              struct mark *before)
{
	const struct queue *queue = repeat->queue;

	if (!thread->commands_to_glance || repeat->epoch != PEEK(objects_epoch) ||
	    heap_thread.scope.frame || !(PEEK(repeat->kernel->ready_on) & repeat->device_bit))
		return false;
	*before = queue_mark(queue);
	return !checkpoint_is_due(&queue->checkpoints, before->commands) &&
	       !charge_follows(queue, before->bytes + repeat->bytes, false);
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

static inline void use_buffers(const struct repeat *repeat, uint64_t commands, uint64_t line)
{
	const struct kernel *kernel = repeat->kernel;
	uint64_t stamp = stamp_now(line);

	for (const struct argument *argument = kernel->arguments; argument < kernel->buffers_end;
	     argument++) {
		struct buffer *buffer = buffer_follow(argument->storage);

		if (buffer)
			buffer_use(buffer, repeat->queue, commands, stamp, ACCESS_REPEAT);
	}
}

cl_int CL_API_CALL launch_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                 const size_t *offset, const size_t *global, const size_t *local,
                                 WAIT_LIST)
{
	struct thread *thread = this_thread.thread;
	struct repeat *repeat = thread && layer_on() ? thread->latest_repeat : NULL;
	struct mark before;

	if (repeat && !is_for(repeat, queue, kernel)) {
		repeat = thread->latest_repeat = slot_of(thread, queue, kernel);
		repeat = is_for(repeat, queue, kernel) ? repeat : NULL;
	}
	/* Out of order, an event may have to be a checkpoint. */
	if (__builtin_expect(!repeat || !may_repeat(thread, repeat, &before) ||
	                             (event && repeat->is_out_of_order),
	                     false))
		return launch_fully(queue, kernel, dimensions, offset, global, local, wait_count,
		                    waits, event);
	if (waits)
		counts_note_wait_list(&repeat->queue->counts);
	thread->commands_to_glance--;
	POKE(thread->has_called, true);
	last_launch_set(repeat->last_launch, repeat->launch);
	blocking_begin(thread);
	heap_glance_quickly(&before, thread, repeat->queue->node_account);

	cl_int error = next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
	                                           wait_count, waits, event);

	if (__builtin_expect(error != CL_SUCCESS || !heap_leave_quickly(repeat->left_bytes), false))
		return end_fully(repeat, &before, error, dimensions, global, local, wait_count,
		                 waits, event);

	uint64_t blocked_ns = blocking_end(thread);

	if (blocked_ns)
		counts_note_blocked(&repeat->queue->counts, blocked_ns);
	if (sizes_hash(dimensions, global, local) != PEEK(repeat->stats->sizes))
		reshape(repeat, dimensions, global, local);
	if (repeat->owns_queue)
		count(repeat, true);
	else
		count(repeat, false);
	thread->launches++;
	use_buffers(repeat, before.commands + 1,
	            thread->commands_to_skip-- ? repeat->line : sample(thread, repeat));
	if (event)
		event_add_launch(
			*event, repeat->queue,
			(struct mark){ before.commands + 1, before.bytes + repeat->bytes });
	return CL_SUCCESS;
}
