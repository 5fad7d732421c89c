#include "job.h"

#include <stdlib.h>

#define SCRATCH_BYTES (1 << 20)

static const struct sample sample = {
	.about = "Makes a 1 MiB buffer for each step and never releases it. The corrected form\n"
		 "does.",
	.count_means = "steps",
	.count = 320,
	.batch_means = "steps between waits",
	.batch = 8,
};

int main(int argc, char **argv)
{
	struct job job = job_open(argc, argv, &sample, 0);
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
		if (job.options.fixed)
			CHECK(clReleaseMemObject(scratch));
		if (step % job.options.batch == 0)
			CHECK(clFinish(queue));
	}
	free(input);
	return job_close(&job, job.options.count);
}
