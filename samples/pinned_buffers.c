#include "job.h"

#include <stdlib.h>

#define SCRATCH_BYTES (4 << 20)

static const struct sample sample = {
	.about = "Makes a 4 MiB buffer for each step and releases it at once. Nothing leaks, but\n"
		 "the pending launches keep the buffers alive. The corrected form waits after\n"
		 "each batch.",
	.count_means = "steps",
	.count = 80,
	.batch_means = "steps between waits, with --fixed",
	.batch = 4,
};

int main(int argc, char **argv)
{
	struct job job = job_open(argc, argv, &sample, 12000000);
	cl_command_queue queue = job.session.queue;
	void *input = host_array(SCRATCH_BYTES, 0);

	for (size_t step = 1; step <= job.options.count; step++) {
		cl_int status;
		cl_mem scratch = clCreateBuffer(job.session.context, CL_MEM_COPY_HOST_PTR,
		                                SCRATCH_BYTES, input, &status);

		CHECK(status);
		/* The count of launches travels through the step's buffer and back. */
		CHECK(clEnqueueCopyBuffer(queue, job.buffer, scratch, 0, 0, sizeof(cl_uint), 0,
		                          NULL, NULL));
		CHECK(clSetKernelArg(job.kernel, 0, sizeof(cl_mem), &scratch));
		CHECK(clEnqueueNDRangeKernel(queue, job.kernel, 1, NULL, &one_item, NULL, 0, NULL,
		                             NULL));
		CHECK(clEnqueueCopyBuffer(queue, scratch, job.buffer, 0, 0, sizeof(cl_uint), 0,
		                          NULL, NULL));
		CHECK(clReleaseMemObject(scratch));
		if (job.options.fixed && step % job.options.batch == 0)
			CHECK(clFinish(queue));
	}
	free(input);
	return job_close(&job, job.options.count);
}
