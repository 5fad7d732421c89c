/* Programs whose verdict or need turns on following a buffer's whole life. fixed=1 corrects them.
 */
#include "work.h"

#include <stdlib.h>

static size_t count;
static bool fixed;

static void begin(size_t default_count)
{
	work_begin();
	count = parameter("count", default_count);
	fixed = parameter("fixed", 0);
}

static void *leaked(size_t bytes)
{
	return storage_make(bytes);
}

/* As a SYCL runtime does, it says that its kernel may reach any SVM. */
static void indirect(void)
{
	begin(40);

	void *table = storage_make(4 * KIB);

	CHECK(clSetKernelExecInfo(rig.kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof table, &table));
	for (size_t i = 0; i < count; i++) {
		void *step = leaked(4 * MIB);

		storage_use(step);
		finish();
		if (fixed)
			storage_release(step);
	}
	storage_release(table);
	work_end();
}

/* Each request leaves a little, beside a model that is much larger and in use. */
static void service(void)
{
	begin(100);

	void *model = storage_make(100 * MIB);

	for (size_t i = 0; i < count; i++) {
		void *session = leaked(64 * KIB);

		storage_use(model);
		storage_use(session);
		read_back(session);
		if (fixed)
			storage_release(session);
	}
	storage_release(model);
	work_end();
}

/* A pool that never has the size that is wanted. */
static void few_hoarded(void)
{
	begin(24);

	void **parked = handles(count);

	for (size_t i = 0; i < count; i++) {
		if (!fixed || !i)
			parked[i] = leaked(4 * MIB + i * 16 * KIB);
		for (size_t pass = 0; pass < 3; pass++) {
			storage_use(parked[fixed ? 0 : i]);
			finish();
		}
	}
	release_all(parked, count);
	work_end();
}

/* Each job keeps its context, and with it a buffer. */
static void kept_contexts(void)
{
	begin(12);
	for (size_t i = 0; i < count; i++) {
		struct session job = session_open(NULL);
		cl_mem buffer = session_buffer(&job, 8 * MIB, NULL);

		CHECK(clEnqueueFillBuffer(job.queue, buffer, "", 1, 0, 8 * MIB, 0, NULL, NULL));
		CHECK(clFinish(job.queue));
		rig_launch(&rig, NULL, NULL);
		finish();
		if (fixed) {
			CHECK(clReleaseMemObject(buffer));
			session_close(&job);
		}
	}
	work_end();
}

static void CL_CALLBACK release_scratch(cl_event event, cl_int status, void *scratch)
{
	(void)event;
	(void)status;
	storage_release(scratch);
}

static void callbacks(void)
{
	begin(100);
	rig_set_rounds(&rig, (cl_uint)parameter("rounds", 0));
	for (size_t i = 0; i < count; i++) {
		cl_mem scratch = leaked(4 * MIB);
		cl_event done;

		rig_set_buffer(&rig, scratch);
		rig_launch(&rig, NULL, &done);
		CHECK(clSetEventCallback(done, CL_COMPLETE, release_scratch, scratch));
		CHECK(clReleaseEvent(done));
		CHECK(clFlush(rig.session.queue));
		if (fixed)
			finish();
	}
	show_layer();
	work_end();
}

/* Each has a kernel of its own, whose arguments never change. */
static void repeated_launches(void)
{
	cl_kernel kernels[8];
	cl_mem unwanted;

	begin(50);
	for (size_t i = 0; i < ARRAY_LENGTH(kernels); i++) {
		cl_mem buffer = leaked(12 * MIB);

		kernels[i] = spin_kernel(&rig.session, 0, &unwanted);
		CHECK(clSetKernelArg(kernels[i], 0, sizeof(cl_mem), &buffer));
		for (size_t turn = 0; turn < (i + 1 < ARRAY_LENGTH(kernels) ? 1 : count); turn++)
			for (size_t k = turn ? 0 : i; k <= i; k++)
				CHECK(clEnqueueNDRangeKernel(rig.session.queue, kernels[k], 1, NULL,
				                             &one_item, NULL, 0, NULL, NULL));
		finish();
	}
}

/* The context's only handle is released, and obtained again from its queue. */
static void context_from_queue(void)
{
	struct session job = session_open(NULL);

	CHECK(clReleaseContext(job.context));
	CHECK(clGetCommandQueueInfo(job.queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &job.context,
	                            NULL));
	CHECK(clRetainContext(job.context));
	CHECK(clReleaseMemObject(session_buffer(&job, 24 * MIB, NULL)));
	session_close(&job);
}

/* Very many short lives, with a large one among them. */
static void crowd(void)
{
	void *ring[16] = { 0 };

	begin(0);
	for (size_t i = 0; i < count; i++) {
		void **slot = &ring[i * 7 % ARRAY_LENGTH(ring)];

		if (*slot)
			storage_release(*slot);
		*slot = storage_make(i == count / 2 ? 8 * MIB : 64 + i % 977);
		if (i % 64 == 0) {
			storage_use(*slot);
			finish();
		}
	}
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "indirect", indirect },
		{ "service", service },
		{ "few-hoarded", few_hoarded },
		{ "kept-contexts", kept_contexts },
		{ "callbacks", callbacks },
		{ "repeated-launches", repeated_launches },
		{ "context-from-queue", context_from_queue },
		{ "crowd", crowd },
	};

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
