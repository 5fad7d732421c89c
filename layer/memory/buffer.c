#include "memory/buffer.h"

#include "kernel/program.h"
#include "memory/mapping.h"
#include "queue/pin.h"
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

static void release_storage(struct storage *storage, const struct object *last_holder)
{
	if (atomic_fetch_sub(&storage->holders, 1) != 1)
		return;

	struct queue *queue =
		queue_hold((struct queue_ref){ storage->last_queue, storage->last_queue_id });
	struct pin_request pin = {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		.handle = (cl_mem)PEEK(last_holder->node.key),
		.block = storage->block,
		.last_use = storage->last_use,
		.bytes = storage->own_bytes,
		.host_bytes = min_u64(storage->host_bytes, storage->own_bytes),
		.site = last_holder->site,
		.weight = last_holder->weight,
	};

	counter_subtract(&buffer_counts.host_bytes, storage->host_bytes);
	counter_subtract(&buffer_counts.device_bytes, storage->on_device ? storage->bytes : 0);
	pool_give(&storages, storage);
	if (queue && pin.bytes && pin.last_use > PEEK(queue->likely))
		pin_add(queue, &pin);
	queue_let_go(queue);
}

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

	struct buffer *buffer = object_add(OBJECT_BUFFER, handle, own_bytes, own_bytes);

	if (buffer) {
		buffer->bytes = bytes;
		buffer->storage = storage;
	}
}

static void end(void *record)
{
	struct buffer *buffer = record;

	mappings_abandon(buffer);
	if (buffer->storage)
		release_storage(buffer->storage, &buffer->object);
}

const struct object_class buffer_class = { sizeof(struct buffer), end };
_Static_assert(sizeof(struct buffer) <= OBJECT_RECORD_BYTES_MAX, "fits the copy");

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
