/* A record that is read again whenever its file changes. Main thread only. */
#pragma once

#include "cli/record/record.h"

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
