/* The command's side of profile/channel.h. Main thread only. */
#pragma once

#include "base/arena.h"
#include "profile/channel.h"

/* What one process has left there. */
struct channel_slot {
	struct beacon beacon;
	const char *record; /* the JSON that it could not write to `beacon.path`; or NULL */
};

struct channel_slots {
	struct channel_slot *items;
	size_t count;
};

/* Makes the channel, and its link in `folder`. Gives a descriptor, or -1 with errno set. */
int channel_open(struct arena *arena, const char *folder);

/* Those of the processes that have made a context. */
struct channel_slots channel_read(struct arena *arena, int channel);
