/* Programs and kernels. Any source builds, and has a kernel of any name. */
#include "api.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

COUNTED(program, cl_program, KIND_PROGRAM)
COUNTED(kernel, cl_kernel, KIND_KERNEL)

static void destroy_program(struct object *object)
{
	free(((cl_program)object)->source);
}

static cl_program CL_API_CALL create_program(cl_context context, cl_uint count,
                                             const char **sources, const size_t *lengths,
                                             cl_int *status)
{
	cl_program program =
		api_create(KIND_PROGRAM, sizeof *program, context, KIND_CONTEXT, status);

	if (program && count) {
		program->source =
			strndup(sources[0], lengths && lengths[0] ? lengths[0] : SIZE_MAX);
		program->object.destroy = destroy_program;
	}
	return program;
}

/* By the commas that follow `name(` in the first string of the source. */
static cl_uint count_parameters(const char *source, const char *name)
{
	char opening[NAME_BYTES + 2];
	cl_uint count = 1;

	snprintf(opening, sizeof opening, " %s(", name);

	const char *list = source ? strstr(source, opening) : NULL;

	if (!list)
		return 0;
	list += strlen(opening);
	if (list[0] == ')' || strncmp(list, "void)", 5) == 0)
		return 0;
	for (; *list && *list != ')'; list++)
		count += *list == ',';
	return (cl_uint)min_u64(count, MOST_ARGUMENTS);
}

static cl_int CL_API_CALL build(cl_program program, cl_uint count, const cl_device_id *devices,
                                const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                                void *data)
{
	if (notify)
		notify(program, data);
	return CL_SUCCESS;
}

static cl_int CL_API_CALL program_info(cl_program program, cl_uint name, INFO_PARAMETERS)
{
	switch (name) {
	case CL_PROGRAM_REFERENCE_COUNT:
		return ANSWER(cl_uint, api_references(program));
	case CL_PROGRAM_CONTEXT:
		return ANSWER(cl_context, program->object.context);
	case CL_PROGRAM_NUM_DEVICES:
		return ANSWER(cl_uint, 1);
	case CL_PROGRAM_DEVICES:
		return ANSWER(cl_device_id, the_device);
	default:
		return CL_INVALID_VALUE;
	}
}

static cl_int CL_API_CALL build_info(cl_program program, cl_device_id device, cl_uint name,
                                     INFO_PARAMETERS)
{
	if (name == CL_PROGRAM_BUILD_STATUS)
		return ANSWER(cl_build_status, CL_BUILD_SUCCESS);
	return name == CL_PROGRAM_BUILD_LOG ? ANSWER_TEXT("") : CL_INVALID_VALUE;
}

static cl_kernel CL_API_CALL create_kernel(cl_program program, const char *name, cl_int *status)
{
	cl_kernel kernel = api_create(KIND_KERNEL, sizeof *kernel, program, KIND_PROGRAM, status);

	if (kernel) {
		snprintf(kernel->name, sizeof kernel->name, "%s", name);
		kernel->argument_count = count_parameters(program->source, kernel->name);

		const char *array = program->source ? strstr(program->source, "uint a[") : NULL;

		kernel->frame_bytes = array ? 4 * strtoul(strchr(array, '[') + 1, NULL, 10) : 0;
	}
	return kernel;
}

static cl_int CL_API_CALL set_argument(cl_kernel kernel, cl_uint index, size_t bytes,
                                       const void *value)
{
	cl_mem buffer = NULL;

	if (index >= MOST_ARGUMENTS)
		return CL_INVALID_ARG_INDEX;
	if (value && bytes == sizeof(cl_mem))
		memcpy(&buffer, value, bytes);
	driver_lock();

	bool good = object_is(kernel, KIND_KERNEL);

	if (good) {
		kernel->buffers[index] = buffer_is_live(buffer) ? buffer : NULL;
		kernel->argument_count = (cl_uint)max_u64(kernel->argument_count, index + 1);
	}
	driver_unlock();
	return good ? CL_SUCCESS : CL_INVALID_KERNEL;
}

static cl_int CL_API_CALL set_pointer_argument(cl_kernel kernel, cl_uint index, const void *pointer)
{
	return set_argument(kernel, index, 0, NULL);
}

static cl_int CL_API_CALL kernel_info(cl_kernel kernel, cl_uint name, INFO_PARAMETERS)
{
	switch (name) {
	case CL_KERNEL_FUNCTION_NAME:
		return ANSWER_TEXT(kernel->name);
	case CL_KERNEL_NUM_ARGS:
		return ANSWER(cl_uint, kernel->argument_count);
	case CL_KERNEL_REFERENCE_COUNT:
		return ANSWER(cl_uint, api_references(kernel));
	case CL_KERNEL_CONTEXT:
		return ANSWER(cl_context, kernel->object.context);
	case CL_KERNEL_PROGRAM:
		return ANSWER(cl_program, (cl_program)kernel->object.parent);
	default:
		return CL_INVALID_VALUE;
	}
}

static cl_int CL_API_CALL group_info(cl_kernel kernel, cl_device_id device, cl_uint name,
                                     INFO_PARAMETERS)
{
	if (name == CL_KERNEL_PRIVATE_MEM_SIZE && kernel->frame_bytes)
		return ANSWER(cl_ulong, kernel->frame_bytes);
	if (name == CL_KERNEL_WORK_GROUP_SIZE)
		return dispatch.clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, room, out,
		                                size_out);
	return CL_INVALID_VALUE;
}

static cl_int CL_API_CALL argument_info(cl_kernel kernel, cl_uint index, cl_uint name,
                                        INFO_PARAMETERS)
{
	return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
}

void kernels_install(void)
{
	dispatch.clCreateProgramWithSource = create_program;
	dispatch.clBuildProgram = build;
	dispatch.clGetProgramInfo = program_info;
	dispatch.clGetProgramBuildInfo = build_info;
	dispatch.clRetainProgram = retain_program;
	dispatch.clReleaseProgram = release_program;
	dispatch.clCreateKernel = create_kernel;
	dispatch.clSetKernelArg = set_argument;
	dispatch.clSetKernelArgSVMPointer = set_pointer_argument;
	dispatch.clGetKernelInfo = kernel_info;
	dispatch.clGetKernelWorkGroupInfo = group_info;
	dispatch.clGetKernelArgInfo = argument_info;
	dispatch.clRetainKernel = retain_kernel;
	dispatch.clReleaseKernel = release_kernel;
}
