/* Threads that share queues, buffers and events in a seeded random order, for the sanitizers. */
#include "rig.h"

#include <clqmem.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#define THREADS 6
#define SHARED_QUEUES 2

static struct session session;
static cl_command_queue queues[SHARED_QUEUES];
static cl_event _Atomic passed_on; /* made by one thread, and released by another */
static atomic_int commands;
static atomic_int callbacks_set;
static atomic_int callbacks_run;

struct worker {
	pthread_t thread;
	struct rig rig;
	unsigned seed;
};

static void launch(const struct rig *rig, cl_command_queue queue, cl_event after, cl_event *event)
{
	rig_launch_on(rig, queue, after, event);
	atomic_fetch_add_explicit(&commands, 1, memory_order_relaxed);
}

static void pass_on(cl_event event)
{
	cl_event taken = atomic_exchange(&passed_on, event);

	if (taken) {
		CHECK(clWaitForEvents(1, &taken));
		CHECK(clReleaseEvent(taken));
	}
}

/* It runs on whichever thread ends the command: the driver's, or a worker inside another call. */
static void CL_CALLBACK enqueue_more(cl_event event, cl_int status, void *queue)
{
	(void)event;
	CHECK(status);
	if (parameter("callbacks_enqueue", 1)) {
		CHECK(clEnqueueMarkerWithWaitList(queue, 0, NULL, NULL));
		atomic_fetch_add_explicit(&commands, 1, memory_order_relaxed);
	}
	callbacks_run++;
}

static void launch_with_callback(const struct rig *rig, cl_command_queue queue,
                                 cl_command_queue other)
{
	cl_event event;

	launch(rig, queue, NULL, &event);
	atomic_fetch_add_explicit(&callbacks_set, 1, memory_order_relaxed);
	CHECK(clSetEventCallback(event, CL_COMPLETE, enqueue_more, other));
	CHECK(clReleaseEvent(event));
}

static void CL_CALLBACK free_note(cl_mem buffer, void *note)
{
	(void)buffer;
	free(note);
}

/* On rusticl a finish after a flush may return early, and CLQMEM_LIMIT may just have flushed. */
static void drain(cl_command_queue queue)
{
	cl_event last;

	CHECK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &last));
	atomic_fetch_add_explicit(&commands, 1, memory_order_relaxed);
	CHECK(clFinish(queue));
	CHECK(clWaitForEvents(1, &last));
	CHECK(clReleaseEvent(last));
}

static void finish_all(void)
{
	for (size_t i = 0; i < SHARED_QUEUES; i++)
		drain(queues[i]);
}

static void use_new_buffer(const struct rig *rig, cl_command_queue queue)
{
	cl_mem buffer = session_buffer(&session, 64 * KIB, NULL);

	CHECK(clSetMemObjectDestructorCallback(buffer, free_note, malloc(1)));
	rig_set_buffer(rig, buffer);
	launch(rig, queue, NULL, NULL);
	rig_set_buffer(rig, rig->buffer);
	CHECK(clReleaseMemObject(buffer));
}

static void use_new_queue(const struct rig *rig)
{
	cl_command_queue queue = session_queue(&session, 0);
	cl_event gate = session_user_event(&session);

	clqmem_name_queue(queue, "short-lived");
	for (int i = 0; i < 80; i++)
		launch(rig, queue, i == 0 ? gate : NULL, NULL);
	CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
	CHECK(clReleaseEvent(gate));
	drain(queue);
	CHECK(clReleaseCommandQueue(queue));
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	const struct rig *rig = &worker->rig;

	for (size_t left = parameter("steps", 1000); left > 0; left--) {
		cl_command_queue queue = queues[rand_r(&worker->seed) % SHARED_QUEUES];
		int choice = rand_r(&worker->seed) % 100;
		cl_event event;

		if (choice < 70) {
			launch(rig, queue, NULL, NULL);
		} else if (choice < 75) {
			launch_with_callback(rig, queue, queues[choice % SHARED_QUEUES]);
		} else if (choice < 80) {
			launch(rig, queue, NULL, &event);
			pass_on(event);
		} else if (choice < 90) {
			use_new_buffer(rig, queue);
		} else if (choice < 95) {
			CHECK(clFlush(queue));
		} else if (choice < 98) {
			CHECK(clFinish(queue));
		} else if (choice < 99) {
			use_new_queue(rig);
		} else {
			clqmem_phase(left % 2 ? "odd" : "even");
		}
	}
	return NULL;
}

static void mix(void)
{
	static const char source[] = "kernel void idle(global uint *cells, uint number) {}";
	struct worker workers[THREADS];

	session = session_open(NULL);
	for (size_t i = 0; i < SHARED_QUEUES; i++)
		queues[i] = session_queue(&session, 0);
	for (unsigned i = 0; i < THREADS; i++) {
		struct worker *worker = &workers[i];

		worker->seed = i + THREADS * (unsigned)parameter("seed", 0);
		worker->rig = (struct rig){ session, session_kernel(&session, source, "idle"),
			                    session_buffer(&session, RIG_BUFFER_BYTES, NULL) };
		rig_set_buffer(&worker->rig, worker->rig.buffer);
		rig_set_rounds(&worker->rig, 0);
		CHECK(pthread_create(&worker->thread, NULL, work, worker));
	}
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(workers[i].thread, NULL);
	pass_on(NULL);
	for (finish_all(); callbacks_run < callbacks_set; finish_all())
		sleep_ms(1);
	finish_all();
	fact("callbacks", callbacks_run);
	fact("commands", commands);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = { { "mix", mix } };

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
