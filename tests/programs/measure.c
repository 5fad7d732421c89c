/* Programs that find a figure by their own means, for comparison with the layer's. */
#include "driver/scripted.h"
#include "rig.h"

#include <CL/cl_icd.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#define WIDE_SCALARS 16
#define THREADS 8

/* The name is too long for a std::string to hold within itself. */
static const char wide_source[] =
	"kernel void wide_kernel_with_a_name_that_goes_on_and_on(\n"
	"  global uint *out, uint8 a, uint8 b, uint8 c, uint8 d, uint8 e,\n"
	"  uint8 f, uint8 g, uint8 h, uint8 i, uint8 j, uint8 k, uint8 l, uint8 m, uint8 n,\n"
	"  uint8 o, uint8 p, local uint *staging)\n"
	"{\n"
	"  staging[0] = (a + b + c + d + e + f + g + h + i + j + k + l + m + n + o + p).s0;\n"
	"  out[0] = staging[0];\n"
	"}\n";

static atomic_bool quiet;

/* The heap, and what a driver on a stand-in has taken from beneath it in the host's memory. */
static int64_t host_bytes(void)
{
	return heap_in_use() + standin_count("standin_host_object_bytes");
}

static void widen(struct rig *rig)
{
	const cl_uint8 value = { { 1 } };

	CHECK(clReleaseKernel(rig->kernel));
	rig->kernel = session_kernel(&rig->session, wide_source,
	                             "wide_kernel_with_a_name_that_goes_on_and_on");
	rig_set_buffer(rig, rig->buffer);
	for (cl_uint i = 1; i <= WIDE_SCALARS; i++)
		CHECK(clSetKernelArg(rig->kernel, i, sizeof value, &value));
	CHECK(clSetKernelArg(rig->kernel, WIDE_SCALARS + 1, 2048, NULL));
}

static void command(const struct rig *rig, bool write, cl_event after)
{
	static const char bytes[64];

	if (write)
		CHECK(clEnqueueWriteBuffer(rig->session.queue, rig->buffer, CL_FALSE, 0,
		                           sizeof bytes, bytes, after ? 1 : 0,
		                           after ? &after : NULL, NULL));
	else
		rig_launch(rig, after, NULL);
}

/* Takes several times what the commands do, and keeps it until they are all enqueued. */
static void *allocate_noisily(void *unused)
{
	void **chain = NULL;

	for (size_t blocks = 0; !quiet; blocks++) {
		void **block = host_array(1000, 0);

		if (blocks >= 100000) {
			free(block);
			continue;
		}
		*block = chain;
		chain = block;
	}
	for (void **next; chain; chain = next) {
		next = *chain;
		free(chain);
	}
	return unused;
}

/* What host memory grows by while `count` commands are held behind a user event. With flush=1 each
 * is flushed. */
static void blocked(void)
{
	struct rig rig = rig_open();
	size_t count = parameter("count", 5000);
	bool write = parameter("write", 0);
	bool flush = parameter("flush", 0);
	bool noisy = parameter("noisy", 0);
	pthread_t thread;

	if (parameter("wide", 0))
		widen(&rig);
	command(&rig, write, NULL);
	CHECK(clFinish(rig.session.queue));
	if (noisy)
		pthread_create(&thread, NULL, allocate_noisily, NULL);

	cl_event gate = session_user_event(&rig.session);
	int64_t heap_before = heap_in_use();
	int64_t host_before = host_bytes();
	int64_t objects_before = standin_count("standin_object_bytes");

	for (size_t i = 0; i < count; i++) {
		command(&rig, write, i == 0 ? gate : NULL);
		if (flush)
			CHECK(clFlush(rig.session.queue));
	}

	int64_t heap_after = heap_in_use();
	int64_t host_after = host_bytes();

	fact("heap_growth", heap_after - heap_before);
	fact("host_growth", host_after - host_before);
	fact("object_growth", standin_count("standin_object_bytes") - objects_before);
	quiet = true;
	if (noisy)
		pthread_join(thread, NULL);
	open_gate(gate);
	CHECK(clFinish(rig.session.queue));
	rig_close(&rig);
}

/* What host memory grows by while `count` launches are held up. Every `period`th is dearer: it is
 * of a wide kernel, or with waits=N it has N events in its wait list. With stalled=1 the driver
 * holds them, and no user event. */
