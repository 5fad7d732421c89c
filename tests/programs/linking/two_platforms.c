/* Runs a command buffer on each of two scripted drivers: once on the first, and twice on the
 * second. Prints how many commands each driver was given. */
#include "driver/scripted.h"
#include "rig.h"

#include <stdlib.h>

struct side {
	struct session session;
	void *(*create)(cl_uint, const cl_command_queue *, const void *, cl_int *);
	cl_int (*finalize)(void *);
	cl_int (*enqueue)(cl_uint, cl_command_queue *, void *, cl_uint, const cl_event *,
	                  cl_event *);
	cl_int (*retain)(void *);
	cl_int (*release)(void *);
	scripted_truth_fn truth;
};

#define FIND(member, name)                                                                         \
	(side.member = (__typeof__(side.member))clGetExtensionFunctionAddressForPlatform(platform, \
	                                                                                 name))

static struct side open_side(cl_platform_id platform)
{
	struct side side = { .session.platform = platform };
	cl_int status;

	CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &side.session.device, NULL));
	side.session.context = clCreateContext(NULL, 1, &side.session.device, NULL, NULL, &status);
	CHECK(status);
	side.session.queue = session_queue(&side.session, 0);
	if (!FIND(create, "clCreateCommandBufferKHR") ||
	    !FIND(finalize, "clFinalizeCommandBufferKHR") ||
	    !FIND(enqueue, "clEnqueueCommandBufferKHR") ||
	    !FIND(retain, "clRetainCommandBufferKHR") ||
	    !FIND(release, "clReleaseCommandBufferKHR") || !FIND(truth, "clScriptedTruth"))
		abort();
	return side;
}

static void replay(const struct side *side, int times)
{
	cl_int status;
	void *commands = side->create(1, &side->session.queue, NULL, &status);

	CHECK(status);
	CHECK(side->finalize(commands));
	CHECK(side->retain(commands));
	CHECK(side->release(commands));
	while (times--)
		CHECK(side->enqueue(0, NULL, commands, 0, NULL, NULL));
	CHECK(clFinish(side->session.queue));
	CHECK(side->release(commands));
}

int main(void)
{
	cl_platform_id platforms[2];
	cl_uint count;

	CHECK(clGetPlatformIDs(2, platforms, &count));
	if (count != 2)
		return 2;

	struct side first = open_side(platforms[0]);
	struct side second = open_side(platforms[1]);

	replay(&first, 1);
	replay(&second, 2);
	fact("first", (int64_t)first.truth(NULL).commands);
	fact("second", (int64_t)second.truth(NULL).commands);
	session_close(&first.session);
	session_close(&second.session);
	return 0;
}
