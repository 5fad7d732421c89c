/* The handles of storage: buffers, images and pipes, and the addresses of SVM and USM. A view has
 * no storage of its own, and keeps another's. It is a sub-buffer, an image that is made from a
 * buffer or an image, or a buffer over SVM. The program's threads, holding no lock. */
#pragma once

#include "memory/pointer.h"
#include "memory/storage.h"

struct buffer {
	struct holding holding;
	struct storage *_Atomic storage;   /* NULL until the record has been filled in */
	_Atomic uint64_t stamp;            /* of its last use */
	struct mappings *_Atomic mappings; /* NULL until it is mapped */
	struct pointer *pointers;
	struct storage own;
};

struct buffer_origin {
	cl_context context;
	struct wish wish;
	cl_mem parent;
	const void *host;
	const cl_mem_properties *properties;
	cl_device_id device; /* where the call names one */
	uint64_t bytes;      /* 0 to ask the driver */
	bool is_plain;       /* a buffer, whose size the program gave */
	bool has_room;       /* room.c's, like the next */
	bool is_refused;
};

/* A card's driver keeps the contents that a buffer is made with only until its first use, so that
 * copy must be followed. Gives its least size if it may be small, and otherwise 0. Under a KiB it
 * is among the driver's records, and is taken to last as they do. */
static inline uint64_t buffer_passing_bytes(const struct buffer_origin *origin)
{
	return origin->wish.flags & CL_MEM_COPY_HOST_PTR && origin->bytes < HEAP_LARGE_BYTES &&
	                       PEEK(any_device_memory)
	               ? max_u64(origin->bytes, KIB)
	               : 0;
}

/* What a new handle would be a view of, or NULL. */
struct buffer *buffer_parent(const struct buffer_origin *origin);

/* A bit for each device that could come to hold it. `only` is set where that is one. */
uint32_t buffer_devices(const struct buffer_origin *origin, const struct context *context,
                        const struct device **only);

/* Ends the creation. `handle` is an address for SVM and USM, and may be NULL. */
void buffer_add(enum object_kind kind, const void *handle, const struct buffer_origin *origin,
                struct creation *creation);

/* Both come before the call is forwarded, and give the pile of storage that it releases, or NULL.
 * With a queue, SVM lasts until the command that is to come there. */
struct pile *buffer_release(cl_mem handle);
struct pile *buffer_free(const void *address, cl_command_queue queue);

/* For one that holding.h has left to be ended, or NULL. */
void buffer_end(struct holding *holding);

/* Gives `address`, which is NULL where the map failed. */
void *buffer_note_map(cl_command_queue queue, cl_mem handle, void *address, uint64_t bytes);
void buffer_note_unmap(cl_mem handle, const void *address);

void buffer_stamp(struct buffer *buffer, uint64_t stamp, enum access access);

/* The one call for a use, by the command that brings the queue's count to `commands`. */
static ALWAYS_INLINE void buffer_use(struct buffer *buffer, struct queue *queue, uint64_t commands,
                                     uint64_t stamp, enum access access, bool is_repeat)
{
	if (!is_repeat || PEEK(buffer->stamp) != stamp)
		buffer_stamp(buffer, stamp, access);
	uses_note(&PEEK(buffer->storage)->life.uses, queue, commands);
}

/* NULL unless the record is filled in. */
static inline struct buffer *buffer_if_ready(struct buffer *buffer)
{
	return buffer && atomic_load_explicit(&buffer->storage, memory_order_acquire) ? buffer
	                                                                              : NULL;
}

/* These three may be given any value at all. */
static inline struct buffer *buffer_find(struct thread *thread, cl_mem handle)
{
	return buffer_if_ready(object_find(thread, OBJECT_BUFFER, handle));
}

static inline struct buffer *buffer_find_slowly(const void *handle)
{
	return buffer_if_ready(object_find_slowly(OBJECT_BUFFER, handle));
}

static inline struct buffer *buffer_at(const void *address)
{
	return pointer_find(SPACE_SHARED, (uintptr_t)address);
}

/* A reference that does not keep it. A new buffer may have both the handle and the record of a
 * released one, and then takes its place. */
struct buffer_ref {
	struct buffer *buffer;
	const void *handle;
};

static inline struct buffer_ref buffer_refer(struct buffer *buffer)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (struct buffer_ref){ buffer,
		                    buffer ? (void *)PEEK(buffer->holding.object.node.key) : NULL };
}

static inline struct buffer *buffer_follow(struct buffer_ref reference)
{
	return reference.buffer && object_is(&reference.buffer->holding.object, reference.handle)
	               ? buffer_if_ready(reference.buffer)
	               : NULL;
}

/* The lowest and the highest handle that any buffer has had. */
extern _Atomic uint64_t buffers_from;
extern _Atomic uint64_t buffers_to;

/* It rules out nearly any number without a look-up. */
static inline bool buffer_may_be(const void *value)
{
	return (uintptr_t)value >= PEEK(buffers_from) && (uintptr_t)value <= PEEK(buffers_to);
}
