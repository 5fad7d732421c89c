#include "monitor/copy.h"

#include "core/alarm.h"
#include "core/layer.h"
#include "os/clock.h"
#include "os/lock.h"

#include <string.h>

#define PATIENCE_NS (5 * SECOND_NS)
#define NAP_NS MILLISECOND_NS

static struct lock lock;
static struct strbuf latest;
static atomic_uint asked;
static atomic_uint delivered;

size_t copy_record(char *text, size_t room)
{
	if (!layer_measures())
		return 0;

	unsigned ticket = ++asked;
	uint64_t deadline_ns = clock_now_ns() + PATIENCE_NS;

	review_request();
	for (unsigned seen; (seen = delivered) < ticket; clock_wait(&delivered, seen, NAP_NS))
		if (!layer_on() || reviews_are_ending() || clock_now_ns() > deadline_ns)
			return 0;
	lock_take(&lock, RANK_LIST);

	size_t length = latest.length;

	if (text && length <= room)
		memcpy(text, latest.data, length);
	lock_drop(&lock);
	return length;
}

uint64_t copy_wanted(void)
{
	unsigned ticket = asked;

	return ticket == delivered ? 0 : ticket;
}

void copy_deliver(uint64_t ticket, struct strbuf *json)
{
	lock_take(&lock, RANK_LIST);

	struct strbuf old = latest;

	latest = *json;
	delivered = (unsigned)ticket;
	lock_drop(&lock);
	*json = old;
	clock_wake(&delivered);
}
