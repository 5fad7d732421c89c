/* The profile's kernels and types of command. */
#include "command/command.h"
#include "monitor/snapshot.h"

static struct profile_kernel describe_kernel(const struct kernel_stats *stats)
{
	struct profile_kernel kernel = {
		.name = stats->name,
		.device = stats->device->name,
		.launches = tally_count(&stats->tally),
		.refused = PEEK(stats->refused),
		.bytes_per_launch = tally_mean_bytes(&stats->tally),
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

void snapshot_kernels(struct profile *profile, struct arena *arena)
{
	size_t count = kernel_stats_count();
	struct tally launches = { .count = { 0 } };

	profile->kernels = arena_array(arena, count, sizeof *profile->kernels);
	profile->kernel_count = profile->kernels ? count : 0;
	for (size_t i = 0; i < profile->kernel_count; i++) {
		profile->kernels[i] = describe_kernel(kernel_stats_at(i));
		tally_merge(&launches, &kernel_stats_at(i)->tally);
	}
	describe_types(profile, &launches, arena);
}
