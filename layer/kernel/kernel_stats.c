#include "kernel/kernel_stats.h"

#include "store/pool.h"

#include <string.h>

/* Past the first cap, kernels of one name share a row; past the second, all do. */
#define VARIANTS_MAX 512
#define NAMES_MAX 1024
#define ROWS_MAX (NAMES_MAX + 64)

struct entry {
	struct table_node node;
	struct kernel_stats stats;
};

static struct table table;
static struct lock lock;
static struct kernel_stats *rows[ROWS_MAX];
static atomic_size_t row_count;

size_t kernel_stats_count(void)
{
	return row_count;
}

struct kernel_stats *kernel_stats_at(size_t index)
{
	return rows[index];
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
	return !device->private_size_is_real &&
	       ask(handle, device, CL_KERNEL_LOCAL_MEM_SIZE) == 0 &&
	       ask(handle, device, CL_KERNEL_PRIVATE_MEM_SIZE) == 0;
}

static uintptr_t key_of(const char *name, uint64_t identity, const struct device *device)
{
	return hash_bytes(table_hash(identity ^ (uintptr_t)device), name, strlen(name)) | 1;
}

static struct kernel_stats *insert(uintptr_t key, const struct kernel_stats *made)
{
	lock_take(&lock);

	struct table_shard *shard = table_lock(&table, key);
	struct entry *entry = table_find(shard, key);
	const char *name = entry || row_count == ROWS_MAX ? NULL : lasting_copy(made->name);

	if (name && (entry = table_add(shard, key, sizeof *entry))) {
		entry->stats = (struct kernel_stats){
			.index = row_count,
			.name = name,
			.device = made->device,
			.static_local_bytes = made->static_local_bytes,
			.private_bytes = made->private_bytes,
			.max_work_group = made->max_work_group,
		};
		rows[row_count] = &entry->stats;
		row_count++;
	}
	table_unlock(shard);
	lock_drop(&lock);
	if (!entry)
		layer_out_of_memory();
	return entry ? &entry->stats : NULL;
}

struct kernel_stats *kernel_stats_find(cl_kernel handle, const char *name, uint64_t identity,
                                       const struct device *device, bool has_local_arguments)
{
	struct kernel_stats made = {
		.name = name,
		.device = device,
		.static_local_bytes = PROFILE_UNKNOWN,
		.private_bytes = PROFILE_UNKNOWN,
		.max_work_group = PROFILE_UNKNOWN,
	};
	uintptr_t key = key_of(name, identity, device);
	struct entry *entry = table_get(&table, key);

	if (entry)
		return &entry->stats;
	/* The kernel's program is one that we never saw, or that had been released. */
	for (size_t i = identity ? 0 : row_count; i-- > 0;)
		if (rows[i]->device == device && strcmp(rows[i]->name, name) == 0)
			return rows[i];
	if (row_count >= VARIANTS_MAX) {
		key = key_of(name, 0, device);
		if (row_count >= NAMES_MAX && !table_get(&table, key))
			key = key_of(made.name = "(others)", 0, device);
		return insert(key, &made);
	}
	made.static_local_bytes = has_local_arguments
	                                  ? ask_static_local(handle, name, device)
	                                  : ask(handle, device, CL_KERNEL_LOCAL_MEM_SIZE);
	if (made.static_local_bytes == 0 && gives_no_sizes(handle, device))
		made.static_local_bytes = PROFILE_UNKNOWN;
	/* NVIDIA's answer for a kernel that has none. */
	if (made.static_local_bytes == 1 && device->limits.registers)
		made.static_local_bytes = 0;
	made.max_work_group = ask(handle, device, CL_KERNEL_WORK_GROUP_SIZE);
	if (device->private_size_is_real)
		made.private_bytes = ask(handle, device, CL_KERNEL_PRIVATE_MEM_SIZE);
	return insert(key, &made);
}

void kernel_stats_reshape(struct kernel_stats *stats, const struct launch_shape *shape,
                          uint64_t hash)
{
	uint64_t items = 1;

	for (cl_uint i = 0; i < 3; i++) {
		bool used = i < shape->dimensions;
		uint64_t global = used && shape->global ? shape->global[i] : 0;

		POKE(stats->global_size[i], global);
		POKE(stats->local_size[i], used && shape->local ? shape->local[i] : 0);
		items *= used ? global : 1;
	}
	POKE(stats->dimensions, shape->dimensions);
	if (items < PEEK(stats->min_work_items) || !PEEK(stats->shape))
		POKE(stats->min_work_items, items);
	counter_raise(&stats->max_work_items, items);
	counter_raise(&stats->argument_bytes, shape->argument_bytes);
	counter_raise(&stats->buffers, shape->buffers);
	counter_raise(&stats->buffer_bytes, shape->buffer_bytes);
	counter_raise(&stats->dynamic_local_bytes, shape->dynamic_local_bytes);
	POKE(stats->latest_dynamic_local_bytes, shape->dynamic_local_bytes);
	POKE(stats->shape, hash);
}
