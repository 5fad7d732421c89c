#include "command/command.h"

#include "command/charge.h"
#include "command/event.h"
#include "command/leftovers.h"
#include "command/limit.h"
#include "command/refusal.h"
#include "core/blocking.h"
#include "core/settings.h"
#include "queue/checkpoint.h"

/* Stacks matter once a batch grows, and are sampled more often then. */
#define SPARSE_SITE_PERIOD 2048
#define DENSE_SITE_PERIOD 256

const char *const command_type_names[COMMAND_TYPES] = {
	[COMMAND_KERNEL] = "kernel",
	[COMMAND_READ] = "read",
	[COMMAND_WRITE] = "write",
	[COMMAND_COPY] = "copy",
	[COMMAND_FILL] = "fill",
	[COMMAND_MAP] = "map",
	[COMMAND_UNMAP] = "unmap",
	[COMMAND_MIGRATE] = "migrate",
	[COMMAND_READ_IMAGE] = "read-image",
	[COMMAND_WRITE_IMAGE] = "write-image",
	[COMMAND_COPY_IMAGE] = "copy-image",
	[COMMAND_FILL_IMAGE] = "fill-image",
	[COMMAND_MAP_IMAGE] = "map-image",
	[COMMAND_SVM] = "svm",
	[COMMAND_USM] = "usm",
	[COMMAND_MARKER] = "marker",
	[COMMAND_BARRIER] = "barrier",
	[COMMAND_NATIVE_KERNEL] = "native-kernel",
	[COMMAND_BUFFER] = "command-buffer",
	[COMMAND_INTEROP] = "interop",
};

struct tally command_tallies[COMMAND_TYPES];

/* A blocked queue's depth is exact only once the commands ahead of the gate are known to be done,
 * and it is too late to ask for the event of the last of them. */
static void mark_the_gate(const struct command *command)
{
	struct queue *queue = command->queue;
	cl_event marker = NULL;

	if (command->before.commands > PEEK(queue->likely) && queue->device->pollable &&
	    !queue->out_of_order && !this_thread.callbacks && next.clEnqueueMarker &&
	    next.clEnqueueMarker(queue->handle, &marker) == CL_SUCCESS)
		checkpoint_add(queue, marker, command->before);
}

void command_begin(struct command *command, const struct request *request)
{
	struct thread *thread = thread_enter();
	struct queue *queue = queue_find(thread, request->queue);

	command->request = request;
	command->event = request->event;
	command->thread = thread;
	command->queue = queue;
	command->before = queue ? queue_mark(queue) : (struct mark){ 0 };
	command->is_checkpoint = false;
	command->own_event = NULL;
	command->gating = (struct gating){ 0 };
	if (!thread) {
		leftovers_release();
		return;
	}
	if (queue && request->waits && PEEK(gates_unset)) {
		gates_enter(&command->gating, queue, request->waits, request->wait_count,
		            request->type == COMMAND_BARRIER);
		if (command->gating.first_in_line)
			mark_the_gate(command);
	}
	if (queue && request->blocking)
		wait_begin(&command->wait, queue, command->before.commands + 1);
	else if (queue && !request->has_no_event)
		command->is_checkpoint = checkpoint_claim(queue, command->before.commands);
	if (command->is_checkpoint && !request->event)
		command->event = &command->own_event;
	if (settings.profile.timing)
		timing_begin(command);

	struct heap_scope *scope = heap_enter(&command->scope, NULL, thread->blocks);

	if (queue) {
		scope->follow_small =
			charge_follows(queue, command->before, command->is_checkpoint);
		scope->node_account = queue->node_account;
	}
	blocking_begin(thread);
}

static void count_share(struct queue *queue, const struct thread *thread,
                        struct kernel_stats *stats)
{
	for (size_t i = 0; i < QUEUE_SHARES; i++) {
		struct queue_share *share = &queue->shares[i];
		struct kernel_stats *seen = PEEK(share->kernel);

		if (seen == stats ||
		    (!seen && (atomic_compare_exchange_strong(&share->kernel, &seen, stats) ||
		               seen == stats))) {
			sum_add(&share->launches, 1, tally_claim(&queue->tally, thread));
			return;
		}
	}
}

/* Gives the bytes of storage that the driver allocated for the buffer in this call. */
static inline uint64_t use_buffer(struct command *command, struct buffer *buffer)
{
	buffer_note_use(buffer, command->queue, command->before.commands + 1);
	return PEEK(buffer->storage->settled) ? 0 : buffer_claim_storage(buffer, &command->scope);
}

/* Takes the buffers' storage out of `bytes`. */
static void use_arguments(struct command *command, const struct kernel *kernel, uint64_t *bytes,
                          uint64_t *buffer_bytes)
{
	for (uint32_t i = 0, left = kernel->buffer_count; left && i < kernel->argument_count; i++) {
		struct buffer *buffer = argument_buffer(&kernel->arguments[i]);

		if (buffer) {
			*bytes = excess(*bytes, use_buffer(command, buffer));
			*buffer_bytes += buffer->bytes;
			left--;
		}
	}
}

static struct kernel_stats *note_launch(struct command *command, struct kernel *kernel,
                                        uint64_t buffer_bytes)
{
	const struct request *request = command->request;
	struct kernel_stats *stats =
		kernel_stats_on(kernel, request->kernel, command->queue->device);

	if (!stats)
		return NULL;
	kernel_stats_note_shape(stats,
	                        &(struct launch_shape){ request->dimensions, request->global_size,
	                                                request->local_size, kernel->argument_bytes,
	                                                kernel->buffer_count, buffer_bytes,
	                                                kernel->dynamic_local_bytes });
	count_share(command->queue, command->thread, stats);
	object_note_use(&kernel->object, OBJECT_KERNEL);
	command->thread->launches++;
	return stats;
}

