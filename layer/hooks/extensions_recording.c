/* Command buffers. */
#include "command/recording.h"
#include "hooks/wrappers.h"
#include "queue/registry.h"

#include <string.h>

/* clUpdateMutableCommandsKHR has had its present form since this version of its extension. */
#define MUTABLE_DISPATCH "cl_khr_command_buffer_mutable_dispatch"
#define PRESENT_VERSION CL_MAKE_VERSION(0, 9, 2)

struct changed_argument {
	cl_uint index;
	size_t bytes;
	const void *value;
};

/* The start of a cl_mutable_dispatch_config_khr. */
struct changed_launch {
	const void *command;
	cl_uint argument_count;
	cl_uint pointer_count;
	cl_uint info_count;
	cl_uint dimensions;
	const struct changed_argument *arguments;
	const struct changed_argument *pointers;
	const struct changed_argument *infos;
};

static struct recording *find(const void *handle)
{
	return object_find_slowly(OBJECT_COMMAND_BUFFER, handle);
}

LIFETIME_WRAPPERS(recording, OBJECT_COMMAND_BUFFER, recording_release(handle))

WRAPPER(void *, create, cl_uint count, const cl_command_queue *queues, const void *properties,
        cl_int *error)
{
	struct creation creation;

	creation_begin(&creation, OBJECT_COMMAND_BUFFER, OWNER_COMMAND_BUFFER, true);

	void *handle = real(count, queues, properties, error);

	recording_add(handle, &creation, count, queues, (struct remapping){ 0 });
	return handle;
}

WRAPPER(void *, remap, void *original, cl_bool automatic, cl_uint count,
        const cl_command_queue *queues, cl_uint command_count, void *const *commands,
        void **new_commands, cl_int *error)
{
	struct creation creation;

	creation_begin(&creation, OBJECT_COMMAND_BUFFER, OWNER_COMMAND_BUFFER, true);

	void *handle = real(original, automatic, count, queues, command_count, commands,
	                    new_commands, error);

	recording_add(handle, &creation, count, queues,
	              (struct remapping){ original, command_count, commands, new_commands });
	return handle;
}

/* Given no queues, it runs on those that it was made for. */
WRAPPER(cl_int, run, cl_uint count, cl_command_queue *queues, void *handle, WAIT_LIST)
{
	struct recording *recording = find(handle);
	cl_command_queue queue = count && queues ? queues[0] : recording ? recording->queue : NULL;

	if (recording)
		object_note_use(&recording->holding.object);
	FORWARD_COMMAND(real(count, queues, handle, FORWARD(command)), COMMAND_BUFFER,
	                .recording = recording);
}

/* The calls that record differ between versions, but each takes the command buffer, a queue and
 * then at most 14 integers or pointers. Its buffers or pointers are among the first three of those,
 * which are only looked up, and never followed. */
#define WORDS(type)                                                                             \
	type a, type b, type c, type d, type e, type f, type g, type h, type i, type j, type k, \
		type l, type m, type n

WRAPPER(cl_int, record, void *handle, void *queue, WORDS(void *))
{
	struct recording *recording = find(handle);
	const void *const words[] = { a, b, c };
	struct heap_scope scope;

	holding_enter((struct holding *)recording, &scope);

	cl_int error = real(handle, queue, WORDS());

	heap_leave(&scope);
	for (size_t at = 0; !error && recording && at < ARRAY_LENGTH(words); at++) {
		struct buffer *buffer = buffer_find_slowly(words[at]);

		recording_note_buffer(recording, buffer ? buffer : buffer_at(words[at]));
	}
	return error;
}

WRAPPER(cl_int, record_launch, void *handle, void *queue, const void *properties, cl_kernel kernel,
        cl_uint dimensions, const size_t *offset, const size_t *global, const size_t *local,
        cl_uint wait_count, const void *waits, void *point, void **command)
{
	struct recording *recording = find(handle);
	struct heap_scope scope;

	holding_enter((struct holding *)recording, &scope);

	cl_int error = real(handle, queue, properties, kernel, dimensions, offset, global, local,
	                    wait_count, waits, point, command);

	heap_leave(&scope);
	if (!error && recording)
		recording_note_launch(recording, kernel, command ? *command : NULL);
	return error;
}

