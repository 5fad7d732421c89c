/* Profiles for the suites that need no driver. Check runs each test in a process of its own, so
 * they all start from these fresh. */
#pragma once

#include "findings/findings.h"

#include <string.h>

static struct arena arena;
static struct profile_kernel kernel = { .name = "blur", .max_work_items = 4096 };
static struct profile_share share;
static struct profile_queue queue = { .id = 1, .depth_basis = DEPTH_SAMPLED };
static struct profile profile = {
	.settings = { .warn_commands = 8192, .warn_bytes = 64 * MIB },
	.process = { .available_bytes = 8 * GIB, .available_in = "the machine" },
	.queues = &queue,
	.queue_count = 1,
	.kernels = &kernel,
	.kernel_count = 1,
};

/* Makes the queue's batch `pending` launches of `each_bytes`. */
static inline void pile_up(uint64_t pending, uint64_t unflushed, uint64_t each_bytes)
{
	share.launches = max_u64(pending, unflushed);
	kernel.bytes_per_launch = queue.bytes_per_command = each_bytes;
	queue.depth = pending;
	queue.unflushed = unflushed;
	queue.batch = (struct profile_batch){
		.serial = 1,
		.commands = share.launches,
		.pending = pending,
		.pending_bytes = pending * each_bytes,
		.shares = &share,
		.share_count = 1,
	};
}

/* The kinds of the profile's warnings, with spaces between. */
static inline const char *warnings(void)
{
	const char *kinds = "";

	for (size_t i = 0; i < profile.finding_count; i++)
		if (profile.findings[i].severity == SEVERITY_WARNING)
			kinds = arena_printf(&arena, "%s%s%s", kinds, *kinds ? " " : "",
			                     profile.findings[i].kind);
	return kinds;
}

static inline const char *verdict(void)
{
	findings_evaluate(&profile, &arena);
	return warnings();
}
