/* Makes, uses and releases buffers as standard input lists, on the scripted driver with two
 * devices, and then exits as it stands. A line is `STEP A B C`; tests/e2e/lives.py says what each
 * means. */
#include "rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SLOTS 4096
#define QUEUES 4
#define SOURCE "kernel void pair(global uint *a, global uint *b) {}"

typedef void *(CL_API_CALL *create_fn)(cl_uint, const cl_command_queue *, const void *, cl_int *);
typedef cl_int(CL_API_CALL *record_fn)(void *, void *, const void *, cl_kernel, cl_uint,
                                       const size_t *, const size_t *, const size_t *, cl_uint,
                                       const void *, void *, void **);
typedef cl_int(CL_API_CALL *run_fn)(cl_uint, cl_command_queue *, void *, cl_uint, const cl_event *,
                                    cl_event *);
typedef cl_int(CL_API_CALL *handle_fn)(void *);

static struct rig rig;
/* The first has one device, and the second both. Each has two queues. */
static struct session sessions[2];
static cl_kernel kernels[2];
static cl_command_queue queues[QUEUES];
static cl_mem buffers[SLOTS];
static void *recordings[SLOTS];
static cl_uint word;

#define LINE(name)                                                                            \
	static __attribute__((noinline)) void name(size_t slot, size_t bytes, size_t context) \
	{                                                                                     \
		buffers[slot] = session_buffer(&sessions[context], bytes, NULL);              \
		word = __LINE__;                                                              \
	}

LINE(line_0)
LINE(line_1)
LINE(line_2)
LINE(line_3)
LINE(line_4)
LINE(line_5)

static void (*const lines[])(size_t, size_t, size_t) = { line_0, line_1, line_2,
	                                                 line_3, line_4, line_5 };

static void open_sessions(void)
{
	cl_device_id devices[2];
	cl_int status;

	rig.session = session_open(NULL);
	CHECK(clGetDeviceIDs(rig.session.platform, CL_DEVICE_TYPE_ALL, 2, devices, NULL));
	sessions[0] = sessions[1] = rig.session;
	sessions[1].context = clCreateContext(NULL, 2, devices, NULL, NULL, &status);
	CHECK(status);
	for (size_t i = 0; i < QUEUES; i++) {
		sessions[i / 2].device = devices[i == QUEUES - 1];
		queues[i] = session_queue(&sessions[i / 2],
		                          i == 1 ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
	}
	for (size_t i = 0; i < 2; i++)
		kernels[i] = session_kernel(&sessions[i], SOURCE, "pair");
}

static cl_kernel aimed(size_t queue, size_t one, size_t other)
{
	CHECK(clSetKernelArg(kernels[queue / 2], 0, sizeof(cl_mem), &buffers[one]));
	CHECK(clSetKernelArg(kernels[queue / 2], 1, sizeof(cl_mem), &buffers[other]));
	return kernels[queue / 2];
}

static bool handle_step(const char *step, size_t slot, size_t number, size_t context)
{
	cl_int status = CL_SUCCESS;

	if (strncmp(step, "make", 4) == 0)
		lines[strtoul(step + 4, NULL, 10) % ARRAY_LENGTH(lines)](slot, number, context);
	else if (strcmp(step, "view") == 0)
		buffers[slot] = clCreateSubBuffer(buffers[number], 0, CL_BUFFER_CREATE_TYPE_REGION,
		                                  &(cl_buffer_region){ 0, KIB }, &status);
	else if (strcmp(step, "retain") == 0)
		status = clRetainMemObject(buffers[slot]);
	else if (strcmp(step, "release") == 0)
		status = clReleaseMemObject(buffers[slot]);
	else if (strcmp(step, "ask") == 0)
		status = clGetMemObjectInfo(buffers[number], CL_MEM_ASSOCIATED_MEMOBJECT,
		                            sizeof(cl_mem), &buffers[slot], NULL) |
		         clRetainMemObject(buffers[slot]);
	else if (strcmp(step, "drop") == 0)
		status = ((handle_fn)rig_extension(&rig, "clReleaseCommandBufferKHR"))(
			recordings[slot]);
	else
		return false;
	CHECK(status);
	return true;
}

static void record(size_t queue, size_t recording, size_t slot)
{
	cl_int status;

	recordings[recording] = ((create_fn)rig_extension(&rig, "clCreateCommandBufferKHR"))(
		1, &queues[queue], NULL, &status);
	CHECK(status);
	CHECK(((record_fn)rig_extension(&rig, "clCommandNDRangeKernelKHR"))(
		recordings[recording], NULL, NULL, aimed(queue, slot, slot), 1, NULL, &one_item,
		NULL, 0, NULL, NULL, NULL));
	CHECK(((handle_fn)rig_extension(&rig, "clFinalizeCommandBufferKHR"))(
		recordings[recording]));
}

static bool queue_step(const char *step, size_t queue, size_t one, size_t other)
{
	if (strcmp(step, "launch") == 0)
		CHECK(clEnqueueNDRangeKernel(queues[queue], aimed(queue, one, other), 1, NULL,
		                             &one_item, NULL, 0, NULL, NULL));
	else if (strcmp(step, "aim") == 0)
		aimed(queue, one, other);
	else if (strcmp(step, "write") == 0)
		CHECK(clEnqueueWriteBuffer(queues[queue], buffers[one], CL_FALSE, 0, sizeof word,
		                           &word, 0, NULL, NULL));
	else if (strcmp(step, "read") == 0)
		spin_launches(queues[queue], buffers[one]);
	else if (strcmp(step, "finish") == 0)
		CHECK(clFinish(queues[queue]));
	else if (strcmp(step, "record") == 0)
		record(queue, one, other);
	else if (strcmp(step, "run") == 0)
		CHECK(((run_fn)rig_extension(&rig, "clEnqueueCommandBufferKHR"))(
			0, NULL, recordings[one], 0, NULL, NULL));
	else
		return false;
	return true;
}

int main(void)
{
	char line[100];

	open_sessions();
	while (fgets(line, sizeof line, stdin)) {
		char *rest = line;
		const char *step = strsep(&rest, " ");
		size_t first = strtoul(rest, &rest, 10) % SLOTS;
		size_t second = strtoul(rest, &rest, 10);
		size_t third = strtoul(rest, NULL, 10);

		if (!handle_step(step, first, second, third) &&
		    !queue_step(step, first % QUEUES, second, third)) {
			fprintf(stderr, "no such step: %s\n", step);
			return 2;
		}
	}
	return 0;
}
