#include "memory/pinning.h"

#include "core/settings.h"
#include "heap/blocks.h"
#include "queue/observe.h"
#include "store/pool.h"

/* A few small buffers are not worth watching, and stay pinned until the next checkpoint or wait. */
#define UNWATCHED_BYTES (256 * KIB)

/* It lasts until it has both ended and been told of its storage's end, if it is to be. */
struct pinning {
	struct heap_watch watch;
	struct pin pin;
	struct storage *storage;
	bool awaits_watch;
	bool is_starting; /* the thread that released it has yet to pin it */
	bool has_ended;
};

static struct pool pool = { .item_bytes = sizeof(struct pinning) };

static ALWAYS_INLINE void end(struct pinning *pinning)
{
	if (!pinning->has_ended)
		storage_end(pinning->storage);
	pinning->has_ended = true;
	if (!pinning->awaits_watch)
		pool_give(&pool, pinning);
}

static void on_free(struct heap_watch *watch)
{
	struct pinning *pinning = (struct pinning *)watch;

	if (!layer_on())
		return;
	lock_take(&pins_lock, RANK_PINS);
	if (pinning->pin.pins)
		pins_remove(&pinning->pin);
	pinning->awaits_watch = false;
	if (!pinning->is_starting)
		end(pinning);
	lock_drop(&pins_lock);
}

static void CL_CALLBACK on_destruction(cl_mem handle, void *watch)
{
	(void)handle;
	on_free(watch);
}

static bool watch_end(struct pinning *pinning, const struct driver *driver, cl_mem handle)
{
	const struct account *account = pinning->storage->holding->account;

	pinning->watch.freed = on_free;
	if (handle && driver->bears_destructor && next.clSetMemObjectDestructorCallback)
		return next.clSetMemObjectDestructorCallback(handle, on_destruction, pinning) ==
		       CL_SUCCESS;
	return account && account->storage && heap_watch_block(account->storage, &pinning->watch);
}

static inline bool keeps(const struct queue *queue, const struct pin *pin, uint64_t last_use)
{
	return last_use > pin_horizon(&queue->progress, pin->is_watched) &&
	       (pin->is_watched || !queue->released || gates_blocked(&queue->gates, last_use));
}

/* Pins it on the next queue that keeps it, and gives that, held. Otherwise ends it. */
static ALWAYS_INLINE struct queue *move_on(struct pinning *pinning)
{
	struct uses *uses = &pinning->storage->life.uses;

	while (uses_are_left(uses)) {
		uint64_t last_use;
		struct queue *queue = queue_hold(uses_take(uses, &last_use));

		if (queue && keeps(queue, &pinning->pin, last_use)) {
			pins_add(&queue->pins, &pinning->pin, last_use);
			return queue;
		}
		queue_let_go(queue);
	}
	end(pinning);
	return NULL;
}

ALWAYS_INLINE void pinning_release(struct storage *storage, cl_mem handle)
{
	struct holding *holding = storage->holding;
	struct uses *uses = &storage->life.uses;
	uint64_t bytes = storage->is_lent ? 0 : holding->bytes;
	const struct device *device = bytes ? uses_pending_on(uses) : NULL;
	struct pinning *pinning = device ? pool_take_as_is(&pool) : NULL;

	if (!pinning) {
		if (device)
			layer_out_of_memory();
		if (bytes)
			storage_measure(storage);
		storage_end(storage);
		return;
	}

	struct pin *pin = &pinning->pin;

	if (PEEK(gates_shut) || this_thread.callbacks)
		storage->life.traits |= LIFE_GATED;
	lock_take(&owners_lock, RANK_OWNERS);
	holding_pin(holding);
	history_release(&storage->life);
	lock_drop(&owners_lock);
	pinning->storage = storage;
	pinning->has_ended = false;
	pin->pins = NULL;
	pin->site = object_site(&holding->object);
	pin->made = storage->life.made;
	pin->released = storage->life.released;
	pin->bytes = bytes;
	pin->host_bytes = min_u64(holding->small_bytes +
	                                  (holding->account ? PEEK(holding->account->bytes) : 0),
	                          bytes);
	/* A destructor cannot come yet, since the program's reference is still there. A free can.
	 */
	pinning->awaits_watch = true;
	pinning->is_starting = true;
	pin->is_watched =
		(bytes >= HEAP_LARGE_BYTES || PEEK(all_pinned_bytes) >= UNWATCHED_BYTES) &&
		watch_end(pinning, device->driver, handle);
	lock_take(&pins_lock, RANK_PINS);
	pinning->is_starting = false;
	if (!pinning->awaits_watch)
		uses_clear(uses);
	pinning->awaits_watch &= pin->is_watched;

	struct queue *queue = move_on(pinning);

	lock_drop(&pins_lock);
	if (!queue)
		return;
	checkpoints_note_bulk(&queue->checkpoints, bytes);
	if (PEEK(all_pinned_bytes) > settings.profile.warn_bytes)
		queue_observe(queue, STEP_LARGE);
	queue_let_go(queue);
}

/* One at a time, since a wait may end a great many. */
static void unpin(struct queue *queue, bool is_watched, uint64_t commands)
{
	for (struct pin *pin = NULL; PEEK(queue->pins.count);) {
		lock_take(&pins_lock, RANK_PINS);
		pin = pins_find_ended(&queue->pins, is_watched, commands);
		if (pin) {
			pins_remove(pin);
			queue_let_go(move_on(CONTAINER(pin, struct pinning, pin)));
		}
		lock_drop(&pins_lock);
		if (!pin)
			return;
	}
}

void pinning_unpin(struct queue *queue)
{
	unpin(queue, true, pin_horizon(&queue->progress, true));
	unpin(queue, false, pin_horizon(&queue->progress, false));
}

void pinning_unpin_unwatched(struct queue *queue)
{
	uint64_t first_blocked = PEEK(queue->gates.first_blocked);

	unpin(queue, false, first_blocked ? first_blocked - 1 : UINT64_MAX);
}
