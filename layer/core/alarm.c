#include "core/alarm.h"

#include "core/layer.h"
#include "os/clock.h"
#include "os/errand.h"
#include "os/lock.h"

#define PATIENCE_NS (500 * MILLISECOND_NS)
#define NAP_NS (100 * MILLISECOND_NS)
/* Beyond these an alarm gets one a second, or a loop that crosses its threshold in each turn would
 * wait for a review in each. */
#define FREE_EPISODES 8

static atomic_uint requested;
static atomic_uint served;
static atomic_bool is_open;
static atomic_bool ending;
static atomic_bool lagging;
static atomic_bool hinted;

void alarm_rearm(struct alarm *alarm)
{
	if (PEEK(alarm->episodes) < FREE_EPISODES + clock_now_ns() / SECOND_NS) {
		counter_add(&alarm->episodes, 1);
		POKE(alarm->seen, 0);
	}
}

static bool ask(uint64_t patience_ns, bool until_closed)
{
	unsigned ticket = atomic_fetch_add(&requested, 1) + 1;
	uint64_t deadline_ns = clock_now_ns() + patience_ns;

	errands_wake();
	for (unsigned seen = served; is_open && (until_closed || (int)(seen - ticket) < 0);
	     seen = served) {
		if (clock_now_ns() >= deadline_ns || lock_is_abandoned())
			return false;
		clock_wait(&served, seen, min_u64(NAP_NS, excess(deadline_ns, clock_now_ns())));
	}
	return true;
}

void review_request(void)
{
	HOLDS_NO_LOCK();
	/* A monitor that is stuck, on a slow disk or a full pipe, is waited for only once. */
	if (is_open && !ending && layer_on() && !ask(lagging ? 0 : PATIENCE_NS, false))
		lagging = true;
}

void review_hint(void)
{
	if (is_open && !atomic_exchange(&hinted, true))
		errands_wake();
}

bool reviews_take_hint(void)
{
	return atomic_exchange(&hinted, false);
}

void reviews_open(void)
{
	is_open = true;
}

bool reviews_request_last(uint64_t patience_ns)
{
	return !atomic_exchange(&ending, true) && ask(patience_ns, true);
}

bool reviews_are_ending(void)
{
	return ending;
}

bool reviews_due(unsigned *ticket)
{
	*ticket = requested;
	return *ticket != served;
}

void reviews_serve(unsigned ticket)
{
	served = ticket;
	lagging = false;
	clock_wake(&served);
}

void reviews_close(void)
{
	is_open = false;
	reviews_serve(requested + 1);
}
