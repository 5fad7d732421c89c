/* Makes the calls that standard input lists, on the scripted driver, and then exits as it stands.
 * A line is `STEP QUEUE NUMBER`; tests/e2e/model.py says what each step means. */
#include "driver/scripted.h"
#include "rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SLOTS 4096

static struct rig rig;
static cl_command_queue queues[SLOTS];
static cl_event events[SLOTS];
static size_t event_count;
static cl_mem buffers[SLOTS];
static cl_kernel kernels[SLOTS];

static cl_kernel kernel_numbered(size_t number)
{
	char name[32];
	char source[128];

	if (kernels[number])
		return kernels[number];
	snprintf(name, sizeof name, "kernel_%zu", number);
	snprintf(source, sizeof source, "kernel void %s(global uint *cells) {}", name);
	kernels[number] = session_kernel(&rig.session, source, name);
	CHECK(clSetKernelArg(kernels[number], 0, sizeof(cl_mem), &rig.buffer));
	return kernels[number];
}

/* The lines that make buffers. Each has a size of its own, which the model knows. */
#define BUFFER_LINE(name, bytes)                                           \
	static __attribute__((noinline)) void name(size_t slot)            \
	{                                                                  \
		buffers[slot] = session_buffer(&rig.session, bytes, NULL); \
	}

BUFFER_LINE(make_tile, 64 * KIB)
BUFFER_LINE(make_row, 100000)
BUFFER_LINE(make_frame, MIB)
BUFFER_LINE(make_header, 1000)

static void (*const buffer_lines[])(size_t) = { make_tile, make_row, make_frame, make_header };

static __attribute__((noinline)) void launch_many(cl_command_queue queue, size_t count)
{
	for (size_t i = 0; i < count; i++)
		rig_launch_on(&rig, queue, NULL, NULL);
}

static __attribute__((noinline)) void copy_many(cl_command_queue queue, size_t count)
{
	for (size_t i = 0; i < count; i++)
		CHECK(clEnqueueCopyBuffer(queue, rig.buffer, rig.buffer, 0, 64, 4, 0, NULL, NULL));
}

static bool enqueue_step(const char *step, cl_command_queue queue, size_t number)
{
	static cl_uint word;

	if (strcmp(step, "launch") == 0) {
		launch_many(queue, number);
	} else if (strcmp(step, "copy") == 0) {
		copy_many(queue, number);
	} else if (strcmp(step, "write") == 0) {
		CHECK(clEnqueueWriteBuffer(queue, rig.buffer, CL_FALSE, 0, sizeof word, &word, 0,
		                           NULL, &events[event_count++]));
	} else if (strcmp(step, "after") == 0) {
		CHECK(clEnqueueWriteBuffer(queue, rig.buffer, CL_FALSE, 0, sizeof word, &word, 1,
		                           &events[number], &events[event_count++]));
	} else if (strcmp(step, "use") == 0) {
		CHECK(clEnqueueWriteBuffer(queue, buffers[number], CL_FALSE, 0, sizeof word, &word,
		                           0, NULL, NULL));
	} else if (strcmp(step, "read") == 0) {
		spin_launches(queue, rig.buffer);
	} else if (strcmp(step, "refused") == 0) {
		CHECK(!clEnqueueReadBuffer(queue, rig.buffer, CL_TRUE, MIB, 1, &word, 0, NULL,
		                           NULL));
	} else {
		return false;
	}
	return true;
}

static bool progress_step(const char *step, cl_command_queue queue, size_t number)
{
	if (strcmp(step, "flush") == 0)
		CHECK(clFlush(queue));
	else if (strcmp(step, "finish") == 0)
		CHECK(clFinish(queue));
	else if (strcmp(step, "wait") == 0)
		CHECK(clWaitForEvents(1, &events[number]));
	else if (strcmp(step, "advance") == 0)
		((scripted_advance_fn)rig_extension(&rig, "clScriptedAdvance"))(queue, number);
	else
		return false;
	return true;
}

static bool handle_step(const char *step, size_t queue, size_t number)
{
	if (strcmp(step, "queue") == 0)
		queues[queue] = session_queue(&rig.session,
		                              number ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
	else if (strcmp(step, "release_queue") == 0)
		CHECK(clReleaseCommandQueue(queues[queue]));
	else if (strcmp(step, "kernel") == 0)
		rig.kernel = kernel_numbered(number);
	else if (strcmp(step, "user_event") == 0)
		events[event_count++] = session_user_event(&rig.session);
	else if (strcmp(step, "set_event") == 0)
		CHECK(clSetUserEventStatus(events[number], CL_COMPLETE));
	else if (strcmp(step, "retain_event") == 0)
		CHECK(clRetainEvent(events[number]));
	else if (strcmp(step, "release_event") == 0)
		CHECK(clReleaseEvent(events[number]));
	else if (strcmp(step, "buffer") == 0)
		buffer_lines[number % ARRAY_LENGTH(buffer_lines)](number);
	else if (strcmp(step, "release_buffer") == 0)
		CHECK(clReleaseMemObject(buffers[number]));
	else
		return false;
	return true;
}

int main(void)
{
	char line[100];

	rig = rig_open();
	queues[0] = rig.session.queue;
	while (fgets(line, sizeof line, stdin)) {
		char *rest = line;
		const char *step = strsep(&rest, " ");
		size_t queue = strtoul(rest, &rest, 10) % SLOTS;
		size_t number = strtoul(rest, NULL, 10);

		if (!enqueue_step(step, queues[queue], number) &&
		    !progress_step(step, queues[queue], number) &&
		    !handle_step(step, queue, number)) {
			fprintf(stderr, "no such step: %s\n", step);
			return 2;
		}
	}
	return 0;
}
