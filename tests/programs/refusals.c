/* Calls that fail. Each scenario prints the driver's answer as `status`, and goes on regardless. */
#include "chains.h"
#include "rig.h"

static const char source[] =
	"kernel void tile(global int *out, local int *scratch)\n"
	"{\n"
	"	local int fixed[256];\n"
	"	fixed[get_local_id(0) % 256] = scratch[0] = out[0];\n"
	"	barrier(CLK_LOCAL_MEM_FENCE);\n"
	"	out[1] = fixed[out[2] & 255] + scratch[0];\n"
	"}\n"
	"kernel __attribute__((reqd_work_group_size(8, 4, 1))) void strict(global int *out)\n"
	"{\n"
	"	out[0] = 1;\n"
	"}\n";

static void launch(const struct rig *rig, cl_kernel kernel)
{
	size_t global[] = { parameter("gx", 1), parameter("gy", 1), parameter("gz", 1), 1 };
	size_t local[] = { parameter("x", 1), parameter("y", 1), parameter("z", 1), 1 };
	cl_int status = CL_SUCCESS;

	for (size_t i = 0; i < parameter("count", 1); i++)
		status = clEnqueueNDRangeKernel(rig->session.queue, kernel,
		                                (cl_uint)parameter("dimensions", 1), NULL, global,
		                                local, 0, NULL, NULL);
	fact("status", status);
	CHECK(clFinish(rig->session.queue));
}

static void print_limit(const struct rig *rig, const char *name, cl_device_info query, size_t index)
{
	uint64_t values[3] = { 0 };

	CHECK(clGetDeviceInfo(rig->session.device, query, sizeof values, values, NULL));
	fact(name, (int64_t)values[index]);
}

static void limits(void)
{
	struct rig rig = rig_open();

	print_limit(&rig, "group", CL_DEVICE_MAX_WORK_GROUP_SIZE, 0);
	print_limit(&rig, "z", CL_DEVICE_MAX_WORK_ITEM_SIZES, 2);
	print_limit(&rig, "local", CL_DEVICE_LOCAL_MEM_SIZE, 0);
	print_limit(&rig, "buffer", CL_DEVICE_MAX_MEM_ALLOC_SIZE, 0);
	rig_close(&rig);
}

static void sizes(void)
{
	struct rig rig = rig_open();

	launch(&rig, rig.kernel);
	rig_close(&rig);
}

/* With scratch=0, that argument stays unset. */
static void launch_own(const char *name, size_t scratch_bytes)
{
	struct rig rig = rig_open();
	const char *text = source;
	cl_ulong local_bytes;
	cl_int status;
	cl_program program =
		clCreateProgramWithSource(rig.session.context, 1, &text, NULL, &status);

	CHECK(status);
	CHECK(clBuildProgram(program, 0, NULL, parameter("names", 1) ? "-cl-kernel-arg-info" : "-w",
	                     NULL, NULL));

	cl_kernel kernel = clCreateKernel(program, name, &status);

	CHECK(status);
	CHECK(clSetKernelArg(kernel, 0, sizeof rig.buffer, &rig.buffer));
	if (scratch_bytes)
		CHECK(clSetKernelArg(kernel, 1, scratch_bytes, NULL));
	CHECK(clGetKernelWorkGroupInfo(kernel, rig.session.device, CL_KERNEL_LOCAL_MEM_SIZE,
	                               sizeof local_bytes, &local_bytes, NULL));
	fact("local_bytes", (int64_t)local_bytes);
	launch(&rig, kernel);
	CHECK(clReleaseKernel(kernel));
	CHECK(clReleaseProgram(program));
	rig_close(&rig);
}

static void tile(void)
{
	launch_own("tile", parameter("scratch", 0));
}

static void strict(void)
{
	launch_own("strict", 0);
}

static void heavy(void)
{
	struct chains chains = chains_open(NULL, 3072, (unsigned)parameter("at_once", 112));

	fact("status", chains_launch(&chains, parameter("x", 1024)));
	chains_close(&chains);
}

static void bad_wait_list(void)
{
	struct rig rig = rig_open();
	size_t one = 1;

	fact("status", clEnqueueNDRangeKernel(rig.session.queue, rig.kernel, 1, NULL, &one, &one, 1,
	                                      NULL, NULL));
	rig_close(&rig);
}

static void no_kernel(void)
{
	struct rig rig = rig_open();

	launch(&rig, NULL);
	rig_close(&rig);
}

static void buffer(void)
{
	struct rig rig = rig_open();
	cl_mem made = clCreateBuffer(rig.session.context, CL_MEM_READ_WRITE, parameter("bytes", 0),
	                             NULL, NULL);

	fact("made", made != NULL);
	if (made)
		CHECK(clReleaseMemObject(made));
	rig_close(&rig);
}

static void cancelled(void)
{
	struct rig rig = rig_open();
	cl_event gate = session_user_event(&rig.session);
	cl_event event;

	rig_launch(&rig, gate, &event);
	CHECK(clSetUserEventStatus(gate, -1));
	fact("status", clWaitForEvents(1, &event));
	CHECK(clReleaseEvent(event));
	CHECK(clReleaseEvent(gate));
	rig_close(&rig);
}

/* For a driver that is set up to fail the launch. */
static void fails(void)
{
	struct rig rig = rig_open();
	cl_event event;

	rig_launch(&rig, NULL, &event);
	fact("status", clWaitForEvents(1, &event));
	CHECK(clReleaseEvent(event));
	rig_close(&rig);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "limits", limits },       { "sizes", sizes },
		{ "tile", tile },           { "strict", strict },
		{ "heavy", heavy },         { "bad-wait-list", bad_wait_list },
		{ "no-kernel", no_kernel }, { "buffer", buffer },
		{ "cancelled", cancelled }, { "fails", fails },
	};

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
