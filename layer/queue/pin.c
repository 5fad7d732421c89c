#include "queue/pin.h"

#include "core/settings.h"
#include "queue/checkpoint.h"
#include "queue/levels.h"
#include "store/pool.h"

/* Enough to rank the sites, without holding the lock for long. */
#define PINS_SURVEYED 4096

struct pin {
	struct heap_watch watch;
	struct pin *older;
	struct pin *newer;
	struct queue *queue;
	struct pin_request request;
	bool ended;
	bool awaits_destructor;
};

static struct pool pool = { .item_bytes = sizeof(struct pin) };

static void end(struct pin *pin)
{
	struct queue *queue = pin->queue;

	if (!pin->ended) {
		*(pin->older ? &pin->older->newer : &queue->oldest_pin) = pin->newer;
		*(pin->newer ? &pin->newer->older : &queue->newest_pin) = pin->older;
		queue->pins--;
		queue->pinned_bytes -= pin->request.bytes;
		queue->pinned_host_bytes -= pin->request.host_bytes;
		pin->ended = true;
	}
	if (!pin->awaits_destructor)
		pool_give(&pool, pin);
}

/* The queue's record may be another's by now. Then the pin has ended, and only needs the lock. */
static void on_free(struct heap_watch *watch)
{
	struct pin *pin = (struct pin *)watch;
	struct queue *queue = pin->queue;

	if (!layer_on())
		return;
	lock_take(&queue->lock);
	pin->awaits_destructor = false;
	end(pin);
	lock_drop(&queue->lock);
}

static void CL_CALLBACK on_destruction(cl_mem handle, void *pin)
{
	(void)handle;
	on_free(pin);
}

/* On Intel's GPU driver, a destructor callback makes the release wait for the device. */
static bool watch_end(struct pin *pin)
{
	pin->watch.freed = on_free;
	if (pin->queue->device->bears_destructor && next.clSetMemObjectDestructorCallback)
		return next.clSetMemObjectDestructorCallback(pin->request.handle, on_destruction,
		                                             pin) == CL_SUCCESS;
	return pin->request.block && heap_watch_block(pin->request.block, &pin->watch);
}

void pin_add(struct queue *queue, const struct pin_request *request)
{
	struct pin *pin = pool_take(&pool);

	if (!pin) {
		layer_out_of_memory();
		return;
	}
	pin->queue = queue;
	pin->request = *request;
	/* It cannot come yet: the program's reference is still there. */
	pin->awaits_destructor = watch_end(pin);

	lock_take(&queue->lock);
	pin->older = queue->newest_pin;
	*(pin->older ? &pin->older->newer : &queue->oldest_pin) = pin;
	queue->newest_pin = pin;
	queue->pins++;
	queue->pinned_bytes += request->bytes;
	queue->pinned_host_bytes += request->host_bytes;
	if (request->last_use <= PEEK(queue->likely))
		end(pin);
	queue->peaks.pinned_bytes = max_u64(queue->peaks.pinned_bytes, queue->pinned_bytes);

	bool large = queue->pinned_bytes > settings.profile.warn_bytes;

	lock_drop(&queue->lock);
	checkpoint_note_bulk(queue, request->bytes);
	if (large)
		queue_observe(queue, STEP_LARGE);
}

void pins_end(struct queue *queue, uint64_t commands)
{
	while (queue->oldest_pin && queue->oldest_pin->request.last_use <= commands)
		end(queue->oldest_pin);
}

void pins_by_site(const struct queue *queue, struct queue_site *sites)
{
	const struct pin *pin = queue->newest_pin;

	for (size_t i = 0; pin && i < PINS_SURVEYED; i++, pin = pin->older)
		if (pin->request.site)
			queue_sites_add(sites, pin->request.site, pin->request.weight,
			                pin->request.weight * pin->request.bytes);
}
