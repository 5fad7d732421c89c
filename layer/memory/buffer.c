#include "memory/buffer.h"

#include "heap/blocks.h"
#include "memory/pinning.h"
#include "object/context.h"
#include "queue/registry.h"
#include "store/pool.h"

#define PAGE_BYTES (4 * KIB)
#define ALIGNMENT_BYTES 128

struct buffer_counts buffer_counts;

static struct pool storages = { .item_bytes = sizeof(struct storage) };

/* The most that a driver is taken to allocate for a buffer's contents. */
static uint64_t padded(uint64_t bytes)
{
	return bytes < PAGE_BYTES ? bytes + ALIGNMENT_BYTES : bytes + 2 * PAGE_BYTES + bytes / 8;
}

static void add_host_bytes(struct storage *storage, uint64_t bytes)
{
	counter_add(&storage->host_bytes, bytes);
	counter_add(&buffer_counts.host_bytes, bytes);
}

static struct storage *make_storage(const struct buffer_origin *origin, uint64_t bytes,
                                    uint64_t host_bytes)
{
	const struct context *context = object_find_slowly(OBJECT_CONTEXT, origin->context);
	struct storage *storage = pool_take(&storages);

	if (!storage)
		return NULL;
	storage->holders = 1;
	storage->bytes = bytes;
	storage->on_device = context && context->has_device_memory && !origin->is_foreign &&
	                     !(origin->flags & CL_MEM_ALLOC_HOST_PTR);
	if (storage->on_device || !(origin->is_foreign || origin->flags & CL_MEM_USE_HOST_PTR))
		storage->own_bytes = bytes;
	storage->settled = host_bytes >= bytes + (bytes < PAGE_BYTES ? PAGE_BYTES : 0);
	add_host_bytes(storage, min_u64(host_bytes, padded(bytes) + PAGE_BYTES));
	if (storage->on_device)
		counter_add(&buffer_counts.device_bytes, bytes);
	return storage;
}

static void end_storage(struct uses *uses)
{
	pool_give(&storages, CONTAINER(uses, struct storage, uses));
}

static void end(void *record)
{
	struct buffer *buffer = record;
	struct storage *storage = buffer->storage;

	mappings_abandon(&buffer->mappings, buffer->bytes);
	if (!storage || atomic_fetch_sub(&storage->holders, 1) != 1)
		return;
	counter_subtract(&buffer_counts.host_bytes, storage->host_bytes);
	counter_subtract(&buffer_counts.device_bytes, storage->on_device ? storage->bytes : 0);
	storage_release(&(struct released_storage){
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		.handle = (cl_mem)PEEK(buffer->object.node.key),
		.block = storage->block,
		.pin = { .site = buffer->object.site,
	                 .weight = buffer->object.weight,
	                 .bytes = storage->own_bytes,
	                 .host_bytes = min_u64(storage->host_bytes, storage->own_bytes) },
		.uses = &storage->uses,
		.end = end_storage,
	});
}

static const struct object_class class = { OBJECT_BUFFER, sizeof(struct buffer), 32, end };
_Static_assert(sizeof(struct buffer) <= OBJECT_RECORD_BYTES_MAX, "fits the copy");

/* A copy of a buffer that belongs on the device may be freed long before the buffer. */
static void note_block(struct storage *storage, const struct heap_block *block)
{
	bool followed = !block->bytes || block->bytes >= HEAP_LARGE_BYTES;

	if (followed && storage->on_device == !block->bytes &&
	    block->requested_bytes >= storage->bytes)
		storage->block = block->address;
}

void buffer_add(cl_mem handle, const struct buffer_origin *origin, uint64_t host_bytes,
                const struct heap_scope *scope)
{
	const struct buffer *parent = object_find_slowly(OBJECT_BUFFER, origin->parent);
	size_t bytes = origin->bytes;

	if (!handle || !layer_on())
		return;
	if (!bytes)
		next.clGetMemObjectInfo(handle, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);

	struct storage *storage = parent ? parent->storage : NULL;
	uint64_t own_bytes = 0;

	if (storage)
		counter_add(&storage->holders, 1);
	else if ((storage = make_storage(origin, origin->parent ? 0 : bytes, host_bytes)))
		own_bytes = storage->own_bytes;
	if (!storage) {
		layer_out_of_memory();
		return;
	}

	for (unsigned i = 0; own_bytes && i < scope->count; i++)
		note_block(storage, &scope->blocks[i]);

	struct buffer *buffer = object_add(&class, handle, own_bytes, own_bytes);

	if (buffer) {
		buffer->bytes = bytes;
		buffer->storage = storage;
	}
}

void *buffer_note_map(cl_command_queue queue, cl_mem handle, void *address, uint64_t bytes)
{
	struct thread *thread = address ? thread_enter() : NULL;
	struct buffer *buffer = thread ? buffer_find(thread, handle) : NULL;
	const struct queue *mapper = queue_find(thread, queue);

	if (buffer)
		mapping_open(&buffer->mappings, buffer->bytes, address, bytes,
		             mapper ? PEEK(mapper->id) : 0);
	return address;
}

void buffer_note_unmap(cl_mem handle, const void *address)
{
	struct buffer *buffer = object_find_slowly(OBJECT_BUFFER, handle);

	if (buffer)
		mapping_close(&buffer->mappings, buffer->bytes, address);
}

uint64_t buffer_claim_storage(struct buffer *buffer, struct heap_scope *scope)
{
	struct storage *storage = buffer->storage;

	if (atomic_exchange(&storage->settled, true))
		return 0;
	for (unsigned i = 0; i < scope->count; i++) {
		struct heap_block block = scope->blocks[i];
		/* A command's own blocks are small too, so a small buffer must match closely. */
		bool fits = block.requested_bytes >= storage->bytes &&
		            block.requested_bytes < padded(storage->bytes) &&
		            (storage->bytes >= PAGE_BYTES ||
		             (uintptr_t)block.address % ALIGNMENT_BYTES == 0);

		if (!fits || !storage->bytes)
			continue;
		if (heap_follows(scope, &block))
			heap_charge(&block, &heap_accounts[ACCOUNT_BUFFERS], block.bytes);
		scope->blocks[i] = scope->blocks[--scope->count];
		add_host_bytes(storage, block.bytes);
		note_block(storage, &block);
		return block.bytes;
	}
	return 0;
}
