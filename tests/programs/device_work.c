/* Work for CLQMEM_KERNELS and CLQMEM_TIMING to look at, and what the program can see of them. */
#include "rig.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define MOST_LAUNCHES 64

static const char source[] =
	"#define LIVE(name, n) kernel void name(global float *v, uint rounds) {\\\n"
	"	float x[n], sum = 0;\\\n"
	"	_Pragma(\"unroll\") for (int i = 0; i < n; i++) x[i] = v[i];\\\n"
	"	for (uint r = 0; r < rounds; r++) {\\\n"
	"		_Pragma(\"unroll\") for (int i = 0; i < n; i++)\\\n"
	"			x[i] = x[i] * x[(i + 1) % n] + 1;\\\n"
	"	}\\\n"
	"	_Pragma(\"unroll\") for (int i = 0; i < n; i++) sum += x[i];\\\n"
	"	v[1000] = sum; }\n"
	"LIVE(light, 4) LIVE(heavy, 108) LIVE(spilling, 400)\n"
	"kernel void framed(global float *v, uint rounds) {\n"
	"	float x[256];\n"
	"	for (int i = 0; i < 256; i++) x[i] = v[i];\n"
	"	x[rounds * 3 % 256] = 1;\n"
	"	v[1000] = x[rounds % 256]; }\n"
	"kernel void caller(global float *v, uint rounds) { framed(v, rounds); heavy(v, 1); }\n";

static const char busy_source[] = "kernel void busy(global uint *v, uint rounds, local uint *t) {\n"
				  "	t[0] = v[0];\n"
				  "	barrier(CLK_LOCAL_MEM_FENCE);\n"
				  "	uint x = t[0];\n"
				  "	for (uint r = 0; r < rounds; r++) x = x * x + r;\n"
				  "	v[1] = x; }\n";

static void print_build_text(const struct rig *rig, cl_program program, cl_program_build_info query)
{
	static char text[65536];

	CHECK(clGetProgramBuildInfo(program, rig->session.device, query, sizeof text, text, NULL));
	printf("[%s]\n", text);
}

/* Launches each kernel once, then prints its build's options and log. With verbose=1 that log is
 * the compiler's own account. A new salt makes a build that no cache has. */
static void compiled(void)
{
	static const char *const names[] = { "light", "heavy", "spilling", "framed", "caller" };
	struct rig rig = rig_open();
	char salt[128];
	char options[128] = "-DMINE";
	const char *texts[] = { source, salt };
	size_t size = 128;
	cl_uint rounds = 1;
	cl_int status;

	snprintf(salt, sizeof salt, "kernel void salt(global ulong *v) { *v = %zu; }\n",
	         parameter("salt", 0));
	if (parameter("cap", 0))
		snprintf(options, sizeof options, "-cl-nv-maxrregcount=%zu", parameter("cap", 0));
	if (parameter("verbose", 0))
		memcpy(options + strlen(options), " -cl-nv-verbose", sizeof " -cl-nv-verbose");

	cl_program program =
		clCreateProgramWithSource(rig.session.context, 2, texts, NULL, &status);

	CHECK(status);
	CHECK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
	for (size_t i = 0; i < parameter("kernels", ARRAY_LENGTH(names)); i++) {
		cl_kernel kernel = clCreateKernel(program, names[i % ARRAY_LENGTH(names)], &status);

		CHECK(status);
		CHECK(clSetKernelArg(kernel, 0, sizeof rig.buffer, &rig.buffer));
		CHECK(clSetKernelArg(kernel, 1, sizeof rounds, &rounds));
		CHECK(clEnqueueNDRangeKernel(rig.session.queue, kernel, 1, NULL, &size, &size, 0,
		                             NULL, NULL));
		CHECK(clFinish(rig.session.queue));
		CHECK(clReleaseKernel(kernel));
	}
	print_build_text(&rig, program, CL_PROGRAM_BUILD_OPTIONS);
	print_build_text(&rig, program, CL_PROGRAM_BUILD_LOG);
	CHECK(clReleaseProgram(program));
	rig_close(&rig);
}

/* Prints the times that the program's own profiling gives, and releases the event. */
static void print_times(cl_event event, size_t index)
{
	static const cl_profiling_info queries[] = { CL_PROFILING_COMMAND_QUEUED,
		                                     CL_PROFILING_COMMAND_START,
		                                     CL_PROFILING_COMMAND_END };

	printf("times %zu", index % 2);
	for (size_t i = 0; i < ARRAY_LENGTH(queries); i++) {
		cl_ulong time;

		CHECK(clGetEventProfilingInfo(event, queries[i], sizeof time, &time, NULL));
		printf(" %llu", (unsigned long long)time);
	}
	puts("");
	CHECK(clReleaseEvent(event));
}

