/* The core API's enqueue calls, and the one path that every command takes. */
#include "api.h"
#include "card.h"
#include "device.h"
#include "memory.h"
#include "script.h"

#include <string.h>

static cl_int refusal(cl_command_queue queue, const struct request *request, cl_uint wait_count,
                      const cl_event *waits)
{
	static uint64_t calls;

	if (!object_is(queue, KIND_QUEUE))
		return CL_INVALID_COMMAND_QUEUE;
	if (request->type == CL_COMMAND_NDRANGE_KERNEL && !object_is(request->kernel, KIND_KERNEL))
		return CL_INVALID_KERNEL;
	if (!wait_count != !waits)
		return CL_INVALID_EVENT_WAIT_LIST;
	for (cl_uint i = 0; i < wait_count; i++)
		if (!object_is(waits[i], KIND_EVENT))
			return CL_INVALID_EVENT_WAIT_LIST;
	if (script.refuse_every && ++calls % script.refuse_every == 0)
		return CL_OUT_OF_RESOURCES;
	return CL_SUCCESS;
}

/* Lists in `used` those that are set and alive, and says how many. */
static size_t live_buffers(const struct request *request, cl_mem *used)
{
	const cl_mem *buffers = request->kernel ? request->kernel->buffers : request->buffers;
	size_t count =
		request->kernel ? request->kernel->argument_count : ARRAY_LENGTH(request->buffers);
	size_t found = 0;

	for (size_t i = 0; i < count; i++)
		if (buffers[i] && buffer_is_live(buffers[i]))
			used[found++] = buffers[i];
	return found;
}

static bool grow(uint64_t *held_bytes, uint64_t bytes)
{
	if (!card_take(excess(bytes, *held_bytes)))
		return false;
	*held_bytes = max_u64(*held_bytes, bytes);
	return true;
}

static cl_int take_from_card(cl_command_queue queue, const struct request *request)
{
	uint64_t frame_bytes = request->kernel ? request->kernel->frame_bytes : 0;
	cl_mem buffers[MOST_ARGUMENTS];

	if (!grow(&queue->object.context->card_bytes,
	          CARD_CONTEXT_BYTES + excess(frame_bytes, KIB) * 2048 * CARD_UNITS))
		return CL_OUT_OF_HOST_MEMORY; /* as an H200 does */
	for (size_t i = live_buffers(request, buffers); i-- > 0;)
		if (!grow(&buffers[i]->card_bytes, card_buffer_bytes(buffers[i]->bytes)))
			return CL_MEM_OBJECT_ALLOCATION_FAILURE;
	return CL_SUCCESS;
}

static void hold(cl_event command, void *handle)
{
	object_hold(handle);
	command->held[command->held_count++] = handle;
}

static void run_kernel(cl_mem first_buffer)
{
	cl_uint word;

	if (first_buffer->bytes < sizeof word)
		return;
	memcpy(&word, buffer_storage(first_buffer), sizeof word);
	word++;
	memcpy(buffer_storage(first_buffer), &word, sizeof word);
}

static cl_event new_command(cl_command_queue queue, const struct request *request,
                            cl_uint wait_count, const cl_event *waits)
{
	cl_event command = object_new(KIND_EVENT, sizeof *command, queue);
	bool synchronizes =
		request->type == CL_COMMAND_MARKER || request->type == CL_COMMAND_BARRIER;
	cl_mem buffers[MOST_ARGUMENTS];
	size_t buffer_count = live_buffers(request, buffers);
	size_t holds = buffer_count + wait_count + (queue->barrier != NULL);

	command->queue = queue;
	command->type = request->type;
	command->after_all = is_in_order(queue) || (synchronizes && !wait_count);
	command->held =
		holds > INLINE_HOLDS ? heap_take(holds * sizeof(void *)) : command->inline_held;
	for (cl_uint i = 0; i < wait_count; i++) {
		waits[i]->awaited = true;
		hold(command, waits[i]);
	}
	if (queue->barrier)
		hold(command, queue->barrier);
	if (request->type == CL_COMMAND_BARRIER && !is_in_order(queue))
		queue->barrier = command;
	for (size_t i = 0; i < buffer_count; i++) {
		buffer_storage(buffers[i]);
		hold(command, buffers[i]);
	}
	if (request->kernel && buffer_count)
		run_kernel(buffers[0]);
	return command;
}

