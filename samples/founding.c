#include "options.h"
#include "session.h"

#include <stdio.h>

#define CELLS 6272 /* of 4 bytes: 25,088 in all */
#define LOCAL_BYTES 4096
#define BATCHES_PER_WAIT 100

static const struct sample sample = {
	.about = "Two kernels share one 25,088-byte buffer and a __local argument. A bug has made\n"
		 "the batch size 1, so the loop launches 56,000 kernels, and it never waits. The\n"
		 "corrected form has the batch size that was meant, and waits now and then.",
	.count_means = "items",
	.count = 28000,
	.batch_means = "items for each launch",
	.batch = 1,
	.fixed_batch = 1000,
};

/* For each item, kernel1 adds 3 to every cell, and kernel2 takes 2 away. */
static const char source[] = "void add(global uint *cells, local uint *staging, uint amount)\n"
			     "{\n"
			     "  size_t first = get_global_id(0) * 97;\n"
			     "  for (uint i = 0; i < 1024; i++)\n"
			     "    staging[i] = amount;\n"
			     "  for (uint i = 0; i < 6272; i++)\n"
			     "    atomic_add(&cells[(first + i) % 6272], staging[i % 1024]);\n"
			     "}\n"
			     "kernel void kernel1(global uint *cells, local uint *staging)\n"
			     "{\n"
			     "  add(cells, staging, 3);\n"
			     "}\n"
			     "kernel void kernel2(global uint *cells, local uint *staging)\n"
			     "{\n"
			     "  add(cells, staging, -2);\n"
			     "}\n";

static cl_kernel prepare(const struct session *session, const char *name, cl_mem buffer)
{
	cl_kernel kernel = session_kernel(session, source, name);

	CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
	CHECK(clSetKernelArg(kernel, 1, LOCAL_BYTES, NULL));
	return kernel;
}

int main(int argc, char **argv)
{
	static cl_uint cells[CELLS];
	struct options options = options_parse(argc, argv, &sample);
	struct session session = session_open(options.device);
	cl_command_queue queue = session.queue;
	cl_mem buffer = session_buffer(&session, sizeof cells, cells);
	cl_kernel kernel1 = prepare(&session, "kernel1", buffer);
	cl_kernel kernel2 = prepare(&session, "kernel2", buffer);
	const size_t group = 1;
	size_t batches = 0;
	size_t wrong = 0;

	for (size_t done = 0; done < options.count; done += options.batch) {
		size_t left = options.count - done;
		size_t items = left < options.batch ? left : options.batch;

		CHECK(clEnqueueNDRangeKernel(queue, kernel1, 1, NULL, &items, &group, 0, NULL,
		                             NULL));
		CHECK(clEnqueueNDRangeKernel(queue, kernel2, 1, NULL, &items, &group, 0, NULL,
		                             NULL));
		batches++;
		if (options.fixed && batches % BATCHES_PER_WAIT == 0)
			CHECK(clFinish(queue));
	}
	CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof cells, cells, 0, NULL, NULL));
	for (size_t i = 0; i < CELLS; i++)
		wrong += cells[i] != options.count;
	printf("%zu items in %zu launches\n", options.count, 2 * batches);

	CHECK(clReleaseKernel(kernel1));
	CHECK(clReleaseKernel(kernel2));
	CHECK(clReleaseMemObject(buffer));
	session_close(&session);
	return options_verdict(&options, wrong == 0);
}
