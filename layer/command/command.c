#include "command/command.h"

#include "command/charge.h"
#include "command/event.h"
#include "command/gating.h"
#include "command/last_launch.h"
#include "command/learn.h"
#include "command/leftovers.h"
#include "command/limit.h"
#include "command/lines.h"
#include "command/queues.h"
#include "command/refusal.h"
#include "command/timing.h"
#include "command/touch.h"
#include "command/traffic.h"
#include "command/wait.h"
#include "core/blocking.h"
#include "core/forked.h"
#include "core/settings.h"
#include "memory/room.h"
#include "queue/observe.h"

/* A thread's first commands are all measured, and then one in about this many. */
#define MEASURED_COMMANDS 256
#define MEASURING_PERIOD 1024
#define MOST_GUESSES 8
#define MOST_EXTRA_CHECKPOINTS 65536

/* NULL for a kernel's first launch, which may compile it. */
static const struct tally *tally_expected(const struct command *command)
{
	const struct kernel_stats *stats = command->kernel ? command->kernel->stats : NULL;

	if (command->kernel)
		return stats && stats->device == command->queue->device ? &stats->tally : NULL;
	return &command_tallies[command->request->type];
}

/* Out of order, one command says nothing of another, so while events pile up each is asked after.
 */
static bool is_checkpoint(const struct command *command)
{
	struct queue *queue = command->queue;
	const struct tally *tally = tally_expected(command);

	/* Large commands would all be checkpoints, and none be measured without an event of ours.
	 */
	if (tally && PEEK(tally->guesses) >= MOST_GUESSES && !command->request->event) {
		command->thread->commands_to_glance = 0;
		return false;
	}
	if (queue->progress.out_of_order && command->request->event &&
	    PEEK(object_counts[OBJECT_EVENT].live) > settings.profile.warn_commands / 2 &&
	    PEEK(queue->checkpoints.count) < MOST_EXTRA_CHECKPOINTS)
		checkpoints_hurry(&queue->checkpoints);
	return checkpoint_is_due(&queue->checkpoints, command->before.commands) &&
	       learn_claim_checkpoint(queue, command->before.commands);
}

static bool is_sample(struct thread *thread)
{
	if (thread->commands_to_glance) {
		thread->commands_to_glance--;
		return false;
	}
	if (thread->commands_to_measure)
		thread->commands_to_measure--;
	else if (++thread->commands_measured > MEASURED_COMMANDS)
		thread->commands_to_glance = thread_random(thread, 2 * MEASURING_PERIOD);
	return true;
}

static bool is_measured(const struct command *command, const struct tally *tally)
{
	return is_sample(command->thread) || !tally || !PEEK(tally->has_latest) ||
	       !command->before.commands || command->request->blocking;
}

static void open_scope(struct command *command)
{
	struct queue *queue = command->queue;
	const struct tally *tally = queue ? tally_expected(command) : NULL;
	struct owner *spill_owner = tally && PEEK(queue->costs.spills)
	                                    ? charge_owner(command->request->event != NULL)
	                                    : NULL;
	uint64_t bytes = command->before.bytes + (tally ? PEEK(tally->latest_small_bytes) : 0);
	bool follows = queue && charge_follows(queue, bytes, command->is_checkpoint);
	bool glances = queue && !is_measured(command, tally) && !follows && !spill_owner;
	struct heap_scope *scope = heap_enter(&command->scope, NULL, heap_room(command->thread));

	scope->follow_small = follows;
	scope->node_account = queue ? queue->node_account : NULL;
	scope->spill_parent = spill_owner ? queue->account : NULL;
	scope->spill_owner = spill_owner;
	scope->is_command = true;
	if (follows)
		charge_claim(queue, bytes);
	if (glances)
		heap_glance(scope);
	heap_list_from(command->unsettled_bytes);
}

/* What must be said of a launch before the driver has it, since the process may die there. */
static void foresee_launch(const struct command *command)
{
	const struct device *device = command->queue->device;
	const struct kernel_stats *stats = kernel_stats_ahead(
		command->kernel, command->request->kernel, command->request->queue, device);

	if (!stats)
		return;
	if (device->limits.local_bytes &&
	    command->kernel->dynamic_local_bytes + known_or_zero(stats->static_local_bytes) >
	            device->limits.local_bytes)
		refusal_note_excess(command, stats);
	last_launch_note(command->thread, command->queue, stats);
}

cl_int command_begin(struct command *command, const struct request *request)
{
	struct thread *thread = thread_enter();
	struct queue *queue = queue_find(thread, request->queue);

	command->request = request;
	command->event = request->event;
	command->thread = thread;
	command->queue = queue;
	command->before = queue ? queue_mark(queue) : (struct mark){ 0 };
	command->is_checkpoint = command->is_refused = command->uses_new_storage = false;
	command->unsettled_bytes = UINT64_MAX;
	command->site = NULL;
	command->room_bytes = 0;
	command->placed_pile = NULL;
	command->own_event = NULL;
	if (!thread) {
		forked_note_call();
		leftovers_release();
		return CL_SUCCESS;
	}
	command->kernel =
		request->kernel ? object_find(thread, OBJECT_KERNEL, request->kernel) : NULL;
	if (queue && !touches_survey(command))
		return CL_MEM_OBJECT_ALLOCATION_FAILURE;
	if (queue && request->waits) {
		counts_note_wait_list(&queue->counts);
		if (PEEK(gates_shut))
			gating_prepare(command);
	}
	if (queue && request->blocking)
		wait_begin(&command->wait, queue, command->before.commands + 1);
	else if (queue && !request->has_no_event)
		command->is_checkpoint = is_checkpoint(command);
	if (command->is_checkpoint && !request->event)
		command->event = &command->own_event;
	if (queue && command->kernel)
		foresee_launch(command);
	if (settings.profile.timing)
		timing_begin(command);
	open_scope(command);
	command->handling = handling_begin(request->blocking ? NULL : command->placed_pile);
	blocking_begin(thread);
	return CL_SUCCESS;
}

