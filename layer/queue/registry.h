/* All the queues: live ones, the latest ended ones, and rows that older ones fold into. Any thread.
 */
#pragma once

#include "object/holding.h"
#include "queue/summary.h"

struct queue_object {
	struct holding holding;
	struct queue *_Atomic queue;
};

/* NULL if memory runs out. */
struct queue *queue_register(cl_command_queue handle, const struct device *device,
                             const struct site *site, bool out_of_order);

/* Its handle has had its last release. */
void queue_mark_released(struct queue *queue);

/* After that, once the caller has done with it. */
void queue_retire(struct queue *queue);

static inline struct queue *queue_find(struct thread *thread, cl_command_queue handle)
{
	struct queue_object *object = thread ? object_find(thread, OBJECT_QUEUE, handle) : NULL;

	if (!object)
		return NULL;
	object_note_use(&object->holding.object);
	return atomic_load_explicit(&object->queue, memory_order_acquire);
}

void queue_set_name(struct queue *queue, const char *name);

/* Between these two no queue is folded, so each is met once and its record stays its own. No lock
 * is held meanwhile. */
void queues_begin_survey(void);
void queues_end_survey(void);

/* Within a survey: the first queue for NULL, and NULL after the last. */
struct queue *queues_next(struct queue *queue);
const struct queue_summary *queues_folded(size_t *count);

uint64_t queues_made(void);
