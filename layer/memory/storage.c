#include "memory/storage.h"

#include "object/packing.h"
#include "os/residence.h"

#define ALIGNMENT_BYTES 128
#define MEASURED_BYTES (2 * MIB)
/* Looking at pages may take this long, and this part of the run besides. */
#define MEASURING_NS (20 * MILLISECOND_NS)
#define MEASURING_PART 200

_Atomic uint64_t storage_freed_bytes;

inline bool storage_lies_on(const struct wish *wish, const struct device *device)
{
	if (wish->is_foreign || wish->is_host_only || !device)
		return !wish->is_foreign && !wish->is_host_only;

	const struct driver *driver = device->driver;

	return !device->has_own_memory ||
	       !(wish->flags & ((HOST_FLAGS & ~driver->device_flags) | driver->host_flags));
}

static bool is_in_own_memory(const struct storage *storage, const struct device *device)
{
	return device && device->has_own_memory && storage_lies_on(&storage->wish, device);
}

static ALWAYS_INLINE bool is_missing_from(const struct storage *storage,
                                          const struct device *device)
{
	const struct holding *holding = storage->holding;
	bool has_home =
		storage->wish.stays && (PEEK(holding->placed) || holding->object.reserved_on);

	return device->bit & ~PEEK(holding->placed) && storage_lies_on(&storage->wish, device) &&
	       (!has_home || holding->object.reserved_on == device->index + 1);
}

uint64_t storage_arriving_bytes(const struct storage *storage, const struct device *device,
                                bool with_unused)
{
	return is_missing_from(storage, device) &&
	                       (with_unused ||
	                        storage->holding->object.reserved_on != device->index + 1)
	               ? storage->holding->bytes
	               : 0;
}

/* The caller has the lock of owners. */
static ALWAYS_INLINE void put(struct storage *storage, const struct device *device, bool is_placed)
{
	struct holding *holding = storage->holding;

	if (!is_missing_from(storage, device))
		return;

	struct seat *seat = is_placed && holding->bytes ? seat_of(holding, device) : NULL;

	if (seat)
		packing_place(
			&storage->pieces, seat, holding->bytes,
			max_u64(holding->bytes, IMAGE_GRAIN_BYTES * storage->wish.image_grains),
			holding->object.kind == OBJECT_SVM, object_site(&holding->object));
	if (holding_put(holding, device, is_placed))
		history_arrive(&storage->life, device->index, holding->bytes,
		               object_site(&holding->object));
}

/* A copy of storage that belongs on the device may be freed long before the storage is. */
static inline void note_block(struct storage *storage, const struct heap_block *block,
                              const struct device *device)
{
	bool followed = !block->bytes || block->bytes >= HEAP_LARGE_BYTES;

	if (followed && storage->holding->account &&
	    is_in_own_memory(storage, device) == !block->bytes &&
	    block->requested_bytes >= storage->holding->bytes)
		storage->holding->account->storage = block->address;
}

ALWAYS_INLINE void storage_start(struct storage *storage, struct holding *holding, struct wish wish,
                                 const struct device *device, const struct creation *creation)
{
	bool is_pointer = holding->object.kind == OBJECT_SVM;
	bool is_shared =
		wish.is_shared || (is_pointer && wish.flags & CL_MEM_SVM_FINE_GRAIN_BUFFER);

	storage->holding = holding;
	storage->wish = wish;
	POKE(storage->life.traits, (is_pointer ? LIFE_POINTER : 0) | (is_shared ? LIFE_UNSEEN : 0) |
	                                   (wish.flags & CL_MEM_COPY_HOST_PTR ? LIFE_FILLED : 0));
	/* A kernel may wait for what the host is yet to store there. */
	if (is_pointer && wish.flags & CL_MEM_SVM_ATOMICS)
		traits_of_all |= LIFE_GATED;
	storage->is_lent = wish.is_foreign ||
	                   (wish.flags & CL_MEM_USE_HOST_PTR && !is_in_own_memory(storage, device));
	lock_take(&owners_lock, RANK_OWNERS);
	storage->life.made = history_advance();
	if (device)
		put(storage, device, is_pointer || !device->driver->places_at_first_use);
	lock_drop(&owners_lock);
	POKE(storage->is_settled,
	     !holding->bytes ||
	             creation->bytes >= holding->bytes + (holding->bytes < SMALLEST_PAGE_BYTES
	                                                          ? SMALLEST_PAGE_BYTES
	                                                          : 0));
	for (unsigned i = 0; !storage->is_lent && i < creation->scope.count; i++)
		note_block(storage, &creation->scope.blocks[i], device);
}

/* The most that a driver is taken to allocate for the contents. */
static uint64_t padded(uint64_t bytes)
{
	return bytes < SMALLEST_PAGE_BYTES ? bytes + ALIGNMENT_BYTES
	                                   : bytes + 2 * SMALLEST_PAGE_BYTES + bytes / 8;
}

/* NULL where the driver has allocated none in this call. */
static ALWAYS_INLINE struct heap_block *find_contents(const struct heap_scope *scope,
                                                      uint64_t bytes)
{
	for (struct heap_block *block = scope->blocks; block < END_OF(scope->blocks, scope->count);
	     block++)
		/* A command's own blocks are small too, so a small buffer must match closely. */
		if (block->requested_bytes >= bytes && block->requested_bytes < padded(bytes) &&
		    (bytes >= SMALLEST_PAGE_BYTES ||
		     (uintptr_t)block->address % ALIGNMENT_BYTES == 0))
			return block;
	return NULL;
}

static ALWAYS_INLINE void stamp_first_use(struct storage *storage, const struct device *device,
                                          enum access access)
{
	struct life *life = &storage->life;
	struct thread *thread = this_thread.thread;
	uint64_t tick = PEEK(history_clock);

