#include "core/coverage.h"

#include "core/alarm.h"
#include "core/beacon.h"
#include "core/settings.h"
#include "os/clock.h"

/* Past its free turns, an occasion may take one part in this many of the time that has gone by. */
#define TIME_SHARE 100

/* Each has a ration of its own, so that a loop of one leaves the next its turn. */
enum occasion {
	AT_WAIT,
	AT_QUEUE_END,
	AT_LAST_QUEUE_END,
	AT_CONTEXT_END,
	OCCASIONS,
};

static struct ration {
	_Atomic uint64_t turns;
	_Atomic uint64_t next_ns;
} rations[OCCASIONS];

static atomic_bool is_requested;
static atomic_bool is_owed;

static void record_at(enum occasion occasion)
{
	struct ration *ration = &rations[occasion];
	bool is_free = PEEK(ration->turns) < (occasion == AT_WAIT ? 4 : 16);

	if (!settings.output[0])
		return;

	uint64_t start_ns = clock_now_ns();

	if (!is_free && start_ns < PEEK(ration->next_ns)) {
		if (occasion >= AT_LAST_QUEUE_END)
			POKE(is_owed, true);
		return;
	}
	counter_add(&ration->turns, 1);
	is_requested = true;
	review_request();
	if (!is_free)
		counter_add(&ration->next_ns, TIME_SHARE * (clock_now_ns() - start_ns));
	/* Waits never cease, and the monitor writes each second by itself. So they thin out. */
	if (occasion == AT_WAIT)
		counter_raise(&ration->next_ns, 2 * start_ns);
}

void coverage_note_queue(void)
{
	beacon->open_queues++;
}

void coverage_note_wait(uint64_t commands)
{
	if (!commands)
		return;
	counter_add(&beacon->commands, commands);
	record_at(AT_WAIT);
}

void coverage_note_queue_end(uint64_t commands)
{
	beacon->commands += commands;
	record_at(--beacon->open_queues ? AT_QUEUE_END : AT_LAST_QUEUE_END);
}

void coverage_note_context_end(void)
{
	record_at(AT_CONTEXT_END);
}

bool coverage_take_request(bool is_tick)
{
	if (is_tick)
		return !beacon->open_queues && atomic_exchange(&is_owed, false);
	return atomic_exchange(&is_requested, false);
}
