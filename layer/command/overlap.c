#include "command/overlap.h"

#include "base/pages.h"
#include "core/alarm.h"
#include "core/layer.h"
#include "store/pool.h"

#include <string.h>

#define WINDOW 16384
#define CLOCKS_MAX 64

struct history {
	struct schedule schedule;
	size_t count;
	struct timed_command window[WINDOW];
};

struct arrival {
	struct arrival *next;
	struct timed_command command;
	uint64_t host_ns;
};

static struct pool pool = { .item_bytes = sizeof(struct arrival) };
static struct arrival *_Atomic arrivals; /* newest first */
static _Atomic uint64_t arrival_count;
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

void overlap_add(struct timed_command command, uint64_t host_ns)
{
	/* A monitor that is stuck costs times, which the report says, and no memory. */
	if (PEEK(arrival_count) >= 2 * WINDOW)
		return;

	struct arrival *arrival = pool_take(&pool);

	if (!arrival) {
		layer_out_of_memory();
		return;
	}
	*arrival = (struct arrival){ arrivals, command, host_ns };
	while (!atomic_compare_exchange_weak(&arrivals, &arrival->next, arrival))
		;
	if (counter_add(&arrival_count, 1) >= WINDOW)
		review_request();
}

static void digest(struct timed_command command, uint64_t host_ns)
{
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
}

void overlap_digest(void)
{
	struct arrival *oldest = NULL;

	if (arrivals && !history && !(history = pages_map(sizeof *history))) {
		layer_out_of_memory();
		return;
	}
	for (struct arrival *arrival = history ? atomic_exchange(&arrivals, NULL) : NULL, *older;
	     arrival; arrival = older) {
		older = arrival->next;
		arrival->next = oldest;
		oldest = arrival;
	}
	for (struct arrival *newer; oldest; oldest = newer) {
		newer = oldest->next;
		digest(oldest->command, oldest->host_ns);
		pool_give(&pool, oldest);
		counter_subtract(&arrival_count, 1);
	}
}

void overlap_describe(struct profile *profile, struct arena *arena)
{
	struct history *copy = arena_array(arena, 1, sizeof *copy);

	if (!copy)
		return;
	if (history)
		memcpy(copy, history,
		       offsetof(struct history, window) +
		               history->count * sizeof history->window[0]);
	schedule_add(&copy->schedule, copy->window, copy->count, copy->count);
	schedule_report(&copy->schedule, profile);
}
