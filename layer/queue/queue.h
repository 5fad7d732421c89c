/* A command queue's state.
 *
 * With several threads, the order in which we count commands is not the driver's. So commands have
 * no numbers; a mark says how many had been counted when some call began, and that call covers
 * those. Atomic members are anyone's. The rest is constant, or belongs to `lock`, which is never
 * held across a call into the driver. A record outlives its handle, and is reused only long after;
 * a reference to one is a pointer with the id that it had. */
#pragma once

#include "command/timing.h"
#include "driver/device.h"
#include "monitor/monitor.h"
#include "object/object.h"
#include "queue/tally.h"

#define QUEUE_SHARES 8
#define QUEUE_SITES 8
#define QUEUE_GATES 8
#define QUEUE_NAME_BYTES 64

struct mark {
	uint64_t commands;
	uint64_t bytes;
};

struct queue_ref {
	struct queue *queue;
	uint64_t id;
};

/* One kernel's launches on this queue. */
struct queue_share {
	struct kernel_stats *_Atomic kernel;
	struct sum launches; /* owned as the queue's tally is */
	_Atomic uint64_t before_batch;
};

struct queue_site {
	struct site *site;
	uint64_t count;
	uint64_t bytes;
};

/* A user event that is not set, and that commands of this queue wait for. */
struct queue_gate {
	uint32_t id;
	bool blocks_all_later;
	struct site *site;
	uint64_t commands_before;
	uint64_t commands_behind; /* where it does not block all later ones */
	const void *tentative;    /* the command that added it, until the driver has taken that */
};

struct queue_peaks {
	uint64_t depth;
	uint64_t pending;
	uint64_t held_bytes;
	uint64_t pinned_bytes;
	uint64_t mapped_bytes;
	uint64_t stride;
	enum depth_basis depth_basis;
};

struct queue_waits {
	uint64_t count;
	uint64_t wall_ns;
	uint64_t timed_wall_ns; /* the part for which CPU time was taken too */
	uint64_t timed_cpu_ns;
	uint64_t limit_count;
	uint64_t limit_ns;
	uint64_t limit_stalls;
	uint64_t enqueue_ns;     /* blocked in enqueues, up to the latest checkpoint */
	double enqueue_depth_ns; /* the same, times the depth at which it was */
};

struct queue {
	struct queue *older; /* the registry's, like `newer` */
	struct lock lock;
	_Atomic uint64_t id;
	atomic_uint users;

	struct queue *newer;
	cl_command_queue handle;
	const struct device *device;
	struct site *site;
	struct account *account;
	struct account *node_account; /* NULL unless the device has memory of its own */
	bool out_of_order;

	/* Touched for each command. */
	struct tally tally;
	_Atomic uint64_t next_checkpoint; /* a count of commands */
	_Atomic uint64_t next_follow;     /* a count of bytes */
	_Atomic uint64_t followed_bytes;  /* of the tally's, those that blocks have stood for */
	struct queue_share shares[QUEUE_SHARES];

	_Atomic uint64_t flushed;
	_Atomic uint64_t flushes;
	_Atomic uint64_t peak_unflushed;
	_Atomic uint64_t bulk_bytes; /* pinned or in large blocks since the last checkpoint */
	atomic_bool poll_due;
	atomic_bool wants_site;
	_Atomic uint64_t latest_wait_ns;
	_Atomic uint64_t enqueue_blocked_ns;

	/* Derived from `gates`, which belongs to the lock in gate.c. */
	_Atomic uint64_t blocked_after; /* 1 more than the commands ahead of the gate, or 0 */
	_Atomic uint64_t blocked_commands;
	struct site *_Atomic gate_site;
	_Atomic uint64_t stuck_since_ns;
	struct queue_gate gates[QUEUE_GATES];
	size_t gate_count;

	struct queue_timing timing;

