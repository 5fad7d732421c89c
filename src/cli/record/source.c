#include "cli/record/source.h"

#include "base/format.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK_BYTES (64 * KIB)
#define WRITER_WAIT_MS 1000

static bool fail_too_large(struct record *record)
{
	return record_fail(record, "too large: the limit for a record is %s",
	                   SIZE(RECORD_MAX_BYTES));
}

static bool read_all(struct record *record, int descriptor, struct strbuf *bytes)
{
	char block[BLOCK_BYTES];

	while (bytes->length <= RECORD_MAX_BYTES && !bytes->failed) {
		ssize_t length = read(descriptor, block, sizeof block);

		if (length == 0)
			return true;
		if (length > 0)
			strbuf_append(bytes, block, (size_t)length);
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = descriptor, .events = POLLIN }, 1, -1);
		else if (errno != EINTR)
			return record_fail(record, "cannot read it: %s", strerror(errno));
	}
	return bytes->failed ? record_fail(record, "out of memory") : fail_too_large(record);
}

static bool read_descriptor(struct record *record, int descriptor, struct strbuf *bytes)
{
	struct stat file;

	if (fstat(descriptor, &file) != 0)
		return record_fail(record, "cannot read it: %s", strerror(errno));
	if (S_ISDIR(file.st_mode))
		return record_fail(record, "a folder, not a record; name the records in it");
	if (isatty(descriptor))
		return record_fail(record, "a terminal, not a record");
	if ((uint64_t)file.st_size > RECORD_MAX_BYTES)
		return fail_too_large(record);
	if (!S_ISFIFO(file.st_mode))
		return read_all(record, descriptor, bytes);

	/* A pipe with no writer reads as empty, so allow for one that is about to open it. */
	poll(&(struct pollfd){ .fd = descriptor, .events = POLLIN }, 1, WRITER_WAIT_MS);
	return read_all(record, descriptor, bytes) &&
	       (bytes->length || record_fail(record, "empty: nothing was written to this pipe"));
}

bool record_source_read(struct record *record, const char *path, struct strbuf *bytes)
{
	if (strcmp(path, "-") == 0)
		return read_descriptor(record, STDIN_FILENO, bytes);

	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

	if (descriptor < 0)
		return record_fail(record, "cannot open it: %s", strerror(errno));

	bool whole = read_descriptor(record, descriptor, bytes);

	close(descriptor);
	return whole;
}

static bool starts_with(const char *text, size_t length, const char *start)
{
	return length >= strlen(start) && memcmp(text, start, strlen(start)) == 0;
}

/* JSON starts with an ASCII character, so UTF-16 shows even without a byte-order mark. */
static const char *wide_encoding(const char *text, size_t length)
{
	if (starts_with(text, length, "\xff\xfe") || (length > 1 && text[0] == '{' && !text[1]))
		return "UTF-16LE";
	if (starts_with(text, length, "\xfe\xff") || (length > 1 && !text[0] && text[1] == '{'))
		return "UTF-16BE";
	return NULL;
}

static bool convert(struct record *record, const char *encoding, const char *text, size_t length,
                    struct strbuf *converted)
{
	iconv_t converter = iconv_open("UTF-8", encoding);
	char block[BLOCK_BYTES];
	char *rest = (char *)text;
	int error = 0;

	if ((intptr_t)converter == -1)
		return record_fail(record, "in %s, which this system cannot read; save it as UTF-8",
		                   encoding);
	while (length && !error) {
		char *end = block;
		size_t room = sizeof block;

		if (iconv(converter, &rest, &length, &end, &room) == SIZE_MAX && errno != E2BIG)
			error = errno;
		strbuf_append(converted, block, sizeof block - room);
	}
	iconv_close(converter);
	if (error == EINVAL)
		return record_fail(record, "cut short: it ends inside a character");
	if (error)
		return record_fail(record, "not valid %s at byte %td", encoding, rest - text);
	return !converted->failed || record_fail(record, "out of memory");
}

static bool is_blank(char character)
{
	return character == ' ' || character == '\t' || character == '\r' || character == '\n';
}

/* Checked before parsing, since a parsed value takes many times the memory of its text. */
static bool check_limits(struct record *record, const char *text, size_t length)
{
	size_t nesting = 0;
	size_t values = 0;
	bool in_string = false;

	for (size_t i = 0; i < length; i++) {
		if (in_string) {
			in_string = text[i] != '"';
			i += text[i] == '\\';
		} else if (text[i] == '"') {
			in_string = true;
		} else if (text[i] == ',') {
			values++;
		} else if (text[i] == '{' || text[i] == '[') {
			values++;
			if (++nesting > RECORD_MAX_NESTING)
				return record_fail(record,
				                   "nested too deeply: the limit is %d levels",
				                   RECORD_MAX_NESTING);
		} else if (text[i] == '}' || text[i] == ']') {
			nesting = excess(nesting, 1);
		}
	}
	if (values > RECORD_MAX_VALUES)
		return record_fail(record, "too large: the limit for a record is %s values",
		                   COUNT(RECORD_MAX_VALUES));
	return true;
}

static bool check_start(struct record *record, const char *text, size_t length)
{
	size_t first = 0;

	while (first < length && is_blank(text[first]))
		first++;
	if (first == length)
		return record_fail(record, "empty, not a record");
	if (starts_with(text, length, "\x1f\x8b"))
		return record_fail(record, "compressed with gzip; unpack it first, or pipe it "
		                           "from zcat and name it -");
	if (text[first] != '{' && text[first] != '[')
		return record_fail(record, "not a clqmem record: it is not a JSON object");
	return true;
}

bool record_source_prepare(struct record *record, const char **text, size_t *length,
                           struct strbuf *converted)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	const char *encoding = wide_encoding(*text, *length);

	if (*length > RECORD_MAX_BYTES)
		return fail_too_large(record);
	if (encoding) {
		if (!convert(record, encoding, *text, *length, converted))
			return false;
		*text = strbuf_text(converted);
		*length = converted->length;
	}
	while (starts_with(*text, *length, byte_order_mark)) {
		*text += strlen(byte_order_mark);
		*length -= strlen(byte_order_mark);
	}
	return check_start(record, *text, *length) && check_limits(record, *text, *length);
}
