/* Hands the program a wrapper in place of an extension function. */
#include "hooks/wrappers.h"

#include <string.h>

/* Gives false where there is no room, and the driver must be called directly. */
static bool add_target(struct targets *targets, cl_platform_id platform, void *real)
{
	static struct lock lock;
	size_t index = 0;

	lock_take(&lock, RANK_LIST);
	while (index < PLATFORMS_MAX && targets->functions[index] &&
	       targets->functions[index] != real)
		index++;

	/* Without a platform, only the first can be told from the others. */
	bool added = index < PLATFORMS_MAX && (platform || !index || targets->drivers[index]);

	if (added && platform)
		targets->drivers[index] = driver_of(platform);
	if (added)
		targets->functions[index] = real;
	lock_drop(&lock);
	return added;
}

void *extension_wrap(cl_platform_id platform, const char *name, void *real)
{
	const struct wrapper *const lists[] = { memory_wrappers, command_wrappers, label_wrappers };

	for (size_t i = 0; name && layer_on() && i < ARRAY_LENGTH(lists); i++)
		for (const struct wrapper *each = lists[i]; each->name; each++)
			if (strcmp(name, each->name) == 0 &&
			    (!each->targets || (real && add_target(each->targets, platform, real))))
				return each->function;
	return real;
}