static struct kernel_stats *note_launch(struct command *command, struct kernel *kernel)
{
	const struct request *request = command->request;
	struct kernel_stats *stats =
		kernel_stats_on(kernel, request->kernel, command->queue->device);

	if (!stats)
		return NULL;

	struct seat *seat = seat_of(&kernel->holding, command->queue->device);

	if (seat && card_stack_growth(seat, known_or_zero(stats->private_bytes)))
		card_note_launch(seat, known_or_zero(stats->private_bytes), stats->name,
		                 command_site(command));

	struct launch_shape shape = kernel_shape(kernel, request->dimensions, request->global_size,
	                                         request->local_size);

	kernel_stats_note_shape(stats, &shape);
	batch_count_kernel(&command->queue->batch, stats,
	                   tally_claim(&command->queue->counts.tally, command->thread));
	object_note_use(&kernel->holding.object);
	command->thread->launches++;
	return stats;
}

static void note_event(const struct command *command, struct mark mark, uint32_t gate)
{
	const struct request *request = command->request;
	bool transfers = request->type != COMMAND_KERNEL;
	struct event *event = event_add(*request->event, command->queue, mark,
	                                transfers ? request->host : NULL, request->host_bytes);

	if (event) {
		event->gate = gate;
		event->covers_all_before = covers_all_before(request);
		POKE(event->is_proven, request->blocking != CL_FALSE);
	}
}

static void pass_checkpoint(const struct command *command, struct mark mark)
{
	struct queue *queue = command->queue;
	cl_event event = command->request->event ? *command->request->event : command->own_event;

	work_publish(command->thread);
	learn_by_polling(queue);
	if (event && (event == command->own_event || event_retain(event)))
		learn_add_checkpoint(queue, event, mark, event == command->own_event);

	struct levels levels = queue_observe(queue, STEP_LARGE);

	if (settings.profile.limit_bytes)
		limit_apply(queue, levels);
}

static void accept(struct command *command, uint64_t bytes)
{
	const struct request *request = command->request;
	struct kernel *kernel = command->kernel;
	struct kernel_stats *stats = NULL;
	uint32_t gate = PEEK(gates_shut) ? gating_accept(command) : 0;

	if (request->direction)
		traffic_note(command);
	if (!command->thread->commands_to_skip)
		command_site(command);
	bytes = excess(bytes, touches_accept(command));
	command->thread->launches += request->recording != NULL;
	if (request->type == COMMAND_READ || request->type == COMMAND_READ_IMAGE ||
	    request->type == COMMAND_MAP)
		work_note_read();
	if (kernel)
		stats = note_launch(command, kernel);
	bytes = charge_command(command, stats ? &stats->tally : &command_tallies[request->type],
	                       stats ? &stats->prices : &command_prices[request->type], bytes);

	struct mark mark = { command->before.commands + 1, command->before.bytes + bytes };

	lines_count(command, bytes);
	if (settings.profile.kernels && stats)
		kernel_stats_find_resources(stats, request->kernel);
	if (request->event)
		note_event(command, mark, gate);
	if (settings.profile.timing)
		timing_accept(command, mark, stats);
	if (request->blocking)
		wait_end_command(&command->wait, mark);
	if (command->is_checkpoint)
		pass_checkpoint(command, mark);
}

static void refuse(struct command *command)
{
	charge_nobody(&command->scope, ACCOUNT_DRIVER);
	if (command->queue && command->kernel)
		last_launch_forget(command->queue);
	if (command->is_checkpoint)
		checkpoints_hurry(&command->queue->checkpoints);
	if (command->queue && command->request->blocking)
		wait_cancel(&command->wait);
}

static cl_int note_refusal(const struct command *command, cl_int error)
{
	refusal_note_command(command, error,
	                     command->queue ? touches_arriving_bytes(command, true) : 0);
	return error;
}

cl_int command_end(struct command *command, cl_int error)
{
	if (!command->thread)
		return error;
	if (command->is_refused)
		return note_refusal(command, error);

	uint64_t blocked_ns = blocking_end(command->thread);
	uint64_t bytes = heap_leave(&command->scope);

	handling_end(command->handling);
	if (blocked_ns && command->queue && !command->request->blocking)
		counts_note_blocked(&command->queue->counts, blocked_ns);
	/* A queue from an extension that we do not wrap is adopted at its first command. */
	if (error == CL_SUCCESS && !command->queue) {
		charge_nobody(&command->scope, ACCOUNT_DRIVER);
		command->scope.count = 0;
		command->queue = queues_adopt(command->request->queue);
		command->uses_new_storage = true;
		if (command->queue && command->request->blocking)
			wait_begin(&command->wait, command->queue, 1);
	}
	if (error == CL_SUCCESS && command->queue)
		accept(command, bytes);
	else
		refuse(command);
	if (command->scope.follow_small)
		charge_unclaim(command->queue);
	if (command->room_bytes)
		room_let_go(command->room_bytes);
	return error == CL_SUCCESS ? error : note_refusal(command, error);
}
