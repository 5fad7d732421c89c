/* Commands on buffers and images. */
#include "hooks/hooks.h"

/* Without a pitch, an image's pixel is taken to be one byte. */
static size_t least_bytes(const size_t *region, size_t row_pitch)
{
	return region ? (row_pitch ? row_pitch : region[0]) * region[1] * region[2] : 0;
}

#define WITH_HOST(way, count, bytes)                                                             \
	USING(buffer), .blocking = blocking, .direction = (way), .moved = (count), .host = host, \
		       .host_bytes = (bytes)
#define READING(count, bytes) WITH_HOST(DIRECTION_READ, count, bytes)
#define WRITING(count, bytes) WITH_HOST(DIRECTION_WRITE, count, bytes), .access = ACCESS_WRITE

/* clang-format off */
#define SPAN cl_mem buffer, cl_bool blocking, size_t offset, size_t bytes
#define RECT cl_mem buffer, cl_bool blocking, const size_t *origin, const size_t *host_origin, \
	const size_t *region, size_t row, size_t slice, size_t host_row, size_t host_slice
#define RECT_NAMES buffer, blocking, origin, host_origin, region, row, slice, host_row, host_slice
#define IMAGE cl_mem buffer, cl_bool blocking, const size_t *origin, const size_t *region, \
	size_t row, size_t slice

ENQUEUE(ReadBuffer, (SPAN, void *host), (buffer, blocking, offset, bytes, host),
        COMMAND_READ, READING(bytes, bytes))
ENQUEUE(WriteBuffer, (SPAN, const void *host), (buffer, blocking, offset, bytes, host),
        COMMAND_WRITE, WRITING(bytes, bytes))
ENQUEUE(ReadBufferRect, (RECT, void *host), (RECT_NAMES, host),
        COMMAND_READ, READING(least_bytes(region, 0), least_bytes(region, 0)))
ENQUEUE(WriteBufferRect, (RECT, const void *host), (RECT_NAMES, host),
        COMMAND_WRITE, WRITING(least_bytes(region, 0), least_bytes(region, 0)))
ENQUEUE(ReadImage, (IMAGE, void *host), (buffer, blocking, origin, region, row, slice, host),
        COMMAND_READ_IMAGE, READING(least_bytes(region, 0), least_bytes(region, row)))
ENQUEUE(WriteImage, (IMAGE, const void *host), (buffer, blocking, origin, region, row, slice, host),
        COMMAND_WRITE_IMAGE, WRITING(least_bytes(region, 0), least_bytes(region, row)))
ENQUEUE(CopyBuffer, (cl_mem source, cl_mem target, size_t from, size_t to, size_t bytes),
        (source, target, from, to, bytes), COMMAND_COPY, USING(source, target))
ENQUEUE(CopyBufferRect, (cl_mem source, cl_mem target, const size_t *from, const size_t *to,
        const size_t *region, size_t from_row, size_t from_slice, size_t to_row, size_t to_slice),
        (source, target, from, to, region, from_row, from_slice, to_row, to_slice),
        COMMAND_COPY, USING(source, target))
ENQUEUE(CopyImage, (cl_mem source, cl_mem target, const size_t *from, const size_t *to,
        const size_t *region), (source, target, from, to, region),
        COMMAND_COPY_IMAGE, USING(source, target))
ENQUEUE(CopyImageToBuffer, (cl_mem image, cl_mem buffer, const size_t *origin, const size_t *region,
        size_t offset), (image, buffer, origin, region, offset),
        COMMAND_COPY_IMAGE, USING(image, buffer))
ENQUEUE(CopyBufferToImage, (cl_mem buffer, cl_mem image, size_t offset, const size_t *origin,
        const size_t *region), (buffer, image, offset, origin, region),
        COMMAND_COPY_IMAGE, USING(buffer, image))
ENQUEUE(FillBuffer, (cl_mem buffer, const void *pattern, size_t pattern_bytes, size_t offset,
        size_t bytes), (buffer, pattern, pattern_bytes, offset, bytes),
        COMMAND_FILL, USING(buffer), .access = ACCESS_WRITE)
ENQUEUE(FillImage, (cl_mem image, const void *colour, const size_t origin[], const size_t region[]),
        (image, colour, origin, region), COMMAND_FILL_IMAGE, USING(image), .access = ACCESS_WRITE)
ENQUEUE(MigrateMemObjects, (cl_uint count, const cl_mem *buffers, cl_mem_migration_flags flags),
        (count, buffers, flags), COMMAND_MIGRATE, USING_LIST, MIGRATING)
ENQUEUE(UnmapMemObject, (cl_mem buffer, void *address), (buffer, address),
        COMMAND_UNMAP, USING(buffer), .access = ACCESS_UNMAP)
/* clang-format on */

/* The body of a hook that maps `buffer` by `call`. */
#define MAP(type, call, count, bytes)                                                              \
	struct command command;                                                                    \
	cl_int unwanted;                                                                           \
	cl_int refusal =                                                                           \
		COMMAND_BEGIN(&command, type, USING(buffer), .blocking = blocking,                 \
	                      .access = ACCESS_MAP, .direction = DIRECTION_MAP, .moved = (count)); \
	error = error ? error : &unwanted;                                                         \
	*error = refusal;                                                                          \
	void *address = refusal ? NULL : (call);                                                   \
	command_end(&command, address ? CL_SUCCESS : *error);                                      \
	return buffer_note_map(queue, buffer, address, address ? (bytes) : 0)

static void *CL_API_CALL map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                    cl_map_flags flags, size_t offset, size_t bytes, WAIT_LIST,
                                    cl_int *error)
{
	MAP(COMMAND_MAP,
	    next.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, bytes, FORWARD(command),
	                            error),
	    bytes, bytes);
}

static void *CL_API_CALL map_image(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                   cl_map_flags flags, const size_t *origin, const size_t *region,
                                   size_t *row, size_t *slice, WAIT_LIST, cl_int *error)
{
	MAP(COMMAND_MAP_IMAGE,
	    next.clEnqueueMapImage(queue, buffer, blocking, flags, origin, region, row, slice,
	                           FORWARD(command), error),
	    least_bytes(region, 0), row ? least_bytes(region, *row) : 0);
}

static cl_int CL_API_CALL unmap(cl_command_queue queue, cl_mem buffer, void *address, WAIT_LIST)
{
	cl_int error = enqueue_UnmapMemObject(queue, buffer, address, wait_count, waits, event);

	if (error == CL_SUCCESS)
		buffer_note_unmap(buffer, address);
	return error;
}

void hooks_for_transfers(struct _cl_icd_dispatch *table)
{
	INSTALL_ENQUEUE(ReadBuffer);
	INSTALL_ENQUEUE(WriteBuffer);
	INSTALL_ENQUEUE(ReadBufferRect);
	INSTALL_ENQUEUE(WriteBufferRect);
	INSTALL_ENQUEUE(ReadImage);
	INSTALL_ENQUEUE(WriteImage);
	INSTALL_ENQUEUE(CopyBuffer);
	INSTALL_ENQUEUE(CopyBufferRect);
	INSTALL_ENQUEUE(CopyImage);
	INSTALL_ENQUEUE(CopyImageToBuffer);
	INSTALL_ENQUEUE(CopyBufferToImage);
	INSTALL_ENQUEUE(FillBuffer);
	INSTALL_ENQUEUE(FillImage);
	INSTALL_ENQUEUE(MigrateMemObjects);
	INSTALL(clEnqueueMapBuffer, map_buffer);
	INSTALL(clEnqueueMapImage, map_image);
	INSTALL(clEnqueueUnmapMemObject, unmap);
}
