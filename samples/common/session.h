/* The OpenCL set-up that samples and test programs share. On any error these print the cause and
 * exit with status 1. Any thread. */
#pragma once

#include <CL/cl.h>

#define CHECK(status) session_check(status, #status, __FILE__, __LINE__)

struct session {
	cl_platform_id platform;
	cl_device_id device;
	cl_context context;
	cl_command_queue queue; /* in order */
};

void session_check(cl_int status, const char *call, const char *file, int line);

/* Opens the first device that has `wanted` in its own or its platform's name, in either case; "gpu"
 * and "cpu" choose by type. With NULL: a GPU, or else PoCL, or else any device. */
struct session session_open(const char *wanted);
void session_close(struct session *session);

cl_command_queue session_queue(const struct session *session, cl_command_queue_properties flags);

cl_program session_program(const struct session *session, const char *source);

/* The caller gets no program to release: the kernel keeps it alive. */
cl_kernel session_kernel(const struct session *session, const char *source, const char *name);

/* With a copy of `contents`, unless that is NULL. */
cl_mem session_buffer(const struct session *session, size_t bytes, const void *contents);

cl_event session_user_event(const struct session *session);

/* From malloc, with every byte set to `fill`, so that it is resident. */
void *host_array(size_t bytes, int fill);
