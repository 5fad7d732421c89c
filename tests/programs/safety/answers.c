/* Prints what the driver answers, a line a call, to be compared with and without the layer. */
#include "rig.h"

#include <stdatomic.h>
#include <stdio.h>

#define SHOW(call) printf("%s -> %d\n", #call, (int)(call))
#define TRY(call) (void)(is_wanted() && SHOW(call))
#define TRY_MADE(call) (void)(is_wanted() && SHOW((call) != NULL) && SHOW(status))
#define SHOW_INFO(query, object, name)                                             \
	do {                                                                       \
		cl_ulong values[8] = { 0 };                                        \
		size_t size = 0;                                                   \
		cl_int result = query(object, name, sizeof values, values, &size); \
		show_info(#object " " #name, result, size, values);                \
	} while (0)

static atomic_int destroyed;

/* Some bad calls crash some drivers. Each has a bit in skip=, and says so before it is made. */
static bool is_wanted(void)
{
	static unsigned number;

	fact("trying", ++number);
	return !(parameter("skip", 0) >> number & 1);
}

static void show_info(const char *what, cl_int result, size_t size, const cl_ulong *values)
{
	printf("%s -> %d, %zu bytes: %lx %lx %lx\n", what, result, size, values[0], values[1],
	       values[2]);
}

static void null_handles(void)
{
	struct rig rig = rig_open();
	const size_t one[3] = { 1, 1, 1 };
	cl_event event = NULL;
	cl_int status;

	TRY(clEnqueueNDRangeKernel(NULL, rig.kernel, 1, NULL, one, one, 0, NULL, &event));
	TRY(clEnqueueNDRangeKernel(rig.session.queue, NULL, 1, NULL, one, one, 0, NULL, &event));
	TRY(clEnqueueReadBuffer(rig.session.queue, NULL, CL_TRUE, 0, 4, &status, 0, NULL, NULL));
	TRY(clEnqueueMarkerWithWaitList(NULL, 0, NULL, &event));
	TRY(clEnqueueUnmapMemObject(rig.session.queue, NULL, &status, 0, NULL, NULL));
	TRY(clSetKernelArg(NULL, 0, sizeof(cl_mem), &rig.buffer));
	TRY(clFlush(NULL));
	TRY(clFinish(NULL));
	TRY(clWaitForEvents(1, &event));
	TRY(clSetUserEventStatus(NULL, CL_COMPLETE));
	TRY(clGetEventInfo(NULL, CL_EVENT_COMMAND_EXECUTION_STATUS, 4, &status, NULL));
	TRY(clGetEventProfilingInfo(NULL, CL_PROFILING_COMMAND_END, 0, NULL, NULL));
	TRY(clGetCommandQueueInfo(NULL, CL_QUEUE_PROPERTIES, 0, NULL, NULL));
	TRY(clBuildProgram(NULL, 0, NULL, NULL, NULL, NULL));
	TRY(clRetainEvent(NULL));
	TRY(clReleaseEvent(NULL));
	TRY(clRetainMemObject(NULL));
	TRY(clReleaseMemObject(NULL));
	TRY(clReleaseKernel(NULL));
	TRY(clReleaseProgram(NULL));
	TRY(clRetainCommandQueue(NULL));
	TRY(clReleaseCommandQueue(NULL));
	TRY(clReleaseContext(NULL));
	TRY_MADE(clCreateBuffer(NULL, 0, 4, NULL, &status));
	TRY_MADE(clCreateKernel(NULL, "spin", &status));
	TRY_MADE(clCreateUserEvent(NULL, &status));
	TRY_MADE(clCreateCommandQueue(NULL, rig.session.device, 0, &status));
	TRY_MADE(clCreateContext(NULL, 0, NULL, NULL, NULL, &status));
	SHOW(event != NULL);
	fact("launches_run", rig_launches_run(&rig));
}

static void bad_arguments(void)
{
	struct rig rig = rig_open();
	cl_command_queue queue = rig.session.queue;
	cl_context context = rig.session.context;
	const size_t one[3] = { 1, 1, 1 };
	const size_t three = 3;
	cl_event event = NULL;
	cl_int status;

	TRY(clEnqueueNDRangeKernel(queue, rig.kernel, 0, NULL, one, one, 0, NULL, &event));
	TRY(clEnqueueNDRangeKernel(queue, rig.kernel, 99, NULL, one, one, 0, NULL, NULL));
	TRY(clEnqueueNDRangeKernel(queue, rig.kernel, 1, NULL, NULL, NULL, 0, NULL, NULL));
	TRY(clEnqueueNDRangeKernel(queue, rig.kernel, 1, NULL, one, &three, 0, NULL, NULL));
	TRY(clEnqueueNDRangeKernel(queue, rig.kernel, 1, NULL, one, one, 2, NULL, NULL));
	TRY(clEnqueueNDRangeKernel(queue, rig.kernel, 1, NULL, one, one, 1, &event, NULL));
	TRY(clEnqueueReadBuffer(queue, rig.buffer, CL_TRUE, GIB, 4, &status, 0, NULL, NULL));
	TRY(clEnqueueWriteBuffer(queue, rig.buffer, CL_FALSE, 0, 4, NULL, 0, NULL, &event));
	TRY(clEnqueueFillBuffer(queue, rig.buffer, NULL, 4, 0, 4, 0, NULL, NULL));
	TRY(clEnqueueReadBufferRect(queue, rig.buffer, CL_FALSE, one, one, one, 0, 0, 0, 0, NULL, 0,
	                            NULL, NULL));
	TRY(clEnqueueMigrateMemObjects(queue, 1, NULL, 0, 0, NULL, NULL));
	TRY(clEnqueueUnmapMemObject(queue, rig.buffer, NULL, 0, NULL, NULL));
	TRY(clSetKernelArg(rig.kernel, 4000000000U, sizeof(cl_mem), &rig.buffer));
	TRY(clSetKernelArg(rig.kernel, 1, sizeof(cl_ulong), NULL));
	TRY(clSetKernelArg(rig.kernel, 0, 1, "x"));
	TRY(clWaitForEvents(0, NULL));
	TRY(clWaitForEvents(1, NULL));
	TRY(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, 1, &status, NULL));
	TRY_MADE(clEnqueueMapBuffer(queue, rig.buffer, CL_TRUE, CL_MAP_READ, GIB, 4, 0, NULL, NULL,
	                            &status));
	TRY_MADE(clCreateBuffer(context, 0, 0, NULL, &status));
	TRY_MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4, NULL, &status));
	TRY_MADE(clCreateSubBuffer(rig.buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, NULL, &status));
	TRY_MADE(clCreateProgramWithSource(context, 1, NULL, NULL, &status));
	TRY(clCreateBuffer(context, 0, 0, NULL, NULL) != NULL);
	SHOW(event != NULL);
	fact("launches_run", rig_launches_run(&rig));
}

