#include "queue/registry.h"

#include "base/utf8.h"
#include "store/pool.h"

#include <stdio.h>
#include <string.h>

#define ENDED_KEPT 64
#define FOLDS_MAX 32

static struct lock lock;
static struct queue *_Atomic newest; /* of all records, spare ones too */
static struct queue *spare;
static struct queue *oldest_ended;
static struct queue *newest_ended;
static uint64_t ended_count;
static struct queue_summary folds[FOLDS_MAX];
static size_t fold_count;
static unsigned surveys;
static _Atomic uint64_t made;

static struct queue *make_record(void)
{
	char *room = lasting_take(sizeof(struct queue) + alignof(struct queue));
	struct queue *queue = (struct queue *)(room + -(uintptr_t)room % alignof(struct queue));

	if (!room)
		return NULL;
	queue->older = newest;
	while (!atomic_compare_exchange_weak(&newest, &queue->older, queue))
		;
	return queue;
}

static struct queue *take_record(void)
{
	size_t kept_bytes = offsetof(struct queue, next_in_line);

	lock_take(&lock, RANK_REGISTRY);

	struct queue *queue = spare;

	if (queue)
		spare = queue->next_in_line;
	lock_drop(&lock);
	if (!queue)
		return make_record();
	account_close(queue->account);
	account_close(queue->node_account);
	shares_clear(&queue->batch.kernels);
	shares_clear(&queue->batch.sites);
	shares_clear(&queue->pins.sites);
	memset((char *)queue + kept_bytes, 0, sizeof *queue - kept_bytes);
	return queue;
}

struct queue *queue_register(cl_command_queue handle, const struct device *device,
                             const struct site *site, bool out_of_order)
{
	struct queue *queue = take_record();

	if (!queue || !(queue->account = account_open(&heap_accounts[ACCOUNT_COMMANDS], NULL)) ||
	    (device->has_own_memory && !(queue->node_account = account_open(NULL, NULL))))
		return NULL;
	queue->handle = handle;
	queue->device = device;
	queue->site = site;
	queue->progress.out_of_order = out_of_order;
	checkpoints_start(&queue->checkpoints);
	queue->id = counter_add(&made, 1);
	return queue;
}

void queue_mark_released(struct queue *queue)
{
	queue->released = true;
}

static void add_ended(struct queue *queue)
{
	queue->next_in_line = NULL;
	*(ended_count++ ? &newest_ended->next_in_line : &oldest_ended) = queue;
	newest_ended = queue;
}

/* Queues from one site share a row. The last row takes all that have no other. */
static struct queue_summary *fold_for(const struct queue *queue)
{
	size_t index = 0;

	while (index < min_u64(fold_count, FOLDS_MAX - 1) &&
	       (folds[index].site != queue->site || folds[index].device != queue->device))
		index++;
	fold_count = max_u64(fold_count, index + 1);
	return &folds[index];
}

/* The id goes first, so that nobody can begin to use the record after the check. */
static bool fold(struct queue *queue)
{
	struct queue_summary summary;

	lock_take(&pins_lock, RANK_PINS);

	uint64_t id = atomic_exchange(&queue->id, 0);

	lock_drop(&pins_lock);

	bool is_free = !queue->users && !queue->gates.holders;

	queue_summarize(queue, &summary);
	if (!is_free || summary.levels.pins ||
	    (summary.levels.pending && PEEK(queue->account->bytes))) {
		queue->id = id;
		return false;
	}
	summary.id = id;
	summary.levels = (struct levels){ .commands = summary.levels.commands,
		                          .bound = summary.levels.bound,
		                          .depth = summary.levels.depth,
		                          .basis = summary.levels.basis };
	summary_merge(fold_for(queue), &summary);
	return true;
}

/* Two are tried for each that ends, so that those which were put off are caught up with. */
void queue_retire(struct queue *queue)
{
	lock_take(&lock, RANK_REGISTRY);
	add_ended(queue);
	for (int tries = 0; tries < 2 && ended_count > ENDED_KEPT && !surveys; tries++) {
		struct queue *oldest = oldest_ended;

		oldest_ended = oldest->next_in_line;
		ended_count--;
		if (fold(oldest)) {
			oldest->next_in_line = spare;
			spare = oldest;
		} else {
			add_ended(oldest);
		}
	}
	lock_drop(&lock);
}

void queue_set_name(struct queue *queue, const char *name)
{
	lock_take(&queue->lock, RANK_QUEUE);
	snprintf(queue->name, sizeof queue->name, "%.*s",
	         (int)utf8_whole_length(name, sizeof queue->name - 1), name);
	lock_drop(&queue->lock);
}

void queues_begin_survey(void)
{
	lock_take(&lock, RANK_REGISTRY);
	surveys++;
	lock_drop(&lock);
}

void queues_end_survey(void)
{
	lock_take(&lock, RANK_REGISTRY);
	surveys--;
	lock_drop(&lock);
}

struct queue *queues_next(struct queue *queue)
{
	queue = queue ? queue->older : newest;
	while (queue && !queue->id)
		queue = queue->older;
	return queue;
}

const struct queue_summary *queues_folded(size_t *count)
{
	*count = fold_count;
	return folds;
}

uint64_t queues_made(void)
{
	return PEEK(made);
}
