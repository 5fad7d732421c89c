/* Objects that pile up. fixed=1 corrects those that can be. */
#include "work.h"

#include <stdio.h>
#include <stdlib.h>

static size_t count;
static bool fixed;

static void begin(size_t default_count)
{
	work_begin();
	count = parameter("count", default_count);
	fixed = parameter("fixed", 0);
}

static void *leaked(void)
{
	return storage_make(parameter("bytes", 12 * MIB));
}

static void *temporary(void)
{
	return storage_make(2 * MIB);
}

/* Each step makes two, and releases one. */
static void storage(void)
{
	begin(8);
	for (size_t i = 0; i < count; i++) {
		void *kept = leaked();
		void *dropped = temporary();

		storage_use(kept);
		storage_use(dropped);
		finish();
		storage_release(dropped);
		if (fixed)
			storage_release(kept);
	}
	work_end();
}

static void share(void *handle, bool is_event)
{
	CHECK(is_event ? clRetainEvent(handle) : clRetainMemObject(handle));
}

static void retains_buffers(void)
{
	begin(8);
	for (size_t i = 0; i < count; i++) {
		cl_mem buffer = leaked();

		share(buffer, false);
		storage_use(buffer);
		finish();
		for (size_t k = 0; k < 1U + fixed; k++)
			storage_release(buffer);
	}
	work_end();
}

static void retains_events(void)
{
	begin(10000);
	for (size_t i = 0; i < count; i++) {
		cl_event event;

		CHECK(clEnqueueMarkerWithWaitList(rig.session.queue, 0, NULL, &event));
		share(event, true);
		if (i % 50 == 49)
			finish();
		for (size_t k = 0; k < 1U + fixed; k++)
			CHECK(clReleaseEvent(event));
	}
	work_end();
}

static cl_mem view_of(cl_mem buffer)
{
	const cl_buffer_region region = { 0, 4 * KIB };
	cl_int status;
	cl_mem view = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);

	CHECK(status);
	return view;
}

static void views(void)
{
	begin(8);
	for (size_t i = 0; i < count; i++) {
		cl_mem buffer = leaked();
		cl_mem view = view_of(buffer);

		storage_use(view);
		finish();
		storage_release(buffer);
		if (fixed)
			storage_release(view);
	}
	work_end();
}

static cl_context new_context(void)
{
	cl_int status;
	cl_context context = clCreateContext(NULL, 1, &rig.session.device, NULL, NULL, &status);

	CHECK(status);
	return context;
}

static cl_kernel new_kernel(cl_program program)
{
	cl_int status;
	cl_kernel kernel = clCreateKernel(program, "spin", &status);

	CHECK(status);
	return kernel;
}

/* Each job has a context and a program of its own, and releases all but the kernel. */
static void kernels(void)
{
	begin(6);
	for (size_t i = 0; i < count; i++) {
		struct session job = rig.session;

		job.context = new_context();

		cl_program program = session_program(&job, spin_source);
		cl_kernel kernel = new_kernel(program);

		rig_launch(&rig, NULL, NULL);
		finish();
		CHECK(clReleaseProgram(program));
		CHECK(clReleaseContext(job.context));
		if (fixed)
			CHECK(clReleaseKernel(kernel));
	}
	work_end();
}

static void contexts(void)
{
	begin(8);

	int64_t before = host_bytes_in_use();

	for (size_t i = 0; i < count; i++) {
		cl_context context = new_context();

		if (fixed)
			CHECK(clReleaseContext(context));
	}
	fact("growth", host_bytes_in_use() - before);
	work_end();
}

static cl_program variant(size_t number)
{
	char source[128];

	snprintf(source, sizeof source, "kernel void spin(global uint *n) { *n += %zu; }", number);
	return session_program(&rig.session, source);
}

/* It is emptied at the end, as a tidy cache is. */
static void program_cache(void)
{
	begin(80);

	void **cache = handles(count);

	for (size_t i = 0; i < count; i++) {
		cache[i] = variant(i);
		rig_launch(&rig, NULL, NULL);
		finish();
	}
	for (size_t i = 0; i < count; i++)
		CHECK(clReleaseProgram(cache[i]));
	free(cache);
	work_end();
}

static void leftovers(void)
{
	begin(0);
	storage_use(leaked());
	storage_use(temporary());
	work_end();
}

/* Each result is dead once it is read, but only every 30th step releases any. */
static void collector(void)
{
	begin(100);

	void **dead = handles(count);

	for (size_t i = 0, swept = 0; i < count; i++) {
		dead[i] = storage_make(4 * MIB);
		storage_use(dead[i]);
		read_back(dead[i]);
		for (; (fixed || i % 30 == 29 || i == count - 1) && swept <= i; swept++)
			storage_release(dead[swept]);
	}
	free(dead);
	work_end();
}

/* A pool that takes every buffer back, never gives one out, and is emptied at the end. */
static void hoard(void)
{
	begin(1500);

	void **parked = handles(count);

	for (size_t i = 0; i < count; i++) {
		if (!fixed || !i)
			parked[i] = storage_make(64 * KIB);
		storage_use(parked[fixed ? 0 : i]);
		if (i % 20 == 19)
			finish();
	}
	release_all(parked, count);
	work_end();
}

static cl_mem try_for(size_t bytes)
{
	return clCreateBuffer(rig.session.context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
}

/* Leaks until the device is full. */
static void fills_device(void)
{
	int64_t made = 0;

	begin(100);
	for (cl_mem buffer; (size_t)made < count && (buffer = try_for(4 * MIB)); made++) {
		storage_use(buffer);
		finish();
	}
	fact("made", made);
	work_end();
}

/* Leaks nothing: the work is too large. */
static void needs_too_much(void)
{
	begin(0);

	void *input = leaked();
	void *table = temporary();

	storage_use(input);
	storage_use(table);
	finish();
	fact("refused", !try_for(6 * MIB));
	storage_release(input);
	storage_release(table);
	work_end();
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "storage", storage },
		{ "retains-buffers", retains_buffers },
		{ "retains-events", retains_events },
		{ "views", views },
		{ "kernels", kernels },
		{ "contexts", contexts },
		{ "program-cache", program_cache },
		{ "leftovers", leftovers },
		{ "collector", collector },
		{ "hoard", hoard },
		{ "fills-device", fills_device },
		{ "needs-too-much", needs_too_much },
	};

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
