/* Buffers and SVM allocations. */
#include "api.h"
#include "card.h"
#include "memory.h"
#include "script.h"

#include <stdlib.h>
#include <string.h>

static cl_mem live_buffers[4093];

static cl_mem *link_to(cl_mem value)
{
	cl_mem *link = &live_buffers[(uintptr_t)value % ARRAY_LENGTH(live_buffers)];

	while (*link && *link != value)
		link = &(*link)->next_live;
	return link;
}

bool buffer_is_live(cl_mem value)
{
	return *link_to(value) != NULL;
}

static cl_mem parent_of(cl_mem buffer)
{
	return buffer->object.parent->kind == KIND_BUFFER ? (cl_mem)buffer->object.parent : NULL;
}

char *buffer_storage(cl_mem buffer)
{
	cl_mem whole = parent_of(buffer) ? parent_of(buffer) : buffer;

	free(whole->staged);
	whole->staged = NULL;
	if (!whole->storage && script.buffers == BUFFERS_DEVICE)
		whole->storage = unseen_map(whole->bytes);
	else if (!whole->storage)
		whole->storage = heap_take(whole->bytes);
	return whole->storage + buffer->origin;
}

static void destroy_buffer(struct object *object)
{
	cl_mem buffer = (cl_mem)object;

	*link_to(buffer) = buffer->next_live;
	if (parent_of(buffer))
		return;
	totals.buffer_bytes -= buffer->bytes;
	card_give(buffer->card_bytes);
	free(buffer->staged);
	if (!buffer->storage || buffer->flags & CL_MEM_USE_HOST_PTR)
		return;
	if (script.buffers == BUFFERS_DEVICE)
		unseen_unmap(buffer->storage, buffer->bytes);
	else
		free(buffer->storage);
}

static cl_mem new_buffer(void *parent, enum kind parent_kind, cl_mem_flags flags, size_t bytes,
                         cl_int *status)
{
	if (bytes == 0 || bytes > GIB) {
		set_status(status, CL_INVALID_BUFFER_SIZE);
		return NULL;
	}

	cl_mem buffer = api_create(KIND_BUFFER, sizeof *buffer, parent, parent_kind, status);

	if (!buffer)
		return NULL;
	driver_lock();
	buffer->object.destroy = destroy_buffer;
	buffer->flags = flags;
	buffer->bytes = bytes;
	*link_to(buffer) = buffer;
	driver_unlock();
	return buffer;
}

static cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t bytes,
                                        void *host, cl_int *status)
{
	if (!host != !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR))) {
		set_status(status, CL_INVALID_HOST_PTR);
		return NULL;
	}

	cl_mem buffer = new_buffer(context, KIND_CONTEXT, flags, bytes, status);

	if (!buffer)
		return NULL;
	driver_lock();
	totals.buffer_bytes += bytes;
	totals.peak_buffer_bytes = max_u64(totals.peak_buffer_bytes, totals.buffer_bytes);
	if (flags & CL_MEM_USE_HOST_PTR)
		buffer->storage = host;
	else if (host)
		memcpy(buffer_storage(buffer), host, bytes);
	else if (script.buffers != BUFFERS_LAZY)
		buffer_storage(buffer);
	if (flags & CL_MEM_COPY_HOST_PTR && script.stages)
		buffer->staged = heap_take(bytes);
	driver_unlock();
	return buffer;
}

static cl_mem CL_API_CALL create_with_properties(cl_context context,
                                                 const cl_mem_properties *properties,
                                                 cl_mem_flags flags, size_t bytes, void *host,
                                                 cl_int *status)
{
	return create_buffer(context, flags, bytes, host, status);
}

static cl_mem CL_API_CALL create_sub_buffer(cl_mem parent, cl_mem_flags flags,
                                            cl_buffer_create_type type, const void *info,
                                            cl_int *status)
{
	const cl_buffer_region *region = info;
	cl_mem buffer = new_buffer(parent, KIND_BUFFER, flags, region->size, status);

	if (buffer)
		buffer->origin = region->origin;
	return buffer;
}

static cl_int CL_API_CALL buffer_info(cl_mem buffer, cl_uint name, INFO_PARAMETERS)
{
	switch (name) {
	case CL_MEM_TYPE:
		return ANSWER(cl_mem_object_type, CL_MEM_OBJECT_BUFFER);
	case CL_MEM_FLAGS:
		return ANSWER(cl_mem_flags, buffer->flags);
	case CL_MEM_SIZE:
		return ANSWER(size_t, buffer->bytes);
	case CL_MEM_OFFSET:
		return ANSWER(size_t, buffer->origin);
	case CL_MEM_REFERENCE_COUNT:
		return ANSWER(cl_uint, api_references(buffer));
	case CL_MEM_CONTEXT:
		return ANSWER(cl_context, buffer->object.context);
	case CL_MEM_ASSOCIATED_MEMOBJECT:
		return ANSWER(cl_mem, parent_of(buffer));
	default:
		return CL_INVALID_VALUE;
	}
}

static cl_int CL_API_CALL set_destructor(cl_mem buffer, void(CL_CALLBACK *function)(cl_mem, void *),
                                         void *data)
{
	if (!function)
		return CL_INVALID_VALUE;
	driver_lock();

	bool good = object_is(buffer, KIND_BUFFER);

	if (good)
		object_add_callback(buffer,
		                    (struct callback){ .on_buffer = function, .data = data });
	driver_unlock();
	return good ? CL_SUCCESS : CL_INVALID_MEM_OBJECT;
}

COUNTED(buffer, cl_mem, KIND_BUFFER)

static void *CL_API_CALL svm_alloc(cl_context context, cl_svm_mem_flags flags, size_t bytes,
                                   cl_uint alignment)
{
	return bytes && bytes <= GIB ? heap_take(bytes) : NULL;
}

static void CL_API_CALL svm_free(cl_context context, void *pointer)
{
	free(pointer);
}

void buffers_install(void)
{
	dispatch.clCreateBuffer = create_buffer;
	dispatch.clCreateBufferWithProperties = create_with_properties;
	dispatch.clCreateSubBuffer = create_sub_buffer;
	dispatch.clGetMemObjectInfo = buffer_info;
	dispatch.clSetMemObjectDestructorCallback = set_destructor;
	dispatch.clRetainMemObject = retain_buffer;
	dispatch.clReleaseMemObject = release_buffer;
	dispatch.clSVMAlloc = svm_alloc;
	dispatch.clSVMFree = svm_free;
}
