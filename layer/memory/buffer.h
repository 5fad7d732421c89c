/* Storage: buffers, images, pipes, SVM and USM. A sub-buffer, or an image that is made from a
 * buffer, is a view, which keeps the storage of another. The program's threads. */
#pragma once

#include "memory/uses.h"
#include "object/holding.h"

struct buffer {
	struct holding holding;
	struct uses uses;
	struct mappings *_Atomic mappings; /* NULL until it is mapped */
	atomic_bool is_ready;              /* the record has been filled in */
	atomic_bool
		settled; /* it has host storage, or has been used and so had its chance of some */
	bool is_view;
	bool is_lent;      /* its contents are in the program's memory, or in OpenGL's */
	bool is_host_only; /* no device holds a copy */
};

struct buffer_origin {
	cl_context context;
	cl_mem_flags flags;
	cl_mem parent;
	cl_device_id device; /* where the call names one */
	uint64_t bytes;      /* 0 to ask the driver */
	bool is_foreign;     /* its storage is OpenGL's or EGL's, or imported */
	bool is_host_only;
	bool is_plain; /* a buffer, whose size the program gave */
	bool has_room; /* room.c's */
};

/* A device that uses the host's memory counts all that any discrete one might hold. `device` may be
 * NULL. */
bool buffer_stays_on_host(const struct buffer_origin *origin, const struct device *device);

/* Ends the creation. Gives NULL if `handle` is. */
struct buffer *buffer_add(const struct object_class *class, const void *handle,
                          const struct buffer_origin *origin, struct creation *creation);

extern const struct object_class buffer_class;

/* Gives `address`, which is NULL where the map failed. */
void *buffer_note_map(cl_command_queue queue, cl_mem handle, void *address, uint64_t bytes);
void buffer_note_unmap(cl_mem handle, const void *address);

/* For the first use on a device. Finds storage that the driver allocated then among a command's
 * blocks, takes it out of the list, and gives its bytes. */
uint64_t buffer_settle(struct buffer *storage, const struct device *device,
                       struct heap_scope *scope);

static inline struct buffer *buffer_storage(struct buffer *buffer)
{
	while (buffer->is_view)
		buffer = (struct buffer *)buffer->holding.keeps;
	return buffer;
}

/* Gives the bytes that buffer_settle does. */
static inline uint64_t buffer_note_use(struct buffer *buffer, struct queue *queue,
                                       uint64_t commands, struct heap_scope *scope)
{
	struct buffer *storage = buffer_storage(buffer);
	bool is_placed =
		PEEK(storage->holding.placed) >> queue->device->index % DEVICES_COUNTED & 1;

	uses_note(&storage->uses, queue, commands);
	object_note_use(&buffer->holding.object);
	if (storage != buffer)
		object_note_use(&storage->holding.object);
	return PEEK(storage->settled) && (is_placed || storage->is_host_only)
	               ? 0
	               : buffer_settle(storage, queue->device, scope);
}

static inline bool buffer_is_ready(const struct buffer *buffer)
{
	return buffer && atomic_load_explicit(&buffer->is_ready, memory_order_acquire);
}

static inline struct buffer *buffer_find(struct thread *thread, cl_mem handle)
{
	struct buffer *buffer = object_find(thread, OBJECT_BUFFER, handle);

	return buffer_is_ready(buffer) ? buffer : NULL;
}
