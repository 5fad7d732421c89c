#include "job.h"

static const struct sample sample = {
	.about = "Launches kernels and neither flushes nor waits, so the driver holds them all.\n"
		 "The corrected form waits after each batch.",
	.count_means = "launches",
	.count = 40000,
	.batch_means = "launches between waits, with --fixed",
	.batch = 500,
};

int main(int argc, char **argv)
{
	struct job job = job_open(argc, argv, &sample, 20000);
	cl_command_queue queue = job.session.queue;

	for (size_t step = 1; step <= job.options.count; step++) {
		CHECK(clEnqueueNDRangeKernel(queue, job.kernel, 1, NULL, &one_item, NULL, 0, NULL,
		                             NULL));
		if (job.options.fixed && step % job.options.batch == 0)
			CHECK(clFinish(queue));
	}
	return job_close(&job, job.options.count);
}
