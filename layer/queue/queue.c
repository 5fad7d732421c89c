/* The registry of queues: live ones, the latest ended ones, and rows that older ones fold into. */
#include "queue/queue.h"

#include "core/settings.h"
#include "queue/checkpoint.h"
#include "queue/gate.h"
#include "queue/levels.h"
#include "queue/pin.h"
#include "store/pool.h"

#include <stdio.h>
#include <string.h>

#define ENDED_KEPT 64
#define FOLDS_MAX 32

static struct lock registry_lock;
static struct queue *newest;
static struct queue *spare;
static struct queue *ended[ENDED_KEPT];
static uint64_t ended_count;
static struct queue *folds[FOLDS_MAX];
static _Atomic uint64_t made;

/* A stale reference may still take the lock and read the id, so those are left alone. */
static struct queue *take_record(void)
{
	size_t kept_bytes = offsetof(struct queue, newer);

	lock_take(&registry_lock);

	struct queue **link = &spare;

	while (*link && (*link)->users)
		link = &(*link)->older;

	struct queue *queue = *link;

	if (queue)
		*link = queue->older;
	lock_drop(&registry_lock);
	if (!queue)
		return lasting_take(sizeof *queue);
	account_close(queue->account);
	if (queue->node_account)
		account_close(queue->node_account);
	lock_take(&queue->lock);
	memset((char *)queue + kept_bytes, 0, sizeof *queue - kept_bytes);
	lock_drop(&queue->lock);
	return queue;
}

struct queue *queue_add(cl_command_queue handle, uint64_t bytes)
{
	cl_command_queue_properties properties = 0;
	cl_device_id device = NULL;

	layer_start();

	struct queue_object *object = object_add(OBJECT_QUEUE, handle, bytes, 0);

	if (!object)
		return NULL;
	next.clGetCommandQueueInfo(handle, CL_QUEUE_DEVICE, sizeof(void *), &device, NULL);
	next.clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof properties, &properties,
	                           NULL);

	struct queue *queue = take_record();

	if (!queue || !(queue->device = device_find(device)) ||
	    !(queue->account = account_open(&heap_accounts[ACCOUNT_COMMANDS])) ||
	    (queue->device->has_own_memory && !(queue->node_account = account_open(NULL)))) {
		layer_out_of_memory();
		return NULL;
	}
	queue->handle = handle;
	queue->site = object->object.site;
	queue->out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
	queue->next_checkpoint = checkpoint_first_stride();
	queue->peaks.stride = 2 * checkpoint_first_stride();
	queue->next_follow = HEAP_SAMPLE_BYTES;

	lock_take(&registry_lock);
	queue->id = counter_add(&made, 1);
	queue->older = newest;
	if (newest)
		newest->newer = queue;
	newest = queue;
	lock_drop(&registry_lock);

	object->queue = queue;
	if (queue->id == 1)
		monitor_review();
	return queue;
}

struct queue *queue_hold(struct queue_ref reference)
{
	if (!reference.queue)
		return NULL;
	atomic_fetch_add(&reference.queue->users, 1);
	if (reference.queue->id == reference.id)
		return reference.queue;
	queue_let_go(reference.queue);
	return NULL;
}

void queue_fold(struct queue *into, const struct queue *from)
{
	struct queue_peaks *peaks = &into->peaks;

	into->folded = max_u64(into->folded, 1) + max_u64(from->folded, 1);
	into->out_of_order |= from->out_of_order;
	into->estimated_bytes = max_u64(into->estimated_bytes, from->estimated_bytes);
	if (strcmp(into->name, from->name) != 0)
		into->name[0] = '\0';
	tally_merge(&into->tally, &from->tally);
	counter_add(&into->flushes, PEEK(from->flushes));
	counter_raise(&into->peak_unflushed, PEEK(from->peak_unflushed));
	if (from->peaks.depth > peaks->depth)
		peaks->depth_basis = from->peaks.depth_basis;
	peaks->depth = max_u64(peaks->depth, from->peaks.depth);
	peaks->pending = max_u64(peaks->pending, from->peaks.pending);
	peaks->held_bytes = max_u64(peaks->held_bytes, from->peaks.held_bytes);
	peaks->pinned_bytes = max_u64(peaks->pinned_bytes, from->peaks.pinned_bytes);
	peaks->mapped_bytes = max_u64(peaks->mapped_bytes, from->peaks.mapped_bytes);
	counter_add(&into->enqueue_blocked_ns, PEEK(from->enqueue_blocked_ns));
	peaks->stride = max_u64(peaks->stride, from->peaks.stride);
	into->waits.count += from->waits.count;
	into->waits.wall_ns += from->waits.wall_ns;
	into->waits.timed_wall_ns += from->waits.timed_wall_ns;
	into->waits.timed_cpu_ns += from->waits.timed_cpu_ns;
	into->waits.limit_count += from->waits.limit_count;
	into->waits.limit_ns += from->waits.limit_ns;
	into->waits.limit_stalls += from->waits.limit_stalls;
}

/* The first to be folded from each site becomes the row for the rest. */
static void retire(struct queue *queue)
{
	size_t index = 0;

	while (index < FOLDS_MAX - 1 && folds[index] &&
	       (folds[index]->site != queue->site || folds[index]->device != queue->device))
		index++;
	if (!folds[index]) {
		folds[index] = queue;
		return;
	}
	lock_take(&folds[index]->lock);
	lock_take(&queue->lock);
	queue_fold(folds[index], queue);
	pins_end(queue, UINT64_MAX);
	queue->id = 0;
	lock_drop(&queue->lock);
	lock_drop(&folds[index]->lock);
	*(queue->newer ? &queue->newer->older : &newest) = queue->older;
	if (queue->older)
		queue->older->newer = queue->newer;
	queue->older = spare;
	spare = queue;
}

static void end(void *record)
{
	struct queue *queue = ((struct queue_object *)record)->queue;

	if (!queue)
		return;
	checkpoints_poll(queue);
	queue_observe(queue, STEP_ANY);
	/* The release flushes it, and an event of ours would keep it alive. */
	queue_note_flush(queue, queue_mark(queue));
	checkpoints_release(queue, UINT64_MAX);
	if (settings.profile.timing)
		timing_close(queue);
	gates_forget(queue);
	lock_take(&queue->lock);
	queue->released = true;
	lock_drop(&queue->lock);

	lock_take(&registry_lock);

	struct queue **slot = &ended[ended_count++ % ENDED_KEPT];

	if (*slot)
		retire(*slot);
	*slot = queue;
	lock_drop(&registry_lock);
}

const struct object_class queue_class = { sizeof(struct queue_object), end };

void queue_set_name(struct queue *queue, const char *name)
{
	lock_take(&queue->lock);
	snprintf(queue->name, sizeof queue->name, "%s", name);
	lock_drop(&queue->lock);
}

void queues_each(void (*visit)(struct queue *queue, void *data), void *data)
{
	lock_take(&registry_lock);
	for (struct queue *queue = newest; queue; queue = queue->older)
		visit(queue, data);
	lock_drop(&registry_lock);
}

uint64_t queues_made(void)
{
	return PEEK(made);
}

static void add_commands(struct queue *queue, void *total)
{
	*(uint64_t *)total += tally_count(&queue->tally);
}

uint64_t queues_commands(void)
{
	uint64_t total = 0;

	queues_each(add_commands, &total);
	return total;
}