static void mixed(void)
{
	struct rig rig = rig_open();
	struct rig dear = rig;
	size_t period = parameter("period", 2);
	cl_uint wait_count = (cl_uint)parameter("waits", 0);
	cl_event *waits = calloc(wait_count + 1, sizeof(cl_event));
	const size_t one = 1;

	if (!wait_count) {
		CHECK(clRetainKernel(rig.kernel));
		widen(&dear);
	}
	rig_launch(&rig, NULL, NULL);
	rig_launch(&dear, NULL, NULL);
	CHECK(clFinish(rig.session.queue));

	cl_event gate = parameter("stalled", 0) ? NULL : session_user_event(&rig.session);

	for (cl_uint i = 0; i < wait_count; i++)
		rig_launch(&rig, gate, &waits[i]);

	int64_t before = host_bytes();

	for (size_t i = 1, count = parameter("count", 20000); i <= count; i++) {
		if (i % period)
			rig_launch(&rig, i == 1 ? gate : NULL, NULL);
		else
			CHECK(clEnqueueNDRangeKernel(rig.session.queue, dear.kernel, 1, NULL, &one,
			                             NULL, wait_count, wait_count ? waits : NULL,
			                             NULL));
	}
	fact("host_growth", host_bytes() - before);
	if (gate)
		open_gate(gate);
	CHECK(clFinish(rig.session.queue));
	free(waits);
}

/* What host memory grows by while `count` launches queue up for a stand-in's slow device, and the
 * true peak depth. With flush=1 each is flushed. */
static void lagging(void)
{
	struct rig rig = rig_open();
	size_t count = parameter("count", 5000);
	bool flush = parameter("flush", 0);

	rig_launch(&rig, NULL, NULL);
	CHECK(clFinish(rig.session.queue));

	int64_t before = host_bytes();
	uint64_t retired_before = (uint64_t)standin_count("standin_retired");
	uint64_t peak = 0;
	int64_t highest = before;

	for (size_t launched = 1; launched <= count; launched++) {
		rig_launch(&rig, NULL, NULL);
		if (flush)
			CHECK(clFlush(rig.session.queue));

		uint64_t retired = (uint64_t)standin_count("standin_retired") - retired_before;

		int64_t bytes = host_bytes();

		peak = max_u64(peak, launched - retired);
		highest = bytes > highest ? bytes : highest;
	}
	fact("host_growth", highest - before);
	fact("peak_depth", (int64_t)peak);
	CHECK(clFinish(rig.session.queue));
	rig_close(&rig);
}

/* What is left after clFinish of launches on buffers that have been released. */
static void finished(void)
{
	struct rig rig = rig_open();
	scripted_truth_fn truth = (scripted_truth_fn)rig_extension(&rig, "clScriptedTruth");
	void *contents = host_array(MIB, 0);

	rig_launch(&rig, NULL, NULL);
	CHECK(clFinish(rig.session.queue));

	int64_t before = heap_in_use();

	for (int step = 0; step < 40; step++) {
		cl_mem scratch = session_buffer(&rig.session, MIB, contents);

		rig_set_buffer(&rig, scratch);
		for (int i = 0; i < 50; i++)
			rig_launch(&rig, NULL, NULL);
		rig_set_buffer(&rig, rig.buffer);
		CHECK(clReleaseMemObject(scratch));
	}
	CHECK(clFinish(rig.session.queue));
	if (truth) {
		fact("event_references", (int64_t)truth(NULL).event_references);
		fact("buffer_bytes", (int64_t)truth(NULL).buffer_bytes);
	}
	sleep_ms(200); /* drivers free on their own threads */
	fact("heap_growth", heap_in_use() - before);
	free(contents);
	rig_close(&rig);
}

/* Asks the driver itself, so that the layer learns nothing from it. */
static bool has_completed(cl_event event)
{
	const cl_icd_dispatch *driver = *(const cl_icd_dispatch *const *)event;
	cl_int status;

	CHECK(driver->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
	                             &status, NULL));
	return status == CL_COMPLETE;
}

/* The true peak depth. The host keeps at most `lead` launches ahead, and makes no wait to do so. */
static void watched(void)
{
	struct rig rig = rig_open();
	size_t count = parameter("count", 3000);
	size_t lead = parameter("lead", count);
	size_t flush = parameter("flush", 0);
	cl_event *events = host_array(count * sizeof(cl_event), 0);
	size_t completed = 0;
	uint64_t peak = 0;

	rig_set_rounds(&rig, (cl_uint)parameter("rounds", 0));
	for (size_t launched = 1; launched <= count; launched++) {
		rig_launch(&rig, NULL, &events[launched - 1]);
		if (flush && launched % flush == 0)
			CHECK(clFlush(rig.session.queue));
		for (;;) {
			while (completed < launched && has_completed(events[completed]))
				CHECK(clReleaseEvent(events[completed++]));
			peak = max_u64(peak, launched - completed);
			if (launched - completed < lead)
				break;
			sched_yield();
		}
	}
	fact("peak_depth", (int64_t)peak);
	while (completed < count)
		CHECK(clReleaseEvent(events[completed++]));
	fact("launches_run", rig_launches_run(&rig));
	free(events);
	rig_close(&rig);
}

