/* A process asks `clqmem run` what the system says it holds of a card. Plain data, in its beacon.
 */
#pragma once

#include "base/util.h"

#define GAUGES_MAX 32
#define CARD_UUID_BYTES 16

enum gauge_source {
	GAUGE_NONE,
	GAUGE_NVML,
	GAUGE_DRM, /* and KFD */
};

struct card_identity {
	uint32_t source; /* an enum gauge_source */
	uint8_t uuid[CARD_UUID_BYTES];
	uint32_t pci[4]; /* domain, bus, device and function */
};

enum gauge_answer {
	GAUGE_UNASKED,
	GAUGE_READ,
	GAUGE_UNLISTED, /* the process holds nothing there, or goes by another id */
	GAUGE_NO_LIBRARY,
	GAUGE_REFUSED,
	GAUGE_OTHER_IDS,
	GAUGE_ANSWERS,
};

struct gauge_reading {
	uint32_t answer; /* an enum gauge_answer */
	uint32_t has_totals;
	uint64_t own_bytes;
	uint64_t used_bytes; /* by all processes */
	uint64_t free_bytes;
};

struct gauges {
	uint64_t pid_namespace;
	struct card_identity cards[GAUGES_MAX];
	struct gauge_reading readings[GAUGES_MAX];
};
