/* One of every command that the driver offers. Each scenario prints how many were accepted. */
#include "rig.h"

#include <CL/cl_ext.h>
#include <clqmem.h>

#define NO_EVENTS 0, NULL, NULL
#define COMMAND(call) (CHECK(call), accepted++)
#define EXTENSION(name) ((name##_fn)rig_extension(&rig, #name))

static int64_t accepted;
static char host[RIG_BUFFER_BYTES];
static const size_t origin[3];
static const size_t region[3] = { 4, 4, 1 };
static const cl_uint pattern[4] = { 1, 2, 3, 4 };

static void finish_and_count(struct rig *rig)
{
	CHECK(clFinish(rig->session.queue));
	fact("accepted", accepted);
	rig_close(rig);
}

static void buffer_commands(const struct rig *rig, cl_mem other)
{
	cl_command_queue queue = rig->session.queue;
	cl_mem buffer = rig->buffer;
	cl_int status;

	COMMAND(clEnqueueTask(queue, rig->kernel, NO_EVENTS));
	COMMAND(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 64, host, NO_EVENTS));
	COMMAND(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 64, host, NO_EVENTS));
	COMMAND(clEnqueueCopyBuffer(queue, buffer, other, 0, 0, 64, NO_EVENTS));
	COMMAND(clEnqueueFillBuffer(queue, buffer, pattern, 4, 0, 64, NO_EVENTS));
	COMMAND(clEnqueueWriteBufferRect(queue, buffer, CL_FALSE, origin, origin, region, 0, 0, 0,
	                                 0, host, NO_EVENTS));
	COMMAND(clEnqueueReadBufferRect(queue, buffer, CL_FALSE, origin, origin, region, 0, 0, 0, 0,
	                                host, NO_EVENTS));
	COMMAND(clEnqueueCopyBufferRect(queue, buffer, other, origin, origin, region, 0, 0, 0, 0,
	                                NO_EVENTS));
	COMMAND(clEnqueueMigrateMemObjects(queue, 1, &buffer, 0, NO_EVENTS));
	COMMAND(clEnqueueMarkerWithWaitList(queue, NO_EVENTS));
	COMMAND(clEnqueueBarrierWithWaitList(queue, NO_EVENTS));

	void *mapped =
		clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 64, NO_EVENTS, &status);

	COMMAND(status);
	COMMAND(clEnqueueUnmapMemObject(queue, buffer, mapped, NO_EVENTS));
}

static cl_mem new_image(const struct rig *rig)
{
	const cl_image_format format = { CL_RGBA, CL_UNSIGNED_INT8 };
	const cl_image_desc shape = { .image_type = CL_MEM_OBJECT_IMAGE2D,
		                      .image_width = 4,
		                      .image_height = 4 };

	return clCreateImage(rig->session.context, CL_MEM_READ_WRITE, &format, &shape, NULL, NULL);
}

static void image_commands(const struct rig *rig, cl_mem image)
{
	cl_command_queue queue = rig->session.queue;
	cl_mem other = new_image(rig);
	size_t pitch;
	cl_int status;

	COMMAND(clEnqueueWriteImage(queue, image, CL_FALSE, origin, region, 0, 0, host, NO_EVENTS));
	COMMAND(clEnqueueReadImage(queue, image, CL_FALSE, origin, region, 0, 0, host, NO_EVENTS));
	COMMAND(clEnqueueFillImage(queue, image, pattern, origin, region, NO_EVENTS));
	COMMAND(clEnqueueCopyImage(queue, image, other, origin, origin, region, NO_EVENTS));
	COMMAND(clEnqueueCopyImageToBuffer(queue, image, rig->buffer, origin, region, 0,
	                                   NO_EVENTS));
	COMMAND(clEnqueueCopyBufferToImage(queue, rig->buffer, image, 0, origin, region,
	                                   NO_EVENTS));

	void *mapped = clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, origin, region, &pitch,
	                                 NULL, NO_EVENTS, &status);

	COMMAND(status);
	COMMAND(clEnqueueUnmapMemObject(queue, image, mapped, NO_EVENTS));
	CHECK(clReleaseMemObject(other));
	CHECK(clReleaseMemObject(image));
}

static void svm_commands(const struct rig *rig)
{
	cl_command_queue queue = rig->session.queue;
	void *shared = clSVMAlloc(rig->session.context, CL_MEM_READ_WRITE, 256, 0);

	COMMAND(clEnqueueSVMMemFill(queue, shared, pattern, 4, 256, NO_EVENTS));
	COMMAND(clEnqueueSVMMemcpy(queue, CL_FALSE, host, shared, 256, NO_EVENTS));
	COMMAND(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, shared, 256, NO_EVENTS));
	COMMAND(clEnqueueSVMUnmap(queue, shared, NO_EVENTS));
	CHECK(clFinish(queue));
	clSVMFree(rig->session.context, shared);
}

