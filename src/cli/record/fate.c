#include "cli/record/fate.h"

#include "base/pid_space.h"
#include "cli/base/paths.h"
#include "cli/record/load.h"
#include "profile/end.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <string.h>

bool fate_is_visible(const struct record *record)
{
	struct arena arena = { 0 };
	const char *theirs = record->profile.process.pid_space;
	const char *ours = pid_space(&arena, path_read(&arena, PID_SPACE_BOOT_FILE));
	bool is_same = theirs && ours && strcmp(theirs, ours) == 0;

	arena_release(&arena);
	return is_same;
}

/* One that has ended lingers as a zombie until it is reaped. One whose main thread has left looks
 * the same, but for its other threads. */
bool fate_is_gone(uint64_t pid)
{
	struct arena arena = { 0 };
	const char *status =
		path_read(&arena, arena_printf(&arena, "/proc/%" PRIu64 "/status", pid));
	bool gone = status ? strstr(status, "\nState:\tZ") && strstr(status, "\nThreads:\t1\n")
	                   : pid <= INT_MAX && kill((pid_t)pid, 0) != 0 && errno == ESRCH;

	arena_release(&arena);
	return gone;
}

void fate_look_up(struct record *record)
{
	struct profile *profile = &record->profile;

	if (!profile_has_ended(profile) && fate_is_visible(record) &&
	    fate_is_gone(profile->process.pid))
		profile->end.how = END_ENDED;
}

bool fate_load(struct record *record, const char *path)
{
	struct record last = { 0 };

	if (!record_load(record, path))
		return false;
	if (profile_has_ended(&record->profile))
		return true;
	fate_look_up(record);
	/* It may have written once more between the reading and its end. */
	if (profile_has_ended(&record->profile) && strcmp(path, "-") != 0 &&
	    path_is_regular(path) && record_load(&last, path)) {
		record_release(record);
		*record = last;
		fate_look_up(record);
	} else {
		record_release(&last);
	}
	return true;
}
