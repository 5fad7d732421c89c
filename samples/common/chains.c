#include "chains.h"

#include <stdio.h>
#include <stdlib.h>

#define CHAINS 336
#define ROUNDS 20
#define GROUP 128

static const char source[] = "kernel void chains(global uint *sums, uint rounds)\n"
			     "{\n"
			     "	uint me = get_global_id(0), sum = 0, x[AT_ONCE];\n"
			     "#pragma unroll 1\n"
			     "	for (uint first = 0; first < CHAINS; first += AT_ONCE) {\n"
			     "#pragma unroll\n"
			     "		for (uint i = 0; i < AT_ONCE; i++)\n"
			     "			x[i] = me + first + i;\n"
			     "#pragma unroll 1\n"
			     "		for (uint round = 0; round < rounds; round++) {\n"
			     "#pragma unroll\n"
			     "			for (uint i = 0; i < AT_ONCE; i++)\n"
			     "				x[i] = x[i] * x[i] + round;\n"
			     "		}\n"
			     "#pragma unroll\n"
			     "		for (uint i = 0; i < AT_ONCE; i++)\n"
			     "			sum += x[i];\n"
			     "	}\n"
			     "	sums[me] = sum;\n"
			     "}\n";

struct chains chains_open(const char *device, size_t count, unsigned at_once)
{
	struct chains chains = { .session = session_open(device), .count = count };
	void *zeros = host_array(count * sizeof(cl_uint), 0);
	char text[sizeof source + 64];
	cl_uint rounds = ROUNDS;

	snprintf(text, sizeof text, "#define CHAINS %d\n#define AT_ONCE %u\n%s", CHAINS, at_once,
	         source);
	chains.kernel = session_kernel(&chains.session, text, "chains");
	chains.sums = session_buffer(&chains.session, count * sizeof(cl_uint), zeros);
	free(zeros);
	CHECK(clSetKernelArg(chains.kernel, 0, sizeof chains.sums, &chains.sums));
	CHECK(clSetKernelArg(chains.kernel, 1, sizeof rounds, &rounds));
	return chains;
}

cl_int chains_launch(const struct chains *chains, size_t local_size)
{
	return clEnqueueNDRangeKernel(chains->session.queue, chains->kernel, 1, NULL,
	                              &chains->count, &local_size, 0, NULL, NULL);
}

static cl_uint expected_sum(cl_uint item)
{
	cl_uint sum = 0;

	for (cl_uint chain = 0; chain < CHAINS; chain++) {
		cl_uint x = item + chain;

		for (cl_uint round = 0; round < ROUNDS; round++)
			x = x * x + round;
		sum += x;
	}
	return sum;
}

int chains_close(struct chains *chains)
{
	size_t bytes = chains->count * sizeof(cl_uint);
	cl_uint *sums = host_array(bytes, 0);
	size_t wrong = 0;

	CHECK(clEnqueueReadBuffer(chains->session.queue, chains->sums, CL_TRUE, 0, bytes, sums, 0,
	                          NULL, NULL));
	for (size_t i = 0; i < chains->count; i++)
		wrong += sums[i] != expected_sum((cl_uint)i);
	printf("%zu of %zu sums are right\n", chains->count - wrong, chains->count);
	free(sums);
	CHECK(clReleaseMemObject(chains->sums));
	CHECK(clReleaseKernel(chains->kernel));
	session_close(&chains->session);
	return wrong ? 1 : 0;
}

int chains_run(const char *device, size_t groups, unsigned at_once)
{
	struct chains chains = chains_open(device, groups * GROUP, at_once);

	CHECK(chains_launch(&chains, GROUP));
	return chains_close(&chains);
}
