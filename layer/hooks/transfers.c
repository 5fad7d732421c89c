/* Commands on buffers. */
#include "command/command.h"
#include "hooks/hooks.h"

static size_t region_volume(const size_t *region)
{
	return region ? region[0] * region[1] * region[2] : 0;
}

static cl_int CL_API_CALL read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                      size_t offset, size_t bytes, void *host, WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_READ, USING(buffer), .blocking = blocking, .host = host,
	              .host_bytes = bytes);
	return command_end(&command, next.clEnqueueReadBuffer(queue, buffer, blocking, offset,
	                                                      bytes, host, FORWARD(command)));
}

static cl_int CL_API_CALL write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                       size_t offset, size_t bytes, const void *host, WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_WRITE, USING(buffer), .blocking = blocking, .host = host,
	              .host_bytes = bytes);
	return command_end(&command, next.clEnqueueWriteBuffer(queue, buffer, blocking, offset,
	                                                       bytes, host, FORWARD(command)));
}

static cl_int CL_API_CALL read_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                    const size_t *buffer_origin, const size_t *host_origin,
                                    const size_t *region, size_t buffer_row_pitch,
                                    size_t buffer_slice_pitch, size_t host_row_pitch,
                                    size_t host_slice_pitch, void *host, WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_READ, USING(buffer), .blocking = blocking, .host = host,
	              .host_bytes = region_volume(region));
	return command_end(&command,
	                   next.clEnqueueReadBufferRect(queue, buffer, blocking, buffer_origin,
	                                                host_origin, region, buffer_row_pitch,
	                                                buffer_slice_pitch, host_row_pitch,
	                                                host_slice_pitch, host, FORWARD(command)));
}

static cl_int CL_API_CALL write_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                     const size_t *buffer_origin, const size_t *host_origin,
                                     const size_t *region, size_t buffer_row_pitch,
                                     size_t buffer_slice_pitch, size_t host_row_pitch,
                                     size_t host_slice_pitch, const void *host, WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_WRITE, USING(buffer), .blocking = blocking, .host = host,
	              .host_bytes = region_volume(region));
	return command_end(&command,
	                   next.clEnqueueWriteBufferRect(queue, buffer, blocking, buffer_origin,
	                                                 host_origin, region, buffer_row_pitch,
	                                                 buffer_slice_pitch, host_row_pitch,
	                                                 host_slice_pitch, host, FORWARD(command)));
}

static cl_int CL_API_CALL copy_buffer(cl_command_queue queue, cl_mem source, cl_mem target,
                                      size_t source_offset, size_t target_offset, size_t bytes,
                                      WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_COPY, USING(source, target));
	return command_end(&command,
	                   next.clEnqueueCopyBuffer(queue, source, target, source_offset,
	                                            target_offset, bytes, FORWARD(command)));
}

static cl_int CL_API_CALL copy_rect(cl_command_queue queue, cl_mem source, cl_mem target,
                                    const size_t *source_origin, const size_t *target_origin,
                                    const size_t *region, size_t source_row_pitch,
                                    size_t source_slice_pitch, size_t target_row_pitch,
                                    size_t target_slice_pitch, WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_COPY, USING(source, target));
	return command_end(&command,
	                   next.clEnqueueCopyBufferRect(queue, source, target, source_origin,
	                                                target_origin, region, source_row_pitch,
	                                                source_slice_pitch, target_row_pitch,
	                                                target_slice_pitch, FORWARD(command)));
}

static cl_int CL_API_CALL fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                                      size_t pattern_bytes, size_t offset, size_t bytes, WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_FILL, USING(buffer));
	return command_end(&command, next.clEnqueueFillBuffer(queue, buffer, pattern, pattern_bytes,
	                                                      offset, bytes, FORWARD(command)));
}

static cl_int CL_API_CALL migrate(cl_command_queue queue, cl_uint count, const cl_mem *buffers,
                                  cl_mem_migration_flags flags, WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_MIGRATE, .buffers = buffers, .buffer_count = count);
	return command_end(&command, next.clEnqueueMigrateMemObjects(queue, count, buffers, flags,
	                                                             FORWARD(command)));
}

static void *CL_API_CALL map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                    cl_map_flags flags, size_t offset, size_t bytes, WAIT_LIST,
                                    cl_int *error)
{
	struct command command;
	cl_int unwanted = CL_SUCCESS;

	error = error ? error : &unwanted;
	COMMAND_BEGIN(&command, COMMAND_MAP, USING(buffer), .blocking = blocking);

	void *address = next.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, bytes,
	                                        FORWARD(command), error);

	command_end(&command, address ? CL_SUCCESS : *error);
	return buffer_note_map(queue, buffer, address, bytes);
}

static cl_int CL_API_CALL unmap(cl_command_queue queue, cl_mem buffer, void *address, WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_UNMAP, USING(buffer));

	cl_int error = command_end(
		&command, next.clEnqueueUnmapMemObject(queue, buffer, address, FORWARD(command)));

	if (error == CL_SUCCESS)
		buffer_note_unmap(buffer, address);
	return error;
}

void hooks_for_transfers(struct _cl_icd_dispatch *table)
{
	INSTALL(clEnqueueReadBuffer, read_buffer);
	INSTALL(clEnqueueWriteBuffer, write_buffer);
	INSTALL(clEnqueueReadBufferRect, read_rect);
	INSTALL(clEnqueueWriteBufferRect, write_rect);
	INSTALL(clEnqueueCopyBuffer, copy_buffer);
	INSTALL(clEnqueueCopyBufferRect, copy_rect);
	INSTALL(clEnqueueFillBuffer, fill_buffer);
	INSTALL(clEnqueueMigrateMemObjects, migrate);
	INSTALL(clEnqueueMapBuffer, map_buffer);
	INSTALL(clEnqueueUnmapMemObject, unmap);
}