/* Launches on two queues in turn: chained=1 by events, or with a wait after each if waits=1. */
static void pair(void)
{
	struct session session = session_open(NULL);
	cl_command_queue queues[] = { session_queue(&session, CL_QUEUE_PROFILING_ENABLE),
		                      session_queue(&session, CL_QUEUE_PROFILING_ENABLE) };
	cl_uint zeros[2] = { 0 };
	cl_mem buffers[] = { session_buffer(&session, sizeof zeros, zeros),
		             session_buffer(&session, sizeof zeros, zeros) };
	cl_kernel kernel = session_kernel(&session, busy_source, "busy");
	size_t count = min_u64(parameter("count", 8), MOST_LAUNCHES);
	size_t local = parameter("group", 1);
	size_t global = local * parameter("groups", 1);
	cl_uint rounds = (cl_uint)parameter("rounds", 3000000);
	cl_event events[MOST_LAUNCHES];

	CHECK(clSetKernelArg(kernel, 1, sizeof rounds, &rounds));
	CHECK(clSetKernelArg(kernel, 2, parameter("local", 4), NULL));
	for (size_t i = 0; i < count; i++) {
		bool chained = i && parameter("chained", 0);

		CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[i % 2]));
		CHECK(clEnqueueNDRangeKernel(queues[i % 2], kernel, 1, NULL, &global, &local,
		                             chained, chained ? &events[i - 1] : NULL, &events[i]));
		CHECK(parameter("waits", 0) ? clFinish(queues[i % 2]) : clFlush(queues[i % 2]));
	}
	for (size_t i = 0; i < 2; i++)
		CHECK(clFinish(queues[i]));
	/* After a flush, rusticl 22.3's clFinish may not wait, and an exit then can crash it. */
	CHECK(clWaitForEvents((cl_uint)count, events));
	for (size_t i = 0; i < count; i++)
		print_times(events[i], i);
	for (size_t i = 0; i < 2; i++) {
		CHECK(clReleaseCommandQueue(queues[i]));
		CHECK(clReleaseMemObject(buffers[i]));
	}
	CHECK(clReleaseKernel(kernel));
	session_close(&session);
}

static void print_what_shows(const struct rig *rig, cl_command_queue queue)
{
	cl_command_queue_properties flags;
	cl_queue_properties list[16] = { 0 };
	size_t bytes = 0;
	cl_ulong time = 0;
	cl_event event;

	CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
	printf("flags %d, list status %d,", (int)flags,
	       clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &bytes));
	for (size_t i = 0; i < bytes / sizeof list[0]; i++)
		printf(" %d", (int)list[i]);
	rig_launch_on(rig, queue, NULL, &event);
	CHECK(clFinish(queue));
	printf(", profiling %d",
	       clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
	CHECK(clReleaseCommandQueue(queue));
	printf(", after the queue's release %d\n",
	       clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
	CHECK(clReleaseEvent(event));
}

/* Queues made in every way, with and without profiling of their own. */
static void properties(void)
{
	static const cl_queue_properties lists[][3] = {
		{ 0 },
		{ CL_QUEUE_PROPERTIES, 0, 0 },
		{ CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0 },
	};
	struct rig rig = rig_open();

	print_what_shows(&rig, session_queue(&rig.session, 0));
	print_what_shows(&rig, session_queue(&rig.session, CL_QUEUE_PROFILING_ENABLE));
	for (size_t i = 0; i <= ARRAY_LENGTH(lists); i++) {
		cl_int status;
		cl_command_queue queue = clCreateCommandQueueWithProperties(
			rig.session.context, rig.session.device, i ? lists[i - 1] : NULL, &status);

		CHECK(status);
		print_what_shows(&rig, queue);
	}
	rig_close(&rig);
}

static void *launch_on_own_queues(void *data)
{
	const struct rig *rig = data;

	for (size_t round = 0; round < 20; round++) {
		cl_command_queue queue = session_queue(&rig->session, 0);

		for (size_t i = 0; i < 50; i++) {
			rig_launch_on(rig, queue, NULL, NULL);
			rig_launch(rig, NULL, NULL);
		}
		CHECK(clFinish(queue));
		CHECK(clReleaseCommandQueue(queue));
	}
	return NULL;
}

/* 8,000 launches, half on one shared queue and half on queues that come and go. */
static void threads(void)
{
	struct rig rig = rig_open();
	pthread_t ids[4];

	for (size_t i = 0; i < ARRAY_LENGTH(ids); i++)
		CHECK(pthread_create(&ids[i], NULL, launch_on_own_queues, &rig));
	for (size_t i = 0; i < ARRAY_LENGTH(ids); i++)
		pthread_join(ids[i], NULL);
	CHECK(clFinish(rig.session.queue));
	rig_close(&rig);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "compiled", compiled },
		{ "pair", pair },
		{ "properties", properties },
		{ "threads", threads },
	};

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
