/* A graph without cycles. Its roots are user events, and any other gate opens with the last of
 * those that it needs. A command that waits for nothing new gets no gate of its own. */
#include "queue/gate.h"

#include "core/layer.h"
#include "store/pool.h"
#include "store/table.h"

/* A longer way to a user event is not walked under the lock. */
#define LONGEST_WALK 64

struct edge {
	struct edge *next_waiter;
	struct edge *next_need;
	struct edge **link; /* to this edge, in its waiter's list */
	struct gate *waiter;
	struct gate *needed;
};

struct gate {
	struct table_node node; /* by id */
	struct gates *gates;    /* NULL for a user event */
	struct edge *needs;
	struct edge *waiters;
	struct gate *next_barrier;
	struct gate *next_to_open;
	const struct gates *barred; /* a queue with a barrier that needs it */
	const void *site;
	uint64_t count;   /* of a barrier: as in struct gating */
	uint64_t singles; /* of another: the commands that it stands for */
};

_Atomic uint64_t gates_shut;

static struct lock lock;
static struct table table;
static struct pool edges = { .item_bytes = sizeof(struct edge) };
static struct gates *changed;

static uint32_t id_of(const struct gate *gate)
{
	return gate ? (uint32_t)PEEK(gate->node.key) : 0;
}

static struct gate *find(uint32_t id)
{
	return id ? table_get(&table, id) : NULL;
}

static struct gate *make(struct gates *gates, const void *site)
{
	static uint32_t latest_id;

	latest_id = latest_id % UINT32_MAX + 1;

	struct table_shard *shard = table_lock(&table, latest_id);
	struct gate *gate = table_add(shard, latest_id, sizeof *gate);

	table_unlock(shard);
	if (!gate) {
		layer_out_of_memory();
		return NULL;
	}
	gate->gates = gates;
	gate->site = site;
	counter_add(&gates_shut, 1);
	if (gates)
		counter_add(&gates->holders, 1);
	return gate;
}

static void unmake(struct gate *gate)
{
	struct table_shard *shard = table_lock(&table, id_of(gate));

	INVARIANT(!gate->needs && !gate->waiters);
	if (gate->gates)
		atomic_fetch_sub(&gate->gates->holders, 1);
	counter_subtract(&gates_shut, 1);
	table_remove(shard, &gate->node);
	table_unlock(shard);
}

static void connect(struct gate *waiter, struct gate *needed)
{
	struct edge *edge = pool_take(&edges);

	if (!edge) {
		layer_out_of_memory();
		return;
	}
	*edge = (struct edge){ needed->waiters, waiter->needs, &waiter->needs, waiter, needed };
	if (edge->next_need)
		edge->next_need->link = &edge->next_need;
	needed->waiters = waiter->needs = edge;
}

/* Gives the waiter that was connected last. */
static struct gate *disconnect(struct gate *needed)
{
	struct edge *edge = needed->waiters;
	struct gate *waiter = edge->waiter;

	needed->waiters = edge->next_waiter;
	*edge->link = edge->next_need;
	if (edge->next_need)
		edge->next_need->link = edge->link;
	pool_give(&edges, edge);
	return waiter;
}

static void find_site(struct gates *gates)
{
	const struct gate *gate = gates->oldest_barrier ? gates->oldest_barrier
	                          : gates->heaviest     ? gates->heaviest
	                                                : gates->join;

	for (size_t i = 0; gate && gate->needs && i < LONGEST_WALK; i++)
		gate = gate->needs->needed;
	gates->site = gate ? gate->site : NULL;
}

static void publish(struct gates *gates)
{
	POKE(gates->first_blocked, gates->oldest_barrier ? gates->oldest_barrier->count : 0);
	POKE(gates->singly_blocked, gates->singles);
	POKE(gates->newest_id, id_of(gates->newest_barrier));
}

static void note_change(struct gates *gates)
{
	if (gates->is_changed)
		return;
	find_site(gates);
	counter_add(&gates->holders, 1);
	gates->is_changed = true;
	gates->next_changed = changed;
	changed = gates;
}

static void leave_queue(const struct gate *gate)
{
	struct gates *gates = gate->gates;
	struct gate **roles[] = { &gates->newest_barrier, &gates->join, &gates->latest,
		                  &gates->heaviest };

	INVARIANT(!gate->count || gate == gates->oldest_barrier);
	if (gate->count)
		gates->oldest_barrier = gate->next_barrier;
	gates->singles -= gate->singles;
	for (size_t i = 0; i < ARRAY_LENGTH(roles); i++)
		if (*roles[i] == gate)
			*roles[i] = NULL;
}

