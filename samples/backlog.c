#include "job.h"

static const struct sample sample = {
	.about = "Flushes every launch and never waits. A flush does not slow the host, so the\n"
		 "queue grows. The corrected form waits for the batch before the latest, which\n"
		 "bounds the queue and still keeps the device busy.",
	.count_means = "launches",
	.count = 30000,
	.batch_means = "launches between waits, with --fixed",
	.batch = 200,
};

static void wait_and_release(cl_event event)
{
	if (!event)
		return;
	CHECK(clWaitForEvents(1, &event));
	CHECK(clReleaseEvent(event));
}

int main(int argc, char **argv)
{
	struct job job = job_open(argc, argv, &sample, 40000);
	cl_command_queue queue = job.session.queue;
	cl_event previous = NULL;

	for (size_t step = 1; step <= job.options.count; step++) {
		bool ends_batch = job.options.fixed && step % job.options.batch == 0;
		cl_event latest;

		CHECK(clEnqueueNDRangeKernel(queue, job.kernel, 1, NULL, &one_item, NULL, 0, NULL,
		                             ends_batch ? &latest : NULL));
		CHECK(clFlush(queue));
		if (ends_batch) {
			wait_and_release(previous);
			previous = latest;
		}
	}
	wait_and_release(previous);
	return job_close(&job, job.options.count);
}
