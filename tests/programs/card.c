/* Programs for which a card's driver takes more than the buffers ask for. Each prints `truth`, the
 * most that NVML showed for it, and `refused`. With tidy=0 it releases nothing. */
#include "rig.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MOST 20000
#define KEPT static __attribute__((noinline))

static struct rig rig;
static cl_mem made[MOST];
static size_t made_count;
static uint64_t truth_bytes;
static int64_t refused;

static void look(void)
{
	static void *nvml;
	static void *card;
	struct {
		unsigned pid;
		uint64_t bytes;
		unsigned instances[2];
	} processes[64];
	unsigned count = ARRAY_LENGTH(processes);

	CHECK(clFinish(rig.session.queue));
	if (!nvml && (nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW))) {
		int (*first)(unsigned, void **) =
			(int (*)(unsigned, void **))dlsym(nvml, "nvmlDeviceGetHandleByIndex_v2");

		CHECK(((int (*)(void))dlsym(nvml, "nvmlInit_v2"))());
		CHECK(first ? first(0, &card) : 0);
	}
	if (!nvml)
		return;
	CHECK(((int (*)(void *, unsigned *, void *))dlsym(
		nvml, "nvmlDeviceGetComputeRunningProcesses_v3"))(card, &count, processes));
	for (unsigned i = 0; i < count; i++)
		if (processes[i].pid == (unsigned)getpid())
			truth_bytes = max_u64(truth_bytes, processes[i].bytes);
}

static void begin(void)
{
	rig = rig_open();
	rig_launch(&rig, NULL, NULL);
	look();
}

static void release(size_t index)
{
	if (made[index])
		CHECK(clReleaseMemObject(made[index]));
	made[index] = NULL;
}

static void end(void)
{
	look();
	fact("truth", (int64_t)truth_bytes);
	fact("refused", refused);
	if (parameter("waits", 0))
		getchar();
	if (!parameter("tidy", 1))
		return;
	while (made_count)
		release(--made_count);
	rig_close(&rig);
}

KEPT void filled(size_t bytes)
{
	cl_mem buffer = made[made_count++] = session_buffer(&rig.session, bytes, NULL);

	refused += clEnqueueFillBuffer(rig.session.queue, buffer, "", 1, 0, 1, 0, NULL, NULL) !=
	           CL_SUCCESS;
}

KEPT void launch_source(const char *source)
{
	cl_kernel kernel = session_kernel(&rig.session, source, "k");

	CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &rig.buffer));
	refused += clEnqueueNDRangeKernel(rig.session.queue, kernel, 1, NULL, &one_item, NULL, 0,
	                                  NULL, NULL) != CL_SUCCESS;
	look();
	CHECK(clReleaseKernel(kernel));
}

KEPT void launch_with_frame(size_t bytes)
{
	char source[256];

	snprintf(source, sizeof source,
	         "kernel void k(global uint *v) { uint a[%zu]; uint n = sizeof a / 4; for (uint i "
	         "= 0; i < n; i++) a[i] = v[i %% 1024] + i; v[1] = a[v[2] %% n]; }",
	         bytes / 4);
	launch_source(source);
}

KEPT void image(size_t width, size_t height)
{
	const cl_image_desc shape = { .image_type = CL_MEM_OBJECT_IMAGE2D,
		                      .image_width = width,
		                      .image_height = height };
	cl_int status;

	made[made_count] =
		clCreateImage(rig.session.context, 0, &(cl_image_format){ CL_R, CL_UNORM_INT8 },
	                      &shape, NULL, &status);
	CHECK(status);
	CHECK(clEnqueueFillImage(rig.session.queue, made[made_count++], (float[4]){ 0 },
	                         (size_t[3]){ 0 }, (size_t[]){ 1, 1, 1 }, 0, NULL, NULL));
}

static void contexts(void)
{
	begin();
	for (size_t i = 1; i < parameter("count", 1); i++)
		session_open(NULL);
	end();
}

static void stack(void)
{
	begin();
	while (made_count < parameter("gib", 0))
		filled(GIB);
	launch_with_frame(4 * KIB);
	launch_with_frame(parameter("bytes", 16 * KIB));
	end();
}

static void buffers(void)
{
	begin();
	while (made_count < parameter("count", 200) && !refused)
		filled(parameter("bytes", 2 * MIB + 1));
	for (size_t i = 0; i < parameter("spare", 0); i++)
		release(--made_count);
	if (parameter("spare", 0))
		truth_bytes = 0;
	end();
}

static void holes(void)
{
	begin();
	while (made_count < 1000)
		filled(MIB);
	look();
	for (size_t i = 0; i < made_count; i += 2)
		release(i);
	for (size_t i = 0; i < parameter("then", 0); i++)
		filled(2 * MIB);
	end();
}

static void images(void)
{
	begin();
	while (made_count < 2000)
		image(33 + made_count % 7 * 100, 33 + made_count % 5 * 60);
	end();
}

static void svm(void)
{
	begin();
	for (size_t i = 0; i < 100; i++)
		refused +=
			!clSVMAlloc(rig.session.context, CL_MEM_READ_WRITE, (i + 1) * 40 * KIB, 0);
	end();
}

static void programs(void)
{
	char source[128];

	begin();
	for (size_t i = 0; i < 100; i++) {
		snprintf(source, sizeof source, "kernel void k(global uint *v) { v[1] = %zu; }", i);
		launch_source(source);
	}
	launch_source("kernel void k(global uint *v) { if (v[3]) printf(\"%u\", v[3]); }");
	end();
}

static void queues(void)
{
	begin();
	for (size_t i = 0; i < 200; i++) {
		cl_command_queue queue = session_queue(&rig.session, 0);

		rig_launch_on(&rig, queue, NULL, NULL);
		CHECK(clFinish(queue));
	}
	end();
}

/* Sizes from 64 bytes to 8 MiB come and go, and the peak falls in the middle. */
static void mix(void)
{
	uint64_t state = parameter("seed", 1);

	begin();
	for (size_t step = 0; step < 3000; step++) {
		state = hash_bytes(HASH_START, &state, sizeof state);
		if (step == 700)
			launch_with_frame(2 * KIB);
		if (!made_count || (state >> 50) % 10 < (step < 1500 ? 7 : 2))
			filled(((size_t)64 << (state >> 40) % 17) * (100 + (state >> 20) % 100) /
			       100);
		else
			release((state >> 8) % made_count);
		look();
	}
	end();
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "contexts", contexts }, { "stack", stack },   { "buffers", buffers },
		{ "holes", holes },       { "images", images }, { "svm", svm },
		{ "programs", programs }, { "queues", queues }, { "mix", mix },
	};

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
