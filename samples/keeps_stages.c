#include "job.h"

#define STAGES 6
#define STAGE_BYTES ((size_t)32 << 20)

static const struct sample sample = {
	.about = "Passes each frame through six stages of 32 MiB, and keeps them all until the "
		 "frame\n"
		 "ends. Nothing leaks, but only the next stage reads each. The corrected form\n"
		 "releases a stage as soon as the next has read it.",
	.count_means = "frames",
	.count = 4,
	.batch_means = "launches in a stage",
	.batch = 1,
};

static void run_stage(const struct job *job, cl_mem input, cl_mem output)
{
	cl_command_queue queue = job->session.queue;

	if (input)
		CHECK(clEnqueueCopyBuffer(queue, input, output, 0, 0, STAGE_BYTES, 0, NULL, NULL));
	else
		CHECK(clEnqueueFillBuffer(queue, output, "", 1, 0, STAGE_BYTES, 0, NULL, NULL));
	for (size_t i = 0; i < job->options.batch; i++)
		CHECK(clEnqueueNDRangeKernel(queue, job->kernel, 1, NULL, &one_item, NULL, 0, NULL,
		                             NULL));
}

int main(int argc, char **argv)
{
	struct job job = job_open(argc, argv, &sample, 0);

	for (size_t frame = 0; frame < job.options.count; frame++) {
		cl_mem stages[STAGES];
		size_t released = 0;

		for (size_t i = 0; i < STAGES; i++) {
			stages[i] = session_buffer(&job.session, STAGE_BYTES, NULL);
			run_stage(&job, i ? stages[i - 1] : NULL, stages[i]);
			if (job.options.fixed && i) {
				CHECK(clFinish(job.session.queue));
				CHECK(clReleaseMemObject(stages[released++]));
			}
		}
		spin_launches(job.session.queue, stages[STAGES - 1]);
		while (released < STAGES)
			CHECK(clReleaseMemObject(stages[released++]));
	}
	return job_close(&job, job.options.count * STAGES * job.options.batch);
}
