#include "queue/gate.h"

#include "command/event.h"
#include "queue/checkpoint.h"
#include "queue/levels.h"

#define QUEUES_REVIEWED 16

_Atomic uint64_t gates_unset;

/* Guards each queue's gates. Taken before the registry's lock. */
static struct lock gates_lock;

static void publish(struct queue *queue)
{
	const struct queue_gate *worst = NULL;
	uint64_t blocked_after = 0;
	uint64_t behind = 0;

	for (size_t i = 0; i < queue->gate_count; i++) {
		const struct queue_gate *gate = &queue->gates[i];

		if (gate->blocks_all_later &&
		    (!blocked_after || gate->commands_before + 1 < blocked_after)) {
			blocked_after = gate->commands_before + 1;
			worst = gate;
		}
		if (!blocked_after && gate->commands_behind >= behind)
			worst = gate;
		behind = max_u64(behind, gate->commands_behind);
	}
	POKE(queue->blocked_after, blocked_after);
	POKE(queue->blocked_commands, behind);
	queue->gate_site = worst ? worst->site : NULL;
}

static struct queue_gate *find(struct queue *queue, uint32_t id)
{
	for (size_t i = 0; i < queue->gate_count; i++)
		if (queue->gates[i].id == id)
			return &queue->gates[i];
	return NULL;
}

static void remove_gate(struct queue *queue, struct queue_gate *gate)
{
	*gate = queue->gates[--queue->gate_count];
}

void gate_add(cl_event handle)
{
	static _Atomic uint64_t made;
	struct event *event = object_add(OBJECT_EVENT, handle, 0, UINT64_MAX);

	if (!event)
		return;
	event->gate = (uint32_t)counter_add(&made, 1);
	event->is_unset = true;
	counter_add(&gates_unset, 1);
}

struct opening {
	uint32_t gate;
	struct queue_ref queues[QUEUES_REVIEWED];
	size_t count;
};

static void list_blocked(struct queue *queue, void *data)
{
	struct opening *opening = data;

	if (opening->count < QUEUES_REVIEWED && find(queue, opening->gate))
		opening->queues[opening->count++] = queue_refer(queue);
}

static void unblock(struct queue *queue, void *data)
{
	struct queue_gate *gate = find(queue, ((struct opening *)data)->gate);

	if (gate) {
		remove_gate(queue, gate);
		publish(queue);
	}
}

void gate_open(cl_event handle)
{
	struct event *event = object_find_slowly(OBJECT_EVENT, handle);

	if (!event || !atomic_exchange(&event->is_unset, false))
		return;

	struct opening opening = { .gate = event->gate };

	lock_take(&gates_lock);
	queues_each(list_blocked, &opening);
	lock_drop(&gates_lock);
	/* This is the last moment at which their depth is exact. */
	for (size_t i = 0; i < opening.count; i++) {
		struct queue *queue = queue_hold(opening.queues[i]);

		if (queue) {
			checkpoints_poll(queue);
			queue_observe(queue, STEP_ANY);
		}
		queue_let_go(queue);
	}
	lock_take(&gates_lock);
	if (opening.count)
		queues_each(unblock, &opening);
	lock_drop(&gates_lock);
	counter_subtract(&gates_unset, 1);
}

/* Where there are too many, the oldest are kept and the newest takes turns. */
static void wait_for(struct gating *gating, struct queue *queue, uint32_t id, struct site *site,
                     bool blocks_all_later)
{
	struct queue_gate *gate = find(queue, id);

	if (!gate) {
		gating->first_in_line |= queue->gate_count == 0;
		queue->gate_count = min_u64(queue->gate_count + 1, QUEUE_GATES);
		gate = &queue->gates[queue->gate_count - 1];
		*gate = (struct queue_gate){ .id = id, .site = site, .tentative = gating };
	}
	if (blocks_all_later && !gate->blocks_all_later) {
		gate->blocks_all_later = true;
		gate->commands_before = tally_count(&queue->tally);
	}
	gating->gate = id;
}

void gates_enter(struct gating *gating, struct queue *queue, const cl_event *events, cl_uint count,
                 bool is_barrier)
{
	bool blocks_all_later = is_barrier || !queue->out_of_order;

	for (cl_uint i = 0; i < count; i++) {
		const struct event *event = object_find_slowly(OBJECT_EVENT, events[i]);
		struct queue *source = event ? queue_follow(event->queue) : NULL;

		if (!event || (!event->is_unset && !(source && source->gate_site)) ||
		    (source && source == queue && !queue->out_of_order))
			continue;
		lock_take(&gates_lock);
		if (event->is_unset)
			wait_for(gating, queue, event->gate, event->object.site, blocks_all_later);
		for (size_t k = 0; source && k < source->gate_count; k++) {
			struct queue_gate gate = source->gates[k];

			if (gate.id == event->gate ||
			    (gate.blocks_all_later && gate.commands_before < event->mark.commands))
				wait_for(gating, queue, gate.id, gate.site, blocks_all_later);
		}
		publish(queue);
		lock_drop(&gates_lock);
	}
}

void gates_leave(const struct gating *gating, struct queue *queue, bool accepted)
{
	lock_take(&gates_lock);
	for (size_t i = queue->gate_count; i-- > 0;) {
		struct queue_gate *gate = &queue->gates[i];

		gate->commands_behind += accepted && gate->id == gating->gate;
		if (gate->tentative == gating && !accepted)
			remove_gate(queue, gate);
		else if (gate->tentative == gating)
			gate->tentative = NULL;
	}
	publish(queue);
	lock_drop(&gates_lock);
}

void gates_forget(struct queue *queue)
{
	lock_take(&gates_lock);
	queue->gate_count = 0;
	publish(queue);
	lock_drop(&gates_lock);
}
