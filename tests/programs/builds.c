/* Builds that fail, in a program that makes no queue and goes on without its kernels. */
#include "rig.h"

static const char good[] = "kernel void one(global int *out) { out[0] = 1; }\n";
static const char broken[] = "#warning ahead of the fault\n"
			     "kernel void one(global int *out) { out[0] = undeclared_name; }\n";
static const char unresolved[] = "int elsewhere(void);\n"
				 "kernel void one(global int *out) { out[0] = elsewhere(); }\n";

static cl_context context;

static cl_program from(const char *text)
{
	cl_platform_id platform;
	cl_device_id device;
	cl_int status;

	CHECK(clGetPlatformIDs(1, &platform, NULL));
	CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
	CHECK(status);

	cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, &status);

	CHECK(status);
	return program;
}

static void finish(cl_program program, cl_int status, int line)
{
	fact("status", status);
	fact("line", line);
	CHECK(clReleaseProgram(program));
	CHECK(clReleaseContext(context));
}

static void build(void)
{
	cl_program program = from(parameter("good", 0) ? good : broken);

	finish(program, clBuildProgram(program, 0, NULL, NULL, NULL, NULL), __LINE__);
}

static void compile(void)
{
	cl_program program = from(broken);

	finish(program, clCompileProgram(program, 0, 0, "", 0, 0, 0, NULL, NULL), __LINE__);
}

static void link_alone(void)
{
	cl_program part = from(unresolved);
	cl_int status = CL_SUCCESS;
	cl_int *wanted = parameter("asks", 1) ? &status : NULL;

	CHECK(clCompileProgram(part, 0, NULL, "", 0, NULL, NULL, NULL, NULL));

	int line = __LINE__ + 1;
	cl_program linked = clLinkProgram(context, 0, NULL, "", 1, &part, NULL, NULL, wanted);

	if (linked)
		CHECK(clReleaseProgram(linked));
	finish(part, status, line);
}

/* A list of devices that is missing. */
static void misuse(void)
{
	cl_program program = from(good);
	cl_int status = CL_SUCCESS;

	for (size_t i = 0; i < parameter("count", 1); i++)
		status = clBuildProgram(program, 1, NULL, NULL, NULL, NULL);
	finish(program, status, __LINE__ - 1);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "build", build },
		{ "compile", compile },
		{ "link", link_alone },
		{ "misuse", misuse },
	};

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
