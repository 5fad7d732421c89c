/* The stand-in for real work that the samples of single faults share. One thread at a time. */
#pragma once

#include "options.h"
#include "session.h"

#define SPIN_BUFFER_BYTES 4096

struct job {
	struct options options;
	struct session session;
	cl_kernel kernel;
	cl_mem buffer;
};

/* spin(global uint *cells, uint rounds) adds 1 to cells[0]. A round takes a few nanoseconds. */
extern const char spin_source[];

/* The global size that the kernel is written for. */
extern const size_t one_item;

/* Builds the kernel, with a new buffer of zeros as its first argument. */
cl_kernel spin_kernel(const struct session *session, cl_uint rounds, cl_mem *buffer);

/* Waits, with one blocking read, and says how many launches have run on `buffer`. */
cl_uint spin_launches(cl_command_queue queue, cl_mem buffer);

struct job job_open(int argc, char **argv, const struct sample *sample, cl_uint rounds);

/* Waits, checks that `launches` have run on the job's buffer, and gives the exit status. */
int job_close(struct job *job, size_t launches);
