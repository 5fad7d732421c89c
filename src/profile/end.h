/* How much of its process a record covers. Any thread. */
#pragma once

#include "profile/profile.h"

uint64_t profile_commands(const struct profile *profile);

static inline bool profile_has_ended(const struct profile *profile)
{
	return profile->complete || profile->end.how != END_UNKNOWN;
}

/* It has no command, and nothing shows that none followed. */
static inline bool profile_precedes_work(const struct profile *profile)
{
	return !profile->complete && !profile->end.has_all_commands && !profile_commands(profile);
}
