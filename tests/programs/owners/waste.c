/* Programs that leak nothing, and need more memory or time than they must. fixed=1 corrects them.
 */
#include "work.h"

#include <pthread.h>
#include <stdlib.h>

static bool fixed;

static void begin(void)
{
	work_begin();
	fixed = parameter("fixed", 0);
}

static void fill(cl_mem buffer, size_t offset, size_t bytes)
{
	CHECK(clEnqueueFillBuffer(rig.session.queue, buffer, "", 1, offset, bytes, 0, NULL, NULL));
}

static void *scratch(size_t bytes)
{
	return storage_make(bytes);
}

/* With `at`, one more word is written there. */
static void oversized(void)
{
	begin();

	cl_mem buffer = scratch(fixed ? 8 * MIB : 96 * MIB);

	fill(buffer, 0, 8 * MIB);
	fill(buffer, parameter("at", 0), 4);
	read_back(buffer);
	if (parameter("tidy", 1))
		storage_release(buffer);
}

static void pool(void)
{
	void *blocks[12] = { 0 };

	begin();
	for (size_t i = 0; i < ARRAY_LENGTH(blocks); i++) {
		blocks[i] = scratch((i + 1) * MIB / 2);
		fill(blocks[i], 0, (i + 1) * MIB / 2);
		read_back(blocks[i]);
		if (fixed)
			storage_release(blocks[i]);
	}
	for (size_t i = 0; !fixed && i < ARRAY_LENGTH(blocks); i++)
		storage_release(blocks[i]);
}

/* Four are used in turn, and all kept. Each parameter adds what would make any advice unsafe. */
static void *in_turn(void *barrier)
{
	cl_event gate = parameter("gated", 0) ? session_user_event(&rig.session) : NULL;
	void *parts[4];

	if (gate)
		rig_launch(&rig, gate, NULL);
	for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
		parts[i] = scratch(MIB);
		if (barrier) {
			read_back(parts[i]);
			pthread_barrier_wait(barrier);
		} else {
			storage_use(parts[i]);
		}
		if (parameter("mapped", 0))
			clEnqueueMapBuffer(rig.session.queue, parts[i], CL_TRUE, CL_MAP_READ, 0, 4,
			                   0, NULL, NULL, NULL);
	}
	if (parameter("indirect", 0))
		CHECK(clSetKernelExecInfo(rig.kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof parts,
		                          parts));
	if (gate)
		open_gate(gate);
	finish();
	return NULL;
}

static void kept(void)
{
	pthread_barrier_t barrier;
	pthread_t other;

	begin();
	if (!parameter("threads", 0)) {
		in_turn(NULL);
		return;
	}
	pthread_barrier_init(&barrier, NULL, 2);
	CHECK(pthread_create(&other, NULL, in_turn, &barrier));
	in_turn(&barrier);
	pthread_join(other, NULL);
}

static void read_words(cl_mem buffer, cl_uint *words, size_t first, size_t count)
{
	CHECK(clEnqueueReadBuffer(rig.session.queue, buffer, CL_TRUE, 4 * first, 4 * count,
	                          words + first, 0, NULL, NULL));
}

/* With working=1, each read is of what a launch has just made. */
static void elements(void)
{
	static cl_uint words[5000];

	begin();

	cl_mem buffer = scratch(sizeof words);
	size_t step = fixed ? ARRAY_LENGTH(words) : 1;

	for (size_t i = 0; i < ARRAY_LENGTH(words); i += step) {
		if (parameter("working", 0))
			storage_use(buffer);
		read_words(buffer, words, i, step);
	}
	storage_release(buffer);
}

static void uploads(void)
{
	begin();

	cl_mem buffer = scratch(16 * MIB);
	cl_mem locked =
		clCreateBuffer(rig.session.context, CL_MEM_ALLOC_HOST_PTR, 16 * MIB, NULL, NULL);
	void *host = fixed ? clEnqueueMapBuffer(rig.session.queue, locked, CL_TRUE, CL_MAP_WRITE, 0,
	                                        16 * MIB, 0, NULL, NULL, NULL)
	                   : host_array(16 * MIB, 1);

	for (size_t i = 0; i < 100; i++)
		CHECK(clEnqueueWriteBuffer(rig.session.queue, buffer, CL_TRUE, 0, 16 * MIB, host, 0,
		                           NULL, NULL));
	if (!fixed)
		free(host);
}

static void churn(void)
{
	cl_mem buffers[2] = { 0 };

	begin();
	for (size_t i = 0; i < 60; i++) {
		size_t bytes = (40 + i % 2) * MIB;
		cl_mem *buffer = &buffers[fixed ? i % 2 : 0];

		if (*buffer && !fixed)
			storage_release(*buffer);
		if (!*buffer || !fixed)
			*buffer = scratch(bytes);
		CHECK(clEnqueueFillBuffer(rig.session.queue, *buffer, (char[128]){ 0 }, 128, 0,
		                          bytes, 0, NULL, NULL));
		finish();
	}
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "oversized", oversized }, { "pool", pool },       { "kept", kept },
		{ "elements", elements },   { "uploads", uploads }, { "churn", churn },
	};

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
