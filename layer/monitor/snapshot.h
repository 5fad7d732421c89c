/* Turns the trackers' state into a profile. Its sites have ids, and no frames yet. */
#pragma once

#include "monitor/sample.h"

void snapshot_take(struct profile *profile, const struct sample *sample, struct arena *arena);

/* Its parts. The first also describes the kernels, which its batches refer to. */
void snapshot_queues(struct profile *profile, const struct sample *sample, struct arena *arena);
void snapshot_kernels(struct profile *profile, struct arena *arena);
void snapshot_owners(struct profile *profile, const struct census *census, struct arena *arena);
void snapshot_objects(struct profile *profile, const struct sample *sample, struct arena *arena);
