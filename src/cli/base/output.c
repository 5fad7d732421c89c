#include "cli/base/output.h"

#include "cli/base/message.h"
#include "cli/base/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_LINKS 40

/* The static functions here give 0 or an errno value. */

static int write_all(int descriptor, const char *bytes, size_t length)
{
	while (length) {
		ssize_t written = write(descriptor, bytes, length);

		if (written < 0 && errno == EINTR)
			continue;
		if (written < 0)
			return errno;
		bytes += written;
		length -= (size_t)written;
	}
	return 0;
}

static bool is_same_file(const struct stat *one, const struct stat *other)
{
	return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

/* Renaming over a symbolic link would replace the link, so find its end, which need not exist. */
static int follow_links(const char *path, char *end)
{
	char target[PATH_MAX];

	if (snprintf(end, PATH_MAX, "%s", path) >= PATH_MAX)
		return ENAMETOOLONG;
	for (int links = 0; links < MAX_LINKS; links++) {
		ssize_t length = readlink(end, target, sizeof target);

		if (length <= 0)
			return 0;

		int kept = target[0] == '/' ? 0 : (int)(path_base(end) - end);

		if (kept + length >= PATH_MAX)
			return ENAMETOOLONG;
		memcpy(end + kept, target, (size_t)length);
		end[kept + length] = '\0';
	}
	return ELOOP;
}

static mode_t new_file_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

static int replace_file(const char *path, mode_t mode, const struct strbuf *text)
{
	char end[PATH_MAX];
	char draft[PATH_MAX + sizeof ".clqmem-XXXXXX"];
	int error = follow_links(path, end);

	if (error)
		return error;
	snprintf(draft, sizeof draft, "%.*s.clqmem-XXXXXX", (int)(path_base(end) - end), end);

	int descriptor = mkostemp(draft, O_CLOEXEC);

	if (descriptor < 0)
		return errno;
	/* Some file systems have no modes; the text matters more. */
	(void)fchmod(descriptor, mode);
	error = write_all(descriptor, text->data, text->length);
	if (!error && fsync(descriptor) != 0 && errno != EINVAL)
		error = errno;
	if (close(descriptor) != 0 && !error)
		error = errno;
	if (!error && rename(draft, end) != 0)
		error = errno;
	if (error)
		unlink(draft);
	return error;
}

static int write_in_place(const char *path, const struct strbuf *text)
{
	int descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);

	if (descriptor < 0)
		return errno;

	int error = write_all(descriptor, text->data, text->length);

	return close(descriptor) != 0 && !error ? errno : error;
}

static int write_file(const char *path, const struct strbuf *text)
{
	struct stat file;
	struct stat stream;

	if (stat(path, &file) != 0)
		return errno == ENOENT ? replace_file(path, new_file_mode(), text) : errno;
	/* /dev/stdout may lead to a log that the shell has open for appending. */
	for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
		if (fstat(descriptor, &stream) == 0 && is_same_file(&file, &stream))
			return write_all(descriptor, text->data, text->length);
	if (!S_ISREG(file.st_mode))
		return write_in_place(path, text);
	if (access(path, W_OK) != 0)
		return errno;
	return replace_file(path, file.st_mode & 0777, text);
}

bool output_is_standard(const char *path)
{
	return !path || strcmp(path, "-") == 0;
}

int output_try(const char *path, struct strbuf *text)
{
	/* Past a limit on file size, get an error and tidy up rather than be killed. */
	void (*handler)(int) = signal(SIGXFSZ, SIG_IGN);
	int error = ENOMEM;

	if (!text->failed)
		error = output_is_standard(path)
		                ? write_all(STDOUT_FILENO, text->data, text->length)
		                : write_file(path, text);
	signal(SIGXFSZ, handler);
	strbuf_release(text);
	return error;
}

int output_finish(const char *path, struct strbuf *text)
{
	int error = output_try(path, text);

	if (!error)
		return EXIT_FINE;
	return message_error("cannot write %s: %s",
	                     output_is_standard(path) ? "to standard output" : path,
	                     strerror(error));
}

int output_print(const char *text)
{
	struct strbuf copy = { 0 };

	strbuf_puts(&copy, text);
	return output_finish(NULL, &copy);
}

int output_spare_inputs(const char *path, char *const *inputs, size_t count)
{
	struct stat output;
	struct stat input;

	if (output_is_standard(path) || stat(path, &output) != 0 || !S_ISREG(output.st_mode))
		return EXIT_FINE;
	for (size_t i = 0; i < count; i++) {
		int failed = strcmp(inputs[i], "-") == 0 ? fstat(STDIN_FILENO, &input)
		                                         : stat(inputs[i], &input);

		if (!failed && is_same_file(&output, &input))
			return message_error("%s is also an input; give -o another name", path);
	}
	return EXIT_FINE;
}

bool output_wants_colour(int descriptor)
{
	return isatty(descriptor) && !variable("NO_COLOR") && variable("TERM") &&
	       strcmp(variable("TERM"), "dumb") != 0;
}
