/* Profile in, findings out. A rule sees only the profile, so it needs no driver to be tested.
 * One thread at a time may work on a profile. */
#pragma once

#include "base/arena.h"
#include "profile/profile.h"

#define FINDINGS_MAX 64

/* The command adds this kind, once the process has ended. */
#define KIND_DIED "died-after-launch"

/* Runs every rule, and replaces the profile's findings with what holds at its moment. */
void findings_evaluate(struct profile *profile, struct arena *arena);

/* Where kinds explain the same bytes, the lower rank wins. Unknown kinds rank last. */
size_t findings_rank(const char *kind);
