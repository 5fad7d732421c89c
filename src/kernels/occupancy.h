/* How many work-groups fit on a device, worked out from its limits. Any thread. */
#pragma once

#include "profile/kernels.h"

enum limiter {
	LIMITER_UNKNOWN,
	LIMITER_WORK_ITEMS,
	LIMITER_GROUPS,
	LIMITER_REGISTERS,
	LIMITER_LOCAL_MEMORY,
};

/* What one work-group takes. */
struct group_needs {
	uint64_t work_items;
	uint64_t registers; /* for each work-item; with 0, an occupancy is an upper bound */
	uint64_t local_bytes;
};

struct occupancy {
	enum limiter limiter;
	uint64_t groups;          /* at once on one compute unit */
	uint64_t unit_work_items; /* the most that a compute unit holds of any kernel */
};

/* Known only for the NVIDIA architectures in occupancy.c. */
struct occupancy occupancy_of(const struct profile_limits *limits, struct group_needs needs);

/* Of a kernel's latest launch; unknown where its registers are, or the driver chose the size. */
struct occupancy occupancy_of_kernel(const struct profile_kernel *kernel);

const char *limiter_name(enum limiter limiter);

/* How many such groups the whole device runs at once, or 0 where that is unknown. */
uint64_t resident_groups(const struct profile_limits *limits, struct group_needs needs);

/* How many work-items the whole device holds at once, or 0 where that is unknown. */
uint64_t resident_work_items(const struct profile_limits *limits);

/* The largest work-group of a kernel with this many registers, and the reverse. */
uint64_t group_for_registers(const struct profile_limits *limits, uint64_t registers);
uint64_t registers_for_group(const struct profile_limits *limits, uint64_t work_items);

/* The product of the first `dimensions` sizes, which stops at INT64_MAX. */
uint64_t size_product(const uint64_t size[3], uint64_t dimensions);

/* "32 x 8", in a string that lasts to the end of the enclosing block. */
#define SHAPE_BYTES 96
#define SHAPE(size, dimensions) format_shape((char[SHAPE_BYTES]){ 0 }, size, dimensions)
const char *format_shape(char *out, const uint64_t size[3], uint64_t dimensions);
