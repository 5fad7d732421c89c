#include "rig.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char source[] = "kernel void spin(global uint *cells, uint rounds)\n"
			     "{\n"
			     "	uint noise = cells[1];\n"
			     "	for (uint i = 0; i < rounds; i++)\n"
			     "		noise = rotate(noise, 5u) * 1664525u + i;\n"
			     "	cells[1] = noise;\n"
			     "	cells[0] += 1;\n"
			     "}\n";

static char **parameters;

struct rig rig_open(void)
{
	static const char zeros[RIG_BUFFER_BYTES];
	struct rig rig = { .session = session_open(NULL) };

	rig.kernel = session_kernel(&rig.session, source, "spin");
	rig.buffer = session_buffer(&rig.session, sizeof zeros, zeros);
	rig_set_buffer(&rig, rig.buffer);
	rig_set_rounds(&rig, 0);
	return rig;
}

void rig_close(struct rig *rig)
{
	CHECK(clReleaseKernel(rig->kernel));
	CHECK(clReleaseMemObject(rig->buffer));
	session_close(&rig->session);
}

void rig_set_rounds(const struct rig *rig, cl_uint rounds)
{
	CHECK(clSetKernelArg(rig->kernel, 1, sizeof rounds, &rounds));
}

void rig_set_buffer(const struct rig *rig, cl_mem buffer)
{
	CHECK(clSetKernelArg(rig->kernel, 0, sizeof(cl_mem), &buffer));
}

void rig_launch(const struct rig *rig, cl_event after, cl_event *event)
{
	rig_launch_on(rig, rig->session.queue, after, event);
}

void rig_launch_on(const struct rig *rig, cl_command_queue queue, cl_event after, cl_event *event)
{
	const size_t one = 1;

	CHECK(clEnqueueNDRangeKernel(queue, rig->kernel, 1, NULL, &one, &one, after ? 1 : 0,
	                             after ? &after : NULL, event));
}

cl_uint rig_launches_run(const struct rig *rig)
{
	cl_uint launches;

	CHECK(clEnqueueReadBuffer(rig->session.queue, rig->buffer, CL_TRUE, 0, sizeof launches,
	                          &launches, 0, NULL, NULL));
	return launches;
}

void fact(const char *name, int64_t value)
{
	printf("%s=%" PRId64 "\n", name, value);
	fflush(stdout);
}

void sleep_ms(unsigned ms)
{
	struct timespec time = { .tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000L };

	nanosleep(&time, NULL);
}

int scenario_main(int argc, char **argv, const struct scenario *scenarios, size_t count)
{
	for (size_t i = 0; argc > 1 && i < count; i++) {
		if (strcmp(argv[1], scenarios[i].name) == 0) {
			parameters = argv + 2;
			scenarios[i].run();
			return 0;
		}
	}
	fprintf(stderr, "Usage: %s SCENARIO [NAME=NUMBER]...\nScenarios:\n", argv[0]);
	for (size_t i = 0; i < count; i++)
		fprintf(stderr, "  %s\n", scenarios[i].name);
	return 2;
}

size_t parameter(const char *name, size_t otherwise)
{
	size_t length = strlen(name);

	for (char **given = parameters; given && *given; given++)
		if (strncmp(*given, name, length) == 0 && (*given)[length] == '=')
			return strtoull(*given + length + 1, NULL, 10);
	return otherwise;
}
