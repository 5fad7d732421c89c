#include "job.h"

#include <stdio.h>

static const struct sample sample = {
	.about =
		"Maps a buffer to look at each batch's result, and never unmaps it. The corrected\n"
		"form does.",
	.count_means = "batches",
	.count = 4000,
	.batch_means = "launches in a batch",
	.batch = 1,
};

int main(int argc, char **argv)
{
	struct job job = job_open(argc, argv, &sample, 0);
	cl_command_queue queue = job.session.queue;

	for (size_t step = 1; step <= job.options.count; step++) {
		cl_int status;

		for (size_t i = 0; i < job.options.batch; i++)
			CHECK(clEnqueueNDRangeKernel(queue, job.kernel, 1, NULL, &one_item, NULL, 0,
			                             NULL, NULL));

		cl_uint *result = clEnqueueMapBuffer(queue, job.buffer, CL_TRUE, CL_MAP_READ, 0,
		                                     SPIN_BUFFER_BYTES, 0, NULL, NULL, &status);

		CHECK(status);
		if (step == job.options.count)
			printf("the last mapping counts %u launches\n", *result);
		if (job.options.fixed)
			CHECK(clEnqueueUnmapMemObject(queue, job.buffer, result, 0, NULL, NULL));
	}
	return job_close(&job, job.options.count * job.options.batch);
}
