#include "job.h"

static const struct sample sample = {
	.about = "The first launch waits for a user event that is set only after the loop, so\n"
		 "everything piles up behind it. The corrected form sets it at once, and waits\n"
		 "after each batch.",
	.count_means = "launches after the first",
	.count = 30000,
	.batch_means = "launches between flushes, or with --fixed waits",
	.batch = 500,
};

int main(int argc, char **argv)
{
	struct job job = job_open(argc, argv, &sample, 0);
	cl_command_queue queue = job.session.queue;
	cl_int status;
	cl_event input_ready = clCreateUserEvent(job.session.context, &status);

	CHECK(status);
	CHECK(clEnqueueNDRangeKernel(queue, job.kernel, 1, NULL, &one_item, NULL, 1, &input_ready,
	                             NULL));
	if (job.options.fixed)
		CHECK(clSetUserEventStatus(input_ready, CL_COMPLETE));
	for (size_t step = 1; step <= job.options.count; step++) {
		CHECK(clEnqueueNDRangeKernel(queue, job.kernel, 1, NULL, &one_item, NULL, 0, NULL,
		                             NULL));
		if (step % job.options.batch == 0)
			CHECK(job.options.fixed ? clFinish(queue) : clFlush(queue));
	}
	if (!job.options.fixed)
		CHECK(clSetUserEventStatus(input_ready, CL_COMPLETE));
	CHECK(clReleaseEvent(input_ready));
	return job_close(&job, job.options.count + 1);
}
