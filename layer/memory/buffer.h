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

static inline void buffer_note_need(struct buffer *buffer)
{
	object_note_use(&buffer->holding.object);
	if (buffer->is_view)
		object_note_use(&buffer_storage(buffer)->holding.object);
}

static inline bool buffer_is_ready(const struct buffer *buffer)
{
	return buffer && atomic_load_explicit(&buffer->is_ready, memory_order_acquire);
}

/* The lowest and the highest handle that any buffer has had. */
extern _Atomic uint64_t buffers_from;
extern _Atomic uint64_t buffers_to;

/* It rules out nearly any number without a look-up. */
static inline bool buffer_may_be(const void *value)
{
	return (uintptr_t)value >= PEEK(buffers_from) && (uintptr_t)value <= PEEK(buffers_to);
}

/* A bit for each device on which a use would change nothing about its storage. */
static inline uint32_t buffer_settled_on(struct buffer *buffer)
{
	const struct buffer *storage = buffer_storage(buffer);

	if (!PEEK(storage->settled))
		return 0;
	return storage->is_host_only ? UINT32_MAX : PEEK(storage->holding.placed);
}

/* Whether its first use may allocate its storage in a block that a glance would not list. */
static inline bool buffer_needs_listing(struct buffer *buffer)
{
	const struct buffer *storage = buffer ? buffer_storage(buffer) : NULL;

	return storage && !PEEK(storage->settled) && storage->holding.bytes < HEAP_LARGE_BYTES;
}

static inline struct buffer *buffer_find(struct thread *thread, cl_mem handle)
{
	struct buffer *buffer = object_find(thread, OBJECT_BUFFER, handle);

	return buffer_is_ready(buffer) ? buffer : NULL;
}
