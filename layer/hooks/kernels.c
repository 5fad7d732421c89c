/* Making kernels, setting their arguments and launching them. */
#include "command/launch.h"
#include "hooks/hooks.h"

static cl_kernel CL_API_CALL create(cl_program program, const char *name, cl_int *error)
{
	struct creation creation;

	creation_begin(&creation, OBJECT_KERNEL, OWNER_KERNEL, false);

	cl_kernel handle = next.clCreateKernel(program, name, error);

	creation_end(&creation);
	kernel_add(handle, &creation, program, NULL, name);
	return handle;
}

static cl_int CL_API_CALL create_all(cl_program program, cl_uint room, cl_kernel *handles,
                                     cl_uint *count)
{
	struct creation creation;
	cl_uint unwanted = 0;

	/* With neither, some drivers call it an error, which a count of ours would hide. */
	count = count || !handles ? count : &unwanted;
	creation_begin(&creation, OBJECT_KERNEL, OWNER_KERNEL, false);

	cl_int error = next.clCreateKernelsInProgram(program, room, handles, count);
	cl_uint made = error == CL_SUCCESS && handles ? (cl_uint)min_u64(*count, room) : 0;

	creation_end(&creation);
	if (!made)
		creation_abandon(&creation);
	/* They share one line, so the first takes what the call left. */
	for (cl_uint i = 0; i < made; i++) {
		kernel_add(handles[i], &creation, program, NULL, NULL);
		creation = (struct creation){ .thread = creation.thread, .pile = creation.pile };
	}
	return error;
}

static cl_kernel CL_API_CALL clone_kernel(cl_kernel original, cl_int *error)
{
	struct creation creation;

	creation_begin(&creation, OBJECT_KERNEL, OWNER_KERNEL, false);

	cl_kernel handle = next.clCloneKernel(original, error);

	creation_end(&creation);
	kernel_add(handle, &creation, NULL, original, NULL);
	return handle;
}

static __attribute__((noinline)) cl_int change_argument(cl_kernel kernel, cl_uint index,
                                                        size_t bytes, const void *value)
{
	cl_int error = next.clSetKernelArg(kernel, index, bytes, value);

	if (error == CL_SUCCESS)
		kernel_set_argument(kernel, index, bytes, value);
	return error;
}

static cl_int CL_API_CALL set_argument(cl_kernel kernel, cl_uint index, size_t bytes,
                                       const void *value)
{
	return (kernel_has_argument(kernel, index, bytes, value)
	                ? next.clSetKernelArg
	                : change_argument)(kernel, index, bytes, value);
}

static cl_int CL_API_CALL set_svm_argument(cl_kernel kernel, cl_uint index, const void *address)
{
	cl_int error = next.clSetKernelArgSVMPointer(kernel, index, address);

	if (error == CL_SUCCESS)
		kernel_set_pointer(kernel, index, buffer_at(address));
	return error;
}

static cl_int CL_API_CALL set_execution_info(cl_kernel kernel, cl_kernel_exec_info name,
                                             size_t bytes, const void *value)
{
	cl_int error = next.clSetKernelExecInfo(kernel, name, bytes, value);

	if (error == CL_SUCCESS)
		kernel_set_execution_info(name, bytes, value);
	return error;
}

static cl_int CL_API_CALL launch_task(cl_command_queue queue, cl_kernel kernel, WAIT_LIST)
{
	static const size_t one = 1;

	FORWARD_COMMAND(next.clEnqueueTask(queue, kernel, FORWARD(command)), COMMAND_KERNEL,
	                .kernel = kernel, .dimensions = 1, .global_size = &one, .local_size = &one);
}

/* clang-format off */
ENQUEUE(NativeKernel, (void(CL_CALLBACK *function)(void *), void *arguments, size_t bytes,
        cl_uint count, const cl_mem *buffers, const void **places),
        (function, arguments, bytes, count, buffers, places), COMMAND_NATIVE_KERNEL, USING_LIST)
/* clang-format on */

void hooks_for_kernels(struct _cl_icd_dispatch *table)
{
	INSTALL(clCreateKernel, create);
	INSTALL(clCreateKernelsInProgram, create_all);
	INSTALL(clCloneKernel, clone_kernel);
	INSTALL(clSetKernelArg, set_argument);
	INSTALL(clSetKernelArgSVMPointer, set_svm_argument);
	INSTALL(clSetKernelExecInfo, set_execution_info);
	INSTALL(clEnqueueNDRangeKernel, launch_kernel);
	INSTALL(clEnqueueTask, launch_task);
	INSTALL_ENQUEUE(NativeKernel);
}