	if (!PEEK(life->first_use)) {
		POKE(life->first_use, tick);
		POKE(life->thread, thread->number);
		thread->fresh.count++;
		thread->fresh.bytes += storage->is_lent ? 0 : storage->holding->bytes;
		thread->fresh.site = object_site(&storage->holding->object);
	}
	POKE(storage->used_on, PEEK(storage->used_on) | device->bit);
	if (access == ACCESS_WRITE && !PEEK(life->first_read))
		life->traits |= LIFE_FILLED;
	if (access == ACCESS_WRITE)
		return;
	if (!PEEK(life->first_read))
		POKE(life->first_read, tick);
	POKE(storage->ready_on, PEEK(storage->ready_on) | device->bit);
}

ALWAYS_INLINE uint64_t storage_use_anew(struct storage *storage, struct queue *queue,
                                        enum access access, struct heap_scope *scope,
                                        bool takes_tick)
{
	const struct device *device = queue->device;
	struct holding *holding = storage->holding;

	lock_take(&owners_lock, RANK_OWNERS);

	struct heap_block *block =
		PEEK(storage->is_settled) ? NULL : find_contents(scope, holding->bytes);
	struct account *account =
		block ? holding_take_block(holding, block, heap_follows(scope, block)) : NULL;
	uint64_t bytes = block ? block->bytes : 0;

	/* Any other thread's first use waits for the lock, so this needs no exchange. */
	if (!PEEK(storage->life.first_use))
		POKE(storage->life.uses.first.queue, queue);
	POKE(storage->is_settled, true);
	if (takes_tick)
		history_advance();
	put(storage, device, true);
	stamp_first_use(storage, device, access);
	lock_drop(&owners_lock);
	if (account) {
		heap_charge(block, charge_to(account, bytes));
		note_block(storage, block, device);
	}
	if (block)
		heap_unlist(scope, block);
	return bytes;
}

ALWAYS_INLINE void storage_use(struct storage *storage, uint64_t stamp, enum access access)
{
	struct life *life = &storage->life;
	uint64_t tick = stamp >> STAMP_LINE_BITS;

	if (tick >= PEEK(life->last_use) >> STAMP_LINE_BITS)
		POKE(life->last_use, stamp);

	uint32_t traits = (PEEK(life->thread) != this_thread.thread->number ? LIFE_THREADS : 0) |
	                  (PEEK(gates_shut) || this_thread.callbacks ? LIFE_GATED : 0);

	/* Programs go on using page-locked memory after they have unmapped it. */
	if (access == ACCESS_MAP && storage->wish.flags & CL_MEM_ALLOC_HOST_PTR)
		traits |= LIFE_UNSEEN;
	if (access == ACCESS_MAP)
		life->open_maps++;
	if (access == ACCESS_UNMAP && PEEK(life->open_maps))
		life->open_maps--;
	if (traits & ~PEEK(life->traits))
		life->traits |= traits;
}

static bool shows_touches(const struct device *device)
{
	return device->driver->shows_touches && device->limits.cpu;
}

void storage_measure(struct storage *storage)
{
	static _Atomic uint64_t spent_ns;
	const struct holding *holding = storage->holding;
	uint32_t devices = PEEK(storage->used_on);

	if (holding->bytes < MEASURED_BYTES || !holding->account || !holding->account->storage ||
	    !devices || devices & (devices - 1) ||
	    !shows_touches(device_at((size_t)__builtin_ctz(devices))) ||
	    storage_pile(storage)->owner->key.cause == OWNER_IMAGE ||
	    PEEK(storage_pile(storage)->is_filled))
		return;

	uint64_t start_ns = clock_now_ns();

	if (PEEK(spent_ns) > MEASURING_NS + start_ns / MEASURING_PART)
		return;

	/* The contents may start a little way into their block. */
	uint64_t slack_bytes =
		min_u64(excess(PEEK(holding->account->bytes), holding->bytes + ALIGNMENT_BYTES),
	                2 * SMALLEST_PAGE_BYTES);
	uint64_t bytes = residence_extent(holding->account->storage, holding->bytes + slack_bytes);

	POKE(storage->life.touched_pages,
	     (uint32_t)min_u64((bytes + SMALLEST_PAGE_BYTES - 1) / SMALLEST_PAGE_BYTES,
	                       UINT32_MAX));
	POKE(storage_pile(storage)->is_filled, bytes > holding->bytes - holding->bytes / 10);
	counter_add(&spent_ns, clock_now_ns() - start_ns);
}

static void measure_if_idle(struct life *life)
{
	const struct queue *queue = PEEK(life->uses.first.queue);

	if (queue && !life->released && !PEEK(life->uses.others) &&
	    (PEEK(queue->id) != PEEK(life->uses.first.queue_id) ||
	     PEEK(life->uses.first.last) <= PEEK(queue->progress.passed)))
		storage_measure(CONTAINER(life, struct storage, life));
}

void storages_measure(void)
{
	history_each_life(measure_if_idle);
}

void storage_end(struct storage *storage)
{
	struct holding *holding = storage->holding;

	lock_take(&owners_lock, RANK_OWNERS);
	if (holding->account)
		POKE(storage_freed_bytes, PEEK(storage_freed_bytes) + holding->bytes);
	holding_leave_devices(holding);
	if (storage->pieces)
		packing_free(storage->pieces);
	history_end(&storage->life);

	struct holding *context = holding_leave(holding);

	lock_drop(&owners_lock);
	uses_clear(&storage->life.uses);
	if (holding_recycle(holding, context))
		context_end(context);
}
