#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Descriptors go by bare system calls. Sanitizers and I/O tracers that wrap the C library know a
 * file by its number, and would take one in the layer's own table for the program's. */
int file_open(const char *path, int flags)
{
	/* O_NONBLOCK, or a FIFO without a reader would hang the program. */
	return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK,
	                    0666);
}

int file_close(int descriptor)
{
	return syscall(SYS_close, descriptor) == 0 ? 0 : errno;
}

size_t file_read_at(int descriptor, uint64_t offset, void *buffer, size_t bytes)
{
	long got = syscall(SYS_pread64, descriptor, buffer, bytes, offset);

	return got > 0 ? (size_t)got : 0;
}

size_t file_read_on(int descriptor, char *buffer, size_t capacity)
{
	size_t length = 0;

	for (long got = 1; got > 0 && length + 1 < capacity;) {
		got = syscall(SYS_read, descriptor, buffer + length, capacity - 1 - length);
		length += got > 0 ? (size_t)got : 0;
	}
	buffer[length] = '\0';
	return length;
}

size_t file_read(const char *path, char *buffer, size_t capacity)
{
	int descriptor = file_open(path, O_RDONLY);

	*buffer = '\0';
	if (descriptor < 0)
		return 0;

	size_t length = file_read_on(descriptor, buffer, capacity);

	file_close(descriptor);
	return length;
}

int file_write_all(int descriptor, const char *data, size_t length)
{
	sigset_t fatal;
	sigset_t before;
	int error = 0;

	sigemptyset(&fatal);
	sigaddset(&fatal, SIGPIPE);
	sigaddset(&fatal, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &fatal, &before);
	while (length && !error) {
		long written = syscall(SYS_write, descriptor, data, length);

		if (written > 0) {
			data += written;
			length -= (size_t)written;
		} else if (written == 0 || errno != EINTR) {
			error = written ? errno : EIO;
		}
	}
	if (error == EPIPE || error == EFBIG)
		sigtimedwait(&fatal, NULL, &(struct timespec){ 0 });
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error;
}

int file_write(const char *path, int flags, const char *data, size_t length)
{
	int descriptor = file_open(path, O_WRONLY | O_CREAT | flags);

	if (descriptor < 0)
		return errno;

	int error = file_write_all(descriptor, data, length);
	int late_error = file_close(descriptor);

	return error ? error : late_error;
}

int file_replace(const char *path, const char *data, size_t length)
{
	char target[PATH_MAX];
	char temporary[PATH_MAX + 32];
	struct stat status;

	/* Renaming over a link or a device would put a file in its place. */
	if (realpath(path, target))
		path = target;
	if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return S_ISDIR(status.st_mode) ? EISDIR : ENOTSUP;
	snprintf(temporary, sizeof temporary, "%s.%d.tmp", path, (int)getpid());
	unlink(temporary);

	int error = file_write(temporary, O_EXCL, data, length);

	if (!error && rename(temporary, path) != 0)
		error = errno;
	if (error)
		unlink(temporary);
	return error;
}
