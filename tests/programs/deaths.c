/* Ways to die with and without a launch under way. Each prints the line of its last launch. */
#include "rig.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

static const char source[] = "kernel void stray(global int *out, ulong address)\n"
			     "{\n"
			     "	*(address ? (global int *)address : out) = 1;\n"
			     "}\n";
static const size_t one = 1;

static struct rig rig;
static cl_kernel kernel;

#define LAUNCH(size) \
	CHECK(clEnqueueNDRangeKernel(rig.session.queue, kernel, 1, NULL, size, &one, 0, NULL, NULL))
#define LAST_LAUNCH(size)               \
	do {                            \
		fact("line", __LINE__); \
		LAUNCH(size);           \
	} while (0)

static void aim(cl_ulong address)
{
	CHECK(clSetKernelArg(kernel, 1, sizeof address, &address));
}

/* `before` harmless launches of the same kernel come first, from another line. */
static void prepare(void)
{
	const char *text = source;
	cl_int status;

	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	rig = rig_open();

	cl_program program =
		clCreateProgramWithSource(rig.session.context, 1, &text, NULL, &status);

	CHECK(status);
	CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	kernel = clCreateKernel(program, "stray", &status);
	CHECK(status);
	CHECK(clSetKernelArg(kernel, 0, sizeof rig.buffer, &rig.buffer));
	aim(0);
	fact("earlier_line", __LINE__ + 2);
	for (size_t i = 0; i < parameter("before", 3); i++) {
		LAUNCH(&one);
		if (i % 1000 == 0)
			CHECK(clFinish(rig.session.queue));
	}
	rig_launch(&rig, NULL, NULL);
	CHECK(clFinish(rig.session.queue));
}

static void in_kernel(void)
{
	prepare();
	aim(sizeof(int));
	LAST_LAUNCH(&one);
	CHECK(clFinish(rig.session.queue));
}

/* The driver reads the sizes, on this thread. */
static void in_enqueue(void)
{
	prepare();
	LAST_LAUNCH((const size_t *)sizeof(size_t)); /* NOLINT(performance-no-int-to-ptr) */
}

static void after_wait(void)
{
	prepare();
	LAST_LAUNCH(&one);
	if (parameter("reads", 0))
		rig_launches_run(&rig);
	else
		CHECK(clFinish(rig.session.queue));
	abort();
}

static void terminated(void)
{
	prepare();
	LAST_LAUNCH(&one);
	raise(SIGTERM);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "in-kernel", in_kernel },
		{ "in-enqueue", in_enqueue },
		{ "after-wait", after_wait },
		{ "terminated", terminated },
	};

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