cl_int enqueue(cl_command_queue queue, struct request request, WAIT_PARAMETERS)
{
	driver_lock();

	cl_int status = refusal(queue, &request, wait_count, waits);

	if (status == CL_SUCCESS && script.is_card)
		status = take_from_card(queue, &request);
	if (status == CL_SUCCESS) {
		cl_event command = new_command(queue, &request, wait_count, waits);

		if (event && script.event_bytes)
			command->event_payload = heap_take(script.event_bytes);
		device_accept(command);
		if (request.blocking)
			device_wait(command);
		if (event)
			*event = command;
		else
			object_release(command);
	}
	driver_unlock();
	return status;
}

/* Where those bytes of the buffer are, or NULL if it has no such bytes. */
static char *span(cl_mem buffer, size_t offset, size_t bytes)
{
	char *start = NULL;

	driver_lock();
	if (object_is(buffer, KIND_BUFFER) && offset <= buffer->bytes &&
	    bytes <= buffer->bytes - offset)
		start = buffer_storage(buffer) + offset;
	driver_unlock();
	return start;
}

static cl_int transfer(cl_command_queue queue, struct request request, void *to, const void *from,
                       size_t bytes, WAIT_PARAMETERS)
{
	if (!to || !from)
		return CL_INVALID_VALUE;
	driver_lock();
	memmove(to, from, bytes);
	driver_unlock();
	return enqueue(queue, request, WAITS);
}

static void fill_pattern(void *to, size_t bytes, const void *pattern, size_t pattern_bytes)
{
	driver_lock();
	for (size_t at = 0; pattern_bytes && at + pattern_bytes <= bytes; at += pattern_bytes)
		memcpy((char *)to + at, pattern, pattern_bytes);
	driver_unlock();
}

static cl_int CL_API_CALL launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                 const size_t *offset, const size_t *global, const size_t *local,
                                 WAIT_PARAMETERS)
{
	size_t largest;
	size_t group = 1;

	if (dimensions < 1 || dimensions > 3)
		return CL_INVALID_WORK_DIMENSION;
	if (!global)
		return CL_INVALID_GLOBAL_WORK_SIZE;
	dispatch.clGetDeviceInfo(the_device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof largest,
	                         &largest, NULL);
	for (cl_uint i = 0; local && i < dimensions; i++)
		group *= local[i];
	if (group > largest)
		return CL_INVALID_WORK_GROUP_SIZE;
	return enqueue(queue,
	               (struct request){ .type = CL_COMMAND_NDRANGE_KERNEL, .kernel = kernel },
	               WAITS);
}

static cl_int CL_API_CALL task(cl_command_queue queue, cl_kernel kernel, WAIT_PARAMETERS)
{
	return launch(queue, kernel, 1, NULL, &(size_t){ 1 }, NULL, WAITS);
}

static struct request on_buffer(cl_command_type type, cl_mem buffer, cl_bool blocking)
{
	return (struct request){ .type = type, .blocking = blocking, .buffers = { buffer } };
}

static cl_int CL_API_CALL read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                      size_t offset, size_t bytes, void *to, WAIT_PARAMETERS)
{
	return transfer(queue, on_buffer(CL_COMMAND_READ_BUFFER, buffer, blocking), to,
	                span(buffer, offset, bytes), bytes, WAITS);
}

static cl_int CL_API_CALL write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                       size_t offset, size_t bytes, const void *from,
                                       WAIT_PARAMETERS)
{
	return transfer(queue, on_buffer(CL_COMMAND_WRITE_BUFFER, buffer, blocking),
	                span(buffer, offset, bytes), from, bytes, WAITS);
}

