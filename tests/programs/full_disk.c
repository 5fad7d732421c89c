/* Preloaded, it makes every write to a file in a folder called `full` fail as on a full disk. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t write(int descriptor, const void *bytes, size_t count)
{
	char link[64];
	char path[PATH_MAX] = "";

	snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
	if (readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/full/")) {
		errno = ENOSPC;
		return -1;
	}
	return syscall(SYS_write, descriptor, bytes, count);
}