	/* Everything from here on belongs to `lock`. */
	bool released;
	uint64_t folded;
	char name[QUEUE_NAME_BYTES];
	uint64_t proven;         /* commands that are known to be complete */
	uint64_t proven_singly;  /* out of order: more, since the last proof that covered all before
	                          */
	_Atomic uint64_t likely; /* as `proven`, if the queue ran in order; anyone may read it */
	uint64_t likely_bytes;
	uint64_t one_offs; /* pending first commands, whose own bytes could not be told */
	uint64_t latest_one_off;
	uint64_t first_mapped_bytes; /* from the node, by first commands */
	uint64_t estimated_bytes;    /* for each command, beyond what the hooks see */
	struct checkpoint *oldest_checkpoint;
	struct checkpoint *newest_checkpoint;
	uint64_t checkpoints;
	struct pin *oldest_pin;
	struct pin *newest_pin;
	uint64_t pins;
	uint64_t pinned_bytes;
	uint64_t pinned_host_bytes;
	uint64_t batch_serial;
	uint64_t batch_start;
	struct queue_site batch_sites[QUEUE_SITES];
	uint64_t growth_start_ns;
	uint64_t growth_start_bytes;
	uint64_t growth_bytes_per_s;
	uint64_t polls;
	uint64_t first_poll_ns;
	uint64_t latest_poll_ns;
	uint64_t polled_flushed;
	struct site *poll_site;
	uint64_t stood_down_at;     /* 1 more than `likely` was, or 0 */
	uint64_t freed_early_bytes; /* of commands that were still pending at the latest poll */
	struct queue_peaks peaks;
	struct profile_level recent; /* peaks since the timeline's last point */
	struct queue_waits waits;
	struct alarm alarms[5];
};

struct queue_object {
	struct object object;
	struct queue *_Atomic queue;
};

/* Starts to track a queue that the driver has made, or has just accepted a call on. */
struct queue *queue_add(cl_command_queue handle, uint64_t bytes);

static inline struct queue *queue_find(struct thread *thread, cl_command_queue handle)
{
	struct queue_object *object = thread ? object_find(thread, OBJECT_QUEUE, handle) : NULL;

	if (!object)
		return NULL;
	object_note_use(&object->object, OBJECT_QUEUE);
	return atomic_load_explicit(&object->queue, memory_order_acquire);
}

static inline struct mark queue_mark(const struct queue *queue)
{
	return (struct mark){ tally_count(&queue->tally), tally_bytes(&queue->tally) };
}

static inline bool queue_has_unflushed(const struct queue *queue)
{
	return PEEK(queue->flushed) < tally_count(&queue->tally);
}

/* Whether asking for the status of the command that brought the count to `commands` would flush
 * nothing that the program has not. Some drivers flush all that they have. */
static inline bool queue_may_be_asked(const struct queue *queue, uint64_t commands)
{
	return queue->device->pollable ||
	       (commands <= PEEK(queue->flushed) && !queue_has_unflushed(queue));
}

static inline struct queue_ref queue_refer(struct queue *queue)
{
	return (struct queue_ref){ queue, PEEK(queue->id) };
}

/* NULL once the record has gone to another queue. */
static inline struct queue *queue_follow(struct queue_ref reference)
{
	return reference.queue && PEEK(reference.queue->id) == reference.id ? reference.queue
	                                                                    : NULL;
}

/* As queue_follow, and the record stays that queue's until queue_let_go, however long that is. */
struct queue *queue_hold(struct queue_ref reference);

/* `queue` may be NULL. */
static inline void queue_let_go(struct queue *queue)
{
	if (queue)
		atomic_fetch_sub(&queue->users, 1);
}

/* Whether its events would have no times for the program, but for CLQMEM_TIMING. */
static inline bool queue_hides_times(const struct queue *queue)
{
	return PEEK(queue->timing.hides_profiling) && !queue->timing.gives_times_anyway;
}

void queue_set_name(struct queue *queue, const char *name);

/* Calls `visit` for every queue, newest first, ended and folded ones too. No queue comes or goes
 * meanwhile. `visit` may take the queue's lock, and must not call the driver or the monitor. */
void queues_each(void (*visit)(struct queue *queue, void *data), void *data);
uint64_t queues_made(void);
uint64_t queues_commands(void);

/* Adds one queue's lasting figures to a row that stands for many. The caller has both locks. */
void queue_fold(struct queue *into, const struct queue *from);
