/* What is known of a kernel of one source on one device, whichever kernel objects launched it.
 * Each row is kept once and for good. Atomic members are anyone's; the rest is constant. */
#pragma once

#include "base/arena.h"
#include "driver/device.h"
#include "heap/prices.h"
#include "kernel/resources.h"
#include "queue/tally.h"

/* The repeated launches of one thread, which alone writes here. */
struct lane {
	struct lane *older;
	const struct thread *thread;
	_Atomic uint64_t count;
	_Atomic uint64_t bytes;
	char apart[64]; /* from the next thread's */
};

struct kernel_stats {
	struct kernel_stats *older;
	size_t listed;   /* the monitor's: its index in the latest snapshot, or SIZE_MAX */
	bool in_batch;   /* the monitor's too */
	uint32_t serial; /* from 1 */
	const char *name;
	const struct device *device;
	int64_t static_local_bytes;
	int64_t private_bytes;
	int64_t max_work_group;

	struct tally tally; /* without its lanes */
	struct lane *_Atomic lanes;
	struct prices prices;
	_Atomic uint64_t shape; /* a hash of the latest launch's sizes, with its arguments' */
	_Atomic uint64_t sizes; /* and without */
	_Atomic uint64_t refused;
	_Atomic uint64_t dimensions;
	_Atomic uint64_t global_size[3];
	_Atomic uint64_t local_size[3];
	_Atomic uint64_t min_work_items;
	_Atomic uint64_t max_work_items;
	_Atomic uint64_t argument_bytes;
	_Atomic uint64_t buffers;
	_Atomic uint64_t buffer_bytes;
	_Atomic uint64_t dynamic_local_bytes;
	_Atomic uint64_t latest_dynamic_local_bytes;
	_Atomic uint64_t timed_launches;
	_Atomic uint64_t device_ns;
	_Atomic uint64_t queued_ns;
	struct resources resources;
};

/* Asks the driver about `handle` the first time. NULL only if memory runs out. */
struct kernel_stats *kernel_stats_find(cl_kernel handle, const char *name, uint64_t identity,
                                       const struct device *device, bool has_local_arguments);

/* NULL if memory runs out. */
struct lane *kernel_stats_lane(struct kernel_stats *stats, const struct thread *thread);

/* Adds all its launches to `total`. */
void kernel_stats_sum(const struct kernel_stats *stats, struct tally *total);

static inline void kernel_stats_find_resources(struct kernel_stats *stats, cl_kernel handle)
{
	resources_find(&stats->resources, handle, stats->name, stats->device, stats->private_bytes);
}

/* The sizes of a launch that the driver has accepted. */
struct launch_shape {
	cl_uint dimensions;
	const size_t *global;
	const size_t *local; /* may be NULL */
	uint64_t argument_bytes;
	uint64_t buffers;
	uint64_t buffer_bytes;
	uint64_t dynamic_local_bytes;
};

void kernel_stats_reshape(struct kernel_stats *stats, struct launch_shape shape, uint64_t hash);

#define SHAPE_FACTOR UINT64_C(0x9e3779b97f4a7c15)

static inline uint64_t sizes_hash(cl_uint dimensions, const size_t *global, const size_t *local)
{
	if (!global || !dimensions)
		return 1;

	uint64_t hash = global[0] * SHAPE_FACTOR + (local ? local[0] : 0);

	for (cl_uint i = 1; i < dimensions; i++)
		hash = (hash * SHAPE_FACTOR + global[i]) * SHAPE_FACTOR + (local ? local[i] : 0);
	return hash;
}

/* Most launches are like the one before, and then cost one comparison. */
static ALWAYS_INLINE void kernel_stats_note_shape(struct kernel_stats *stats,
                                                  const struct launch_shape *shape)
{
	uint64_t hash = sizes_hash(shape->dimensions, shape->global, shape->local);

	hash = (hash * SHAPE_FACTOR + shape->argument_bytes) * SHAPE_FACTOR + shape->buffer_bytes;
	hash = hash * SHAPE_FACTOR + shape->dynamic_local_bytes;
	if (hash != PEEK(stats->shape))
		kernel_stats_reshape(stats, *shape, hash);
}

/* The first of the list that `older` makes. */
struct kernel_stats *kernel_stats_newest(void);
