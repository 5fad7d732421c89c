/* Programs that tell what the device was given and when their calls returned, so that a run under
 * the layer can be held against a bare one. */
#include "driver/scripted.h"
#include "rig.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#define PASSING_QUEUES 200

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * (int64_t)SECOND_NS + now.tv_nsec;
}

static struct rig warm_rig(void)
{
	struct rig rig = rig_open();

	rig_launch(&rig, NULL, NULL);
	CHECK(clFinish(rig.session.queue));
	return rig;
}

/* `lends` retains and releases the queue around each launch, as cl::KernelFunctor does. */
static void launches(void)
{
	struct rig rig = warm_rig();
	cl_command_queue queue = rig.session.queue;
	size_t count = parameter("count", 1000);
	size_t flush = parameter("flush", 0);
	size_t pause = parameter("pause", 0);
	bool lends = parameter("lends", 0);
	bool timed = parameter("timed", 0);
	int64_t before = standin_count("standin_submissions");
	int64_t enqueue_ns = 0;

	for (size_t i = 1; i <= count; i++) {
		if (lends)
			CHECK(clRetainCommandQueue(queue));
		enqueue_ns -= timed ? now_ns() : 0;
		rig_launch(&rig, NULL, NULL);
		enqueue_ns += timed ? now_ns() : 0;
		if (lends)
			CHECK(clReleaseCommandQueue(queue));
		if (flush && i % flush == 0)
			CHECK(clFlush(queue));
		if (pause && i % pause == 0)
			sleep_ms(1);
	}
	CHECK(clFinish(queue));
	fact("submissions", standin_count("standin_submissions") - before);
	fact("enqueue_ns", enqueue_ns);
	rig_close(&rig);
}

/* Each buffer is released while a launch needs it: behind a user event, or on a slow or stalled
 * device. With idle=1 it is released once the device has run the launch, which no call tells. */
static void busy_buffers(void)
{
	struct rig rig = warm_rig();
	cl_event gate = parameter("gated", 0) ? session_user_event(&rig.session) : NULL;
	size_t count = parameter("count", 20);
	bool idle = parameter("idle", 0);
	int64_t before =
		standin_count(parameter("stalled", 0) ? "standin_stall" : "standin_retired");
	int64_t waited = 0;

	for (size_t i = 1; i <= count; i++) {
		cl_mem scratch = session_buffer(&rig.session, parameter("bytes", 64 * KIB), NULL);

		rig_set_buffer(&rig, scratch);
		rig_launch(&rig, i == 1 ? gate : NULL, NULL);
		rig_set_buffer(&rig, rig.buffer);
		while (idle && standin_count("standin_retired") - before < (int64_t)i)
			sleep_ms(1);
		CHECK(clReleaseMemObject(scratch));
		waited += standin_count("standin_retired") - before >= (int64_t)i;
	}
	fact("releases_after_their_launch", waited);
	standin_count("standin_resume");
	if (gate)
		open_gate(gate);
	CHECK(clFinish(rig.session.queue));
	rig_close(&rig);
}

/* Several queues are filled behind one user event, which is set last. */
static void pipeline(void)
{
	struct rig rig = warm_rig();
	cl_event gate = session_user_event(&rig.session);
	cl_command_queue queues[6];

	for (size_t i = 0; i < ARRAY_LENGTH(queues); i++) {
		queues[i] = session_queue(&rig.session, 0);
		for (int k = 0; k < 400; k++)
			rig_launch_on(&rig, queues[i], k ? NULL : gate, NULL);
	}
	open_gate(gate);
	for (size_t i = 0; i < ARRAY_LENGTH(queues); i++) {
		CHECK(clFinish(queues[i]));
		CHECK(clReleaseCommandQueue(queues[i]));
	}
	rig_close(&rig);
}

static void release_kernel(void *kernel)
{
	CHECK(clReleaseKernel(kernel));
}

static void *wait_for_ever(void *data)
{
	struct rig rig = rig_open();
	cl_event gate = session_user_event(&rig.session);

	pthread_cleanup_push(release_kernel, rig.kernel);
	rig_launch(&rig, gate, NULL);
	pthread_barrier_wait(data);
	if (parameter("by_event", 0))
		clWaitForEvents(1, &gate);
	else
		clFinish(rig.session.queue);
	pthread_cleanup_pop(0);
	return NULL;
}

/* The clean-up handler calls the driver, from a frame above the wait that was cut off. */
static void cancelled(void)
{
	pthread_barrier_t started;
	pthread_t thread;
	void *result;

	pthread_barrier_init(&started, NULL, 2);
	pthread_create(&thread, NULL, wait_for_ever, &started);
	pthread_barrier_wait(&started);
	sleep_ms(200);
	pthread_cancel(thread);
	pthread_join(thread, &result);
	fact("cancelled", result == PTHREAD_CANCELED);
}

static void *wait_for_event(void *event)
{
	CHECK(clWaitForEvents(1, event));
	return NULL;
}

/* While a wait lasts, its queue is released, and so are enough others to wear out its record. */
static void outlived(void)
{
	struct rig rig = warm_rig();
	cl_event gate = session_user_event(&rig.session);
	scripted_truth_fn truth = (scripted_truth_fn)rig_extension(&rig, "clScriptedTruth");
	cl_command_queue queues[PASSING_QUEUES];
	cl_command_queue first = session_queue(&rig.session, 0);
	pthread_t thread;
	cl_event done;

	rig_launch_on(&rig, first, gate, &done);
	pthread_create(&thread, NULL, wait_for_event, &done);
	while (truth(first).unsubmitted) /* until the wait has reached the driver */
		sleep_ms(1);
	CHECK(clReleaseCommandQueue(first));
	for (size_t i = 0; i < PASSING_QUEUES; i++)
		CHECK(clReleaseCommandQueue(session_queue(&rig.session, 0)));
	for (size_t i = 0; i < PASSING_QUEUES; i++)
		queues[i] = session_queue(&rig.session, 0);
	open_gate(gate);
	pthread_join(thread, NULL);
	CHECK(clReleaseEvent(done));
	for (size_t i = 0; i < PASSING_QUEUES; i++)
		CHECK(clReleaseCommandQueue(queues[i]));
	rig_close(&rig);
}

/* A fifth start of the layer is a fault of its own, which comes with commands pending. */
static void after_a_fault(void)
{
	struct rig rig = rig_open();
	scripted_truth_fn truth = (scripted_truth_fn)rig_extension(&rig, "clScriptedTruth");
	void *layer = dlopen(getenv("OPENCL_LAYERS"), RTLD_NOW | RTLD_NOLOAD);
	cl_int (*start)(cl_uint, const void *, cl_uint *, const void **) =
		dlsym(layer, "clInitLayer");
	static const void *table[1];

	for (int i = 0; i < 1000; i++)
		rig_launch(&rig, NULL, NULL);
	fact("events_before", (int64_t)truth(NULL).event_references);
	for (int i = 0; i < 4; i++)
		start(1, table, &(cl_uint){ 0 }, &(const void *){ NULL });
	CHECK(clFinish(rig.session.queue));
	fact("events_after", (int64_t)truth(NULL).event_references);
	rig_close(&rig);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "launches", launches }, { "busy-buffers", busy_buffers },
		{ "pipeline", pipeline }, { "cancelled", cancelled },
		{ "outlived", outlived }, { "after-a-fault", after_a_fault },
	};

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