static void extensions(void)
{
	static const char *const names[] = {
		"clEnqueueCommandBufferKHR",
		"clCreateCommandBufferKHR",
		"clEnqueueMemcpyINTEL",
		"clDeviceMemAllocINTEL",
		"clCreateCommandQueueWithPropertiesKHR",
		"clNoSuchFunction",
	};
	struct rig rig = rig_open();

	for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
		fact(names[i],
		     !!clGetExtensionFunctionAddressForPlatform(rig.session.platform, names[i]));
}

static void CL_CALLBACK note_destroyed(cl_mem buffer, void *unused)
{
	(void)buffer;
	(void)unused;
	destroyed++;
}

static void show_counts(const struct rig *rig, cl_event event)
{
	/* A driver's threads drop their references a little after clFinish returns. */
	sleep_ms(250);
	SHOW_INFO(clGetEventInfo, event, CL_EVENT_REFERENCE_COUNT);
	SHOW_INFO(clGetMemObjectInfo, rig->buffer, CL_MEM_REFERENCE_COUNT);
	SHOW_INFO(clGetKernelInfo, rig->kernel, CL_KERNEL_REFERENCE_COUNT);
	SHOW_INFO(clGetCommandQueueInfo, rig->session.queue, CL_QUEUE_REFERENCE_COUNT);
	SHOW_INFO(clGetContextInfo, rig->session.context, CL_CONTEXT_REFERENCE_COUNT);
}

static void queries(void)
{
	struct rig rig = rig_open();
	cl_command_queue profiled = session_queue(&rig.session, CL_QUEUE_PROFILING_ENABLE);
	cl_mem scratch = session_buffer(&rig.session, RIG_BUFFER_BYTES, NULL);
	cl_event events[200];
	cl_event last;
	cl_ulong time;

	CHECK(clSetMemObjectDestructorCallback(scratch, note_destroyed, NULL));
	for (size_t i = 0; i < ARRAY_LENGTH(events); i++) {
		rig_launch(&rig, NULL, &events[i]);
		CHECK(clEnqueueCopyBuffer(rig.session.queue, rig.buffer, scratch, 0, 0, 4, 0, NULL,
		                          NULL));
	}
	CHECK(clReleaseMemObject(scratch));
	CHECK(clFinish(rig.session.queue));
	show_counts(&rig, events[0]);
	for (size_t i = 0; i < ARRAY_LENGTH(events); i++) {
		SHOW_INFO(clGetEventInfo, events[i], CL_EVENT_REFERENCE_COUNT);
		SHOW_INFO(clGetEventInfo, events[i], CL_EVENT_COMMAND_TYPE);
		SHOW_INFO(clGetEventInfo, events[i], CL_EVENT_COMMAND_EXECUTION_STATUS);
		SHOW(clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_END, 8, &time, NULL));
		CHECK(clReleaseEvent(events[i]));
	}
	rig_launch_on(&rig, profiled, NULL, &last);
	CHECK(clFinish(profiled));
	show_counts(&rig, last);
	SHOW(destroyed);
	SHOW(clGetEventProfilingInfo(last, CL_PROFILING_COMMAND_END, 8, &time, NULL));
	SHOW_INFO(clGetCommandQueueInfo, rig.session.queue, CL_QUEUE_PROPERTIES);
	SHOW_INFO(clGetCommandQueueInfo, rig.session.queue, CL_QUEUE_PROPERTIES_ARRAY);
	SHOW_INFO(clGetCommandQueueInfo, profiled, CL_QUEUE_PROPERTIES);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "null-handles", null_handles },
		{ "bad-arguments", bad_arguments },
		{ "extensions", extensions },
		{ "queries", queries },
	};

	setvbuf(stdout, NULL, _IOLBF, 0);
	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