WRAPPER(cl_int, finalize, void *handle)
{
	struct heap_scope scope;

	holding_enter((struct holding *)find(handle), &scope);

	cl_int error = real(handle);

	heap_leave(&scope);
	return error;
}

static bool has_present_form(const struct recording *recording)
{
	const struct queue *queue = queue_find(thread_enter(), recording->queue);

	return queue &&
	       device_extension_version(queue->device, MUTABLE_DISPATCH) >= PRESENT_VERSION;
}

static void change(struct recording *recording, const struct changed_launch *launch)
{
	for (cl_uint i = 0; i < launch->argument_count; i++) {
		const struct changed_argument *argument = &launch->arguments[i];
		const void *word = NULL;

		if (argument->value && argument->bytes == sizeof word)
			memcpy(&word, argument->value, sizeof word);
		recording_set_argument(recording, launch->command, argument->index,
		                       buffer_find_slowly(word));
	}
	for (cl_uint i = 0; i < launch->pointer_count; i++)
		recording_set_argument(recording, launch->command, launch->pointers[i].index,
		                       buffer_at(launch->pointers[i].value));
	for (cl_uint i = 0; i < launch->info_count; i++)
		kernel_set_execution_info(launch->infos[i].index, launch->infos[i].bytes,
		                          launch->infos[i].value);
}

/* In its earlier form the second argument was a pointer, and the last. */
WRAPPER(cl_int, update, void *handle, uintptr_t count, const cl_uint *types, const void **changes)
{
	cl_int error = real(handle, count, types, changes);
	struct recording *recording = error ? NULL : find(handle);

	if (!recording)
		return error;

	bool is_known = has_present_form(recording);

	for (cl_uint i = 0; is_known && i < (cl_uint)count; i++) {
		is_known = types[i] == 0;
		if (is_known)
			change(recording, changes[i]);
	}
	if (!is_known)
		traits_of_all |= LIFE_UNSEEN;
	return error;
}

const struct wrapper recording_wrappers[] = {
	WRAPS("clCreateCommandBufferKHR", create),
	WRAPS("clRemapCommandBufferKHR", remap),
	WRAPS("clRetainCommandBufferKHR", retain_recording),
	WRAPS("clReleaseCommandBufferKHR", release_recording),
	WRAPS("clFinalizeCommandBufferKHR", finalize),
	WRAPS("clEnqueueCommandBufferKHR", run),
	WRAPS("clUpdateMutableCommandsKHR", update),
	WRAPS("clCommandNDRangeKernelKHR", record_launch),
	WRAPS("clCommandBarrierWithWaitListKHR", record),
	WRAPS("clCommandCopyBufferKHR", record),
	WRAPS("clCommandCopyBufferRectKHR", record),
	WRAPS("clCommandCopyBufferToImageKHR", record),
	WRAPS("clCommandCopyImageKHR", record),
	WRAPS("clCommandCopyImageToBufferKHR", record),
	WRAPS("clCommandFillBufferKHR", record),
	WRAPS("clCommandFillImageKHR", record),
	WRAPS("clCommandSVMMemcpyKHR", record),
	WRAPS("clCommandSVMMemFillKHR", record),
	WRAPS("clCommandReadBufferPOCL", record),
	WRAPS("clCommandReadBufferRectPOCL", record),
	WRAPS("clCommandReadImagePOCL", record),
	WRAPS("clCommandWriteBufferPOCL", record),
	WRAPS("clCommandWriteBufferRectPOCL", record),
	WRAPS("clCommandWriteImagePOCL", record),
	WRAPS("clCommandSVMMemcpyPOCL", record),
	WRAPS("clCommandSVMMemcpyRectPOCL", record),
	WRAPS("clCommandSVMMemfillPOCL", record),
	WRAPS("clCommandSVMMemfillRectPOCL", record),
	{ NULL, NULL, 0 },
};
