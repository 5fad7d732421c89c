/* An owner's bytes with how well they are known, and those as text that is no finer. One thread at
 * a time may use an arena. */
#pragma once

#include "base/arena.h"
#include "profile/owners.h"

enum moment {
	MOMENT_NOW,
	MOMENT_PEAK, /* of the owner's place */
};

#define MOMENTS 2

struct amount {
	uint64_t bytes;
	uint64_t error; /* 0 where it is exact */
};

struct change {
	struct amount size;
	bool is_fall;
};

struct amount amount_of(const struct profile_owner *owner, enum moment moment);
struct amount amount_sum(struct amount one, struct amount other);
struct change amount_change(struct amount before, struct amount after);

/* "12.3 MiB", or "~12 MiB". */
const char *amount_text(struct arena *arena, struct amount amount);

/* "+12.3 MiB", "~-12 MiB" or "0 B". */
const char *amount_change_text(struct arena *arena, struct change change);

/* "+1.2 MiB/s", or "+40.0 KiB/min" where it is slow. */
const char *amount_rate_text(struct arena *arena, struct change change, uint64_t span_ns);

/* The same, always for a second, and with no "/s". */
const char *amount_per_second_text(struct arena *arena, struct change change, uint64_t span_ns);

/* How many objects or commands an owner has now: "1,234", or "~1,200". */
const char *amount_count_text(struct arena *arena, const struct profile_owner *owner);
