#include "kernel/kernel_stats.h"

#include "store/pool.h"

#include <string.h>

/* A row has two: one for its source, and one for the latest of its name. */
struct entry {
	struct table_node node;
	struct kernel_stats *stats;
};

static struct table table;
static struct lock lock;
static struct kernel_stats *_Atomic newest;

struct kernel_stats *kernel_stats_newest(void)
{
	return newest;
}

static int64_t ask(cl_kernel handle, const struct device *device, cl_kernel_work_group_info what)
{
	uint64_t value = 0;

	if (next.clGetKernelWorkGroupInfo(handle, device->handle, what, sizeof value, &value,
	                                  NULL) != CL_SUCCESS)
		return PROFILE_UNKNOWN;
	return (int64_t)min_u64(value, INT64_MAX);
}

/* Drivers differ on whether that figure includes the arguments. A kernel with none set is plain. */
static int64_t ask_static_local(cl_kernel handle, const char *name, const struct device *device)
{
	cl_program program = NULL;

	next.clGetKernelInfo(handle, CL_KERNEL_PROGRAM, sizeof(void *), &program, NULL);

	cl_kernel fresh = program ? next.clCreateKernel(program, name, &(cl_int){ 0 }) : NULL;

	if (!fresh)
		return PROFILE_UNKNOWN;

	int64_t bytes = ask(fresh, device, CL_KERNEL_LOCAL_MEM_SIZE);

	next.clReleaseKernel(fresh);
	return bytes;
}

/* PoCL 6 answers 0 for local and for private memory, whatever the kernel and its arguments. */
static bool gives_no_sizes(cl_kernel handle, const struct device *device)
{
	return device->driver->fakes_private_size &&
	       ask(handle, device, CL_KERNEL_LOCAL_MEM_SIZE) == 0 &&
	       ask(handle, device, CL_KERNEL_PRIVATE_MEM_SIZE) == 0;
}

static uintptr_t key_of(const char *name, uint64_t identity, const struct device *device)
{
	return hash_bytes(table_hash(identity ^ (uintptr_t)device), name, strlen(name)) | 1;
}

static struct kernel_stats *recall(uintptr_t key)
{
	struct table_shard *shard = table_lock(&table, key);
	const struct entry *entry = table_find(shard, key);
	struct kernel_stats *stats = entry ? entry->stats : NULL;

	table_unlock(shard);
	return stats;
}

static bool remember(uintptr_t key, struct kernel_stats *stats)
{
	struct table_shard *shard = table_lock(&table, key);
	struct entry *entry = table_find(shard, key);

	if (entry || (entry = table_add(shard, key, sizeof *entry)))
		entry->stats = stats;
	table_unlock(shard);
	return entry != NULL;
}

static struct kernel_stats *insert(uintptr_t key, const struct kernel_stats *made)
{
	lock_take(&lock, RANK_LIST);

	struct kernel_stats *stats = recall(key);

	if (!stats && (stats = lasting_take(sizeof *stats))) {
		memcpy(stats, made, sizeof *stats);
		stats->name = lasting_copy(made->name);
		stats->older = newest;
		stats->serial = stats->older ? stats->older->serial + 1 : 1;
		if (stats->name && remember(key, stats) &&
		    remember(key_of(stats->name, 0, stats->device), stats))
			newest = stats;
		else
			stats = NULL;
	}
	lock_drop(&lock);
	if (!stats)
		layer_out_of_memory();
	return stats;
}

struct kernel_stats *kernel_stats_find(cl_kernel handle, const char *name, uint64_t identity,
                                       const struct device *device, bool has_local_arguments)
{
	uintptr_t key = key_of(name, identity, device);
	struct kernel_stats *stats = recall(key);

	if (stats)
		return stats;

	struct kernel_stats made = {
		.listed = SIZE_MAX,
		.name = name,
		.device = device,
		.static_local_bytes = has_local_arguments
		                              ? ask_static_local(handle, name, device)
		                              : ask(handle, device, CL_KERNEL_LOCAL_MEM_SIZE),
		.private_bytes = device->driver->fakes_private_size
		                         ? PROFILE_UNKNOWN
		                         : ask(handle, device, CL_KERNEL_PRIVATE_MEM_SIZE),
		.max_work_group = ask(handle, device, CL_KERNEL_WORK_GROUP_SIZE),
	};

	if (made.static_local_bytes == 0 && gives_no_sizes(handle, device))
		made.static_local_bytes = PROFILE_UNKNOWN;
	if (made.static_local_bytes == 1 && device->driver->pads_local_size)
		made.static_local_bytes = 0;
	return insert(key, &made);
}

struct lane *kernel_stats_lane(struct kernel_stats *stats, const struct thread *thread)
{
	struct lane *lane = stats->lanes;

	while (lane && lane->thread != thread)
		lane = lane->older;
	if (lane || !(lane = lasting_take(sizeof *lane)))
		return lane;
	lane->thread = thread;
	lane->older = stats->lanes;
	while (!atomic_compare_exchange_weak(&stats->lanes, &lane->older, lane))
		;
	return lane;
}

void kernel_stats_sum(const struct kernel_stats *stats, struct tally *total)
{
	tally_merge(total, &stats->tally);
	for (const struct lane *lane = stats->lanes; lane; lane = lane->older) {
		sum_add(&total->count, PEEK(lane->count), true);
		sum_add(&total->bytes, PEEK(lane->bytes), true);
	}
}

void kernel_stats_reshape(struct kernel_stats *stats, struct launch_shape shape, uint64_t hash)
{
	uint64_t items = 1;

	for (cl_uint i = 0; i < 3; i++) {
		bool used = i < shape.dimensions;
		uint64_t global = used && shape.global ? shape.global[i] : 0;

		POKE(stats->global_size[i], global);
		POKE(stats->local_size[i], used && shape.local ? shape.local[i] : 0);
		items *= used ? global : 1;
	}
	POKE(stats->dimensions, shape.dimensions);
	if (items < PEEK(stats->min_work_items) || !PEEK(stats->shape))
		POKE(stats->min_work_items, items);
	counter_raise(&stats->max_work_items, items);
	counter_raise(&stats->argument_bytes, shape.argument_bytes);
	counter_raise(&stats->buffers, shape.buffers);
	counter_raise(&stats->buffer_bytes, shape.buffer_bytes);
	counter_raise(&stats->dynamic_local_bytes, shape.dynamic_local_bytes);
	POKE(stats->latest_dynamic_local_bytes, shape.dynamic_local_bytes);
	POKE(stats->sizes, sizes_hash(shape.dimensions, shape.global, shape.local));
	POKE(stats->shape, hash);
}