static cl_int CL_API_CALL copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to,
                                      size_t from_offset, size_t to_offset, size_t bytes,
                                      WAIT_PARAMETERS)
{
	struct request request = { .type = CL_COMMAND_COPY_BUFFER, .buffers = { from, to } };

	return transfer(queue, request, span(to, to_offset, bytes), span(from, from_offset, bytes),
	                bytes, WAITS);
}

static cl_int CL_API_CALL fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                                      size_t pattern_bytes, size_t offset, size_t bytes,
                                      WAIT_PARAMETERS)
{
	char *to = span(buffer, offset, bytes);

	if (!to || !pattern)
		return CL_INVALID_VALUE;
	fill_pattern(to, bytes, pattern, pattern_bytes);
	return enqueue(queue, on_buffer(CL_COMMAND_FILL_BUFFER, buffer, CL_FALSE), WAITS);
}

static void *CL_API_CALL map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                    cl_map_flags flags, size_t offset, size_t bytes,
                                    WAIT_PARAMETERS, cl_int *status_out)
{
	char *start = span(buffer, offset, bytes);
	cl_int status =
		start ? enqueue(queue, on_buffer(CL_COMMAND_MAP_BUFFER, buffer, blocking), WAITS)
		      : CL_INVALID_VALUE;

	set_status(status_out, status);
	return status == CL_SUCCESS ? start : NULL;
}

static cl_int CL_API_CALL unmap(cl_command_queue queue, cl_mem buffer, void *start, WAIT_PARAMETERS)
{
	return enqueue(queue, on_buffer(CL_COMMAND_UNMAP_MEM_OBJECT, buffer, CL_FALSE), WAITS);
}

static cl_int CL_API_CALL svm_copy(cl_command_queue queue, cl_bool blocking, void *to,
                                   const void *from, size_t bytes, WAIT_PARAMETERS)
{
	return transfer(queue, on_buffer(CL_COMMAND_SVM_MEMCPY, NULL, blocking), to, from, bytes,
	                WAITS);
}

static cl_int CL_API_CALL svm_fill(cl_command_queue queue, void *to, const void *pattern,
                                   size_t pattern_bytes, size_t bytes, WAIT_PARAMETERS)
{
	fill_pattern(to, bytes, pattern, pattern_bytes);
	return enqueue(queue, (struct request){ .type = CL_COMMAND_SVM_MEMFILL }, WAITS);
}

static cl_int CL_API_CALL marker(cl_command_queue queue, WAIT_PARAMETERS)
{
	return enqueue(queue, (struct request){ .type = CL_COMMAND_MARKER }, WAITS);
}

static cl_int CL_API_CALL barrier(cl_command_queue queue, WAIT_PARAMETERS)
{
	return enqueue(queue, (struct request){ .type = CL_COMMAND_BARRIER }, WAITS);
}

static cl_int CL_API_CALL old_marker(cl_command_queue queue, cl_event *event)
{
	return event ? marker(queue, 0, NULL, event) : CL_INVALID_VALUE;
}

static cl_int CL_API_CALL old_barrier(cl_command_queue queue)
{
	return barrier(queue, 0, NULL, NULL);
}

void enqueue_install(void)
{
	dispatch.clEnqueueNDRangeKernel = launch;
	dispatch.clEnqueueTask = task;
	dispatch.clEnqueueReadBuffer = read_buffer;
	dispatch.clEnqueueWriteBuffer = write_buffer;
	dispatch.clEnqueueCopyBuffer = copy_buffer;
	dispatch.clEnqueueFillBuffer = fill_buffer;
	dispatch.clEnqueueMapBuffer = map_buffer;
	dispatch.clEnqueueUnmapMemObject = unmap;
	dispatch.clEnqueueSVMMemcpy = svm_copy;
	dispatch.clEnqueueSVMMemFill = svm_fill;
	dispatch.clEnqueueMarkerWithWaitList = marker;
	dispatch.clEnqueueBarrierWithWaitList = barrier;
	dispatch.clEnqueueMarker = old_marker;
	dispatch.clEnqueueBarrier = old_barrier;
}
