/* Faults that the samples leave out, and healthy programs that look like them. fixed=1 corrects. */
#include "rig.h"

#include <stdlib.h>

static struct rig rig;
static cl_command_queue queue;
static size_t count;
static bool fixed;

static void begin(size_t default_count)
{
	rig = rig_open();
	queue = rig.session.queue;
	count = parameter("count", default_count);
	fixed = parameter("fixed", 0);
}

static void finish_every(size_t interval, size_t step)
{
	if ((step + 1) % interval == 0)
		CHECK(clFinish(queue));
}

static void end(void)
{
	fact("launches_run", rig_launches_run(&rig));
	rig_close(&rig);
}

static void release_events(cl_event *events)
{
	for (size_t i = 0; i < count; i++)
		CHECK(clReleaseEvent(events[i]));
	free(events);
}

/* Of two events in each step, only the marker's is forgotten. */
static void forgets_one_event(void)
{
	begin(12000);
	for (size_t i = 0; i < count; i++) {
		cl_event forgotten;
		cl_event released;

		CHECK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &forgotten)); /* forgotten here */
		CHECK(clEnqueueMarkerWithWaitList(queue, 1, &forgotten, &released));
		CHECK(clReleaseEvent(released));
		if (fixed)
			CHECK(clReleaseEvent(forgotten));
		finish_every(40, i);
	}
	end();
}

/* Clean by the time it exits. */
static void hoards_events(void)
{
	begin(20000);

	cl_event *events = host_array(count * sizeof(cl_event), 0);

	for (size_t i = 0; i < count; i++) {
		CHECK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &events[i]));
		finish_every(100, i);
	}
	release_events(events);
	end();
}

/* A few hundred kept events, each with an array of its own, or with shared=1 all with the same. */
static void keeps_transfers(void)
{
	begin(300);

	bool shared = parameter("shared", 0);
	cl_mem target = session_buffer(&rig.session, MIB, NULL);
	cl_event *events = host_array(count * sizeof(cl_event), 0);
	void **arrays = host_array(count * sizeof(void *), 0);

	for (size_t i = 0; i < count; i++) {
		if (i == 0 || !shared)
			arrays[i] = host_array(MIB, 1);
		CHECK(clEnqueueWriteBuffer(queue, target, CL_FALSE, 0, MIB, arrays[shared ? 0 : i],
		                           0, NULL, &events[i]));
		finish_every(4, i);
	}
	release_events(events);
	for (size_t i = 0; i < count; i++)
		free(arrays[i]);
	free(arrays);
	CHECK(clReleaseMemObject(target));
	end();
}

/* Distinct ranges of one array that was there all along: the events keep nothing alive. */
static void uploads_slices(void)
{
	char *array = host_array(200 * MIB, 1);

	begin(200);

	cl_mem target = session_buffer(&rig.session, MIB, NULL);
	cl_event *events = host_array(count * sizeof(cl_event), 0);

	for (size_t i = 0; i < count; i++)
		CHECK(clEnqueueWriteBuffer(queue, target, CL_TRUE, 0, MIB, array + i * MIB, 0, NULL,
		                           &events[i]));
	release_events(events);
	CHECK(clReleaseMemObject(target));
	free(array);
	end();
}

/* Filled once and then used in turns. Only fixed=1 releases it. */
static void pool(void)
{
	begin(160);

	void *contents = host_array(MIB, 0);
	cl_mem *buffers = host_array(count * sizeof(cl_mem), 0);

	for (size_t i = 0; i < count; i++)
		buffers[i] = session_buffer(&rig.session, MIB, contents);
	for (size_t i = 0; i < 8 * count; i++) {
		rig_set_buffer(&rig, buffers[i % count]);
		rig_launch(&rig, NULL, NULL);
		finish_every(count, i);
	}
	for (size_t i = 0; fixed && i < count; i++)
		CHECK(clReleaseMemObject(buffers[i]));
	free(buffers);
	free(contents);
	end();
}

