#include "profile/end.h"

uint64_t profile_commands(const struct profile *profile)
{
	uint64_t commands = 0;

	for (size_t i = 0; i < profile->queue_count; i++)
		commands = min_u64(commands + profile->queues[i].commands, INT64_MAX);
	return commands;
}
