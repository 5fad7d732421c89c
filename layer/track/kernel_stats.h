/* What is known of a kernel of one source on one device, whichever kernel objects launched it.
 * Each row is kept once and for good. Atomic members are anyone's; the rest is constant. */
#pragma once

#include "base/arena.h"
#include "track/device.h"
#include "track/tally.h"

struct kernel_stats {
	size_t index;
	const char *name;
	const struct device *device;
	int64_t static_local_bytes;
	int64_t private_bytes;
	int64_t max_work_group;

	struct tally tally;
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
};

/* Asks the driver about `handle` the first time. NULL only if memory runs out. */
struct kernel_stats *kernel_stats_find(cl_kernel handle, const char *name, uint64_t identity,
                                       const struct device *device, bool has_local_arguments);

/* Sizes that the driver has accepted. `local` may be NULL. */
void kernel_stats_note_sizes(struct kernel_stats *stats, cl_uint dimensions, const size_t *global,
                             const size_t *local);

/* Indices run from 0 to the count. */
size_t kernel_stats_count(void);
struct kernel_stats *kernel_stats_at(size_t index);
