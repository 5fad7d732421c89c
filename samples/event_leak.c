#include "job.h"

static const struct sample sample = {
	.about = "Asks for an event with each launch and never releases it. The queue stays\n"
		 "shallow while memory grows. The corrected form releases each event.",
	.count_means = "launches",
	.count = 40000,
	.batch_means = "launches between waits",
	.batch = 100,
};

int main(int argc, char **argv)
{
	struct job job = job_open(argc, argv, &sample, 0);
	cl_command_queue queue = job.session.queue;

	for (size_t step = 1; step <= job.options.count; step++) {
		cl_event done;

		CHECK(clEnqueueNDRangeKernel(queue, job.kernel, 1, NULL, &one_item, NULL, 0, NULL,
		                             &done));
		if (step % job.options.batch == 0)
			CHECK(clWaitForEvents(1, &done));
		if (job.options.fixed)
			CHECK(clReleaseEvent(done));
	}
	return job_close(&job, job.options.count);
}