static void core(void)
{
	struct rig rig = rig_open();
	cl_mem other = session_buffer(&rig.session, RIG_BUFFER_BYTES, NULL);
	cl_mem image = new_image(&rig);
	cl_device_svm_capabilities svm = 0;

	buffer_commands(&rig, other);
	if (image)
		image_commands(&rig, image);
	clGetDeviceInfo(rig.session.device, CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, NULL);
	if (svm)
		svm_commands(&rig);
	fact("buffers", image ? 4 : 2);
	fact("refusal",
	     clEnqueueCopyBuffer(rig.session.queue, other, rig.buffer, 0, 0, MIB, NO_EVENTS));
	CHECK(clReleaseMemObject(other));
	finish_and_count(&rig);
}

static void extensions(void)
{
	struct rig rig = rig_open();
	cl_command_queue queue = rig.session.queue;
	cl_context context = rig.session.context;
	cl_int status;

	fact("unknown_is_null", !rig_extension(&rig, "clEnqueueNothingEXT"));
	if (EXTENSION(clCreateCommandBufferKHR)) {
		cl_command_buffer_khr commands =
			EXTENSION(clCreateCommandBufferKHR)(1, &queue, NULL, &status);

		CHECK(status);
		CHECK(EXTENSION(clFinalizeCommandBufferKHR)(commands));
		COMMAND(EXTENSION(clEnqueueCommandBufferKHR)(1, &queue, commands, NO_EVENTS));
		CHECK(clFinish(queue));
		COMMAND(EXTENSION(clEnqueueCommandBufferKHR)(0, NULL, commands, NO_EVENTS));
		CHECK(clFinish(queue));
		CHECK(EXTENSION(clReleaseCommandBufferKHR)(commands));
	}
	if (EXTENSION(clHostMemAllocINTEL)) {
		void *usm = EXTENSION(clHostMemAllocINTEL)(context, NULL, 256, 0, &status);

		CHECK(status);
		COMMAND(EXTENSION(clEnqueueMemFillINTEL)(queue, usm, pattern, 4, 256, NO_EVENTS));
		if (EXTENSION(clEnqueueMemsetINTEL))
			COMMAND(EXTENSION(clEnqueueMemsetINTEL)(queue, usm, 7, 256, NO_EVENTS));
		COMMAND(EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_TRUE, host, usm, 256, NO_EVENTS));
		if (EXTENSION(clEnqueueMemAdviseINTEL))
			accepted +=
				!EXTENSION(clEnqueueMemAdviseINTEL)(queue, usm, 256, 0, NO_EVENTS);
		if (EXTENSION(clEnqueueMigrateMemINTEL))
			accepted += !EXTENSION(clEnqueueMigrateMemINTEL)(
				queue, usm, 256, CL_MIGRATE_MEM_OBJECT_HOST, NO_EVENTS);
		CHECK(clFinish(queue));
		CHECK(EXTENSION(clMemFreeINTEL)(context, usm));
		fact("copied", host[255]);
	}
	if (EXTENSION(clCreateCommandQueueWithPropertiesKHR)) {
		cl_command_queue second = EXTENSION(clCreateCommandQueueWithPropertiesKHR)(
			context, rig.session.device, NULL, &status);

		CHECK(status);
		COMMAND(clEnqueueMarkerWithWaitList(second, NO_EVENTS));
		CHECK(clFinish(second));
		CHECK(clReleaseCommandQueue(second));
	}
	finish_and_count(&rig);
}

/* Phases that recur, and a name that is longer than the header allows. */
static void labelled(void)
{
	struct rig rig = rig_open();
	char name[] =
		"upload \x1b[31m\"\xff 0123456789012345678901234567890123456789012345678901234";

	clqmem_name_queue(rig.session.queue, name);
	name[0] = '?';
	clqmem_name_queue(NULL, "no queue");
	for (int pass = 0; pass < 3; pass++) {
		clqmem_phase("short");
		COMMAND(clEnqueueMarkerWithWaitList(rig.session.queue, NO_EVENTS));
		clqmem_phase("long");
		for (int i = 0; i < 100; i++)
			COMMAND(clEnqueueMarkerWithWaitList(rig.session.queue, NO_EVENTS));
	}
	finish_and_count(&rig);
}

static void no_queue(void)
{
	cl_platform_id platform;
	cl_device_id device;

	CHECK(clGetPlatformIDs(1, &platform, NULL));
	CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	CHECK(clReleaseContext(clCreateContext(NULL, 1, &device, NULL, NULL, NULL)));
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "core", core },
		{ "extensions", extensions },
		{ "labelled", labelled },
		{ "no-queue", no_queue },
	};

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
