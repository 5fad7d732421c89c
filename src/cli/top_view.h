/* The records that `clqmem top` watches, and its picture of them as lines of text. Main thread
 * only. */
#pragma once

#include "base/strbuf.h"
#include "cli/record.h"

#include <sys/stat.h>

/* Start one as { .path = ... }. */
struct watch {
	const char *path;
	struct record latest;   /* has no label until one has been read */
	struct record previous; /* the one before, for rates */
	struct record failed;   /* has an error while the file cannot be read */
	struct stat file;       /* as it was at the last reading */
};

/* Reads the record again if its file has changed. */
void watch_refresh(struct watch *watch);
void watch_release(struct watch *watch);

/* `blocks` draws history with Unicode's block characters. A warning's line starts "  warning", and
 * a process's line is the only kind that starts without a space. */
void top_view(struct strbuf *out, const struct watch *watches, size_t count, bool blocks);
