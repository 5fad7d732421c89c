#include "memory/pinning.h"

#include "core/settings.h"
#include "heap/blocks.h"
#include "queue/observe.h"
#include "store/pool.h"

/* A few small buffers are not worth watching, and stay pinned until the next checkpoint or wait. */
#define UNWATCHED_BYTES (256 * KIB)
/* A wait may end a great many, and must not keep the lock for all that time. */
#define ENDS_PER_LOCK 32

/* It lasts until it has both ended and been told of its storage's end, if it is to be. */
struct pinning {
	struct heap_watch watch;
	struct pin pin;
	struct storage *storage;
	struct pinning *next; /* among the spare */
	bool awaits_watch;
	bool is_starting; /* the thread that released it has yet to pin it */
	bool has_ended;
};

/* Under the lock of pins, like all of them. A pool would take a second lock for each release. */
static struct pinning *spare;

static inline struct pinning *take_spare(void)
{
	struct pinning *pinning = spare ? spare : lasting_take(sizeof *pinning);

	if (pinning)
		spare = pinning->next;
	return pinning;
}

static ALWAYS_INLINE void end(struct pinning *pinning)
{
	if (!pinning->has_ended)
		storage_end(pinning->storage);
	pinning->has_ended = true;
	if (!pinning->awaits_watch) {
		pinning->next = spare;
		spare = pinning;
	}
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

/* It drops the lock meanwhile. A destructor cannot come yet, since the program's reference is still
 * there. A free can. */
static __attribute__((noinline)) void watch_end(struct pinning *pinning,
                                                const struct driver *driver, cl_mem handle)
{
	const struct account *account = pinning->storage->holding->account;
	bool is_watched;

	pinning->watch.freed = on_free;
	pinning->awaits_watch = pinning->is_starting = true;
	lock_drop(&pins_lock);
	if (handle && driver->bears_destructor && next.clSetMemObjectDestructorCallback)
		is_watched = next.clSetMemObjectDestructorCallback(handle, on_destruction,
		                                                   pinning) == CL_SUCCESS;
	else
		is_watched = account && account->storage &&
		             heap_watch_block(account->storage, &pinning->watch);
	lock_take(&pins_lock, RANK_PINS);
	if (!pinning->awaits_watch)
		uses_clear(&pinning->storage->life.uses);
	pinning->is_starting = false;
	pinning->awaits_watch &= is_watched;
	pinning->pin.is_watched = is_watched;
}

static inline bool keeps(const struct queue *queue, const struct pin *pin, uint64_t last_use)
{
	return last_use > pin_horizon(&queue->progress, pin->is_watched) &&
	       (pin->is_watched || !queue->released || gates_blocked(&queue->gates, last_use));
}

/* Pins it on the next queue that keeps it, and gives that. Otherwise ends it. */
static ALWAYS_INLINE struct queue *move_on(struct pinning *pinning)
{
	struct uses *uses = &pinning->storage->life.uses;

	while (uses_are_left(uses)) {
		uint64_t last_use;
		struct queue *queue = queue_follow(uses_take(uses, &last_use));

		if (queue && keeps(queue, &pinning->pin, last_use)) {
			pins_add(&queue->pins, &pinning->pin, last_use);
			return queue;
		}
	}
	end(pinning);
	return NULL;
}

static ALWAYS_INLINE void start(struct pinning *pinning, struct storage *storage)
{
	struct holding *holding = storage->holding;
	struct pin *pin = &pinning->pin;

	if (PEEK(gates_shut) || this_thread.callbacks)
		storage->life.traits |= LIFE_GATED;
	lock_take(&owners_lock, RANK_OWNERS);
	holding_pin(holding);
	history_release(&storage->life);
	lock_drop(&owners_lock);
	pinning->storage = storage;
	pinning->awaits_watch = pinning->has_ended = false;
	pin->is_watched = false;
	pin->site = object_site(&holding->object);
	pin->made = storage->life.made;
	pin->released = storage->life.released;
	pin->bytes = holding->bytes;
	pin->host_bytes = min_u64(holding->small_bytes +
	                                  (holding->account ? PEEK(holding->account->bytes) : 0),
	                          holding->bytes);
}

ALWAYS_INLINE void pinning_release(struct storage *storage, cl_mem handle)
{
	uint64_t bytes = storage->is_lent ? 0 : storage->holding->bytes;

	lock_take(&pins_lock, RANK_PINS);

	struct queue *queue = bytes ? uses_pending_on(&storage->life.uses) : NULL;
	struct pinning *pinning = queue ? take_spare() : NULL;

	if (!pinning) {
		lock_drop(&pins_lock);
		if (queue)
			layer_out_of_memory();
		if (bytes)
			storage_measure(storage);
		storage_end(storage);
		return;
	}
	start(pinning, storage);
	if (bytes >= HEAP_LARGE_BYTES || PEEK(all_pinned_bytes) >= UNWATCHED_BYTES)
		watch_end(pinning, queue->device->driver, handle);
	queue = move_on(pinning);
	if (queue)
		checkpoints_note_bulk(&queue->checkpoints, bytes);
	queue = queue && PEEK(all_pinned_bytes) > settings.profile.warn_bytes
	                ? queue_hold(queue_refer(queue))
	                : NULL;
	lock_drop(&pins_lock);
	if (queue)
		queue_observe(queue, STEP_LARGE);
	queue_let_go(queue);
}

static void unpin(struct queue *queue, bool is_watched, uint64_t commands)
{
	for (size_t ended = ENDS_PER_LOCK; ended == ENDS_PER_LOCK && PEEK(queue->pins.count);) {
		struct pin *pin;

		lock_take(&pins_lock, RANK_PINS);
		for (ended = 0; ended < ENDS_PER_LOCK &&
		                (pin = pins_find_ended(&queue->pins, is_watched, commands));
		     ended++) {
			pins_remove(pin);
			move_on(CONTAINER(pin, struct pinning, pin));
		}
		lock_drop(&pins_lock);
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
