#include "memory/buffer.h"

#include "memory/mapping.h"
#include "memory/pinning.h"
#include "object/gauge.h"
#include "object/packing.h"
#include "queue/registry.h"
#include "store/pool.h"

#define HOST_POINTER_FLAGS (CL_MEM_ALLOC_HOST_PTR | CL_MEM_USE_HOST_PTR)

_Atomic uint64_t buffers_from = UINT64_MAX;
_Atomic uint64_t buffers_to;

static struct pool mappings_pool = { .item_bytes = sizeof(struct mappings) };

inline struct buffer *buffer_parent(const struct buffer_origin *origin)
{
	if (origin->parent)
		return buffer_find_slowly(origin->parent);
	return origin->wish.flags & CL_MEM_USE_HOST_PTR ? buffer_at(origin->host) : NULL;
}

ALWAYS_INLINE uint32_t buffer_devices(const struct buffer_origin *origin,
                                      const struct context *context, const struct device **only)
{
	if (origin->device)
		return (*only = device_find(origin->device)) ? (*only)->bit : 0;

	struct context_devices devices =
		context ? context->devices : context_ask_devices(origin->context);

	*only = devices.all & (devices.all - 1) ? NULL : devices.first;
	return devices.all;
}

/* `handle` is the one that is about to get its last release, or NULL. */
static ALWAYS_INLINE void end(struct holding *holding, cl_mem handle)
{
	for (struct buffer *buffer; (buffer = (struct buffer *)holding); handle = NULL) {
		struct mappings *mappings = PEEK(buffer->mappings);

		if (mappings) {
			mappings_abandon(mappings, holding->bytes);
			pool_give(&mappings_pool, mappings);
		}
		if (buffer->pointers)
			pointers_remove(&buffer->pointers);
		if (PEEK(buffer->storage) == &buffer->own) {
			this_thread.storage_releases++;
			pinning_release(&buffer->own, handle);
			return;
		}
		holding = holding_end(holding);
	}
}

__attribute__((noinline)) void buffer_end(struct holding *holding)
{
	end(holding, NULL);
}

/* Behind a user event, a driver may not yet have taken the memory that it will. */
static void watch_peak(void)
{
	if (!PEEK(gates_shut))
		gauges_watch();
}

struct pile *buffer_release(cl_mem handle)
{
	watch_peak();

	struct buffer *buffer = (struct buffer *)holding_release(OBJECT_BUFFER, handle);
	struct pile *pile = buffer && buffer->own.holding ? storage_pile(&buffer->own) : NULL;

	end((struct holding *)buffer, handle);
	return pile;
}

struct pile *buffer_free(const void *address, cl_command_queue queue)
{
	struct thread *thread = thread_enter();
	struct buffer *buffer =
		thread ? buffer_if_ready(object_find(thread, OBJECT_SVM, address)) : NULL;
	struct queue *later = queue ? queue_find(thread, queue) : NULL;

	if (!buffer)
		return NULL;

	struct pile *pile = storage_pile(&buffer->own);

	watch_peak();
	lock_take(&owners_lock, RANK_OWNERS);
	history_release(&buffer->own.life);
	lock_drop(&owners_lock);
	/* A free waits for no command, so its last ones must have ended. */
	uses_clear(&buffer->own.life.uses);
	if (later)
		uses_note(&buffer->own.life.uses, later, tally_count(&later->counts.tally) + 1);
	buffer_end(holding_release(OBJECT_SVM, address));
	return pile;
}

static uint64_t ask_image(const void *handle, cl_image_info name)
{
	size_t value = 0;

	next.clGetImageInfo((cl_mem)handle, name, sizeof value, &value, NULL);
	return value;
}

static uint64_t image_bytes(const void *handle)
{
	return packing_image_bytes(
		ask_image(handle, CL_IMAGE_WIDTH) * ask_image(handle, CL_IMAGE_ELEMENT_SIZE),
		ask_image(handle, CL_IMAGE_HEIGHT), ask_image(handle, CL_IMAGE_DEPTH),
		ask_image(handle, CL_IMAGE_ARRAY_SIZE));
}

ALWAYS_INLINE void buffer_add(enum object_kind kind, const void *handle,
                              const struct buffer_origin *origin, struct creation *creation)
{
	bool is_made = handle && creation->thread;
	bool is_pointer = kind == OBJECT_SVM;
	size_t bytes = origin->bytes;

	creation_end(creation);
	/* A copy of the host's data would be needed in any case. */
	if (is_made && !(origin->wish.flags & CL_MEM_COPY_HOST_PTR))
		handling_end(creation->handling);
	if (is_made && !bytes && !is_pointer)
		next.clGetMemObjectInfo((cl_mem)handle, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);

	struct buffer *parent = is_made && !is_pointer ? buffer_parent(origin) : NULL;
	struct context *context = context_find(creation, origin->context);
	struct buffer *buffer = holding_add(kind, sizeof *buffer, handle, creation,
	                                    parent ? &parent->holding : (struct holding *)context,
	                                    origin->parent && !parent ? 0 : bytes);
	const struct device *device = NULL;
	struct wish wish = origin->wish;

	if (creation->displaced)
		buffer_end(creation->displaced);
	if (!buffer)
		return;
	if (parent) {
		lock_take(&owners_lock, RANK_OWNERS);
		history_advance();
		lock_drop(&owners_lock);
		PEEK(parent->storage)->life.traits |= LIFE_VIEWS;
	} else {
		if (!origin->parent)
			buffer_devices(origin, context, &device);
		if (creation->pile->owner->key.cause == OWNER_IMAGE && context && context->seats &&
		    context->devices.first->driver->card)
			wish.image_grains = (uint32_t)(image_bytes(handle) / IMAGE_GRAIN_BYTES);
		storage_start(&buffer->own, &buffer->holding, wish, device, creation);
	}
	PUBLISH(buffer->storage, parent ? PEEK(parent->storage) : &buffer->own);
	if (is_pointer) {
		pointer_add(&buffer->pointers, SPACE_SHARED, (uintptr_t)handle, bytes, buffer);
	} else {
		counter_lower(&buffers_from, (uintptr_t)handle);
		counter_raise(&buffers_to, (uintptr_t)handle);
	}
	objects_watch(kind, STEP_LARGE);
}

void buffer_stamp(struct buffer *buffer, uint64_t stamp, enum access access)
{
	struct storage *storage = PEEK(buffer->storage);

	POKE(buffer->stamp, stamp);
	storage_use(storage, stamp, access);
	object_note_use(&buffer->holding.object);
	if (storage != &buffer->own)
		object_note_use(&storage->holding->object);
}

void *buffer_note_map(cl_command_queue queue, cl_mem handle, void *address, uint64_t bytes)
{
	struct thread *thread = address ? thread_enter() : NULL;
	struct buffer *buffer = thread ? buffer_find(thread, handle) : NULL;
	const struct queue *mapper = queue_find(thread, queue);
	struct mappings *made = buffer && !buffer->mappings ? pool_take(&mappings_pool) : NULL;

	if (buffer && mapper && mapper->device->has_own_memory &&
	    PEEK(buffer->storage)->wish.flags & HOST_POINTER_FLAGS)
		pointer_add(&buffer->pointers, SPACE_LOCKED, (uintptr_t)address, bytes, buffer);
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
