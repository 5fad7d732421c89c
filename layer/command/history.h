/* The times of ended commands. Queues report theirs out of step, so the latest wait in a window
 * before they are sorted into the schedule. Any thread. */
#pragma once

#include "base/arena.h"
#include "kernels/schedule.h"

/* The command's times are its device's; `host_ns` is when its enqueue call began. */
void history_add(struct timed_command command, uint64_t host_ns);

/* Once the profile has its queues. */
void history_describe(struct profile *profile, struct arena *arena);
