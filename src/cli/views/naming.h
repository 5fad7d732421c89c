/* What the command's views call the things in a record. Names are made in `arena`, and may hold
 * any bytes. One thread at a time may use an arena. */
#pragma once

#include "base/arena.h"
#include "profile/profile.h"

/* "queue 2", or "queue 2 (uploads)". */
const char *naming_queue(struct arena *arena, const struct profile_queue *queue);

/* The frame that stands for a finding's first call site, or NULL. */
const struct profile_frame *naming_frame(const struct profile_finding *finding);

/* "backlog at batch.c:41 in main"; the kind alone where it has no call site. */
const char *naming_finding(struct arena *arena, const struct profile_finding *finding);

/* "batch.c:41 in main". */
const char *naming_line(struct arena *arena, const struct profile_frame *frame);
