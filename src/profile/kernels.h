/* The part of a profile about kernels: what they cost, what they use, and when they ran. Plain
 * data. An int64_t is PROFILE_UNKNOWN where the driver does not really report it. */
#pragma once

#include "profile/site.h"

#define PROFILE_UNKNOWN INT64_C(-1)

/* One kernel, of one source and one set of build options, on one device. */
struct profile_kernel {
	const char *name;
	const char *device;
	uint64_t launches;
	uint64_t refused;
	uint64_t bytes_per_launch;
	uint64_t dimensions; /* these three are of the latest launch */
	uint64_t global_size[3];
	uint64_t local_size[3]; /* zeros where the driver chose */
	uint64_t min_work_items;
	uint64_t max_work_items;
	uint64_t argument_bytes; /* this and the next three are the most that any launch had */
	uint64_t buffers;
	uint64_t buffer_bytes;
	uint64_t dynamic_local_bytes;
	int64_t static_local_bytes;
	uint64_t local_bytes; /* static plus dynamic */
	int64_t private_bytes;
	int64_t max_work_group;
	/* With CLQMEM_KERNELS. */
	int64_t registers;
	int64_t stack_frame_bytes;
	int64_t spill_store_bytes;
	int64_t spill_load_bytes;
	/* With CLQMEM_TIMING: totals over `timed_launches`. */
	uint64_t timed_launches;
	uint64_t device_ns;
	uint64_t queued_ns;
};

/* A stretch in which a queue kept its device busy. Times are those of the timeline. */
struct profile_span {
	uint64_t queue;
	const char *name;
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t commands; /* more than 1 where neighbours were merged to bound the record */
};

struct profile_timing {
	struct profile_span *spans;
	size_t span_count;
};