uint32_t gate_make(const void *site)
{
	lock_take(&lock, RANK_GATES);

	uint32_t id = id_of(make(NULL, site));

	lock_drop(&lock);
	return id;
}

bool gate_is_shut(uint32_t id)
{
	return find(id) != NULL;
}

void gate_abandon(uint32_t id)
{
	lock_take(&lock, RANK_GATES);

	struct gate *gate = find(id);

	if (gate && !gate->waiters)
		unmake(gate);
	lock_drop(&lock);
}

void gate_open(uint32_t id)
{
	lock_take(&lock, RANK_GATES);
	for (struct gate *gate = find(id), *rest = NULL; gate; gate = rest) {
		rest = gate->next_to_open;
		while (gate->waiters) {
			note_change(gate->waiters->waiter->gates);

			struct gate *waiter = disconnect(gate);

			if (!waiter->needs) {
				waiter->next_to_open = rest;
				rest = waiter;
			}
		}
		if (gate->gates)
			leave_queue(gate);
		unmake(gate);
	}
	lock_drop(&lock);
}

struct gates *gates_next_changed(void)
{
	lock_take(&lock, RANK_GATES);

	struct gates *gates = changed;

	if (gates)
		changed = gates->next_changed;
	lock_drop(&lock);
	return gates;
}

void gates_publish_change(struct gates *gates)
{
	lock_take(&lock, RANK_GATES);
	gates->is_changed = false;
	publish(gates);
	atomic_fetch_sub(&gates->holders, 1);
	lock_drop(&lock);
}

const void *gates_site(struct gates *gates)
{
	lock_take(&lock, RANK_GATES);
	if (!gates->is_changed)
		find_site(gates);

	const void *site = gates->site;

	lock_drop(&lock);
	return site;
}

void gating_begin(void)
{
	lock_take(&lock, RANK_GATES);
}

static void need(struct gating *gating, struct gate *needed)
{
	if (needed && (gating->gate || (gating->gate = make(gating->gates, needed->site))))
		connect(gating->gate, needed);
}

void gating_need(struct gating *gating, uint32_t id)
{
	struct gate *needed = find(id);

	/* The queue's barriers hold the command up for as long as these would. */
	if (needed && needed->barred != gating->gates &&
	    !(needed->gates == gating->gates && needed->count))
		need(gating, needed);
}

static void add_barrier(struct gates *gates, struct gate *gate, uint64_t count)
{
	gate->count = count;
	for (const struct edge *edge = gate->needs; edge; edge = edge->next_need)
		edge->needed->barred = gates;
	if (gates->newest_barrier)
		connect(gate, gates->newest_barrier);
	*(gates->newest_barrier ? &gates->newest_barrier->next_barrier : &gates->oldest_barrier) =
		gate;
	gates->newest_barrier = gate;
}

static struct gate *only_need(const struct gate *gate)
{
	return gate && gate->needs && !gate->needs->next_need ? gate->needs->needed : NULL;
}

/* Commands that would open together share a gate: many on one event, or a chain of them. */
static struct gate *add_single(struct gates *gates, struct gate *gate)
{
	struct gate *needed = only_need(gate);

	if (needed && (needed == gates->latest || needed == only_need(gates->latest))) {
		unmake(disconnect(needed));
		gate = gates->latest;
	} else {
		if (gates->newest_barrier)
			connect(gate, gates->newest_barrier);
		if (gates->join || (gates->join = make(gates, gate->site)))
			connect(gates->join, gate);
		gates->latest = gate;
	}
	gate->singles++;
	gates->singles++;
	if (!gates->heaviest || gate->singles > gates->heaviest->singles)
		gates->heaviest = gate;
	return gate;
}

uint32_t gating_end(struct gating *gating)
{
	struct gates *gates = gating->gates;

	if (gating->needs_all_before) {
		need(gating, gates->join);
		gates->join = NULL;
	}

	struct gate *gate = gating->gate;

	if (gate && gating->is_barrier)
		add_barrier(gates, gate, gating->count);
	else
		gate = gate ? add_single(gates, gate) : gates->newest_barrier;
	publish(gates);

	uint32_t id = id_of(gate);

	lock_drop(&lock);
	return id;
}
