#include "findings/findings.h"

#include "findings/batch.h"
#include "findings/group.h"

#include <string.h>

/* In order of precedence: a rule leaves alone what one above it has explained. */
static const struct {
	const char *kind;
	void (*run)(struct inquiry *inquiry);
	void (*check_batch)(struct inquiry *inquiry, const struct profile_queue *queue);
} rules[] = {
	{ "blocked-queue", .check_batch = rule_blocked_queue },
	{ "open-mapping", .run = rule_open_mapping },
	{ "pinned-buffers", .check_batch = rule_pinned_buffers },
	{ "unflushed-batch", .check_batch = rule_unflushed_batch },
	{ "backlog", .check_batch = rule_backlog },
	{ "event-leak", .run = rule_event_leak },
	{ "object-leak", .run = rule_object_leak },
	{ "forked-child", .run = rule_forked_child },
	{ "driver-growth", .run = rule_driver_growth },
	{ "outside-opencl", .run = rule_outside_opencl },
	{ "unflushed-poll", .check_batch = rule_unflushed_poll },
	{ "launch-refused", .run = rule_launch_refused },
	{ .kind = KIND_DIED },
	{ "build-failed", .run = rule_build_failed },
	{ "device-overhead", .run = rule_device_overhead },
	{ "small-transfers", .run = rule_small_transfers },
	{ "allocation-churn", .run = rule_allocation_churn },
	{ "kernel-resources", .run = rule_kernel_resources },
	{ "serialized-queues", .run = rule_serialized_queues },
};

static void run_rule(struct inquiry *inquiry, size_t rule, const struct profile_queue *queues,
                     size_t count)
{
	inquiry->kind = rules[rule].kind;
	for (size_t i = 0; rules[rule].check_batch && i < count; i++)
		if (batch_is_unexplained(inquiry->profile, &queues[i]) &&
		    (!queues[i].folded || queues != inquiry->profile->queues))
			rules[rule].check_batch(inquiry, &queues[i]);
}

void findings_evaluate(struct profile *profile, struct arena *arena)
{
	struct inquiry inquiry = { profile, arena,
		                   .capacity = FINDINGS_MAX + profile->queue_count };
	struct profile_queue group;

	profile->finding_count = 0;
	profile->findings = arena_array(arena, inquiry.capacity, sizeof *profile->findings);
	if (!profile->findings)
		return;
	for (size_t i = 0; i < ARRAY_LENGTH(rules); i++) {
		run_rule(&inquiry, i, profile->queues, profile->queue_count);
		if (rules[i].run)
			rules[i].run(&inquiry);
	}
	/* Queues that each stay under the threshold may pass it together. */
	if (batches_group(&inquiry, &group))
		for (size_t i = 0; i < ARRAY_LENGTH(rules); i++)
			run_rule(&inquiry, i, &group, 1);
}

size_t findings_rank(const char *kind)
{
	size_t rank = 0;

	while (rank < ARRAY_LENGTH(rules) && (!kind || strcmp(kind, rules[rank].kind) != 0))
		rank++;
	return rank;
}
