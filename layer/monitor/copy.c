#include "monitor/copy.h"

#include "core/alarm.h"
#include "core/layer.h"
#include "os/clock.h"
#include "os/lock.h"
#include "profile/json.h"
#include "stack/site.h"

#include <string.h>

#define PATIENCE_NS (5 * SECOND_NS)
#define NAP_NS MILLISECOND_NS

static struct lock lock;
static struct copy {
	struct strbuf latest;
	atomic_uint asked;
	atomic_uint delivered;
} copies[COPY_KINDS];

static size_t fetch(struct copy *copy, char *text, size_t room)
{
	if (!layer_measures())
		return 0;

	unsigned ticket = ++copy->asked;
	uint64_t deadline_ns = clock_now_ns() + PATIENCE_NS;

	review_request();
	for (unsigned seen; (seen = copy->delivered) < ticket;
	     clock_wait(&copy->delivered, seen, NAP_NS))
		if (!layer_on() || reviews_are_ending() || clock_now_ns() > deadline_ns)
			return 0;
	lock_take(&lock, RANK_LIST);

	size_t length = copy->latest.length;

	if (text && length <= room)
		memcpy(text, copy->latest.data, length);
	lock_drop(&lock);
	return length;
}

size_t copy_record(char *text, size_t room)
{
	return fetch(&copies[COPY_WHOLE], text, room);
}

size_t copy_phase(char *text, size_t room)
{
	return fetch(&copies[COPY_PHASE], text, room);
}

struct copy_tickets copy_wanted(void)
{
	struct copy_tickets tickets;

	for (size_t i = 0; i < COPY_KINDS; i++) {
		unsigned ticket = copies[i].asked;

		tickets.of[i] = ticket == copies[i].delivered ? 0 : ticket;
	}
	return tickets;
}

static bool deliver(struct copy *copy, unsigned ticket, const struct profile *profile)
{
	struct strbuf json = { 0 };

	json_write_profile(&json, profile);
	if (json.failed) {
		strbuf_release(&json);
		return false;
	}
	lock_take(&lock, RANK_LIST);

	struct strbuf old = copy->latest;

	copy->latest = json;
	copy->delivered = ticket;
	lock_drop(&lock);
	clock_wake(&copy->delivered);
	strbuf_release(&old);
	return true;
}

bool copy_deliver_record(unsigned ticket, const struct profile *profile)
{
	return deliver(&copies[COPY_WHOLE], ticket, profile);
}

bool copy_deliver_phase(unsigned ticket, const struct profile *profile, struct arena *arena)
{
	struct profile part = {
		.process = profile->process,
		.findings = profile->findings,
		.finding_count = profile->finding_count,
		.owners = arena_array(arena, profile->owner_count, sizeof *part.owners),
	};

	for (size_t i = 0; part.owners && i < profile->owner_count; i++)
		if (profile->owners[i].phase_bytes)
			part.owners[part.owner_count++] = profile->owners[i];
	sites_describe(&profile_schema, &part, arena);
	return !arena->failed && deliver(&copies[COPY_PHASE], ticket, &part);
}
