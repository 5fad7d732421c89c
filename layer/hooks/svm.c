/* Shared virtual memory. */
#include "command/refusal.h"
#include "hooks/hooks.h"

void *pointer_made(struct creation *creation, const struct buffer_origin *origin,
                   const cl_int *error, void *address)
{
	buffer_add(OBJECT_SVM, address, origin, creation);
	room_let_go_for(origin);
	if (!address && origin->bytes)
		refusal_note_buffer(origin, *error);
	return address;
}

static void *CL_API_CALL allocate(cl_context context, cl_svm_mem_flags flags, size_t bytes,
                                  cl_uint alignment)
{
	cl_int *error = NULL;

	MAKE_POINTER(OWNER_SVM, next.clSVMAlloc(context, flags, bytes, alignment),
	             .wish.flags = flags);
}

static void CL_API_CALL free_now(cl_context context, void *address)
{
	struct handling handling = handling_begin(buffer_free(address, NULL));

	next.clSVMFree(context, address);
	handling_end(handling);
}

static cl_int CL_API_CALL free_later(cl_command_queue queue, cl_uint count, void *addresses[],
                                     void(CL_CALLBACK *function)(cl_command_queue, cl_uint,
                                                                 void *[], void *),
                                     void *data, WAIT_LIST)
{
	/* A function of the program's would call clSVMFree itself. */
	for (cl_uint i = 0; addresses && !function && i < count; i++)
		buffer_free(addresses[i], queue);
	FORWARD_COMMAND(
		next.clEnqueueSVMFree(queue, count, addresses, function, data, FORWARD(command)),
		COMMAND_SVM);
}

/* clang-format off */
ENQUEUE(SVMMemcpy, (cl_bool blocking, void *target, const void *source, size_t bytes),
        (blocking, target, source, bytes), COMMAND_SVM, COPYING_POINTERS(bytes))
ENQUEUE(SVMMemFill, (void *target, const void *pattern, size_t pattern_bytes, size_t bytes),
        (target, pattern, pattern_bytes, bytes), COMMAND_SVM, POINTING(target), .access = ACCESS_WRITE)
ENQUEUE(SVMMap, (cl_bool blocking, cl_map_flags flags, void *address, size_t bytes),
        (blocking, flags, address, bytes), COMMAND_SVM, POINTING(address), .blocking = blocking,
        .access = ACCESS_MAP, .direction = DIRECTION_MAP, .moved = bytes)
ENQUEUE(SVMUnmap, (void *address), (address), COMMAND_SVM, POINTING(address), .access = ACCESS_UNMAP)
ENQUEUE(SVMMigrateMem, (cl_uint count, const void **addresses, const size_t *sizes,
        cl_mem_migration_flags flags), (count, addresses, sizes, flags),
        COMMAND_SVM, .pointers = addresses, .pointer_count = count, MIGRATING)
/* clang-format on */

void hooks_for_svm(struct _cl_icd_dispatch *table)
{
	INSTALL(clSVMAlloc, allocate);
	INSTALL(clSVMFree, free_now);
	INSTALL(clEnqueueSVMFree, free_later);
	INSTALL_ENQUEUE(SVMMemcpy);
	INSTALL_ENQUEUE(SVMMemFill);
	INSTALL_ENQUEUE(SVMMap);
	INSTALL_ENQUEUE(SVMUnmap);
	INSTALL_ENQUEUE(SVMMigrateMem);
}
