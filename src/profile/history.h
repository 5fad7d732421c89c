/* The part of a profile that says when each buffer was needed. Plain data.
 *
 * Its clock is common to all queues. A tick is a creation, a first use, a wait or an end, so two
 * commands with none of those between them have the same. Ticks start at 1, and 0 is never. */
#pragma once

#include "profile/site.h"

/* What bears on whether a life could be changed. */
enum life_trait {
	LIFE_UNSEEN = 1,    /* it may be used where no command shows it */
	LIFE_RECORDED = 2,  /* a command buffer has it */
	LIFE_THREADS = 4,   /* several threads use it */
	LIFE_QUEUES = 8,    /* several queues do */
	LIFE_GATED = 16,    /* a wait at its last use might never have ended */
	LIFE_VIEWS = 32,    /* it has had sub-buffers, or other views */
	LIFE_FILLED = 64,   /* the host gave it contents before it was first read */
	LIFE_GUESSED = 128, /* its `last_site` is that of an earlier launch of the same kernel */
	LIFE_POINTER = 256, /* SVM or USM */
};

/* One storage, on one device. */
struct profile_life {
	uint64_t device;
	uint64_t bytes;
	uint64_t site; /* an id, like the next */
	uint64_t last_site;
	uint64_t made; /* or, in a context of several devices, when it came to this one */
	uint64_t first_use;
	uint64_t first_read; /* the first use that is no write from the host and no fill */
	uint64_t last_use;
	uint64_t released; /* its last reference went */
	uint64_t ended;    /* the driver let it go */
	uint64_t queue;    /* of its last use, with the queue's count of commands there */
	uint64_t command;
	uint64_t thread; /* that first used it; they are numbered from 1 */
	uint64_t traits;
	uint64_t touched_bytes; /* commands touched no page past these; 0 where nobody looked */
};

/* The program learned that a queue's first `commands` had ended. */
struct profile_wait {
	uint64_t tick;
	uint64_t queue;
	uint64_t commands;
	uint64_t time_ns;
};

/* From this tick until the device's next floor, the lives that are not listed took at most so much.
 */
struct profile_floor {
	uint64_t tick;
	uint64_t device;
	uint64_t bytes;
};

struct profile_history {
	uint64_t ticks; /* 0 in a record that has no history */
	uint64_t unlisted_lives;
	struct profile_life *lives;
	size_t life_count;
	struct profile_wait *waits; /* like the floors, by tick */
	size_t wait_count;
	struct profile_floor *floors;
	size_t floor_count;
	struct profile_site *sites; /* of the heaviest lives */
	size_t site_count;
};

/* The rest is what the clqmem command makes of a history. */

struct profile_need {
	uint64_t tick;
	uint64_t bytes;
	uint64_t after_bytes; /* once all the steps are taken */
};

struct profile_replay {
	uint64_t needed_bytes;
	uint64_t least_bytes;    /* after all the steps */
	uint64_t unjudged_bytes; /* of that, which no advice could touch */
	const char *unjudged;    /* the main reason */
	struct profile_need *curve;
	size_t curve_count;
};

enum saving_kind {
	SAVING_UNUSED,
	SAVING_SHORTEN,
	SAVING_WAIT,
	SAVING_TRIM_POOL,
	SAVING_OVERSIZED,
};

#define ROLE_LAST "last used at"
#define ROLE_LAST_LIKE "last used by a launch like that at"

struct profile_saving {
	enum saving_kind kind;
	uint64_t device_index;
	uint64_t needed_bytes; /* after this step and those before it */
	const char *message;
	const char *fix;
	uint64_t count; /* of the buffers that it changes */
	uint64_t waits; /* that it adds, at most */
	bool makes_later;
	bool releases_earlier;
	struct profile_site
		*sites; /* each line that made some, followed by their last use if that is known */
	size_t site_count;
};