static void *launch_share(void *shared)
{
	const struct rig *rig = shared;
	size_t count = parameter("count", 1000);
	bool gated = parameter("gated", 0);

	for (size_t i = 1; i <= count; i++) {
		rig_launch(rig, NULL, NULL);
		if (i % 50 == 0)
			CHECK(clFlush(rig->session.queue));
		if (i % 250 == 0 && !gated)
			CHECK(clFinish(rig->session.queue));
	}
	return NULL;
}

static void threads(void)
{
	struct rig rig = rig_open();
	scripted_truth_fn truth = (scripted_truth_fn)rig_extension(&rig, "clScriptedTruth");
	cl_event gate = parameter("gated", 0) ? session_user_event(&rig.session) : NULL;
	pthread_t ids[THREADS];
	struct rig own[THREADS];
	cl_program program = session_program(&rig.session, spin_source);

	/* rusticl crashes when threads launch one kernel object together. */
	for (size_t i = 0; i < THREADS; i++) {
		own[i] = rig;
		own[i].kernel = clCreateKernel(program, "spin", NULL);
		rig_set_buffer(&own[i], rig.buffer);
		rig_set_rounds(&own[i], 0);
	}
	rig_launch(&rig, gate, NULL);
	for (size_t i = 0; i < THREADS; i++)
		pthread_create(&ids[i], NULL, launch_share, &own[i]);
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(ids[i], NULL);
	if (gate)
		open_gate(gate);
	fact("launches_run", rig_launches_run(&rig));
	if (truth)
		fact("event_references", (int64_t)truth(NULL).event_references);
	for (size_t i = 0; i < THREADS; i++)
		CHECK(clReleaseKernel(own[i].kernel));
	CHECK(clReleaseProgram(program));
	rig_close(&rig);
	if (truth)
		fact("last_event_references", (int64_t)truth(NULL).event_references);
}

static int64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * (int64_t)SECOND_NS + now.tv_nsec;
}

static void *open_later(void *gate)
{
	sleep_ms(400);
	open_gate(gate);
	return NULL;
}

/* One long wait on the first queue, timed from outside, beside a queue that never waits. */
static void waiting(void)
{
	struct rig rig = rig_open();
	cl_command_queue idle = session_queue(&rig.session, 0);
	cl_event gate = session_user_event(&rig.session);
	cl_event done;
	pthread_t thread;

	rig_launch(&rig, gate, &done);
	pthread_create(&thread, NULL, open_later, gate);

	int64_t wall_ns = clock_ns(CLOCK_MONOTONIC);
	int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	if (parameter("by_event", 0))
		CHECK(clWaitForEvents(1, &done));
	else if (parameter("by_read", 0))
		rig_launches_run(&rig);
	else
		CHECK(clFinish(rig.session.queue));
	fact("cpu_ns", clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns);
	fact("wall_ns", clock_ns(CLOCK_MONOTONIC) - wall_ns);
	pthread_join(thread, NULL);
	CHECK(clReleaseEvent(done));
	CHECK(clReleaseCommandQueue(idle));
	rig_close(&rig);
}

/* Memory of known sizes and different causes, all alive while the record is refreshed. */
static void causes(void)
{
	struct rig rig = rig_open();
	cl_event gate = session_user_event(&rig.session);
	void *own = host_array(100 * MIB, 1);
	cl_mem live = session_buffer(&rig.session, 48 * MIB, own);
	cl_mem pinned = session_buffer(&rig.session, 24 * MIB, own);

	rig_set_buffer(&rig, pinned);
	for (int i = 0; i < 2000; i++)
		rig_launch(&rig, i == 0 ? gate : NULL, NULL);
	rig_set_buffer(&rig, rig.buffer);
	CHECK(clReleaseMemObject(pinned));
	sleep_ms(1500);
	open_gate(gate);
	CHECK(clFinish(rig.session.queue));
	CHECK(clReleaseMemObject(live));
	free(own);
	rig_close(&rig);
}

/* Each launch is the first use of a buffer, where some drivers allocate its storage. */
static void first_uses(void)
{
	struct rig rig = rig_open();

	for (int i = 1; i <= 400; i++) {
		cl_mem fresh = session_buffer(&rig.session, 256 * KIB, NULL);

		rig_set_buffer(&rig, fresh);
		rig_launch(&rig, NULL, NULL);
		CHECK(clReleaseMemObject(fresh));
		if (i % 20 == 0)
			CHECK(clFinish(rig.session.queue));
	}
	rig_close(&rig);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "blocked", blocked }, { "mixed", mixed },           { "finished", finished },
		{ "watched", watched }, { "threads", threads },       { "waiting", waiting },
		{ "causes", causes },   { "first-uses", first_uses }, { "lagging", lagging },
	};

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
