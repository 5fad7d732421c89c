/* Commands on images. */
#include "command/command.h"
#include "hooks/hooks.h"

/* Without a pitch, a pixel is taken to be one byte. */
static size_t least_bytes(const size_t *region, size_t row_pitch)
{
	return region ? (row_pitch ? row_pitch : region[0]) * region[1] * region[2] : 0;
}

static cl_int CL_API_CALL read_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                     const size_t *origin, const size_t *region, size_t row_pitch,
                                     size_t slice_pitch, void *host, WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_READ_IMAGE, USING(image), .blocking = blocking,
	              .host = host, .host_bytes = least_bytes(region, row_pitch));
	return command_end(&command,
	                   next.clEnqueueReadImage(queue, image, blocking, origin, region,
	                                           row_pitch, slice_pitch, host, FORWARD(command)));
}

static cl_int CL_API_CALL write_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                      const size_t *origin, const size_t *region, size_t row_pitch,
                                      size_t slice_pitch, const void *host, WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_WRITE_IMAGE, USING(image), .blocking = blocking,
	              .host = host, .host_bytes = least_bytes(region, row_pitch));
	return command_end(&command, next.clEnqueueWriteImage(queue, image, blocking, origin,
	                                                      region, row_pitch, slice_pitch, host,
	                                                      FORWARD(command)));
}

static cl_int CL_API_CALL copy_image(cl_command_queue queue, cl_mem source, cl_mem target,
                                     const size_t *source_origin, const size_t *target_origin,
                                     const size_t *region, WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_COPY_IMAGE, USING(source, target));
	return command_end(&command,
	                   next.clEnqueueCopyImage(queue, source, target, source_origin,
	                                           target_origin, region, FORWARD(command)));
}

static cl_int CL_API_CALL image_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                          const size_t *origin, const size_t *region, size_t offset,
                                          WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_COPY_IMAGE, USING(image, buffer));
	return command_end(&command,
	                   next.clEnqueueCopyImageToBuffer(queue, image, buffer, origin, region,
	                                                   offset, FORWARD(command)));
}

static cl_int CL_API_CALL buffer_to_image(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                          size_t offset, const size_t *origin, const size_t *region,
                                          WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_COPY_IMAGE, USING(buffer, image));
	return command_end(&command,
	                   next.clEnqueueCopyBufferToImage(queue, buffer, image, offset, origin,
	                                                   region, FORWARD(command)));
}

static cl_int CL_API_CALL fill_image(cl_command_queue queue, cl_mem image, const void *colour,
                                     const size_t origin[], const size_t region[], WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_FILL_IMAGE, USING(image));
	return command_end(&command, next.clEnqueueFillImage(queue, image, colour, origin, region,
	                                                     FORWARD(command)));
}

static void *CL_API_CALL map_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                   cl_map_flags flags, const size_t *origin, const size_t *region,
                                   size_t *row_pitch, size_t *slice_pitch, WAIT_LIST, cl_int *error)
{
	struct command command;
	cl_int unwanted = CL_SUCCESS;

	error = error ? error : &unwanted;
	COMMAND_BEGIN(&command, COMMAND_MAP_IMAGE, USING(image), .blocking = blocking);

	void *address = next.clEnqueueMapImage(queue, image, blocking, flags, origin, region,
	                                       row_pitch, slice_pitch, FORWARD(command), error);

	command_end(&command, address ? CL_SUCCESS : *error);
	return buffer_note_map(queue, image, address,
	                       address && row_pitch ? least_bytes(region, *row_pitch) : 0);
}

void hooks_for_images(struct _cl_icd_dispatch *table)
{
	INSTALL(clEnqueueReadImage, read_image);
	INSTALL(clEnqueueWriteImage, write_image);
	INSTALL(clEnqueueCopyImage, copy_image);
	INSTALL(clEnqueueCopyImageToBuffer, image_to_buffer);
	INSTALL(clEnqueueCopyBufferToImage, buffer_to_image);
	INSTALL(clEnqueueFillImage, fill_image);
	INSTALL(clEnqueueMapImage, map_image);
}