static void leaks_kernels(void)
{
	begin(3000);

	cl_program program = session_program(&rig.session, spin_source);

	for (size_t i = 0; i < count; i++) {
		struct rig step = rig;

		step.kernel = clCreateKernel(program, "spin", NULL);
		rig_set_buffer(&step, rig.buffer);
		rig_set_rounds(&step, 0);
		rig_launch(&step, NULL, NULL);
		if (fixed)
			CHECK(clReleaseKernel(step.kernel));
		finish_every(50, i);
	}
	CHECK(clReleaseProgram(program));
	end();
}

static void leaks_queues(void)
{
	begin(150);
	for (size_t i = 0; i < count; i++) {
		cl_command_queue own = session_queue(&rig.session, 0);

		rig_launch_on(&rig, own, NULL, NULL);
		CHECK(clFinish(own));
		if (fixed)
			CHECK(clReleaseCommandQueue(own));
	}
	end();
}

static void leaks_programs(void)
{
	const char *source = spin_source;

	begin(150);
	for (size_t i = 0; i < count; i++) {
		cl_program program =
			clCreateProgramWithSource(rig.session.context, 1, &source, NULL, NULL);

		rig_launch(&rig, NULL, NULL);
		if (fixed)
			CHECK(clReleaseProgram(program));
	}
	end();
}

static void leaks_contexts(void)
{
	begin(150);
	for (size_t i = 0; i < count; i++) {
		cl_context context =
			clCreateContext(NULL, 1, &rig.session.device, NULL, NULL, NULL);

		rig_launch(&rig, NULL, NULL);
		if (fixed)
			CHECK(clReleaseContext(context));
	}
	end();
}

static void releases_mapped(void)
{
	begin(120);
	for (size_t i = 0; i < count; i++) {
		cl_mem buffer = session_buffer(&rig.session, MIB, NULL);
		cl_int status;
		void *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, MIB, 0,
		                                  NULL, NULL, &status);

		CHECK(status);
		if (fixed)
			CHECK(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));
		CHECK(clReleaseMemObject(buffer));
	}
	end();
}

/* Goes on whatever the driver says. */
static void ignores_refusals(void)
{
	size_t limit;
	int64_t refused = 0;

	begin(600);
	CHECK(clGetDeviceInfo(rig.session.device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof limit,
	                      &limit, NULL));

	size_t group = fixed ? 1 : 4 * limit;

	for (size_t i = 0; i < count; i++) {
		refused += clEnqueueNDRangeKernel(queue, rig.kernel, 1, NULL, &group, &group, 0,
		                                  NULL, NULL) != CL_SUCCESS;
		finish_every(60, i);
	}
	fact("refused", refused);
	rig_close(&rig);
}

/* Exits with everything pending, or with hang=1 waits for ever. With relayed=1 the user event
 * holds a second queue, and the first waits for that one. */
static void never_opens_gate(void)
{
	begin(20000);

	cl_event gate = clCreateUserEvent(rig.session.context, NULL); /* the gate */

	if (parameter("relayed", 0)) {
		cl_command_queue relay = session_queue(&rig.session, 0);

		rig_launch_on(&rig, relay, gate, &gate);
	}
	for (size_t i = 0; i < count; i++)
		rig_launch(&rig, i == 0 ? gate : NULL, NULL);
	if (parameter("hang", 0))
		CHECK(clFinish(queue));
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "forgets-one-event", forgets_one_event },
		{ "hoards-events", hoards_events },
		{ "keeps-transfers", keeps_transfers },
		{ "uploads-slices", uploads_slices },
		{ "pool", pool },
		{ "leaks-kernels", leaks_kernels },
		{ "leaks-queues", leaks_queues },
		{ "leaks-programs", leaks_programs },
		{ "leaks-contexts", leaks_contexts },
		{ "releases-mapped", releases_mapped },
		{ "ignores-refusals", ignores_refusals },
		{ "never-opens-gate", never_opens_gate },
	};

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
