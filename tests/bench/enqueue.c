/* Workloads that do little but enqueue. A unit is a launch, or in `queues` a queue, and in `idle`
 * a millisecond. */
#include "rig.h"
#include "stopwatch.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#define THREADS 8
#define BATCH 256
#define BUFFER_BATCH 16
#define SETTLING_MS 3000
#define DEVICE_ROUNDS 500000

static const char source[] = "kernel void empty(global uint *cells, uint number) {}";

struct worker {
	struct rig rig;
	size_t units;
	pthread_barrier_t *start;
};

/* Gives `rig` a kernel of its own that does nothing, and has the driver compile it. */
static void use_empty_kernel(struct rig *rig)
{
	rig->kernel = session_kernel(&rig->session, source, "empty");
	rig_set_buffer(rig, rig->buffer);
	rig_set_rounds(rig, 0);
	rig_launch(rig, NULL, NULL);
	CHECK(clFinish(rig->session.queue));
}

static struct rig open_empty(void)
{
	struct rig rig = { .session = session_open(NULL) };

	rig.buffer = session_buffer(&rig.session, RIG_BUFFER_BYTES, NULL);
	use_empty_kernel(&rig);
	return rig;
}

static void launch_plainly(const struct rig *rig, size_t units, size_t batch)
{
	for (size_t i = 1; i <= units; i++) {
		rig_launch(rig, NULL, NULL);
		if (i % batch == 0 || i == units)
			CHECK(clFinish(rig->session.queue));
	}
}

static void launch_with_events(const struct rig *rig, size_t units)
{
	for (size_t i = 1; i <= units; i++) {
		cl_event event;

		rig_set_buffer(rig, rig->buffer);
		rig_set_rounds(rig, (cl_uint)i);
		rig_launch(rig, NULL, &event);
		CHECK(clReleaseEvent(event));
		if (i % BATCH == 0 || i == units)
			CHECK(clFinish(rig->session.queue));
	}
}

static void launch(void)
{
	struct rig rig = open_empty();

	stopwatch_start();
	launch_plainly(&rig, parameter("units", 1), BATCH);
	stopwatch_stop();
	rig_close(&rig);
}

/* A vector among its locals has the compiler realign the frame, as is usual in numerical code. */
static __attribute__((noinline)) void launch_realigned(const struct rig *rig, size_t units)
{
	volatile cl_float16 weights = { { 1 } };

	launch_plainly(rig, units, BATCH);
	weights.s[0] += 1;
}

static void vector(void)
{
	struct rig rig = open_empty();

	stopwatch_start();
	launch_realigned(&rig, parameter("units", 1));
	stopwatch_stop();
	rig_close(&rig);
}

static void events(void)
{
	struct rig rig = open_empty();

	stopwatch_start();
	launch_with_events(&rig, parameter("units", 1));
	stopwatch_stop();
	rig_close(&rig);
}

static void *work(void *argument)
{
	struct worker *worker = argument;

	pthread_barrier_wait(worker->start);
	launch_with_events(&worker->rig, worker->units);
	return NULL;
}

static void threads(void)
{
	struct rig rig = open_empty();
	struct worker workers[THREADS];
	pthread_t ids[THREADS];
	pthread_barrier_t start;

	pthread_barrier_init(&start, NULL, THREADS + 1);
	for (size_t i = 0; i < THREADS; i++) {
		workers[i] = (struct worker){ rig, (parameter("units", 1) + i) / THREADS, &start };
		if (!parameter("shared", 0))
			workers[i].rig.session.queue = session_queue(&rig.session, 0);
		use_empty_kernel(&workers[i].rig);
		CHECK(pthread_create(&ids[i], NULL, work, &workers[i]));
	}
	stopwatch_start();
	pthread_barrier_wait(&start);
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(ids[i], NULL);
	stopwatch_stop();
}

