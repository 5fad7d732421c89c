#include "monitor/outside.h"

#include "core/settings.h"
#include "heap/account.h"
#include "memory/storage.h"
#include "os/heaps.h"

/* At the first sample after a command, and at the latest step. */
static struct level {
	uint64_t unseen_bytes;
	uint64_t rss_bytes;
	uint64_t commands;
	uint64_t time_ns;
	uint64_t threads;
} first, latest;

/* The latest steps. Each adds a 64th or more, so these reach back to an eighth of the growth. */
static struct step {
	uint64_t commands;
	uint64_t bytes;
} steps[128];

static uint64_t first_heaps_bytes;
static uint64_t commands_so_far;
static struct profile_outside growth;

static uint64_t bytes_after(uint64_t commands)
{
	uint64_t before_bytes = 0;

	for (size_t i = 0; i < ARRAY_LENGTH(steps); i++)
		if (steps[i].commands <= commands)
			before_bytes = max_u64(before_bytes, steps[i].bytes);
	return excess(growth.bytes, before_bytes);
}

/* Much of what NVIDIA's driver allocates for a context is never resident, and would hide as much of
 * the program's growth. What the driver has freed, malloc may keep: storage that came and went
 * leaves gaps that the next does not always fit, up to about as much again as there ever was at
 * once. */
static uint64_t unseen_bytes(const struct sample *sample)
{
	static uint64_t context_bytes;
	static uint64_t most_storage_bytes;
	const struct profile_memory *memory = &sample->memory;
	uint64_t storage_bytes = memory->buffer_bytes + memory->pinned_bytes;

	if (!first.commands)
		context_bytes = sample->context_bytes;
	most_storage_bytes = max_u64(most_storage_bytes, storage_bytes);
	return excess(
		memory->rss_bytes + context_bytes,
		memory->file_bytes + memory->clqmem_bytes + heap_total_bytes() +
			min_u64(PEEK(storage_freed_bytes), 2 * most_storage_bytes - storage_bytes));
}

static int64_t part_in_heaps(uint64_t bytes)
{
	uint64_t now_bytes = heaps_bytes();

	return now_bytes == HEAPS_UNKNOWN || first_heaps_bytes == HEAPS_UNKNOWN
	               ? PROFILE_UNKNOWN
	               : (int64_t)min_u64(bytes, excess(now_bytes, first_heaps_bytes));
}

/* A step is a rise of the resident size too, since what a drained queue has freed only changes
 * hands. While a queue is deep, what grows may be its commands, out of sight. */
void outside_follow(const struct sample *sample)
{
	const struct profile_settings *limits = &settings.profile;
	struct level now = { unseen_bytes(sample), sample->usage.rss_bytes, sample->commands,
		             sample->memory.time_ns, sample->usage.threads };
	uint64_t step_bytes = min_u64(excess(now.unseen_bytes, latest.unseen_bytes),
	                              excess(now.rss_bytes, latest.rss_bytes));

	commands_so_far = now.commands;
	if (!first.commands) {
		first = latest = now;
		first_heaps_bytes = now.commands ? heaps_bytes() : 0;
		return;
	}
	if (step_bytes < max_u64(limits->warn_bytes / 32, growth.bytes / 64) ||
	    now.commands == latest.commands || sample->estimated_bytes ||
	    sample->pending > limits->warn_commands / 8)
		return;
	latest = now;
	growth.bytes = min_u64(excess(now.unseen_bytes, first.unseen_bytes),
	                       excess(now.rss_bytes, first.rss_bytes));
	growth.steps++;
	growth.largest_step_bytes = max_u64(growth.largest_step_bytes, step_bytes);
	growth.threads = excess(now.threads, first.threads);
	growth.commands = now.commands - first.commands;
	steps[growth.steps % ARRAY_LENGTH(steps)] = (struct step){ growth.commands, growth.bytes };
	growth.duration_ns = now.time_ns - first.time_ns;
	if (growth.bytes > limits->warn_bytes)
		growth.heap_bytes = part_in_heaps(growth.bytes);
}

struct profile_outside outside_growth(void)
{
	growth.late_bytes = bytes_after(excess(commands_so_far, first.commands) / 2);
	return growth;
}
