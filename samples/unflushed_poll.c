#include "job.h"

#include <stdio.h>
#include <unistd.h>

static const struct sample sample = {
	.about = "Polls an event without a flush. A driver that runs nothing until a flush, such\n"
		 "as rusticl, never completes it; this sample gives up after a second. PoCL and\n"
		 "NVIDIA's driver hide the fault. The corrected form flushes first.",
	.count_means = "batches",
	.count = 2,
	.batch_means = "launches in a batch",
	.batch = 1,
};

static bool poll_until_complete(cl_event event)
{
	for (int ms = 0; ms < 1000; ms++) {
		cl_int status;

		CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
		                     &status, NULL));
		if (status == CL_COMPLETE)
			return true;
		usleep(1000);
	}
	return false;
}

int main(int argc, char **argv)
{
	struct job job = job_open(argc, argv, &sample, 0);
	cl_command_queue queue = job.session.queue;

	for (size_t step = 1; step <= job.options.count; step++) {
		cl_event done;

		for (size_t i = 1; i < job.options.batch; i++)
			CHECK(clEnqueueNDRangeKernel(queue, job.kernel, 1, NULL, &one_item, NULL, 0,
			                             NULL, NULL));
		CHECK(clEnqueueNDRangeKernel(queue, job.kernel, 1, NULL, &one_item, NULL, 0, NULL,
		                             &done));
		if (job.options.fixed)
			CHECK(clFlush(queue));
		if (!poll_until_complete(done))
			printf("batch %zu has not completed after a second\n", step);
		CHECK(clWaitForEvents(1, &done));
		CHECK(clReleaseEvent(done));
	}
	return job_close(&job, job.options.count * job.options.batch);
}