static void sample_site(struct command *command, uint64_t bytes)
{
	struct queue *queue = command->queue;
	uint64_t warn_commands = settings.profile.warn_commands;
	uint64_t dense_period = min_u64(DENSE_SITE_PERIOD, warn_commands / 16 + 1);
	bool piling_up =
		excess(command->before.commands,
	               min_u64(PEEK(queue->likely), PEEK(queue->flushed))) > warn_commands / 8;
	uint64_t weight = site_sample(command->thread, &command->thread->commands_seen,
	                              piling_up ? dense_period : SPARSE_SITE_PERIOD, 0);

	if (!weight && !PEEK(queue->wants_site))
		return;

	struct site *site = site_capture();

	POKE(queue->wants_site, false);
	if (weight)
		site_tally_add(&site->commands, weight, bytes);
	queue_note_site(queue, site, min_u64(max_u64(weight, 1), dense_period));
}

static bool covers_all_before(const struct request *request)
{
	return (request->type == COMMAND_MARKER || request->type == COMMAND_BARRIER) &&
	       !request->wait_count;
}

static void note_event(const struct command *command, struct mark mark)
{
	const struct request *request = command->request;
	bool transfers = request->type != COMMAND_KERNEL;
	struct event *event = event_add(*request->event, command->queue, mark,
	                                transfers ? request->host : NULL, request->host_bytes);

	if (event) {
		event->gate = command->gating.gate;
		event->hides_profiling = queue_hides_times(command->queue);
		event->covers_all_before = covers_all_before(request);
		POKE(event->is_proven, request->blocking != CL_FALSE);
	}
}

static void pass_checkpoint(const struct command *command, struct mark mark)
{
	struct queue *queue = command->queue;
	cl_event event = command->request->event ? *command->request->event : command->own_event;

	checkpoints_poll(queue);
	if (event && (event == command->own_event || next.clRetainEvent(event) == CL_SUCCESS))
		checkpoint_add(queue, event, mark);

	struct levels levels = queue_observe(queue, STEP_LARGE);

	if (settings.profile.limit_bytes)
		limit_apply(queue, levels);
}

/* The command itself was unflushed and pending too, on top of what there was when it came. */
static void end_blocking(const struct command *command, struct mark mark)
{
	struct queue *queue = command->queue;
	const struct wait *wait = &command->wait;

	counter_raise(&queue->peak_unflushed, excess(mark.commands, wait->flushed_before));
	queue_note_flush(queue, mark);
	lock_take(&queue->lock);
	if (wait->depth >= queue->peaks.depth) {
		queue->peaks.depth = wait->depth + 1;
		queue->peaks.depth_basis = wait->depth_basis;
	}
	lock_drop(&queue->lock);
	wait_end(&command->wait, true, mark, PROOF_ONE);
}

static void accept(struct command *command, uint64_t bytes)
{
	const struct request *request = command->request;
	struct kernel *kernel =
		request->kernel ? object_find(command->thread, OBJECT_KERNEL, request->kernel)
				: NULL;
	struct kernel_stats *stats = NULL;

	for (cl_uint i = 0; request->buffers && i < request->buffer_count; i++) {
		struct buffer *buffer = buffer_find(command->thread, request->buffers[i]);

		bytes = excess(bytes, buffer ? use_buffer(command, buffer) : 0);
	}
	if (kernel) {
		uint64_t buffer_bytes = 0;

		use_arguments(command, kernel, &bytes, &buffer_bytes);
		stats = note_launch(command, kernel, buffer_bytes);
	}
	bytes = charge_command(command, stats ? &stats->tally : &command_tallies[request->type],
	                       bytes);

	struct mark mark = { command->before.commands + 1, command->before.bytes + bytes };

	sample_site(command, bytes);
	if (settings.profile.kernels && stats)
		resources_find(stats, request->kernel);
	if (settings.profile.timing)
		timing_accept(command, stats);
	if (request->blocking)
		end_blocking(command, mark);
	if (request->event)
		note_event(command, mark);
	if (command->is_checkpoint)
		pass_checkpoint(command, mark);
}

static void refuse(struct command *command)
{
	charge_nobody(&command->scope, ACCOUNT_DRIVER);
	if (command->is_checkpoint)
		POKE(command->queue->next_checkpoint, 0);
	if (command->queue && command->request->blocking)
		wait_cancel(&command->wait);
}

cl_int command_end(struct command *command, cl_int error)
{
	if (!command->thread)
		return error;

	uint64_t blocked_ns = blocking_end(command->thread);
	uint64_t bytes = heap_leave(&command->scope);

	if (blocked_ns && command->queue && !command->request->blocking)
		counter_add(&command->queue->enqueue_blocked_ns, blocked_ns);
	if (command->gating.gate)
		gates_leave(&command->gating, command->queue, error == CL_SUCCESS);
	/* A queue from an extension that we do not wrap is adopted at its first command. */
	if (error == CL_SUCCESS && !command->queue) {
		command->queue = queue_add(command->request->queue, 0);
		if (command->queue && command->request->blocking)
			wait_begin(&command->wait, command->queue, 1);
	}
	if (error == CL_SUCCESS && command->queue)
		accept(command, bytes);
	else
		refuse(command);
	if (error != CL_SUCCESS)
		refusal_note_command(command, error);
	return error;
}
