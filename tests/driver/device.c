#include "device.h"

#include "memory.h"
#include "script.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static cl_command_queue busy_queues;
static bool others_may_be_ready;

static cl_ulong profiling_time(cl_command_queue queue)
{
	struct timespec now;

	if (!(queue->properties & CL_QUEUE_PROFILING_ENABLE))
		return 0;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (cl_ulong)now.tv_sec * SECOND_NS + (cl_ulong)now.tv_nsec;
}

static void count_accepted(struct scripted_truth *truth)
{
	truth->commands++;
	truth->unsubmitted++;
	truth->depth++;
	truth->peak_depth = max_u64(truth->peak_depth, truth->depth);
}

static void link_command(cl_event command)
{
	cl_command_queue queue = command->queue;

	if (!queue->oldest) {
		queue->next_busy = busy_queues;
		if (busy_queues)
			busy_queues->busy_link = &queue->next_busy;
		queue->busy_link = &busy_queues;
		busy_queues = queue;
	}
	command->older = queue->newest;
	*(queue->newest ? &queue->newest->newer : &queue->oldest) = command;
	queue->newest = command;
}

static void unlink_command(cl_event command)
{
	cl_command_queue queue = command->queue;

	*(command->older ? &command->older->newer : &queue->oldest) = command->newer;
	*(command->newer ? &command->newer->older : &queue->newest) = command->older;
	if (queue->barrier == command)
		queue->barrier = NULL;
	if (!queue->oldest) {
		*queue->busy_link = queue->next_busy;
		if (queue->next_busy)
			queue->next_busy->busy_link = queue->busy_link;
	}
}

/* Ends an event, and gives up the hold that kept it while it was pending. */
static void end_event(cl_event event, cl_int status)
{
	event->status = status;
	others_may_be_ready |= event->awaited;
	object_notify(event);
	object_drop(event);
	driver_wake();
}

static void complete(cl_event command)
{
	cl_int status = command->fails ? CL_OUT_OF_RESOURCES : CL_COMPLETE;

	for (size_t i = 0; i < command->held_count; i++) {
		if (command->held[i]->kind == KIND_EVENT &&
		    ((cl_event)command->held[i])->status < 0)
			status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
		object_drop(command->held[i]);
	}
	if (command->held != command->inline_held)
		free(command->held);
	payload_give(command->payload);
	free(command->event_payload);
	unlink_command(command);
	command->ended_ns = profiling_time(command->queue);
	command->queue->truth.depth--;
	totals.depth--;
	totals.pending_markers -= command->type == CL_COMMAND_MARKER;
	end_event(command, status);
}

bool device_has(cl_event command)
{
	return !command->queue || command->serial <= command->queue->submitted;
}

/* A pending event that must end before the command can run, or NULL. */
static cl_event obstacle(cl_event command)
{
	if (command->after_all && command->older)
		return command->queue->oldest;
	for (size_t i = 0; i < command->held_count; i++)
		if (command->held[i]->kind == KIND_EVENT && is_pending((cl_event)command->held[i]))
			return (cl_event)command->held[i];
	return NULL;
}

static bool is_ready(cl_event command)
{
	return device_has(command) && !obstacle(command);
}

static cl_event next_ready(cl_command_queue queue)
{
	if (is_in_order(queue))
		return queue->oldest && is_ready(queue->oldest) ? queue->oldest : NULL;
	for (cl_event command = queue->newest; command; command = command->older)
		if (is_ready(command))
			return command;
	return NULL;
}

uint64_t device_advance(cl_command_queue queue, uint64_t count)
{
	uint64_t done = 0;

	object_hold(queue);
	for (cl_event command; done < count && (command = next_ready(queue));) {
		done += command->type != CL_COMMAND_MARKER;
		complete(command);
	}
	object_drop(queue);
	return done;
}

static cl_event any_ready(void)
{
	cl_event ready = NULL;

	for (cl_command_queue queue = busy_queues; queue && !ready; queue = queue->next_busy)
		ready = next_ready(queue);
	return ready;
}

static void *run_paced(void *unused)
{
	driver_lock();
	for (;;) {
		while (!any_ready())
			driver_sleep();
		driver_unlock();
		usleep((useconds_t)script.command_us);
		driver_lock();

		cl_event command = any_ready();

		if (command)
			complete(command);
	}
	return NULL;
}

/* Lets the device act on a change to `queue`, or with NULL to a user event. */
static void react(cl_command_queue queue)
{
	static bool thread_started;

	if (script.device == DEVICE_PACED && !thread_started) {
		thread_started = true;
		start_thread(run_paced);
	}
	if (script.device == DEVICE_INSTANT) {
		if (queue)
			device_advance(queue, UINT64_MAX);
		for (cl_event command; others_may_be_ready && (command = any_ready());)
			complete(command);
		others_may_be_ready = false;
	}
	driver_wake();
}

void device_submit(cl_command_queue queue)
{
	if (!queue->truth.unsubmitted)
		return;
	totals.unsubmitted -= queue->truth.unsubmitted;
	queue->truth.unsubmitted = 0;
	queue->submitted = queue->truth.commands;
	react(queue);
}

void device_accept(cl_event command)
{
	cl_command_queue queue = command->queue;

	object_hold(command);
	count_accepted(&queue->truth);
	count_accepted(&totals);
	totals.markers += command->type == CL_COMMAND_MARKER;
	totals.pending_markers += command->type == CL_COMMAND_MARKER;
	command->status = CL_QUEUED;
	command->serial = queue->truth.commands;
	command->fails = script.fail_every && totals.commands % script.fail_every == 0;
	command->payload = payload_take();
	command->queued_ns = profiling_time(queue);
	link_command(command);
	if (script.submit == SUBMIT_EAGER)
		device_submit(queue);
}

/* Completes one command that `event` needs, or that command itself, if there is one to run. */
static bool step_towards(cl_event event)
{
	while (event->queue && device_has(event)) {
		cl_event before = obstacle(event);

		if (!before) {
			complete(event);
			return true;
		}
		event = before;
	}
	return false;
}

void device_wait(cl_event event)
{
	object_hold(event);
	if (event->queue)
		device_submit(event->queue);
	while (is_pending(event))
		if (script.device != DEVICE_STALLED || !step_towards(event))
			driver_sleep();
	object_drop(event);
}

void device_set_user_event(cl_event event, cl_int status)
{
	end_event(event, status);
	react(NULL);
}
