#include "job.h"

static const struct sample sample = {
	.about = "Builds its program anew for each batch, and releases everything. The program\n"
		 "leaks nothing, but some drivers keep a little of each build. The corrected form\n"
		 "builds once.",
	.count_means = "batches",
	.count = 200,
	.batch_means = "launches in a batch",
	.batch = 10,
};

int main(int argc, char **argv)
{
	struct job job = job_open(argc, argv, &sample, 0);
	cl_command_queue queue = job.session.queue;
	const cl_uint rounds = 0;

	for (size_t step = 1; step <= job.options.count; step++) {
		if (!job.options.fixed) {
			CHECK(clReleaseKernel(job.kernel));
			job.kernel = session_kernel(&job.session, spin_source, "spin");
			CHECK(clSetKernelArg(job.kernel, 0, sizeof(cl_mem), &job.buffer));
			CHECK(clSetKernelArg(job.kernel, 1, sizeof rounds, &rounds));
		}
		for (size_t i = 0; i < job.options.batch; i++)
			CHECK(clEnqueueNDRangeKernel(queue, job.kernel, 1, NULL, &one_item, NULL, 0,
			                             NULL, NULL));
		CHECK(clFinish(queue));
	}
	return job_close(&job, job.options.count * job.options.batch);
}
