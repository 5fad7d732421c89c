/* The times of ended commands. Any thread adds them to a list, and the monitor analyses them.
 * Queues report theirs out of step, so the latest wait in a window before they are sorted. */
#pragma once

#include "base/arena.h"
#include "kernels/schedule.h"

/* The command's times are its device's; `host_ns` is when its enqueue call began. */
void overlap_add(struct timed_command command, uint64_t host_ns);

/* These two are the monitor's. The second is for when the profile has its queues. */
void overlap_digest(void);
void overlap_describe(struct profile *profile, struct arena *arena);
