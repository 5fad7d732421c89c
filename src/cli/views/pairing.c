/* Each kind of thing has a list of tests for being the same, strictest first. What one test leaves
 * unpaired goes on to the next. Among things that pass the same test, the first pairs first. */
#include "cli/views/pairing.h"

#include "cli/base/message.h"
#include "cli/views/naming.h"

#include <string.h>

#define MAX_TESTS 8

struct list {
	const void *items;
	size_t count;
};

typedef bool matcher(const void *before, const void *after, unsigned test,
                     const struct pairing *so_far);

static bool within_a_tenth(uint64_t one, uint64_t other)
{
	return max_u64(one, other) - min_u64(one, other) <= max_u64(one, other) / 10;
}

static bool queues_match(const void *before_queue, const void *after_queue, unsigned test,
                         const struct pairing *so_far)
{
	const struct profile_queue *before = before_queue;
	const struct profile_queue *after = after_queue;
	bool named = before->name && after->name;
	bool alike = same_text(before->device, after->device) &&
	             before->out_of_order == after->out_of_order &&
	             !before->folded == !after->folded;
	bool equally_idle = !before->commands == !after->commands;
	const bool tests[MAX_TESTS] = {
		named && alike,
		named,
		alike && before->commands == after->commands && before->id == after->id,
		alike && before->commands == after->commands,
		alike && within_a_tenth(before->commands, after->commands),
		alike && equally_idle,
		equally_idle,
		before->id == after->id,
	};

	(void)so_far;
	return tests[test] && (!named || same_text(before->name, after->name));
}

static bool kernels_match(const void *before_kernel, const void *after_kernel, unsigned test,
                          const struct pairing *so_far)
{
	const struct profile_kernel *before = before_kernel;
	const struct profile_kernel *after = after_kernel;
	bool same_device = same_text(before->device, after->device);
	const bool tests[MAX_TESTS] = {
		same_device && before->launches == after->launches,
		same_device,
		true,
	};

	(void)so_far;
	return tests[test] && same_text(before->name, after->name);
}

static bool on_same_queue(const struct profile_finding *before, const struct profile_finding *after,
                          const struct pairs *queues)
{
	for (size_t i = 0; i < queues->count; i++) {
		const struct profile_queue *old = queues->items[i].before;
		const struct profile_queue *new = queues->items[i].after;

		if (old && old->id == before->queue)
			return (new != NULL) && (new->id == after->queue);
	}
	return !before->queue && !after->queue;
}

/* An edit moves lines and offsets, so a site is known mainly by its function. */
static bool findings_match(const void *before_finding, const void *after_finding, unsigned test,
                           const struct pairing *so_far)
{
	static const struct profile_frame nowhere;
	const struct profile_finding *before = before_finding;
	const struct profile_finding *after = after_finding;

	if (!same_text(before->kind, after->kind) || !same_text(before->subject, after->subject))
		return false;

	const struct profile_frame *old = naming_frame(before) ? naming_frame(before) : &nowhere;
	const struct profile_frame *new = naming_frame(after) ? naming_frame(after) : &nowhere;
	bool same_function = same_text(old->function, new->function);
	bool same_queue = on_same_queue(before, after, &so_far->queues);
	const bool tests[MAX_TESTS] = {
		same_queue && same_function && old->offset == new->offset && old->line == new->line,
		(same_queue && same_function),
		same_function,
		same_queue && (before->queue || !old->function || !new->function),
	};

	return tests[test];
}

static struct pairs pair_up(struct list before, struct list after, size_t item_bytes,
                            matcher *matches, const struct pairing *so_far, struct arena *arena)
{
	struct pair *pairs =
		need_memory(arena_array(arena, before.count + after.count, sizeof *pairs));
	struct pair *unpaired = pairs + before.count;
	size_t unpaired_count = after.count;

	for (size_t i = 0; i < before.count; i++)
		pairs[i].before = (const char *)before.items + i * item_bytes;
	for (size_t i = 0; i < after.count; i++)
		unpaired[i].after = (const char *)after.items + i * item_bytes;
	for (unsigned test = 0; test < MAX_TESTS; test++) {
		for (size_t i = 0; i < before.count; i++) {
			for (size_t j = 0; j < unpaired_count && !pairs[i].after; j++) {
				if (!matches(pairs[i].before, unpaired[j].after, test, so_far))
					continue;
				pairs[i].after = unpaired[j].after;
				unpaired_count--;
				memmove(unpaired + j, unpaired + j + 1,
				        (unpaired_count - j) * sizeof *unpaired);
			}
		}
	}
	return (struct pairs){ pairs, before.count + unpaired_count };
}

struct pairing pairing_make(const struct profile *before, const struct profile *after,
                            struct arena *arena)
{
	struct pairing pairing = { 0 };

	pairing.queues = pair_up((struct list){ before->queues, before->queue_count },
	                         (struct list){ after->queues, after->queue_count },
	                         sizeof *after->queues, queues_match, &pairing, arena);
	pairing.kernels = pair_up((struct list){ before->kernels, before->kernel_count },
	                          (struct list){ after->kernels, after->kernel_count },
	                          sizeof *after->kernels, kernels_match, &pairing, arena);
	pairing.findings = pair_up((struct list){ before->findings, before->finding_count },
	                           (struct list){ after->findings, after->finding_count },
	                           sizeof *after->findings, findings_match, &pairing, arena);
	return pairing;
}
