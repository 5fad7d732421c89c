/* Shared virtual memory. */
#include "memory/svm.h"
#include "command/command.h"
#include "command/refusal.h"
#include "hooks/hooks.h"

void *pointer_made(struct creation *creation, const struct buffer_origin *origin, cl_int *error,
                   void *address)
{
	svm_add(address, origin, creation);
	room_let_go(origin);
	if (!address && origin->bytes)
		refusal_note_buffer(origin->context, origin->bytes, *error);
	return address;
}

/* It gives no error code, and nearly always fails for want of memory. */
static void *CL_API_CALL allocate(cl_context context, cl_svm_mem_flags flags, size_t bytes,
                                  cl_uint alignment)
{
	struct buffer_origin origin = { context, flags, .bytes = bytes };
	struct creation creation;

	creation_begin(&creation, OBJECT_SVM, OWNER_SVM, false);
	return pointer_made(&creation, &origin, &(cl_int){ CL_MEM_OBJECT_ALLOCATION_FAILURE },
	                    room_take(&origin) ? next.clSVMAlloc(context, flags, bytes, alignment)
	                                       : NULL);
}

static void CL_API_CALL free_now(cl_context context, void *address)
{
	svm_free(address, NULL);
	next.clSVMFree(context, address);
}

static cl_int CL_API_CALL free_later(cl_command_queue queue, cl_uint count, void *addresses[],
                                     void(CL_CALLBACK *function)(cl_command_queue, cl_uint,
                                                                 void *[], void *),
                                     void *data, WAIT_LIST)
{
	struct command command;

	/* A function of the program's would call clSVMFree itself. */
	for (cl_uint i = 0; addresses && !function && i < count; i++)
		svm_free(addresses[i], queue);
	COMMAND_BEGIN(&command, COMMAND_SVM);
	return command_end(&command, next.clEnqueueSVMFree(queue, count, addresses, function, data,
	                                                   FORWARD(command)));
}

static cl_int CL_API_CALL copy(cl_command_queue queue, cl_bool blocking, void *target,
                               const void *source, size_t bytes, WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_SVM, .pointers = { target, source }, .blocking = blocking);
	return command_end(&command, next.clEnqueueSVMMemcpy(queue, blocking, target, source, bytes,
	                                                     FORWARD(command)));
}

static cl_int CL_API_CALL fill(cl_command_queue queue, void *address, const void *pattern,
                               size_t pattern_bytes, size_t bytes, WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_SVM, .pointers = { address });
	return command_end(&command,
	                   next.clEnqueueSVMMemFill(queue, address, pattern, pattern_bytes, bytes,
	                                            FORWARD(command)));
}

static cl_int CL_API_CALL map(cl_command_queue queue, cl_bool blocking, cl_map_flags flags,
                              void *address, size_t bytes, WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_SVM, .pointers = { address }, .blocking = blocking);
	return command_end(&command, next.clEnqueueSVMMap(queue, blocking, flags, address, bytes,
	                                                  FORWARD(command)));
}

static cl_int CL_API_CALL unmap(cl_command_queue queue, void *address, WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_SVM);
	return command_end(&command, next.clEnqueueSVMUnmap(queue, address, FORWARD(command)));
}

static cl_int CL_API_CALL migrate(cl_command_queue queue, cl_uint count, const void **addresses,
                                  const size_t *sizes, cl_mem_migration_flags flags, WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_SVM);
	return command_end(&command, next.clEnqueueSVMMigrateMem(queue, count, addresses, sizes,
	                                                         flags, FORWARD(command)));
}

void hooks_for_svm(struct _cl_icd_dispatch *table)
{
	INSTALL(clSVMAlloc, allocate);
	INSTALL(clSVMFree, free_now);
	INSTALL(clEnqueueSVMFree, free_later);
	INSTALL(clEnqueueSVMMemcpy, copy);
	INSTALL(clEnqueueSVMMemFill, fill);
	INSTALL(clEnqueueSVMMap, map);
	INSTALL(clEnqueueSVMUnmap, unmap);
	INSTALL(clEnqueueSVMMigrateMem, migrate);
}
