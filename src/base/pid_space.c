#include "base/pid_space.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *pid_space(struct arena *arena, const char *boot)
{
	char space[64] = "";

	if (!boot || !*boot || readlink("/proc/self/ns/pid", space, sizeof space - 1) <= 0)
		return NULL;
	return arena_printf(arena, "%.*s %s", (int)strcspn(boot, "\n"), boot, space);
}

uint64_t pid_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
}
