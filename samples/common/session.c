#include "session.h"

#include "base/util.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_HANDLES 16

void session_check(cl_int status, const char *call, const char *file, int line)
{
	if (status == CL_SUCCESS)
		return;
	fprintf(stderr, "%s:%d: OpenCL error %d from %s\n", file, line, status, call);
	exit(1);
}

static bool matches(cl_platform_id platform, cl_device_id device, const char *wanted)
{
	char name[1024];
	cl_device_type type;

	CHECK(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL));
	if (strcasecmp(wanted, "gpu") == 0)
		return type & CL_DEVICE_TYPE_GPU;
	if (strcasecmp(wanted, "cpu") == 0)
		return type & CL_DEVICE_TYPE_CPU;
	if (strcasecmp(wanted, "pocl") == 0)
		wanted = "Portable Computing Language";
	CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
	if (strcasestr(name, wanted))
		return true;
	CHECK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL));
	return strcasestr(name, wanted) != NULL;
}

static bool find_device(struct session *session, const char *wanted)
{
	cl_platform_id platforms[MOST_HANDLES];
	cl_uint platform_count;

	if (clGetPlatformIDs(MOST_HANDLES, platforms, &platform_count) != CL_SUCCESS)
		return false;
	for (size_t p = 0; p < min_u64(platform_count, MOST_HANDLES); p++) {
		cl_device_id devices[MOST_HANDLES];
		cl_uint count;

		if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST_HANDLES, devices, &count))
			continue;
		for (size_t d = 0; d < min_u64(count, MOST_HANDLES); d++) {
			if (matches(platforms[p], devices[d], wanted)) {
				session->platform = platforms[p];
				session->device = devices[d];
				return true;
			}
		}
	}
	return false;
}

struct session session_open(const char *wanted)
{
	struct session session = { 0 };
	cl_int status;

	if (wanted && !find_device(&session, wanted)) {
		fprintf(stderr, "%s: no OpenCL device matches '%s'; `clqmem doctor` lists them\n",
		        program_invocation_short_name, wanted);
		exit(1);
	}
	if (!wanted && !find_device(&session, "gpu") && !find_device(&session, "pocl") &&
	    !find_device(&session, "")) {
		fprintf(stderr, "%s: no OpenCL device; install a driver, such as PoCL\n",
		        program_invocation_short_name);
		exit(1);
	}
	session.context = clCreateContext(NULL, 1, &session.device, NULL, NULL, &status);
	CHECK(status);
	session.queue = session_queue(&session, 0);
	return session;
}

void session_close(struct session *session)
{
	CHECK(clReleaseCommandQueue(session->queue));
	CHECK(clReleaseContext(session->context));
}

cl_command_queue session_queue(const struct session *session, cl_command_queue_properties flags)
{
	cl_int status;
	cl_command_queue queue =
		clCreateCommandQueue(session->context, session->device, flags, &status);

	CHECK(status);
	return queue;
}

cl_program session_program(const struct session *session, const char *source)
{
	cl_int status;
	cl_program program = clCreateProgramWithSource(session->context, 1, &source, NULL, &status);

	CHECK(status);
	status = clBuildProgram(program, 1, &session->device, "", NULL, NULL);
	if (status != CL_SUCCESS) {
		char log[16384] = "";

		clGetProgramBuildInfo(program, session->device, CL_PROGRAM_BUILD_LOG, sizeof log,
		                      log, NULL);
		fprintf(stderr, "the program does not build:\n%s\n", log);
	}
	CHECK(status);
	return program;
}

cl_kernel session_kernel(const struct session *session, const char *source, const char *name)
{
	cl_program program = session_program(session, source);
	cl_int status;
	cl_kernel kernel = clCreateKernel(program, name, &status);

	CHECK(status);
	CHECK(clReleaseProgram(program));
	return kernel;
}

cl_mem session_buffer(const struct session *session, size_t bytes, const void *contents)
{
	cl_mem_flags flags = CL_MEM_READ_WRITE | (contents ? CL_MEM_COPY_HOST_PTR : 0);
	cl_int status;
	cl_mem buffer = clCreateBuffer(session->context, flags, bytes, (void *)contents, &status);

	CHECK(status);
	return buffer;
}

cl_event session_user_event(const struct session *session)
{
	cl_int status;
	cl_event event = clCreateUserEvent(session->context, &status);

	CHECK(status);
	return event;
}

void *host_array(size_t bytes, int fill)
{
	void *array = malloc(bytes);

	if (!array) {
		fprintf(stderr, "%s: no memory for %zu bytes\n", program_invocation_short_name,
		        bytes);
		exit(1);
	}
	return memset(array, fill, bytes);
}
