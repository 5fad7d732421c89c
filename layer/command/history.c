#include "command/history.h"

#include "base/pages.h"
#include "core/layer.h"
#include "os/lock.h"

#include <string.h>

#define WINDOW 16384
#define CLOCKS_MAX 64

struct history {
	struct schedule schedule;
	size_t count;
	struct timed_command window[WINDOW];
};

static struct lock lock;
static struct history *history;

/* One offset for each device, never corrected, so that its times stay exact against each other. */
static struct {
	const void *device;
	uint64_t offset_ns;
} clocks[CLOCKS_MAX];

static uint64_t offset_of(const struct timed_command *command, uint64_t host_ns)
{
	size_t index = 0;

	while (index < CLOCKS_MAX - 1 && clocks[index].device &&
	       clocks[index].device != command->device)
		index++;
	if (clocks[index].device != command->device) {
		clocks[index].device = command->device;
		clocks[index].offset_ns = host_ns - min_u64(command->queued_ns, command->start_ns);
	}
	return clocks[index].offset_ns;
}

static void shift(uint64_t *ns, uint64_t offset_ns)
{
	*ns += offset_ns;
	if (*ns > INT64_MAX)
		*ns = 0;
}

void history_add(struct timed_command command, uint64_t host_ns)
{
	lock_take(&lock);
	if (!history && !(history = pages_map(sizeof *history))) {
		lock_drop(&lock);
		layer_out_of_memory();
		return;
	}

	uint64_t offset_ns = offset_of(&command, host_ns);

	shift(&command.queued_ns, offset_ns);
	shift(&command.start_ns, offset_ns);
	shift(&command.end_ns, offset_ns);
	if (history->count == WINDOW) {
		schedule_add(&history->schedule, history->window, WINDOW, WINDOW / 2);
		history->count = WINDOW / 2;
		memcpy(history->window, history->window + WINDOW / 2, sizeof history->window / 2);
	}
	history->window[history->count++] = command;
	lock_drop(&lock);
}

void history_describe(struct profile *profile, struct arena *arena)
{
	struct history *copy = arena_array(arena, 1, sizeof *copy);

	if (!copy)
		return;
	lock_take(&lock);
	if (history)
		memcpy(copy, history,
		       offsetof(struct history, window) +
		               history->count * sizeof history->window[0]);
	lock_drop(&lock);
	schedule_add(&copy->schedule, copy->window, copy->count, copy->count);
	schedule_report(&copy->schedule, profile);
}
