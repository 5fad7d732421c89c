#include "os/file.h"

#include "os/atomic.h"
#include "os/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* From Linux 5.9, which the headers may predate. */
#define CLOSE_RANGE_CALL 436
#define UNSHARE_FIRST 2U
#define KEPT_FILES 32
#define STATUS_PATH "/proc/thread-self/status"

/* The rest are the monitor's, and are used only if its table is its own. */
static FAST_THREAD_LOCAL bool has_own_table;
static bool is_keeping;
static size_t kept_count;
static struct kept_file {
	uint64_t path_hash;
	int flags;
	int descriptor;
} kept[KEPT_FILES], replaced = { .descriptor = -1 };
static size_t replaced_bytes;

static uint64_t hash_of(const char *path)
{
	return hash_bytes(HASH_START, path, strlen(path));
}

static int find_kept(const char *path, int flags)
{
	uint64_t hash = hash_of(path);

	for (size_t i = 0; has_own_table && i < kept_count; i++)
		if (kept[i].path_hash == hash && kept[i].flags == flags)
			return kept[i].descriptor;
	return -1;
}

/* Descriptors go by bare system calls. Sanitizers and I/O tracers that wrap the C library know a
 * file by its number, and would take one in the layer's own table for the program's. */
int file_open(const char *path, int flags)
{
	int descriptor = find_kept(path, flags);

	/* One that is written is opened anew while that is allowed, since logs are rotated. */
	if (descriptor >= 0 && flags == O_RDONLY)
		return descriptor;
	if (sandbox_came()) {
		errno = EPERM;
		return descriptor;
	}
	/* O_NONBLOCK, or a FIFO without a reader would hang the program. */
	descriptor = (int)syscall(SYS_openat, AT_FDCWD, path,
	                          flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666);
	if (descriptor >= 0 && has_own_table && is_keeping && kept_count < KEPT_FILES)
		kept[kept_count++] = (struct kept_file){ hash_of(path), flags, descriptor };
	return descriptor;
}

int file_close(int descriptor)
{
	for (size_t i = 0; has_own_table && i < kept_count; i++)
		if (kept[i].descriptor == descriptor)
			return 0;
	return syscall(SYS_close, descriptor) == 0 ? 0 : errno;
}

const char *file_error_text(int error)
{
	const char *text = strerrordesc_np(error);

	return text ? text : "unknown error";
}

size_t file_read_at(int descriptor, uint64_t offset, void *buffer, size_t bytes)
{
	long got = syscall(SYS_pread64, descriptor, buffer, bytes, offset);

	return got > 0 ? (size_t)got : 0;
}

size_t file_read_text(int descriptor, uint64_t offset, char *buffer, size_t capacity)
{
	size_t length = 0;

	for (size_t got = 1; got && length + 1 < capacity; length += got)
		got = file_read_at(descriptor, offset + length, buffer + length,
		                   capacity - 1 - length);
	buffer[length] = '\0';
	return length;
}

size_t file_read(const char *path, char *buffer, size_t capacity)
{
	int descriptor = file_open(path, O_RDONLY);

	*buffer = '\0';
	if (descriptor < 0)
		return 0;

	size_t length = file_read_text(descriptor, 0, buffer, capacity);

	file_close(descriptor);
	return length;
}

/* A copy of the table would keep the program's pipes open, and so it is emptied. */
static bool unshare_and_empty(void)
{
	static const char key[] = "\nFDSize:";
	char text[KIB];

	if (unshare(CLONE_FILES) != 0)
		return false;
	/* The table may be full. */
	file_close(STDIN_FILENO);
	file_read(STATUS_PATH, text, sizeof text);

	const char *size = strstr(text, key);

	for (long left = size ? strtol(size + strlen(key), NULL, 10) : sysconf(_SC_OPEN_MAX);
	     left > 0; left--)
		file_close((int)left - 1);
	return true;
}

void files_leave_program(void (*opener)(void))
{
	has_own_table =
		syscall(CLOSE_RANGE_CALL, 0U, ~0U, UNSHARE_FIRST) == 0 || unshare_and_empty();
	if (!has_own_table)
		return;
	is_keeping = true;

	int status = file_open(STATUS_PATH, O_RDONLY);

	if (status >= 0)
		sandbox_watch(status);
	opener();
	is_keeping = false;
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

/* With no `data` it writes spaces. */
static int put_in_replaced(size_t from, size_t to, const char *data)
{
	char spaces[KIB];

	memset(spaces, ' ', sizeof spaces);
	while (from < to) {
		long written =
			syscall(SYS_pwrite64, replaced.descriptor, data ? data + from : spaces,
		                data ? to - from : min_u64(to - from, sizeof spaces), from);

		if (written <= 0)
			return written ? errno : EIO;
		from += (size_t)written;
	}
	return 0;
}

/* Room is made first, so that a full disk leaves the old text whole. Truncating is one more call
 * that a filter may forbid. */
static int write_over(uint64_t path_hash, const char *data, size_t length)
{
	if (!has_own_table || replaced.descriptor < 0 || replaced.path_hash != path_hash)
		return EPERM;

	size_t old_length = replaced_bytes;
	int error = put_in_replaced(old_length, length, NULL);

	if (error)
		return error;
	replaced_bytes = length;
	error = put_in_replaced(0, length, data);
	return error ? error : put_in_replaced(length, old_length, NULL);
}

int file_replace(const char *path, const char *data, size_t length)
{
	uint64_t path_hash = hash_of(path);
	char target[PATH_MAX];
	char temporary[PATH_MAX + 32];
	struct stat status;

	if (sandbox_came())
		return write_over(path_hash, data, length);
	/* Renaming over a link or a device would put a file in its place. */
	if (realpath(path, target))
		path = target;
	if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return S_ISDIR(status.st_mode) ? EISDIR : ENOTSUP;
	snprintf(temporary, sizeof temporary, "%s.%d.tmp", path, (int)getpid());
	unlink(temporary);

	int descriptor = file_open(temporary, O_WRONLY | O_CREAT | O_EXCL);

	if (descriptor < 0)
		return sandbox_came() ? write_over(path_hash, data, length) : errno;

	/* A network file system reports a failed write at a close, so a copy is what stays open. */
	int copy = has_own_table ? (int)syscall(SYS_dup, descriptor) : -1;
	int error = file_write_all(descriptor, data, length);
	int late_error = file_close(descriptor);

	error = error ? error : late_error;
	if (!error && rename(temporary, path) != 0)
		error = errno;

	int unwanted = error ? copy : replaced.descriptor;

	if (unwanted >= 0)
		file_close(unwanted);
	if (error) {
		unlink(temporary);
		return error;
	}
	replaced = (struct kept_file){ .path_hash = path_hash, .descriptor = copy };
	replaced_bytes = length;
	return 0;
}
