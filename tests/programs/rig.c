#include "rig.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static char **parameters;

/* On a stand-in, the kernels that ran before the latest rig was open, or for its reads. */
static int64_t other_kernels;

struct rig rig_open(void)
{
	struct rig rig = { .session = session_open(NULL) };

	rig.kernel = spin_kernel(&rig.session, 0, &rig.buffer);
	other_kernels = standin_count("standin_retired");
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

/* Some drivers read a buffer by a kernel of their own. This finds out by reading once more,
 * straight through the driver, so that the layer sees nothing of it. */
static int64_t kernels_per_read(const struct rig *rig)
{
	const cl_icd_dispatch *driver = *(const cl_icd_dispatch *const *)rig->buffer;
	int64_t before = standin_count("standin_retired");
	cl_uint cell;

	CHECK(driver->clEnqueueReadBuffer(rig->session.queue, rig->buffer, CL_TRUE, 0, sizeof cell,
	                                  &cell, 0, NULL, NULL));
	return standin_count("standin_retired") - before;
}

cl_uint rig_launches_run(const struct rig *rig)
{
	cl_uint counted = spin_launches(rig->session.queue, rig->buffer);

	if (!standin_count("standin_retired"))
		return counted;
	other_kernels += 2 * kernels_per_read(rig);
	return (cl_uint)(standin_count("standin_retired") - other_kernels);
}

void open_gate(cl_event gate)
{
	CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
	CHECK(clReleaseEvent(gate));
}

void *rig_extension(const struct rig *rig, const char *name)
{
	return clGetExtensionFunctionAddressForPlatform(rig->session.platform, name);
}

int64_t standin_count(const char *function)
{
	uint64_t (*count)(void) = (uint64_t(*)(void))dlsym(RTLD_DEFAULT, function);

	return count ? (int64_t)count() : 0;
}

int64_t heap_in_use(void)
{
	struct mallinfo2 heap = mallinfo2();

	return (int64_t)(heap.uordblks + heap.hblkhd);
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
