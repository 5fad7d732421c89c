/* A command queue's state, in parts. Each part is written by one file, which is named beside it
 * where it is not the part's own. Atomic members are anyone's to read; the rest belongs to `lock`,
 * unless its part says otherwise.
 *
 * A record outlives its handle, and is reused only long after. A reference to one is a pointer with
 * the id that it had. */
#pragma once

#include "core/alarm.h"
#include "driver/device.h"
#include "heap/account.h"
#include "queue/batch.h"
#include "queue/checkpoint.h"
#include "queue/gate.h"
#include "queue/peaks.h"
#include "queue/pin.h"

#define QUEUE_NAME_BYTES 64
#define OWN_PROPERTIES_MAX 13

/* How its commands' memory is followed. */
struct queue_costs {
	_Atomic uint64_t next_follow;   /* a count of bytes */
	_Atomic uint64_t claimed_until; /* another, while a command that is followed is under way */
	_Atomic uint64_t followed_bytes; /* of those counted, the ones that blocks stand for */
	_Atomic uint64_t coarse_bytes; /* the widest gap between those while it was shallow, or 0 */
	atomic_bool spills;            /* its commands leave more blocks than a call can list */
	uint64_t one_offs;             /* first commands, whose own bytes could not be told */
	uint64_t latest_one_off;
	uint64_t first_mapped_bytes; /* from the node, by first commands */
	uint64_t peak_mapped_bytes;
};

struct wait_times {
	uint64_t count;
	uint64_t wall_ns;
	uint64_t timed_wall_ns; /* the part for which CPU time was taken too */
	uint64_t timed_cpu_ns;
};

struct queue_waits {
	struct wait_times times;
	_Atomic uint64_t latest_ns;
	_Atomic uint64_t stuck_since_ns; /* a wait has been behind a gate since then, or 0 */
	const struct site *_Atomic stuck_site;
};

/* The program's queries of a command that stays queued for want of a flush. */
struct queue_polls {
	uint64_t count;
	uint64_t flushed; /* the queue's flushed commands, which a flush would have changed */
	uint64_t first_ns;
	uint64_t latest_ns;
	const struct site *site;
};

struct queue_limit {
	uint64_t waits;
	uint64_t wait_ns;
	uint64_t stalls;
	bool stands_down;
	uint64_t stood_down_at; /* the count of finished commands when it gave up */
};

/* The commands that await their times. It belongs to the lock in timing.c. */
struct queue_timing {
	_Atomic uint64_t finished; /* the commands that a clFinish has covered */
	struct pending *oldest;
	struct pending *newest;
	size_t count;
	struct queue *next_busy; /* a ring of the queues that have any */
	struct queue *previous_busy;
	uint64_t waits_seen;
	bool after_event; /* a marker or barrier has passed this on to the next command */
	bool closed;
};

/* What the program asked for, where CLQMEM_TIMING added profiling. Set as the queue is made. */
struct queue_disguise {
	atomic_bool hides_profiling;
	bool gives_times_anyway; /* as its driver does on a queue without profiling */
	bool has_own_list;       /* the driver would give back another list than this */
	size_t own_list_length;
	cl_queue_properties own_list[OWN_PROPERTIES_MAX];
};

struct queue {
	/* registry.c's. These first ones are kept when the record is reused. */
	struct queue *older;
	struct lock lock;
	_Atomic uint64_t id; /* 0 while it is spare */
	atomic_uint users;

	struct queue *next_in_line; /* among the ended, or the spare */
	cl_command_queue handle;
	const struct device *device;
	const struct site *site;
	struct account *account;
	struct account *node_account; /* NULL unless the device has memory of its own */
	atomic_bool released;
	char name[QUEUE_NAME_BYTES];

	struct counts counts;
	struct checkpoints checkpoints;
	struct batch batch;
	struct progress progress;
	struct gates gates;
	struct pins pins;
	struct peaks peaks;
	struct alarm alarms[5];           /* observe.c */
	struct queue_costs costs;         /* command/charge.c */
	struct queue_waits waits;         /* command/wait.c */
	struct queue_polls polls;         /* command/status.c */
	struct queue_limit limit;         /* command/limit.c */
	struct queue_timing timing;       /* command/timing.c */
	struct queue_disguise disguise;   /* hooks/profiling.c */
	_Atomic uint64_t estimated_bytes; /* for each command, unseen by hooks; monitor/trends.c */
};

struct queue_ref {
	struct queue *queue;
	uint64_t id;
};

static inline struct mark queue_mark(const struct queue *queue)
{
	return counts_mark(&queue->counts);
}

/* Whether asking for the status of the command that brought the count to `commands` would flush
 * nothing that the program has not. Some drivers flush all that they have. */
static inline bool queue_may_be_asked(const struct queue *queue, uint64_t commands)
{
	return queue->device->pollable ||
	       (commands <= PEEK(queue->counts.flushed) && !counts_unflushed(&queue->counts));
}

/* Whether its events would have no times for the program, but for CLQMEM_TIMING. */
static inline bool queue_hides_times(const struct queue *queue)
{
	return PEEK(queue->disguise.hides_profiling) && !queue->disguise.gives_times_anyway;
}

static inline struct queue_ref queue_refer(struct queue *queue)
{
	return (struct queue_ref){ queue, PEEK(queue->id) };
}

/* NULL once the record has gone to another queue, which it does not while the lock of pins is held.
 */
static inline struct queue *queue_follow(struct queue_ref reference)
{
	return reference.queue && reference.id && PEEK(reference.queue->id) == reference.id
	               ? reference.queue
	               : NULL;
}

/* `queue` may be NULL. */
static inline void queue_let_go(struct queue *queue)
{
	if (queue)
		atomic_fetch_sub(&queue->users, 1);
}

/* As queue_follow, and the record stays that queue's until queue_let_go, however long that is. */
static inline struct queue *queue_hold(struct queue_ref reference)
{
	if (!reference.queue)
		return NULL;
	atomic_fetch_add(&reference.queue->users, 1);
	if (reference.id && reference.queue->id == reference.id)
		return reference.queue;
	queue_let_go(reference.queue);
	return NULL;
}
