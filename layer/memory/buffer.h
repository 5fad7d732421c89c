/* Memory objects: buffers, images and pipes, and the storage behind them. The program's threads. */
#pragma once

#include "heap/scope.h"
#include "memory/mapping.h"
#include "memory/uses.h"
#include "object/object.h"

/* Shared by a buffer and its views: sub-buffers, and images made from it. */
struct storage {
	const void *block; /* in the driver's heap, if it is large enough to be followed */
	_Atomic uint64_t holders;
	uint64_t bytes;
	uint64_t own_bytes; /* 0 where the program lends the memory */
	bool on_device;
	_Atomic uint64_t host_bytes;
	atomic_bool
		settled; /* it has storage, or has been used and so had its chance to get some */
	struct uses uses;
};

struct buffer {
	struct object object;
	struct storage *storage;
	uint64_t bytes;
	struct mappings mappings;
};

struct buffer_counts {
	_Atomic uint64_t host_bytes; /* of live buffers, like the next */
	_Atomic uint64_t device_bytes;
};

extern struct buffer_counts buffer_counts;

struct buffer_origin {
	cl_context context;
	cl_mem_flags flags;
	cl_mem parent;
	uint64_t bytes;  /* 0 to ask the driver */
	bool is_foreign; /* its storage is OpenGL's or EGL's */
};

/* `host_bytes` is what the driver allocated as it made the object, in the blocks of `scope`. */
void buffer_add(cl_mem handle, const struct buffer_origin *origin, uint64_t host_bytes,
                const struct heap_scope *scope);

/* Gives `address`, which is NULL where the map failed. */
void *buffer_note_map(cl_command_queue queue, cl_mem handle, void *address, uint64_t bytes);
void buffer_note_unmap(cl_mem handle, const void *address);

/* Finds storage that the driver allocated at first use among a command's blocks, and takes it out
 * of the list. Gives its bytes. */
uint64_t buffer_claim_storage(struct buffer *buffer, struct heap_scope *scope);

static inline void buffer_note_use(struct buffer *buffer, struct queue *queue, uint64_t commands)
{
	uses_note(&buffer->storage->uses, queue, commands);
	object_note_use(&buffer->object, OBJECT_BUFFER);
}

/* NULL also while the record is still being filled in. */
static inline struct buffer *buffer_find(struct thread *thread, cl_mem handle)
{
	struct buffer *buffer = object_find(thread, OBJECT_BUFFER, handle);

	return buffer && buffer->storage ? buffer : NULL;
}
