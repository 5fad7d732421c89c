/* What the layer keeps for each thread that calls OpenCL. Only that thread touches it, but for its
 * atomic members. A record is never unmapped, and goes to another thread when its own ends. */
#pragma once

#include "core/layer.h"
#include "os/lock.h"
#include "profile/profile.h"

#define THREAD_CACHE_BITS 6
#define THREAD_ROOM_BYTES (9 * KIB)
#define THREAD_REPEAT_BITS 5
#define THREAD_USE_BITS 5

/* A launch that is likely to come again; command/launch.c's. */
struct repeat {
	const void *kernel_handle;
	const void *queue_handle;
	uint64_t epoch;
	struct kernel *kernel;
	struct queue *queue;
	struct kernel_stats *stats;
	struct lane *lane;
	struct share *share;
	int64_t left_bytes; /* of a glance's budget */
	uint64_t bytes;
	_Atomic uint64_t *last_launch; /* its queue's */
	uint64_t launch;               /* what to store there */
	uint64_t line;                 /* for its buffers' stamps */
	uint32_t device_bit;
	bool owns_queue;
	bool is_out_of_order;
};

struct fresh {
	uint64_t count;
	uint64_t bytes;
	const struct site *site; /* of the latest */
};

struct thread {
	struct thread *older; /* constant: the list of all records */
	struct thread *spare;
	struct trails *trails;        /* stack/trail.c's, like `walks` and `open_trails` */
	_Atomic uint64_t events_made; /* object.c's, like the next two; all outlast the thread */
	atomic_bool has_spare_event;
	atomic_bool is_counted_as_sparing;
	atomic_bool has_called;   /* since the monitor last looked */
	_Atomic uint64_t call_ns; /* blocking.h's, like the next three */
	uint64_t calls_to_time;
	uint64_t calls_to_skip;
	uint64_t vigil_end_ns;
	uint64_t random;
	uint32_t number; /* from 1 */
	/* Storage that it has used for the first time since it last waited or set a callback. */
	struct fresh fresh;
	uint64_t commands_to_skip; /* before the next whose stack is taken */
	uint64_t commands_weight;
	uint64_t launches; /* that it has yet to add to the process's */
	const struct site *latest_site;
	uint64_t samples_alike;
	uint64_t commands_to_measure; /* in a row, from now */
	uint64_t commands_to_glance;  /* before the next that is measured as a sample */
	uint64_t commands_measured;
	struct repeat *latest_repeat; /* never NULL */
	uint64_t surprises; /* how often a glance has met a command like no measured one */
	uint64_t walks;
	struct trails *open_trails; /* NULL until it has walked often, and while they are in use */
	uint64_t mappings_seen;
	uint64_t events_seen;
	uint32_t events_to_skip;
	uint32_t events_weight; /* how many others the next sampled one stands for */
	struct object *cache[2 << THREAD_CACHE_BITS];
	struct other_use *uses[1 << THREAD_USE_BITS];
	struct repeat repeats[1 << THREAD_REPEAT_BITS];
	uint64_t room[THREAD_ROOM_BYTES / sizeof(uint64_t)]; /* where heap/ lists a call's blocks */
};

struct thread_slot {
	struct thread *thread;
	/* Inside an event callback, the driver may hold locks that our own calls would need. */
	unsigned callbacks;
	unsigned storage_releases;
};

extern FAST_THREAD_LOCAL struct thread_slot this_thread;

/* Called once, before any hook can run. Each thread runs `on_end` as it gives its record back. */
bool thread_start(void (*on_end)(void));
struct thread *thread_create(void);

/* The newest of all records, of ended threads too. */
struct thread *threads_newest(void);

/* The calling thread's record, or NULL if the layer is off. */
static inline struct thread *thread_enter(void)
{
	HOLDS_NO_LOCK();
	if (!layer_on())
		return NULL;

	struct thread *thread = this_thread.thread;

	if (!thread)
		return thread_create();
	POKE(thread->has_called, true);
	return thread;
}

/* For the monitor: whether any thread has called since it last asked. */
bool threads_have_called(void);

/* Below `bound`, which is at most 2^32. */
static inline uint64_t thread_random(struct thread *thread, uint64_t bound)
{
	thread->random = thread->random * UINT64_C(6364136223846793005) + 1;
	return (thread->random >> 32) * bound >> 32;
}

/* Whether to sample the next of a series, of which `seen` have gone by. Gives how many it stands
 * for, or 0. The first ones are all taken; in the end, one in `longest`, and more of large ones. */
static inline uint32_t thread_sample(struct thread *thread, uint64_t *seen, uint64_t longest,
                                     uint64_t bytes)
{
	uint64_t period = min_u64(++*seen / 256 + 1, bytes >= 64 * KIB ? 1 : longest);

	return thread_random(thread, period) == 0 ? (uint32_t)period : 0;
}
