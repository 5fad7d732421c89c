/* What the files that implement the scripted driver's OpenCL calls share. Any thread, and without
 * the driver's lock unless a comment asks for it. */
#pragma once

#include "object.h"

/* The last three parameters of every clGet...Info, and the ways to answer through them. */
#define INFO_PARAMETERS size_t room, void *out, size_t *size_out
#define ANSWER(type, ...) answer(&(type){ __VA_ARGS__ }, sizeof(type), room, out, size_out)
#define ANSWER_TEXT(text) answer(text, strlen(text) + 1, room, out, size_out)

/* The last three parameters of every clEnqueue..., and the way to pass them on. */
#define WAIT_PARAMETERS cl_uint wait_count, const cl_event *waits, cl_event *event
#define WAITS wait_count, waits, event

/* Defines retain_NAME and release_NAME. */
#define COUNTED(name, type, kind)                             \
	static cl_int CL_API_CALL retain_##name(type handle)  \
	{                                                     \
		return api_retain(handle, kind);              \
	}                                                     \
	static cl_int CL_API_CALL release_##name(type handle) \
	{                                                     \
		return api_release(handle, kind);             \
	}

struct request {
	cl_command_type type;
	bool blocking;
	cl_kernel kernel;
	cl_mem buffers[2];
};

extern cl_device_id the_device;

cl_int answer(const void *value, size_t bytes, INFO_PARAMETERS);
cl_int enqueue(cl_command_queue queue, struct request request, WAIT_PARAMETERS);

/* These two need the lock. The first may be given any value at all. */
bool buffer_is_live(cl_mem value);
char *buffer_storage(cl_mem buffer);

void *extension_address(const char *name);

/* Each fills in its part of `dispatch`. */
void buffers_install(void);
void enqueue_install(void);
void events_install(void);
void kernels_install(void);
void queues_install(void);
