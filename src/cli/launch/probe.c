#include "cli/launch/probe.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define MAX_PLATFORMS 16
#define LAUNCHES 1000
#define IDLE_NS (400 * MILLISECOND_NS)

/* The command links no loader, since the one to try is the program's. */
#define FUNCTIONS(X)                  \
	X(clGetPlatformIDs);          \
	X(clGetPlatformInfo);         \
	X(clGetDeviceIDs);            \
	X(clGetDeviceInfo);           \
	X(clCreateContext);           \
	X(clCreateCommandQueue);      \
	X(clCreateProgramWithSource); \
	X(clBuildProgram);            \
	X(clCreateKernel);            \
	X(clCreateBuffer);            \
	X(clSetKernelArg);            \
	X(clEnqueueNDRangeKernel);    \
	X(clFinish);                  \
	X(clCreateUserEvent);         \
	X(clSetUserEventStatus);      \
	X(clGetEventInfo);            \
	X(clGetEventProfilingInfo)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration */
#define DECLARE(name) __typeof__(name) *name
static struct {
	FUNCTIONS(DECLARE);
} cl;

/* Both note the call's name in `probe->step`, make the call, and are false if it fails. */
#define CALL(name, ...) (probe->step = #name, succeeded(probe, cl.name(__VA_ARGS__)))
#define MAKE(result, name, ...) \
	(probe->step = #name, (result) = cl.name(__VA_ARGS__, &status), succeeded(probe, status))

struct bench {
	cl_device_id device;
	cl_context context;
	cl_kernel kernel;
	cl_command_queue queue;
};

static bool succeeded(struct probe *probe, cl_int status)
{
	if (status != CL_SUCCESS)
		snprintf(probe->error, sizeof probe->error, "%s gave error %d", probe->step,
		         status);
	return status == CL_SUCCESS;
}

static void *found(struct probe *probe, void *address)
{
	if (!address && !probe->error[0])
		snprintf(probe->error, sizeof probe->error, "%s", dlerror());
	return address;
}

static bool open_loader(struct probe *probe, const char *path)
{
	probe->step = "dlopen";

	void *loader = found(probe, dlopen(path, RTLD_NOW | RTLD_GLOBAL));

	if (!loader)
		return false;
#define RESOLVE(name) (*(void **)&cl.name = found(probe, dlsym(loader, #name)))
	FUNCTIONS(RESOLVE);
	return !probe->error[0];
}

/* A driver with no platform, or a platform with no device, answers with an error. */
static size_t find_devices(struct probe *probe, cl_device_id *devices, cl_platform_id *owners)
{
	cl_platform_id platforms[MAX_PLATFORMS];
	cl_uint platform_count = 0;
	size_t count = 0;

	probe->step = "clGetPlatformIDs";
	if (cl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
		return 0;
	probe->step = "clGetDeviceIDs";
	for (size_t i = 0; i < min_u64(platform_count, MAX_PLATFORMS); i++) {
		cl_uint room = (cl_uint)(PROBE_MAX_DEVICES - count);
		cl_uint added = 0;

		if (cl.clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, room, devices + count,
		                      &added) != CL_SUCCESS)
			continue;
		for (size_t j = 0; j < min_u64(added, room); j++)
			owners[count++] = platforms[i];
	}
	return count;
}

static void describe(struct probe_device *out, cl_device_id device, cl_platform_id platform)
{
	const size_t room = PROBE_TEXT_BYTES - 1;
	cl_device_type type = 0;

	cl.clGetPlatformInfo(platform, CL_PLATFORM_NAME, room, out->platform, NULL);
	cl.clGetDeviceInfo(device, CL_DEVICE_NAME, room, out->name, NULL);
	cl.clGetDeviceInfo(device, CL_DRIVER_VERSION, room, out->version, NULL);
	cl.clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
	if (type & CL_DEVICE_TYPE_CPU)
		out->type = "CPU";
	else
		out->type = type & CL_DEVICE_TYPE_GPU ? "GPU" : "accelerator";
}

void probe_list(struct probe *probe, const char *loader, const char *driver)
{
	cl_device_id devices[PROBE_MAX_DEVICES] = { 0 };
	cl_platform_id owners[PROBE_MAX_DEVICES] = { 0 };

	/* A loader would pass over a driver that does not open, and keep the reason to itself. */
	if (!open_loader(probe, loader) || !found(probe, dlopen(driver, RTLD_LAZY | RTLD_LOCAL)))
		return;
	probe->device_count = find_devices(probe, devices, owners);
	probe->step = "clGetDeviceInfo";
	for (size_t i = 0; i < probe->device_count; i++)
		describe(&probe->devices[i], devices[i], owners[i]);
	probe->finished = true;
}

static bool launch(struct probe *probe, const struct bench *bench, cl_event after, cl_event *event)
{
	const size_t size = 1;

	return CALL(clEnqueueNDRangeKernel, bench->queue, bench->kernel, 1, NULL, &size, NULL,
	            after ? 1 : 0, after ? &after : NULL, event);
}

static bool build_kernel(struct probe *probe, struct bench *bench)
{
	const char *source = "kernel void " PROBE_KERNEL "(global int *out) { *out = 1; }";
	cl_program program;
	cl_mem buffer;
	cl_int status;

	return MAKE(bench->context, clCreateContext, NULL, 1, &bench->device, NULL, NULL) &&
	       MAKE(program, clCreateProgramWithSource, bench->context, 1, &source, NULL) &&
	       CALL(clBuildProgram, program, 1, &bench->device, "", NULL, NULL) &&
	       MAKE(bench->kernel, clCreateKernel, program, PROBE_KERNEL) &&
	       MAKE(buffer, clCreateBuffer, bench->context, CL_MEM_READ_WRITE, sizeof(cl_int),
	            NULL) &&
	       CALL(clSetKernelArg, bench->kernel, 0, sizeof(cl_mem), &buffer);
}

/* The first launch on a queue compiles and allocates, so one is got out of the way. */
static bool start_queue(struct probe *probe, struct bench *bench,
                        cl_command_queue_properties properties)
{
	cl_int status;

	return MAKE(bench->queue, clCreateCommandQueue, bench->context, bench->device,
	            properties) &&
	       launch(probe, bench, NULL, NULL) && CALL(clFinish, bench->queue);
}

static uint64_t heap_bytes(void)
{
#if __GLIBC_PREREQ(2, 33)
	struct mallinfo2 heap = mallinfo2();
#else
	struct mallinfo heap = mallinfo();
#endif
	return (uint64_t)heap.uordblks + (uint64_t)heap.hblkhd;
}

static bool hold_launches(struct probe *probe, const struct bench *bench)
{
	cl_event gate;
	cl_int status;

	if (!MAKE(gate, clCreateUserEvent, bench->context) || !launch(probe, bench, gate, NULL))
		return false;

	uint64_t before = heap_bytes();

	for (int i = 0; i < LAUNCHES; i++)
		if (!launch(probe, bench, NULL, NULL))
			return false;
	probe->heap_bytes_per_launch = scale(excess(heap_bytes(), before), 1, LAUNCHES);
	return CALL(clSetUserEventStatus, gate, CL_COMPLETE) && CALL(clFinish, bench->queue);
}

static cl_ulong event_time(cl_event event, cl_profiling_info which)
{
	cl_ulong time_ns = 0;

	cl.clGetEventProfilingInfo(event, which, sizeof time_ns, &time_ns, NULL);
	return time_ns;
}

/* Finds whether a launch starts with no flush. Asking for its status may itself flush, so the
 * probe sleeps first, and reads from the device's clock whether it started during the sleep. */
static bool try_without_flush(struct probe *probe, const struct bench *bench)
{
	cl_event event;
	cl_int state;

	if (!launch(probe, bench, NULL, &event))
		return false;
	nanosleep(&(struct timespec){ .tv_nsec = IDLE_NS }, NULL);
	if (!CALL(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
	          NULL) ||
	    !CALL(clFinish, bench->queue))
		return false;

	cl_ulong queued_ns = event_time(event, CL_PROFILING_COMMAND_QUEUED);
	cl_ulong start_ns = event_time(event, CL_PROFILING_COMMAND_START);

	if (state == CL_QUEUED)
		probe->submission = SUBMISSION_ON_FLUSH;
	else if (queued_ns && start_ns >= queued_ns)
		probe->submission = start_ns - queued_ns < IDLE_NS * 9 / 10 ? SUBMISSION_EAGER
		                                                            : SUBMISSION_ON_FLUSH;
	return true;
}

void probe_measure(struct probe *probe, const char *loader, size_t device)
{
	cl_device_id devices[PROBE_MAX_DEVICES] = { 0 };
	cl_platform_id owners[PROBE_MAX_DEVICES] = { 0 };

	if (!open_loader(probe, loader))
		return;
	find_devices(probe, devices, owners);

	struct bench bench = { .device = devices[device] };

	/* Two queues, since profiling can make a command larger. */
	probe->finished = build_kernel(probe, &bench) && start_queue(probe, &bench, 0) &&
	                  hold_launches(probe, &bench) &&
	                  start_queue(probe, &bench, CL_QUEUE_PROFILING_ENABLE) &&
	                  try_without_flush(probe, &bench);
}