/* Puts `depth` launches on a new queue behind `gate`, and runs `timed` while they are pending. */
static void with_deep_queue(void (*timed)(const struct rig *, cl_command_queue deep))
{
	struct rig rig = open_empty();
	cl_command_queue deep = session_queue(&rig.session, 0);
	cl_event gate = session_user_event(&rig.session);
	size_t depth = parameter("depth", 0);

	CHECK(clEnqueueBarrierWithWaitList(deep, 1, &gate, NULL));
	for (size_t i = 0; i < depth; i++)
		rig_launch_on(&rig, deep, NULL, NULL);
	/* A buffer in common would let a driver order one queue after the other. */
	rig_set_buffer(&rig, session_buffer(&rig.session, RIG_BUFFER_BYTES, NULL));
	stopwatch_start();
	timed(&rig, deep);
	stopwatch_stop();
	CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
	CHECK(clFinish(deep));
}

static void launch_beside(const struct rig *rig, cl_command_queue deep)
{
	(void)deep;
	launch_plainly(rig, parameter("units", 1), 4);
}

static void launch_onto(const struct rig *rig, cl_command_queue deep)
{
	for (size_t left = parameter("units", 1); left > 0; left--)
		rig_launch_on(rig, deep, NULL, NULL);
}

static void beside(void)
{
	with_deep_queue(launch_beside);
}

static void onto(void)
{
	with_deep_queue(launch_onto);
}

/* The host runs far ahead of slow kernels, and each keeps a released buffer alive. */
static void device(void)
{
	struct rig rig = rig_open();

	rig_launch(&rig, NULL, NULL);
	CHECK(clFinish(rig.session.queue));
	rig_set_rounds(&rig, DEVICE_ROUNDS);
	stopwatch_start();
	for (size_t left = parameter("units", 1); left > 0; left--) {
		cl_mem buffer = session_buffer(&rig.session, 2 * MIB, NULL);

		rig_set_buffer(&rig, buffer);
		rig_launch(&rig, NULL, NULL);
		CHECK(clReleaseMemObject(buffer));
	}
	CHECK(clFinish(rig.session.queue));
	stopwatch_stop();
	rig_close(&rig);
}

static void buffers(void)
{
	struct rig rig = open_empty();
	size_t bytes = parameter("bytes", 1);

	stopwatch_start();
	for (size_t left = parameter("units", 1); left-- > 0;) {
		cl_mem buffer = session_buffer(&rig.session, bytes, NULL);

		rig_set_buffer(&rig, buffer);
		rig_launch(&rig, NULL, NULL);
		CHECK(clReleaseMemObject(buffer));
		if (left % BUFFER_BATCH == 0)
			CHECK(clFinish(rig.session.queue));
	}
	stopwatch_stop();
	rig_close(&rig);
}

static int64_t cpu_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void idle(void)
{
	struct rig rig = open_empty();
	unsigned ms = (unsigned)parameter("units", 1);

	for (size_t left = parameter("size", 1); left > 0; left--) {
		cl_command_queue queue = session_queue(&rig.session, 0);

		rig_launch_on(&rig, queue, NULL, NULL);
		CHECK(clFinish(queue));
	}
	sleep_ms(ms < SETTLING_MS ? ms : SETTLING_MS);

	int64_t before_ns = cpu_ns();

	stopwatch_start();
	sleep_ms(ms);
	fact("cpu_ns", cpu_ns() - before_ns);
	stopwatch_stop();
}

static void queues(void)
{
	struct rig rig = open_empty();

	stopwatch_start();
	for (size_t left = parameter("units", 1); left > 0; left--) {
		cl_command_queue queue = session_queue(&rig.session, 0);

		rig_launch_on(&rig, queue, NULL, NULL);
		CHECK(clFinish(queue));
		CHECK(clReleaseCommandQueue(queue));
	}
	stopwatch_stop();
	rig_close(&rig);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "launch", launch }, { "events", events },   { "threads", threads },
		{ "beside", beside }, { "onto", onto },       { "device", device },
		{ "queues", queues }, { "buffers", buffers }, { "idle", idle },
		{ "vector", vector },
	};

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
