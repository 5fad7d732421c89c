#include "base/pid_space.h"

#include <string.h>
#include <unistd.h>

const char *pid_space(struct arena *arena, const char *boot)
{
	char space[64] = "";

	if (!boot || !*boot || readlink("/proc/self/ns/pid", space, sizeof space - 1) <= 0)
		return NULL;
	return arena_printf(arena, "%.*s %s", (int)strcspn(boot, "\n"), boot, space);
}
