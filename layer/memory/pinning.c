#include "memory/pinning.h"

#include "core/settings.h"
#include "heap/blocks.h"
#include "queue/observe.h"
#include "store/pool.h"

/* It lasts until it has both ended and been told of its storage's end, if it is to be. */
struct pinning {
	struct heap_watch watch;
	struct released_storage storage;
	bool awaits_watch;
	bool has_ended;
};

static struct pool pool = { .item_bytes = sizeof(struct pinning) };

static void end(struct pinning *pinning)
{
	if (!pinning->has_ended) {
		uses_clear(pinning->storage.uses);
		pinning->storage.end(pinning->storage.uses);
	}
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
	if (pinning->storage.pin.pins)
		pins_remove(&pinning->storage.pin);
	pinning->awaits_watch = false;
	end(pinning);
	lock_drop(&pins_lock);
}

static void CL_CALLBACK on_destruction(cl_mem handle, void *watch)
{
	(void)handle;
	on_free(watch);
}

static bool watch_end(struct pinning *pinning, const struct driver *driver)
{
	const struct released_storage *storage = &pinning->storage;

	pinning->watch.freed = on_free;
	if (driver->bears_destructor && next.clSetMemObjectDestructorCallback)
		return next.clSetMemObjectDestructorCallback(storage->handle, on_destruction,
		                                             pinning) == CL_SUCCESS;
	return storage->block && heap_watch_block(storage->block, &pinning->watch);
}

static bool keeps(const struct queue *queue, const struct pin *pin, uint64_t last_use)
{
	return last_use > pin_horizon(&queue->progress, pin->is_watched) &&
	       (pin->is_watched || !queue->released || gates_blocked(&queue->gates, last_use));
}

/* Pins it on the next queue that keeps it, and gives that, held. Otherwise ends it. */
static struct queue *move_on(struct pinning *pinning)
{
	struct pin *pin = &pinning->storage.pin;
	struct queue_ref reference;
	uint64_t last_use;

	while (uses_take(pinning->storage.uses, &reference, &last_use)) {
		struct queue *queue = queue_hold(reference);

		if (queue && keeps(queue, pin, last_use)) {
			pins_add(&queue->pins, pin, last_use);
			return queue;
		}
		queue_let_go(queue);
	}
	end(pinning);
	return NULL;
}

void storage_release(const struct released_storage *storage)
{
	struct queue *queue = NULL;
	struct pinning *pinning = NULL;

	if (storage->pin.bytes && uses_are_pending(storage->uses))
		queue = queue_hold((struct queue_ref){ storage->uses->first.queue,
		                                       storage->uses->first.queue_id });
	if (queue && !(pinning = pool_take(&pool)))
		layer_out_of_memory();
	if (!pinning) {
		queue_let_go(queue);
		uses_clear(storage->uses);
		storage->end(storage->uses);
		return;
	}
	pinning->storage = *storage;
	/* It cannot come yet: the program's reference is still there. */
	pinning->awaits_watch = watch_end(pinning, queue->device->driver);
	pinning->storage.pin.is_watched = pinning->awaits_watch;
	queue_let_go(queue);
	lock_take(&pins_lock, RANK_PINS);
	queue = move_on(pinning);
	lock_drop(&pins_lock);
	if (!queue)
		return;
	checkpoints_note_bulk(&queue->checkpoints, storage->pin.bytes);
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
			queue_let_go(move_on(CONTAINER(pin, struct pinning, storage.pin)));
		}
		lock_drop(&pins_lock);
		if (!pin)
			return;
	}
}

void storage_unpin(struct queue *queue)
{
	unpin(queue, true, pin_horizon(&queue->progress, true));
	unpin(queue, false, pin_horizon(&queue->progress, false));
}

void storage_unpin_unwatched(struct queue *queue)
{
	uint64_t first_blocked = PEEK(queue->gates.first_blocked);

	unpin(queue, false, first_blocked ? first_blocked - 1 : UINT64_MAX);
}
