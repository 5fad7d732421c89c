#include "job.h"

#include <stdio.h>

static const struct sample sample = {
	.about =
		"Builds a new variant of its program for each batch, and releases everything. The\n"
		"program leaks nothing, but rusticl 22 keeps a few KiB of each build that misses\n"
		"its disk cache. To see that, set CLQMEM_WARN_BYTES=256K. PoCL builds so slowly\n"
		"that it takes minutes. The corrected form builds once.",
	.count_means = "batches",
	.count = 600,
	.batch_means = "launches in a batch",
	.batch = 1,
};

static void rebuild(struct job *job, size_t variant)
{
	const cl_uint rounds = 0;
	char source[1024];

	snprintf(source, sizeof source, "constant uint variant = %zu;\n%s", variant, spin_source);
	CHECK(clReleaseKernel(job->kernel));
	job->kernel = session_kernel(&job->session, source, "spin");
	CHECK(clSetKernelArg(job->kernel, 0, sizeof(cl_mem), &job->buffer));
	CHECK(clSetKernelArg(job->kernel, 1, sizeof rounds, &rounds));
}

int main(int argc, char **argv)
{
	struct job job = job_open(argc, argv, &sample, 0);
	cl_command_queue queue = job.session.queue;

	for (size_t step = 1; step <= job.options.count; step++) {
		if (!job.options.fixed)
			rebuild(&job, step);
		for (size_t i = 0; i < job.options.batch; i++)
			CHECK(clEnqueueNDRangeKernel(queue, job.kernel, 1, NULL, &one_item, NULL, 0,
			                             NULL, NULL));
		CHECK(clFinish(queue));
	}
	return job_close(&job, job.options.count * job.options.batch);
}
