/* The profile's kernels and types of command. */
#include "base/top.h"
#include "command/request.h"
#include "kernel/kernel_stats.h"
#include "monitor/snapshot.h"

/* Past this many, those with the fewest launches share a row. */
#define KERNELS_LISTED 1024

static struct profile_kernel describe_kernel(const struct kernel_stats *stats)
{
	struct tally total = { .count = { 0 } };

	kernel_stats_sum(stats, &total);

	struct profile_kernel kernel = {
		.name = stats->name,
		.device = stats->device->name,
		.launches = tally_count(&total),
		.refused = PEEK(stats->refused),
		.bytes_per_launch = tally_mean_bytes(&total),
		.dimensions = PEEK(stats->dimensions),
		.min_work_items = PEEK(stats->min_work_items),
		.max_work_items = PEEK(stats->max_work_items),
		.argument_bytes = PEEK(stats->argument_bytes),
		.buffers = PEEK(stats->buffers),
		.buffer_bytes = PEEK(stats->buffer_bytes),
		.dynamic_local_bytes = PEEK(stats->dynamic_local_bytes),
		.static_local_bytes = stats->static_local_bytes,
		.private_bytes = stats->private_bytes,
		.max_work_group = stats->max_work_group,
		.registers = PROFILE_UNKNOWN,
		.stack_frame_bytes = PROFILE_UNKNOWN,
		.spill_store_bytes = PROFILE_UNKNOWN,
		.spill_load_bytes = PROFILE_UNKNOWN,
		.spill_bytes = PROFILE_UNKNOWN,
		.limits = stats->device->limits,
		.timed_launches = PEEK(stats->timed_launches),
		.device_ns = PEEK(stats->device_ns),
		.queued_ns = PEEK(stats->queued_ns),
	};

	resources_describe(&stats->resources, &kernel);
	kernel.local_bytes = kernel.dynamic_local_bytes + known_or_zero(kernel.static_local_bytes);
	kernel.latest_local_bytes =
		known_or_zero(kernel.static_local_bytes) + PEEK(stats->latest_dynamic_local_bytes);
	for (size_t i = 0; i < 3; i++) {
		kernel.global_size[i] = PEEK(stats->global_size[i]);
		kernel.local_size[i] = PEEK(stats->local_size[i]);
	}
	return kernel;
}

static void describe_types(struct profile *profile, const struct tally *launches,
                           struct arena *arena)
{
	profile->command_types = arena_array(arena, COMMAND_TYPES, sizeof *profile->command_types);
	for (size_t type = 0; profile->command_types && type < COMMAND_TYPES; type++) {
		struct tally tally = { .count = { 0 } };

		tally_merge(&tally, &command_tallies[type]);
		if (type == COMMAND_KERNEL)
			tally_merge(&tally, launches);
		if (tally_count(&tally))
			profile->command_types[profile->command_type_count++] =
				(struct profile_command_type){
					command_type_names[type],
					tally_count(&tally),
					tally_measured_count(&tally)
						? (int64_t)tally_mean_bytes(&tally)
						: PROFILE_UNKNOWN,
				};
	}
}

static uint64_t weight_of(const struct kernel_stats *stats)
{
	bool matters = stats->in_batch || PEEK(stats->refused);
	struct tally total = { .count = { 0 } };

	kernel_stats_sum(stats, &total);
	return tally_count(&total) + (matters ? UINT64_MAX / 2 : 0);
}

static void add_to_others(struct kernel_stats *others, const struct kernel_stats *stats)
{
	others->device = stats->device;
	kernel_stats_sum(stats, &others->tally);
	counter_add(&others->refused, PEEK(stats->refused));
	counter_add(&others->timed_launches, PEEK(stats->timed_launches));
	counter_add(&others->device_ns, PEEK(stats->device_ns));
	counter_add(&others->queued_ns, PEEK(stats->queued_ns));
}

void snapshot_kernels(struct profile *profile, struct arena *arena)
{
	struct top top = top_start(arena, KERNELS_LISTED);
	struct tally launches = { .count = { 0 } };
	struct kernel_stats others = {
		.name = "(others)",
		.static_local_bytes = PROFILE_UNKNOWN,
		.private_bytes = PROFILE_UNKNOWN,
		.max_work_group = PROFILE_UNKNOWN,
	};
	size_t age = 0;

	for (struct kernel_stats *stats = kernel_stats_newest(); stats; stats = stats->older) {
		struct kernel_stats *left_out = top_offer(&top, stats, weight_of(stats));

		kernel_stats_sum(stats, &launches);
		stats->listed = age++;
		stats->in_batch = false;
		if (left_out) {
			left_out->listed = SIZE_MAX;
			add_to_others(&others, left_out);
		}
	}
	/* They are listed in order of first launch. */
	for (size_t i = 0; i < top.count; i++)
		top.items[i].weight = ((struct kernel_stats *)top.items[i].item)->listed;
	top_sort(&top);
	profile->kernels = arena_array(arena, top.count + 1, sizeof *profile->kernels);
	for (size_t i = 0; profile->kernels && i < top.count; i++) {
		struct kernel_stats *stats = top.items[i].item;

		stats->listed = profile->kernel_count++;
		profile->kernels[i] = describe_kernel(stats);
	}
	if (profile->kernels && others.device)
		profile->kernels[profile->kernel_count++] = describe_kernel(&others);
	describe_types(profile, &launches, arena);
}
