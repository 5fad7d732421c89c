#include "memory/buffer.h"

#include "memory/mapping.h"
#include "memory/pinning.h"
#include "object/context.h"
#include "queue/registry.h"
#include "store/pool.h"

#define PAGE_BYTES (4 * KIB)
#define ALIGNMENT_BYTES 128

_Atomic uint64_t buffers_from = UINT64_MAX;
_Atomic uint64_t buffers_to;

static struct pool mappings_pool = { .item_bytes = sizeof(struct mappings) };

/* The most that a driver is taken to allocate for a buffer's contents. */
static uint64_t padded(uint64_t bytes)
{
	return bytes < PAGE_BYTES ? bytes + ALIGNMENT_BYTES : bytes + 2 * PAGE_BYTES + bytes / 8;
}

static void end(struct object *object, const void *handle)
{
	struct buffer *buffer = (struct buffer *)object;
	struct mappings *mappings = PEEK(buffer->mappings);

	if (mappings) {
		mappings_abandon(mappings, buffer->holding.bytes);
		pool_give(&mappings_pool, mappings);
	}
	holding_release(object, handle);
}

const struct object_class buffer_class = { OBJECT_BUFFER, sizeof(struct buffer), end };

static void linger(struct holding *holding, const void *handle)
{
	struct buffer *storage = (struct buffer *)holding;

	storage_release(holding, &storage->uses, storage->is_lent ? 0 : holding->bytes,
	                holding->object.kind == OBJECT_BUFFER ? (cl_mem)handle : NULL);
}

/* A copy of a buffer that belongs on the device may be freed long before the buffer. */
static void note_storage(struct buffer *storage, const struct heap_block *block, bool on_device)
{
	bool followed = !block->bytes || block->bytes >= HEAP_LARGE_BYTES;

	if (followed && storage->holding.account && on_device == !block->bytes &&
	    block->requested_bytes >= storage->holding.bytes)
		storage->holding.account->storage = block->address;
}

static bool is_in_own_memory(const struct buffer *storage, const struct device *device)
{
	return device && device->has_own_memory && !storage->is_host_only;
}

bool buffer_stays_on_host(const struct buffer_origin *origin, const struct device *device)
{
	bool asks_for_host = origin->flags & (CL_MEM_ALLOC_HOST_PTR | CL_MEM_SVM_FINE_GRAIN_BUFFER);

	return origin->is_foreign || origin->is_host_only ||
	       (asks_for_host && device && device->has_own_memory &&
	        !device->driver->mirrors_host_memory);
}

static void place(struct buffer *storage, const struct buffer_origin *origin,
                  const struct device *device)
{
	storage->is_host_only = buffer_stays_on_host(origin, device);
	storage->is_lent = origin->is_foreign || (origin->flags & CL_MEM_USE_HOST_PTR &&
	                                          !is_in_own_memory(storage, device));
	if (storage->is_host_only || !device)
		return;
	if (device->driver->places_at_first_use)
		holding_reserve(&storage->holding, device);
	else
		holding_place(&storage->holding, device);
}

struct buffer *buffer_add(const struct object_class *class, const void *handle,
                          const struct buffer_origin *origin, struct creation *creation)
{
	size_t bytes = origin->bytes;

	creation_end(creation);
	if (handle && creation->thread && !bytes && class->kind == OBJECT_BUFFER)
		next.clGetMemObjectInfo((cl_mem)handle, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
	if (!PEEK(holding_linger))
		holding_linger = linger;

	struct buffer *parent = creation->thread && origin->parent
	                                ? buffer_find(creation->thread, origin->parent)
	                                : NULL;
	struct context *context = context_find(creation, origin->context);
	struct buffer *buffer = holding_add(class, handle, creation,
	                                    parent ? &parent->holding : (struct holding *)context,
	                                    origin->parent && !parent ? 0 : bytes);

	if (!buffer)
		return NULL;
	counter_lower(&buffers_from, (uintptr_t)handle);
	counter_raise(&buffers_to, (uintptr_t)handle);
	buffer->is_view = parent != NULL;
	if (!parent) {
		const struct device *device = origin->device ? device_find(origin->device)
		                              : context      ? context->only_device
		                                             : NULL;

		place(buffer, origin, device);
		POKE(buffer->settled,
		     creation->bytes >= bytes + (bytes < PAGE_BYTES ? PAGE_BYTES : 0));
		for (unsigned i = 0; !buffer->is_lent && i < creation->scope.count; i++)
			note_storage(buffer, &creation->scope.blocks[i],
			             is_in_own_memory(buffer, device));
	}
	atomic_store_explicit(&buffer->is_ready, true, memory_order_release);
	objects_watch(class->kind, STEP_LARGE);
	return buffer;
}

void *buffer_note_map(cl_command_queue queue, cl_mem handle, void *address, uint64_t bytes)
{
	struct thread *thread = address ? thread_enter() : NULL;
	struct buffer *buffer = thread ? buffer_find(thread, handle) : NULL;
	const struct queue *mapper = queue_find(thread, queue);
	struct mappings *made = buffer && !buffer->mappings ? pool_take(&mappings_pool) : NULL;

	if (made &&
	    !atomic_compare_exchange_strong(&buffer->mappings, &(struct mappings *){ NULL }, made))
		pool_give(&mappings_pool, made);
	if (buffer && !buffer->mappings)
		layer_out_of_memory();
	else if (buffer)
		mapping_open(buffer->mappings, buffer->holding.bytes, address, bytes,
		             mapper ? PEEK(mapper->id) : 0);
	return address;
}

void buffer_note_unmap(cl_mem handle, const void *address)
{
	struct buffer *buffer = object_find_slowly(OBJECT_BUFFER, handle);

	if (buffer && buffer->mappings)
		mapping_close(buffer->mappings, buffer->holding.bytes, address);
}

uint64_t buffer_settle(struct buffer *storage, const struct device *device,
                       struct heap_scope *scope)
{
	uint64_t bytes = storage->holding.bytes;

	if (!storage->is_host_only)
		holding_place(&storage->holding, device);
	if (atomic_exchange(&storage->settled, true) || !bytes)
		return 0;
	for (unsigned i = 0; i < scope->count; i++) {
		struct heap_block block = scope->blocks[i];

		/* A command's own blocks are small too, so a small buffer must match closely. */
		if (block.requested_bytes < bytes || block.requested_bytes >= padded(bytes) ||
		    (bytes < PAGE_BYTES && (uintptr_t)block.address % ALIGNMENT_BYTES != 0))
			continue;
		holding_take_block(&storage->holding, &block, heap_follows(scope, &block));
		scope->blocks[i] = scope->blocks[--scope->count];
		note_storage(storage, &block, is_in_own_memory(storage, device));
		return block.bytes;
	}
	return 0;
}
