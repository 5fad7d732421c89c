#include "os/probe.h"

#include <errno.h>
#include <linux/futex.h>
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

/* The kernel is asked to add 0 to the word, atomically, and to wake nobody who waits on it. */
bool probe_read_only(uint32_t *word)
{
	int saved_errno = errno;
	uint32_t unwatched = 0;
	bool read_only = syscall(SYS_futex, &unwatched, FUTEX_WAKE_OP_PRIVATE, 0, NULL, word,
	                         FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 1)) < 0 &&
	                 errno == EFAULT;

	errno = saved_errno;
	return read_only;
}
