#include "object/gauge.h"

#include "core/beacon.h"
#include "os/clock.h"

#define PATIENCE_NS (400 * MILLISECOND_NS)
#define PAUSE_NS (50 * MICROSECOND_NS)
/* The owners must have risen by this part for another reading before a release. */
#define RISE_PART 100

_Static_assert(DEVICES_COUNTED <= GAUGES_MAX, "each device has a gauge");

_Atomic uint32_t gauged_devices;

/* Under the lock of owners. */
static struct {
	struct gauged gauged;
	int64_t latest_surplus_bytes;
	uint64_t quiet_bytes; /* of the owners, at the highest quiet reading */
	_Atomic uint64_t watched_bytes;
} gauges[DEVICES_COUNTED];

static atomic_bool is_asking;

static uint64_t level_of(size_t device)
{
	return PEEK(placements[device].placed.bytes);
}

void gauges_add(uint32_t devices)
{
	for (devices &= ~gauged_devices; devices && beacon_is_shared(); devices &= devices - 1) {
		const struct device *device = device_at((size_t)__builtin_ctz(devices));

		if (!device || !device->identity.source)
			continue;
		beacon->gauges.cards[device->index] = device->identity;
		owner_of_line(&placements[device->index].placed, OWNER_DRIVER, STATE_LEFT, NULL);
		gauged_devices |= device->bit;
	}
}

static int64_t least(int64_t one, int64_t other)
{
	return one < other ? one : other;
}

static void take(size_t device, uint64_t level_bytes, enum gauging gauging)
{
	struct gauged *gauged = &gauges[device].gauged;
	struct gauge_reading reading = gauged->latest = beacon->gauges.readings[device];
	bool is_open = placements[device].contexts != 0;

	if (reading.answer != GAUGE_READ && (reading.answer != GAUGE_UNLISTED || is_open)) {
		gauged->trouble = reading.answer % GAUGE_ANSWERS;
		return;
	}
	gauged->peak_bytes = max_u64(gauged->peak_bytes, min_u64(reading.own_bytes, INT64_MAX));
	if (level_of(device) != level_bytes || (gauging == GAUGING_LAST && is_open) ||
	    (!is_open && !gauged->is_read))
		return;

	int64_t surplus_bytes =
		(int64_t)min_u64(reading.own_bytes, INT64_MAX) - (int64_t)level_bytes;

	gauged->surplus_bytes = gauging != GAUGING_ASIDE
	                                ? surplus_bytes
	                                : least(surplus_bytes, gauges[device].latest_surplus_bytes);
	gauges[device].latest_surplus_bytes = surplus_bytes;
	if (gauging == GAUGING_QUIET && level_bytes >= gauges[device].quiet_bytes) {
		gauges[device].quiet_bytes = level_bytes;
		gauged->peak_surplus_bytes = surplus_bytes;
	} else if (!gauges[device].quiet_bytes) {
		gauged->peak_surplus_bytes = gauged->surplus_bytes;
	}
	gauged->is_read = true;
}

void gauges_read(enum gauging gauging)
{
	uint32_t devices = gauged_devices;
	uint64_t deadline_ns = devices ? clock_now_ns() + PATIENCE_NS : 0;
	uint64_t levels[DEVICES_COUNTED];

	if (!devices || !layer_on() || locks_held)
		return;
	while (atomic_exchange(&is_asking, true)) {
		if (gauging == GAUGING_ASIDE || clock_now_ns() >= deadline_ns)
			return;
		clock_sleep(PAUSE_NS);
	}
	for (size_t i = 0; i < DEVICES_COUNTED; i++)
		levels[i] = level_of(i);
	if (beacon_ask(QUESTION_GAUGES, deadline_ns)) {
		lock_take(&owners_lock, RANK_OWNERS);
		for (size_t i = 0; i < DEVICES_COUNTED; i++)
			if (devices >> i & 1)
				take(i, levels[i], gauging);
		lock_drop(&owners_lock);
	}
	is_asking = false;
}

void gauges_read_if_high(void)
{
	bool is_high = false;

	for (uint32_t devices = gauged_devices; devices; devices &= devices - 1) {
		size_t i = (size_t)__builtin_ctz(devices);
		uint64_t watched_bytes = PEEK(gauges[i].watched_bytes);

		if (level_of(i) > watched_bytes + watched_bytes / RISE_PART) {
			POKE(gauges[i].watched_bytes, level_of(i));
			is_high = true;
		}
	}
	if (is_high)
		gauges_read(GAUGING_QUIET);
}

struct gauged gauge_of(size_t device)
{
	lock_take(&owners_lock, RANK_OWNERS);

	struct gauged gauged = gauges[device].gauged;

	lock_drop(&owners_lock);
	return gauged;
}
