/* Preloaded, it makes every write to a file in a folder called `full` fail as on a full disk. The
 * layer writes by syscall, from a thread that has descriptors of its own. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MOST_ARGUMENTS 6

static long (*real_syscall)(long, ...);

__attribute__((constructor)) static void start(void)
{
	real_syscall = dlsym(RTLD_NEXT, "syscall");
}

static int is_full(int descriptor)
{
	char link[64];
	char path[PATH_MAX] = "";

	snprintf(link, sizeof link, "/proc/thread-self/fd/%d", descriptor);
	return readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/full/");
}

long syscall(long number, ...)
{
	long words[MOST_ARGUMENTS];
	va_list arguments;

	va_start(arguments, number);
	for (int i = 0; i < MOST_ARGUMENTS; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);
	if (number == SYS_write && is_full((int)words[0])) {
		errno = ENOSPC;
		return -1;
	}
	return real_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

ssize_t write(int descriptor, const void *bytes, size_t count)
{
	return syscall(SYS_write, descriptor, bytes, count);
}
