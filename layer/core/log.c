#include "core/log.h"

#include "base/utf8.h"
#include "core/pattern.h"
#include "os/errand.h"
#include "os/file.h"
#include "os/stderr.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LINE_BYTES 768

struct entry {
	const char *text;
	size_t length;
	bool written;
};

char log_path[PATH_MAX];

static bool colour_wanted;
static atomic_bool log_file_failed;

void log_start(void)
{
	const char *no_colour = secure_getenv("NO_COLOR");
	const char *terminal = secure_getenv("TERM");

	stderr_start();
	colour_wanted = !(no_colour && *no_colour) && terminal && strcmp(terminal, "dumb") != 0;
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

/* Not inlined, to keep the path off the stack of a thread that only hands this on. */
__attribute__((noinline)) static void append(void *data)
{
	struct entry *entry = data;
	char path[PATH_MAX];

	pattern_expand(path, log_path);

	int error = file_write(path, O_APPEND, entry->text, entry->length);

	if (error && !atomic_exchange(&log_file_failed, true))
		log_line("cannot write CLQMEM_LOG=%s: %s; using standard error", path,
		         file_error_text(error));
	entry->written = !error;
}

void log_open_file(void)
{
	char path[PATH_MAX];

	pattern_expand(path, log_path);
	if (*path)
		file_write(path, O_APPEND, "", 0);
}

static bool to_log_file(const char *text, size_t length)
{
	struct entry entry = { text, length, false };

	if (log_path[0] && !log_file_failed && !errand_run(append, &entry))
		append(&entry);
	return entry.written;
}

static void log_through(void (*to_stderr)(const char *, size_t), const char *text, size_t length)
{
	int saved = errno;
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	if (length && !to_log_file(text, length))
		to_stderr(text, length);
	pthread_setcancelstate(cancel_state, NULL);
	errno = saved;
}

void log_text(const char *text, size_t length)
{
	log_through(stderr_write, text, length);
}

void log_last_line(const char *text)
{
	char line[LINE_BYTES];

	log_through(stderr_write_here, line, format_line(line, text));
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
	return colour_wanted && !log_path[0] && stderr_is_terminal();
}
