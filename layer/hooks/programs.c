/* Making and building programs. */
#include "hooks/wrappers.h"
#include "kernel/failed_builds.h"
#include "kernel/program.h"

#include <string.h>

/* Enough of a binary to tell it from another. */
#define HASHED_BYTES (256 * KIB)

#define NOTIFY void(CL_CALLBACK * notify)(cl_program, void *), void *data

static cl_program made(struct creation *creation, cl_context context, cl_program handle,
                       uint64_t hash)
{
	program_add(handle, creation, context, hash);
	return handle;
}

static uint64_t hash_part(uint64_t hash, const void *part, size_t bytes)
{
	return hash_bytes(hash + bytes, part, min_u64(bytes, HASHED_BYTES));
}

static cl_program CL_API_CALL from_source(cl_context context, cl_uint count, const char **parts,
                                          const size_t *lengths, cl_int *error)
{
	struct creation creation;

	program_begin(&creation);

	cl_program handle = next.clCreateProgramWithSource(context, count, parts, lengths, error);
	uint64_t hash = HASH_START;

	for (cl_uint i = 0; handle && i < count; i++)
		hash = hash_part(hash, parts[i],
		                 lengths && lengths[i] ? lengths[i] : strlen(parts[i]));
	return made(&creation, context, handle, hash);
}

static cl_program CL_API_CALL from_binary(cl_context context, cl_uint count,
                                          const cl_device_id *devices, const size_t *lengths,
                                          const unsigned char **binaries, cl_int *statuses,
                                          cl_int *error)
{
	struct creation creation;

	program_begin(&creation);

	cl_program handle = next.clCreateProgramWithBinary(context, count, devices, lengths,
	                                                   binaries, statuses, error);

	return made(&creation, context, handle,
	            handle && count && binaries[0] ? hash_part(HASH_START, binaries[0], lengths[0])
	                                           : 0);
}

WRAPPER(cl_program, from_il_by, cl_context context, const void *code, size_t bytes, cl_int *error)
{
	struct creation creation;

	program_begin(&creation);

	cl_program handle = real(context, code, bytes, error);

	return made(&creation, context, handle, handle ? hash_part(HASH_START, code, bytes) : 0);
}

static cl_program CL_API_CALL from_il(cl_context context, const void *code, size_t bytes,
                                      cl_int *error)
{
	return from_il_by(next.clCreateProgramWithIL, context, code, bytes, error);
}

const struct wrapper program_wrappers[] = {
	WRAPS("clCreateProgramWithILKHR", from_il_by),
	{ NULL, NULL, 0 },
};

static cl_program CL_API_CALL from_built_in(cl_context context, cl_uint count,
                                            const cl_device_id *devices, const char *names,
                                            cl_int *error)
{
	struct creation creation;

	program_begin(&creation);

	cl_program handle =
		next.clCreateProgramWithBuiltInKernels(context, count, devices, names, error);

	return made(&creation, context, handle, 0);
}

static cl_int CL_API_CALL build_program(cl_program program, cl_uint count,
                                        const cl_device_id *devices, const char *options, NOTIFY)
{
	struct build build;

	build_begin(&build, program, options);

	cl_int error = next.clBuildProgram(program, count, devices, options, notify, data);

	build_end(&build, program);
	failed_builds_note("clBuildProgram", program, error);
	return error;
}

static cl_int CL_API_CALL compile(cl_program program, cl_uint count, const cl_device_id *devices,
                                  const char *options, cl_uint header_count,
                                  const cl_program *headers, const char **header_names, NOTIFY)
{
	struct build build;

	build_begin(&build, program, options);

	cl_int error = next.clCompileProgram(program, count, devices, options, header_count,
	                                     headers, header_names, notify, data);

	build_end(&build, program);
	failed_builds_note("clCompileProgram", program, error);
	return error;
}

static cl_program CL_API_CALL link_programs(cl_context context, cl_uint count,
                                            const cl_device_id *devices, const char *options,
                                            cl_uint input_count, const cl_program *inputs, NOTIFY,
                                            cl_int *error)
{
	struct creation creation;
	uint64_t hash = HASH_START;
	cl_int unwanted = CL_SUCCESS;

	error = error ? error : &unwanted;
	for (cl_uint i = 0; inputs && i < input_count; i++) {
		const struct program *input = object_find_slowly(OBJECT_PROGRAM, inputs[i]);

		hash = table_hash(hash ^ (input ? input->identity : 0));
	}
	program_begin(&creation);

	cl_program handle = next.clLinkProgram(context, count, devices, options, input_count,
	                                       inputs, notify, data, error);

	made(&creation, context, handle, hash);
	program_note_options(handle, options);
	failed_builds_note("clLinkProgram", handle, *error);
	return handle;
}

/* Asked for a binary, a driver may compile, and PoCL takes 256 MiB in passing. */
static cl_int CL_API_CALL program_info(cl_program program, cl_program_info name, size_t bytes,
                                       void *value, size_t *written)
{
	struct heap_scope scope;

	heap_enter(&scope, &heap_accounts[ACCOUNT_COMPILE], NULL);

	cl_int error = next.clGetProgramInfo(program, name, bytes, value, written);

	heap_leave(&scope);
	return error;
}

void hooks_for_programs(struct _cl_icd_dispatch *table)
{
	INSTALL(clCreateProgramWithSource, from_source);
	INSTALL(clCreateProgramWithBinary, from_binary);
	INSTALL(clCreateProgramWithIL, from_il);
	INSTALL(clCreateProgramWithBuiltInKernels, from_built_in);
	INSTALL(clBuildProgram, build_program);
	INSTALL(clCompileProgram, compile);
	INSTALL(clLinkProgram, link_programs);
	INSTALL(clGetProgramInfo, program_info);
}
