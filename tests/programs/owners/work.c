#include "work.h"

#include <CL/cl_ext.h>
#include <stdlib.h>

#define ROW_PIXELS 1024

struct rig rig;
enum storage_kind storage_kind;

void work_begin(void)
{
	rig = rig_open();
	storage_kind = (enum storage_kind)parameter("kind", STORAGE_BUFFER);
	/* A driver may compile, or set its device up, at the first launch. */
	rig_launch(&rig, NULL, NULL);
	finish();
}

void work_end(void)
{
	finish();
	rig_close(&rig);
}

void *storage_make(size_t bytes)
{
	const cl_image_format format = { CL_RGBA, CL_UNSIGNED_INT8 };
	const cl_image_desc shape = { CL_MEM_OBJECT_IMAGE2D, ROW_PIXELS,
		                      .image_height = bytes / (4 * ROW_PIXELS) };
	cl_context context = rig.session.context;
	cl_int status = CL_SUCCESS;
	void *made;

	if (storage_kind == STORAGE_BUFFER)
		made = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &status);
	else if (storage_kind == STORAGE_IMAGE)
		made = clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, NULL, &status);
	else if (storage_kind == STORAGE_SVM)
		made = clSVMAlloc(context, CL_MEM_READ_WRITE, bytes, 0);
	else if (storage_kind == STORAGE_DEVICE_USM)
		made = ((clDeviceMemAllocINTEL_fn)rig_extension(&rig, "clDeviceMemAllocINTEL"))(
			context, rig.session.device, NULL, bytes, 0, &status);
	else
		made = ((clHostMemAllocINTEL_fn)rig_extension(&rig, "clHostMemAllocINTEL"))(
			context, NULL, bytes, 0, &status);
	CHECK(made || status ? status : CL_MEM_OBJECT_ALLOCATION_FAILURE);
	return made;
}

void storage_use(void *storage)
{
	static const cl_uint pixel;
	const size_t origin[3] = { 0, 0, 0 };
	const size_t region[3] = { 1, 1, 1 };

	if (storage_kind == STORAGE_IMAGE)
		CHECK(clEnqueueWriteImage(rig.session.queue, storage, CL_FALSE, origin, region, 0,
		                          0, &pixel, 0, NULL, NULL));
	else if (storage_kind == STORAGE_BUFFER)
		rig_set_buffer(&rig, storage);
	else if (storage_kind == STORAGE_SVM)
		CHECK(clSetKernelArgSVMPointer(rig.kernel, 0, storage));
	else
		CHECK(((clSetKernelArgMemPointerINTEL_fn)rig_extension(
			&rig, "clSetKernelArgMemPointerINTEL"))(rig.kernel, 0, storage));
	rig_launch(&rig, NULL, NULL);
	rig_set_buffer(&rig, rig.buffer);
}

void storage_release(void *storage)
{
	if (storage_kind <= STORAGE_IMAGE)
		CHECK(clReleaseMemObject(storage));
	else if (storage_kind == STORAGE_SVM)
		clSVMFree(rig.session.context, storage);
	else
		CHECK(((clMemFreeINTEL_fn)rig_extension(&rig, "clMemFreeINTEL"))(
			rig.session.context, storage));
}

void **handles(size_t count)
{
	return host_array(count * sizeof(void *), 0);
}

void release_all(void **storage, size_t count)
{
	finish();
	for (size_t i = 0; i < count; i++)
		if (storage[i])
			storage_release(storage[i]);
	free(storage);
}

void finish(void)
{
	CHECK(clFinish(rig.session.queue));
}

void read_back(cl_mem buffer)
{
	spin_launches(rig.session.queue, buffer);
}

void show_layer(void)
{
	size_t (*snapshot)(char *, size_t) =
		(size_t(*)(char *, size_t))rig_extension(&rig, "clqmemSnapshot");

	if (snapshot)
		snapshot(NULL, 0);
}

int64_t host_bytes_in_use(void)
{
	return heap_in_use() + standin_count("standin_host_object_bytes");
}
