#include "kernels/occupancy.h"

#include "base/format.h"

#include <string.h>

/* NVIDIA gives registers to whole warps, in steps, from one of four equal banks. So 99 registers
 * allow 512 work-items, although 99 x 640 is under the device's 65,536. */
#define WARP 32
#define REGISTER_STEP 8
#define BANKS 4
#define MOST_REGISTERS 255

/* One compute unit, by compute capability. OpenCL has no query for these. */
static const struct unit {
	uint64_t capability;
	uint64_t work_items;
	uint64_t groups;
	uint64_t local_kib;
} units[] = {
	{ 50, 2048, 32, 64 },  { 52, 2048, 32, 96 },  { 61, 2048, 32, 96 },
	{ 70, 2048, 32, 96 },  { 75, 1024, 16, 64 },  { 80, 2048, 32, 164 },
	{ 86, 1536, 16, 100 }, { 89, 1536, 24, 100 }, { 90, 2048, 32, 228 },
};

static uint64_t steps(uint64_t value, uint64_t step)
{
	return value / step + (value % step != 0);
}

static uint64_t warps_for_registers(const struct profile_limits *limits, uint64_t registers)
{
	return limits->registers / BANKS / WARP / REGISTER_STEP /
	       steps(max_u64(registers, 1), REGISTER_STEP) * BANKS;
}

uint64_t resident_work_items(const struct profile_limits *limits)
{
	for (size_t i = 0; i < ARRAY_LENGTH(units); i++)
		if (units[i].capability == limits->capability)
			return units[i].work_items * limits->compute_units;
	return 0;
}

uint64_t group_for_registers(const struct profile_limits *limits, uint64_t registers)
{
	return min_u64(warps_for_registers(limits, registers) * WARP, limits->work_group);
}

uint64_t registers_for_group(const struct profile_limits *limits, uint64_t work_items)
{
	uint64_t warps_per_bank = steps(steps(max_u64(work_items, 1), WARP), BANKS);
	uint64_t registers = limits->registers / BANKS / WARP / warps_per_bank;

	return min_u64(registers - registers % REGISTER_STEP, MOST_REGISTERS);
}

static uint64_t groups_for_local_memory(const struct unit *unit, uint64_t bytes)
{
	/* From 8.0 on, the system takes 1 KiB of each group's. */
	bool reserves = unit->capability >= 80;
	uint64_t step = reserves ? 128 : 256;

	return unit->local_kib * KIB / step / steps(bytes + (reserves ? KIB : 0), step);
}

static void lower(struct occupancy *occupancy, enum limiter limiter, uint64_t groups)
{
	if (groups < occupancy->groups) {
		occupancy->limiter = limiter;
		occupancy->groups = groups;
	}
}

struct occupancy occupancy_of(const struct profile_limits *limits, struct group_needs needs)
{
	const struct unit *unit = NULL;

	for (size_t i = 0; i < ARRAY_LENGTH(units); i++)
		if (units[i].capability == limits->capability)
			unit = &units[i];
	if (!unit || !needs.work_items)
		return (struct occupancy){ 0 };

	uint64_t warps = steps(needs.work_items, WARP);
	struct occupancy result = { LIMITER_WORK_ITEMS, unit->work_items / WARP / warps,
		                    unit->work_items };

	lower(&result, LIMITER_GROUPS, unit->groups);
	if (needs.registers)
		lower(&result, LIMITER_REGISTERS,
		      warps_for_registers(limits, needs.registers) / warps);
	if (needs.local_bytes)
		lower(&result, LIMITER_LOCAL_MEMORY,
		      groups_for_local_memory(unit, min_u64(needs.local_bytes, GIB)));
	return result;
}

struct occupancy occupancy_of_kernel(const struct profile_kernel *kernel)
{
	if (kernel->registers <= 0 || !kernel->launches)
		return (struct occupancy){ 0 };
	return occupancy_of(
		&kernel->limits,
		(struct group_needs){ size_product(kernel->local_size, kernel->dimensions),
	                              (uint64_t)kernel->registers, kernel->latest_local_bytes });
}

const char *limiter_name(enum limiter limiter)
{
	static const char *const names[] = {
		[LIMITER_UNKNOWN] = "unknown",           [LIMITER_WORK_ITEMS] = "work-items",
		[LIMITER_GROUPS] = "group slots",        [LIMITER_REGISTERS] = "registers",
		[LIMITER_LOCAL_MEMORY] = "local memory",
	};

	return names[limiter];
}

uint64_t resident_groups(const struct profile_limits *limits, struct group_needs needs)
{
	return limits->compute_units * (limits->cpu ? 1 : occupancy_of(limits, needs).groups);
}

uint64_t size_product(const uint64_t size[3], uint64_t dimensions)
{
	uint64_t product = 1;

	for (size_t i = 0; i < min_u64(dimensions, 3); i++)
		if (__builtin_mul_overflow(product, size[i], &product) || product > INT64_MAX)
			product = INT64_MAX;
	return product;
}

const char *format_shape(char *out, const uint64_t size[3], uint64_t dimensions)
{
	char *end = out;

	*end = '\0';
	for (size_t i = 0; i < min_u64(dimensions, 3); i++)
		end = stpcpy(stpcpy(end, i ? " x " : ""), COUNT(size[i]));
	return out;
}
