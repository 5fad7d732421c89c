#include "log.h"

#include "base/utf8.h"
#include "os/file.h"
#include "settings.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LINE_BYTES 768

static struct stat first_stderr;
static bool colour_wanted;
static atomic_bool log_file_failed;

void log_start(void)
{
	const char *no_colour = secure_getenv("NO_COLOR");
	const char *terminal = secure_getenv("TERM");

	fstat(STDERR_FILENO, &first_stderr);
	colour_wanted = !(no_colour && *no_colour) && terminal && strcmp(terminal, "dumb") != 0;
}

/* A program that closes standard error may get descriptor 2 for its next data file or socket. */
static bool stderr_takes_text(void)
{
	struct stat now;

	if (fstat(STDERR_FILENO, &now) != 0)
		return false;
	if (now.st_dev == first_stderr.st_dev && now.st_ino == first_stderr.st_ino)
		return true;
	return S_ISFIFO(now.st_mode) || isatty(STDERR_FILENO) ||
	       (S_ISREG(now.st_mode) && fcntl(STDERR_FILENO, F_GETFL) & O_APPEND);
}

static size_t format_line(char *line, const char *text)
{
	size_t length = (size_t)snprintf(line, LINE_BYTES, "clqmem: ");

	while (*text && length + sizeof "\\xNN\n" < LINE_BYTES) {
		size_t bytes = utf8_printable_length(text);

		if (bytes)
			memcpy(line + length, text, bytes);
		else
			snprintf(line + length, sizeof "\\xNN", "\\x%02x", (unsigned char)*text);
		length += bytes ? bytes : strlen("\\xNN");
		text += bytes ? bytes : 1;
	}
	line[length++] = '\n';
	return length;
}

static bool to_log_file(const char *text, size_t length)
{
	char path[PATH_MAX];

	if (!settings.log[0] || log_file_failed)
		return false;
	settings_expand(path, settings.log);

	int error = file_write(path, O_APPEND, text, length);

	if (error && !atomic_exchange(&log_file_failed, true))
		log_line("cannot write CLQMEM_LOG=%s: %s; using standard error", path,
		         strerror(error));
	return !error;
}

void log_text(const char *text, size_t length)
{
	int saved = errno;
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	if (length && !to_log_file(text, length) && stderr_takes_text())
		file_write_all(STDERR_FILENO, text, length);
	pthread_setcancelstate(cancel_state, NULL);
	errno = saved;
}

void log_line(const char *format, ...)
{
	char text[LINE_BYTES];
	char line[LINE_BYTES];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	log_text(line, format_line(line, text));
}

bool log_has_colour(void)
{
	return colour_wanted && !settings.log[0] && isatty(STDERR_FILENO);
}
