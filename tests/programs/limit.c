/* Correct programs that would hang if CLQMEM_LIMIT blocked in the driver. In each, the first of
 * LAUNCHES cannot complete, or let the next one run, until the program has enqueued them all. */
#include "rig.h"

#include <pthread.h>
#include <stdatomic.h>

#define LAUNCHES 1500

static struct rig rig;
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP; /* callbacks may run inline */
static atomic_bool called;

static void launch_the_rest(void)
{
	for (int i = 1; i < LAUNCHES; i++)
		rig_launch(&rig, NULL, NULL);
}

static void end(void)
{
	fact("launches_run", rig_launches_run(&rig));
	rig_close(&rig);
}

static void await_callback(void)
{
	CHECK(clFlush(rig.session.queue));
	while (!called)
		sleep_ms(1);
}

/* The gate keeps the launch from completing before it has its callback. */
static void launch_with_callback(void(CL_CALLBACK *callback)(cl_event, cl_int, void *))
{
	cl_event gate = session_user_event(&rig.session);
	cl_event first;

	rig_launch(&rig, gate, &first);
	CHECK(clSetEventCallback(first, CL_COMPLETE, callback, NULL));
	CHECK(clReleaseEvent(first));
	open_gate(gate);
}

static void CL_CALLBACK take_lock(cl_event event, cl_int status, void *data)
{
	(void)event, (void)status, (void)data;
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
	called = true;
}

static void callback_takes_mutex(void)
{
	rig = rig_open();
	pthread_mutex_lock(&lock);
	launch_with_callback(take_lock);
	launch_the_rest();
	pthread_mutex_unlock(&lock);
	await_callback();
	end();
}

static void CL_CALLBACK launch_more(cl_event event, cl_int status, void *data)
{
	(void)event, (void)status, (void)data;
	launch_the_rest();
	called = true;
}

static void callback_enqueues(void)
{
	rig = rig_open();
	launch_with_callback(launch_more);
	await_callback();
	end();
}

/* A second queue's marker, behind `gate` unless that is NULL, holds up the first. */
static void behind_other_queue(cl_event gate)
{
	cl_command_queue other = session_queue(&rig.session, 0);
	cl_event marker;

	CHECK(clEnqueueMarkerWithWaitList(other, gate ? 1 : 0, gate ? &gate : NULL, &marker));
	rig_launch(&rig, marker, NULL);
	launch_the_rest();
	if (gate)
		open_gate(gate);
	CHECK(clFlush(other));
	end();
	CHECK(clReleaseEvent(marker));
	CHECK(clReleaseCommandQueue(other));
}

static void launch_behind_gate(void)
{
	cl_event gate = session_user_event(&rig.session);

	rig_launch(&rig, gate, NULL);
	launch_the_rest();
	open_gate(gate);
}

static void user_event(void)
{
	rig = rig_open();
	launch_behind_gate();
	end();
}

static void relayed_user_event(void)
{
	rig = rig_open();
	behind_other_queue(session_user_event(&rig.session));
}

static void unflushed_producer(void)
{
	rig = rig_open();
	behind_other_queue(NULL);
}

/* After a stall and a wait, far more launches than the first time, with nothing in their way. */
static void stall_then_run(void)
{
	rig = rig_open();
	launch_behind_gate();
	CHECK(clFinish(rig.session.queue));
	for (int i = 0; i < 4 * LAUNCHES; i++)
		rig_launch(&rig, NULL, NULL);
	end();
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "callback-takes-mutex", callback_takes_mutex },
		{ "callback-enqueues", callback_enqueues },
		{ "user-event", user_event },
		{ "relayed-user-event", relayed_user_event },
		{ "unflushed-producer", unflushed_producer },
		{ "stall-then-run", stall_then_run },
	};

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
