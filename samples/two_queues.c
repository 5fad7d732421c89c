/* "Why do my two queues run one after the other?" Run it with CLQMEM_TIMING=1. */
#include "options.h"
#include "session.h"

#include <stdio.h>
#include <stdlib.h>

#define ROUNDS 2000000

static const struct sample sample = {
	.about = "Two queues work on data of their own, but each launch waits for the event of\n"
		 "the one before, on the other queue. --fixed drops those events; with a --batch\n"
		 "of thousands, each launch then fills a GPU, and they take turns once more.",
	.count_means = "launches",
	.count = 20,
	.batch_means = "work-groups in a launch",
	.batch = 1,
};

static const char source[] = "kernel void stir(global uint *cells, uint rounds)\n"
			     "{\n"
			     "	uint x = cells[get_global_id(0)];\n"
			     "	for (uint round = 0; round < rounds; round++)\n"
			     "		x = x * x + round;\n"
			     "	cells[get_global_id(0)] = x;\n"
			     "}\n";

int main(int argc, char **argv)
{
	struct options options = options_parse(argc, argv, &sample);
	struct session session = session_open(options.device);
	cl_command_queue queues[2] = { session.queue, session_queue(&session, 0) };
	cl_kernel kernel = session_kernel(&session, source, "stir");
	size_t bytes = options.batch * sizeof(cl_uint);
	void *zeros = host_array(bytes, 0);
	cl_mem cells[2] = { session_buffer(&session, bytes, zeros),
		            session_buffer(&session, bytes, zeros) };
	cl_uint rounds = ROUNDS;
	cl_event previous = NULL;
	size_t group = 1;

	CHECK(clSetKernelArg(kernel, 1, sizeof rounds, &rounds));
	for (size_t i = 0; i < options.count; i++) {
		cl_event event = NULL;

		CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &cells[i % 2]));
		/* The fault: no launch needs the result of `previous`. */
		CHECK(clEnqueueNDRangeKernel(queues[i % 2], kernel, 1, NULL, &options.batch, &group,
		                             previous ? 1 : 0, previous ? &previous : NULL,
		                             options.fixed ? NULL : &event));
		CHECK(clFlush(queues[i % 2]));
		if (previous)
			CHECK(clReleaseEvent(previous));
		previous = event;
	}
	for (size_t i = 0; i < 2; i++) {
		CHECK(clFinish(queues[i]));
		CHECK(clReleaseMemObject(cells[i]));
	}
	printf("%zu launches ran on two queues\n", options.count);
	if (previous)
		CHECK(clReleaseEvent(previous));
	free(zeros);
	CHECK(clReleaseKernel(kernel));
	CHECK(clReleaseCommandQueue(queues[1]));
	session_close(&session);
	return 0;
}
