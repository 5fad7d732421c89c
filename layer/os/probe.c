#include "os/probe.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel copies a signal mask in before it refuses an unknown operation. */
bool probe_readable(const void *address)
{
	int saved_errno = errno;
	bool readable = syscall(SYS_rt_sigprocmask, ~0, address, NULL, sizeof(uint64_t)) != 0 &&
	                errno == EINVAL;

	errno = saved_errno;
	return readable;
}
