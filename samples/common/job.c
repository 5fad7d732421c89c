#include "job.h"

#include <stdio.h>

const char spin_source[] = "kernel void spin(global uint *cells, uint rounds)\n"
			   "{\n"
			   "	uint noise = cells[1];\n"
			   "	for (uint i = 0; i < rounds; i++)\n"
			   "		noise = rotate(noise, 5u) * 1664525u + i;\n"
			   "	cells[1] = noise;\n"
			   "	cells[0] += 1;\n"
			   "}\n";

const size_t one_item = 1;

cl_kernel spin_kernel(const struct session *session, cl_uint rounds, cl_mem *buffer)
{
	static const char zeros[SPIN_BUFFER_BYTES];
	cl_kernel kernel = session_kernel(session, spin_source, "spin");

	*buffer = session_buffer(session, sizeof zeros, zeros);
	CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), buffer));
	CHECK(clSetKernelArg(kernel, 1, sizeof rounds, &rounds));
	return kernel;
}

cl_uint spin_launches(cl_command_queue queue, cl_mem buffer)
{
	cl_uint launches;

	CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof launches, &launches, 0, NULL,
	                          NULL));
	return launches;
}

struct job job_open(int argc, char **argv, const struct sample *sample, cl_uint rounds)
{
	struct job job = { .options = options_parse(argc, argv, sample) };

	job.session = session_open(job.options.device);
	job.kernel = spin_kernel(&job.session, rounds, &job.buffer);
	return job;
}

int job_close(struct job *job, size_t launches)
{
	cl_uint ran = spin_launches(job->session.queue, job->buffer);

	CHECK(clReleaseKernel(job->kernel));
	CHECK(clReleaseMemObject(job->buffer));
	session_close(&job->session);
	if (ran != launches && !job->options.unchecked) {
		fprintf(stderr, "wrong result: %u launches ran, not %zu\n", ran, launches);
		return 1;
	}
	return options_verdict(&job->options, ran == launches);
}
