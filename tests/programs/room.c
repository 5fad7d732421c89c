/* Allocations on a device whose size is pretended. `size` is that size, and the rig's own buffer
 * already takes a little of it. */
#include "rig.h"

#include <clqmem.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#define IMAGE_SIDE 1024 /* of 4-byte pixels */
#define THREADS 4

static struct rig rig;

static size_t room_bytes(void)
{
	return parameter("size", 0) - RIG_BUFFER_BYTES;
}

/* Prints the error as the fact `name`. */
static cl_mem try_buffer(const char *name, size_t bytes)
{
	cl_int error = 1;
	cl_mem buffer = clCreateBuffer(rig.session.context, 0, bytes, NULL, &error);

	fact(name, !buffer == !error ? 1 : error);
	return buffer;
}

static void probe_buffer(const char *name, size_t bytes)
{
	cl_mem buffer = try_buffer(name, bytes);

	if (buffer)
		CHECK(clReleaseMemObject(buffer));
}

static int64_t device_figure(cl_device_info name)
{
	cl_ulong value = 0;

	clGetDeviceInfo(rig.session.device, name, sizeof value, &value, NULL);
	return (int64_t)value;
}

static void sizes(void)
{
	fact("global", device_figure(CL_DEVICE_GLOBAL_MEM_SIZE));
	fact("largest", device_figure(CL_DEVICE_MAX_MEM_ALLOC_SIZE));
	fact("local", device_figure(CL_DEVICE_LOCAL_MEM_SIZE));
}

static void buffers(void)
{
	probe_buffer("one_over", room_bytes() + 1);
	probe_buffer("empty", 0);
	fact("without_error",
	     clCreateBuffer(rig.session.context, 0, 2 * room_bytes(), NULL, NULL) != NULL);

	cl_mem all = try_buffer("exact", room_bytes());
	cl_int error;
	cl_mem part = clCreateSubBuffer(all, 0, CL_BUFFER_CREATE_TYPE_REGION,
	                                &(cl_buffer_region){ 0, MIB }, &error);

	fact("sub_buffer", error);
	probe_buffer("when_full", 1);
	CHECK(clReleaseMemObject(all));
	probe_buffer("under_sub_buffer", 1);
	CHECK(clReleaseMemObject(part));
	probe_buffer("after_release", room_bytes());
}

static cl_mem try_image(const char *name)
{
	const cl_image_format format = { CL_RGBA, CL_UNSIGNED_INT8 };
	const cl_image_desc shape = { .image_type = CL_MEM_OBJECT_IMAGE2D,
		                      .image_width = IMAGE_SIDE,
		                      .image_height = IMAGE_SIDE };
	cl_int error = 1;
	cl_mem image =
		clCreateImage(rig.session.context, CL_MEM_READ_ONLY, &format, &shape, NULL, &error);

	fact(name, !image == !error ? 1 : error);
	return image;
}

static void images(void)
{
	cl_mem first = try_image("first");

	try_image("second");
	CHECK(clReleaseMemObject(first));
	CHECK(clReleaseMemObject(try_image("after_release")));
}

static void *try_svm(const char *name, size_t bytes)
{
	void *address = clSVMAlloc(rig.session.context, CL_MEM_READ_WRITE, bytes, 0);

	fact(name, address != NULL);
	return address;
}

static void svm(void)
{
	try_svm("one_over", room_bytes() + 1);

	void *all = try_svm("exact", room_bytes());

	clqmem_name_buffer((char *)all + 100, "shared");
	probe_buffer("buffer_when_full", 1);
	clSVMFree(rig.session.context, all);
	clSVMFree(rig.session.context, try_svm("after_free", room_bytes()));
}

static void pinned(void)
{
	cl_event gate = session_user_event(&rig.session);
	cl_mem scratch = try_buffer("first", 4 * MIB);

	rig_set_buffer(&rig, scratch);
	rig_launch(&rig, gate, NULL);
	rig_set_buffer(&rig, rig.buffer);
	CHECK(clReleaseMemObject(scratch));
	probe_buffer("while_pinned", 4 * MIB);
	open_gate(gate);
	CHECK(clFinish(rig.session.queue));
	probe_buffer("after_wait", 4 * MIB);
}

static atomic_int refused;

static void *churn(void *unused)
{
	for (size_t i = 0; i < parameter("count", 0); i++) {
		cl_mem buffer =
			clCreateBuffer(rig.session.context, 0, room_bytes() / THREADS, NULL, NULL);

		if (buffer)
			CHECK(clReleaseMemObject(buffer));
		else
			refused++;
	}
	return unused;
}

/* Each has one buffer at a time, and there is just room for one each. */
static void threads(void)
{
	pthread_t workers[THREADS];

	for (size_t i = 0; i < THREADS; i++)
		CHECK(pthread_create(&workers[i], NULL, churn, NULL));
	for (size_t i = 0; i < THREADS; i++)
		CHECK(pthread_join(workers[i], NULL));
	fact("refused", refused);
}

/* The buffer takes its name from BUFFER_NAME, lasts to the end, and outweighs any compiler. */
static void named(void)
{
	cl_mem buffer = try_buffer("made", 100 * MIB);

	clqmem_name_buffer(buffer, getenv("BUFFER_NAME"));
	clqmem_name_buffer(buffer, NULL);
	clqmem_name_buffer(NULL, "nothing");
	rig_set_buffer(&rig, buffer);
	rig_launch(&rig, NULL, NULL);
	CHECK(clFinish(rig.session.queue));
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "sizes", sizes },   { "buffers", buffers }, { "images", images }, { "svm", svm },
		{ "pinned", pinned }, { "threads", threads }, { "named", named },
	};

	rig = rig_open();

	int status = scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));

	rig_close(&rig);
	return status;
}
