#include "os/stderr.h"

#include "os/clock.h"
#include "os/file.h"
#include "os/lock.h"
#include "os/sandbox.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define WAITING_BYTES (256 * KIB)
#define PATIENCE_MS 250
/* At the end, a reader that is merely slow gets this many times as long. */
#define LAST_TRIES 4

static struct stat first;
static bool first_is_terminal;

static _Atomic pid_t owner; /* the process that has the thread, which a forked child is not */
static struct lock lock;
static char waiting[WAITING_BYTES];
static size_t waiting_bytes;
static atomic_uint added_bytes;
static atomic_uint written_bytes;
static atomic_uint bell;
static atomic_bool closing;
static atomic_bool full;

void stderr_start(void)
{
	fstat(STDERR_FILENO, &first);
	first_is_terminal = isatty(STDERR_FILENO);
}

static bool is_first(const struct stat *file)
{
	return file->st_dev == first.st_dev && file->st_ino == first.st_ino;
}

/* By its path, since the caller may have a table of descriptors of its own. */
bool stderr_is_terminal(void)
{
	struct stat now;

	return first_is_terminal && !sandbox_came() && stat("/proc/self/fd/2", &now) == 0 &&
	       is_first(&now);
}

/* A program that closes standard error may get descriptor 2 for its next data file or socket. */
static bool takes_text(const struct stat *file)
{
	return is_first(file) || S_ISFIFO(file->st_mode) || isatty(STDERR_FILENO) ||
	       (S_ISREG(file->st_mode) && fcntl(STDERR_FILENO, F_GETFL) & O_APPEND);
}

/* Whole lines, and no more than a pipe that is ready takes without blocking. */
static size_t piece_bytes(const char *text, size_t length)
{
	const char *end = length > PIPE_BUF ? memrchr(text, '\n', PIPE_BUF) : NULL;

	return end ? (size_t)(end + 1 - text) : min_u64(length, PIPE_BUF);
}

/* Gives the bytes that were written or have nowhere to go: 0 if standard error is full. */
static size_t write_some(const char *text, size_t length, int patience_ms)
{
	struct pollfd wanted = { STDERR_FILENO, POLLOUT, 0 };
	struct stat file;

	if (fstat(STDERR_FILENO, &file) != 0 || !takes_text(&file))
		return length;
	if (!S_ISREG(file.st_mode)) {
		length = piece_bytes(text, length);
		if (poll(&wanted, 1, 0) == 0) {
			/* After a wait the descriptor may be another file, so it is checked anew.
			 */
			full = poll(&wanted, 1, patience_ms) <= 0;
			return 0;
		}
	}
	full = false;
	file_write_all(STDERR_FILENO, text, length);
	return length;
}

void stderr_write_here(const char *text, size_t length)
{
	for (size_t done = 0; done < length;) {
		done += write_some(text + done, length - done, full ? 0 : PATIENCE_MS);
		if (full)
			return;
	}
}

static void ring(void)
{
	bell = 1;
	clock_wake(&bell);
}

/* False if no thread would write it. */
static bool keep(const char *text, size_t length)
{
	if (owner != getpid())
		return false;
	lock_take(&lock, RANK_TEXT);

	bool served = owner != 0;

	if (served && length <= WAITING_BYTES - waiting_bytes) {
		memcpy(waiting + waiting_bytes, text, length);
		waiting_bytes += length;
		added_bytes += (unsigned)length;
	}
	lock_drop(&lock);
	return served;
}

SELDOM void stderr_write(const char *text, size_t length)
{
	uint64_t deadline_ns = clock_now_ns() + PATIENCE_MS * MILLISECOND_NS;

	if (!keep(text, min_u64(length, WAITING_BYTES))) {
		stderr_write_here(text, length);
		return;
	}
	ring();
	for (unsigned seen = written_bytes; seen != added_bytes && !full; seen = written_bytes) {
		if (clock_now_ns() >= deadline_ns)
			return;
		clock_wait(&written_bytes, seen, excess(deadline_ns, clock_now_ns()));
	}
}

void stderr_open(void)
{
	owner = getpid();
}

void stderr_serve(void)
{
	size_t done = 0;

	for (unsigned tries = 0;;) {
		bell = 0;
		lock_take(&lock, RANK_TEXT);
		if (done == waiting_bytes)
			done = waiting_bytes = 0;

		size_t length = waiting_bytes - done;

		if (closing && (!length || tries == LAST_TRIES))
			owner = 0;
		lock_drop(&lock);
		if (!owner)
			return;
		if (!length) {
			clock_wait(&bell, 0, 3600 * SECOND_NS);
			continue;
		}

		size_t bytes = write_some(waiting + done, length, PATIENCE_MS);

		tries = bytes ? 0 : tries + closing;
		done += bytes;
		written_bytes += (unsigned)bytes;
		clock_wake(&written_bytes);
	}
}

void stderr_close(void)
{
	closing = true;
	ring();
}
