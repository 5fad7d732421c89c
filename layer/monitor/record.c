#include "monitor/record.h"

#include "base/pid_space.h"
#include "core/beacon.h"
#include "core/log.h"
#include "core/pattern.h"
#include "core/settings.h"
#include "os/file.h"
#include "os/image.h"
#include "os/sandbox.h"
#include "profile/end.h"
#include "profile/json.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NOTE_PATH_BYTES (PATH_MAX + 32)

static bool has_runner;
static char record_path[PATH_MAX];
static bool is_in_place;

void record_start(void)
{
	char note[NOTE_PATH_BYTES];

	snprintf(note, sizeof note, "%s/loaded", settings.run);
	has_runner = settings.run[0] && file_write(note, 0, "", 0) == 0;
	if (has_runner)
		beacon_open(settings.run);
}

bool record_has_runner(void)
{
	return has_runner;
}

bool record_is_wanted(void)
{
	return settings.output[0] != '\0';
}

static int claim(const char *path)
{
	char note[NOTE_PATH_BYTES];

	snprintf(note, sizeof note, "%s/record-%016" PRIx64, settings.run,
	         hash_bytes(HASH_START, path, strlen(path)));
	return file_write(note, O_EXCL, path, strlen(path));
}

/* Under `clqmem run`, the first process gets the path as it was given, and the others one with
 * their id in it. */
static void choose_path(char *path)
{
	char given[PATH_MAX];

	pattern_expand(path, settings.output);
	if (!has_runner || claim(path) != EEXIST)
		return;
	pattern_expand(given, settings.output);

	const char *dot = strrchr(path_base_name(given), '.');
	size_t stem = dot && dot != path_base_name(given) ? (size_t)(dot - given) : strlen(given);

	if (snprintf(path, PATH_MAX, "%.*s.%d%s", (int)stem, given, (int)getpid(), given + stem) <
	    PATH_MAX)
		claim(path);
}

void record_describe(struct profile *profile)
{
	static struct arena lasting;
	static const char *space;
	char boot[64];

	if (!space && file_read(PID_SPACE_BOOT_FILE, boot, sizeof boot))
		space = pid_space(&lasting, boot);
	profile->process.pid_space = space;
	profile->end = (struct profile_end){ .how = profile->complete ? END_EXITED : END_UNKNOWN,
		                             .commands = profile_commands(profile),
		                             .has_all_commands = profile->complete };
}

/* A temporary record is only for the command, which has no need of the file. */
static void complain(int error, bool is_kept)
{
	static bool complained[2];
	size_t folder = strlen(settings.run);

	if (complained[is_kept] || (is_kept && strncmp(record_path, settings.run, folder) == 0))
		return;
	complained[is_kept] = true;
	log_line("cannot write the record %s: %s; %s", record_path,
	         error == ENOTSUP ? "not a regular file" : file_error_text(error),
	         is_kept ? "clqmem run takes it over" : "the program runs on");
}

bool record_write(const struct profile *profile)
{
	struct strbuf json = { 0 };

	if (!record_path[0])
		choose_path(record_path);
	json_write_profile(&json, profile);

	bool whole = !json.failed;
	int error = whole ? file_replace(record_path, json.data, json.length) : 0;

	is_in_place = whole && !error;
	if (is_in_place)
		beacon->kept = 0;
	if (error)
		complain(error, beacon_keep_record(record_path, json.data, json.length));
	strbuf_release(&json);
	return whole;
}

void record_touch(void)
{
	if (is_in_place && !sandbox_came())
		utimensat(AT_FDCWD, record_path, NULL, 0);
}
