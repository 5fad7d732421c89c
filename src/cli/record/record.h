/* A record, read back into a profile. One thread at a time may use a record. */
#pragma once

#include "base/arena.h"
#include "profile/profile.h"

#define RECORD_MAX_BYTES (32 * MIB)
#define RECORD_MAX_NESTING 32
#define RECORD_MAX_VALUES 2000000
/* The path of a record that was read from there. */
#define RECORD_STANDARD_INPUT "standard input"

/* A zeroed record is empty. The profile is as its file had it: any string may be NULL, and a queue
 * id or a kernel index in it may refer to nothing. No number is above INT64_MAX. The index of a
 * device's owner, and the devices of a point, fit `devices`. */
struct record {
	const char *path;
	const char *label; /* "node3 rank 7", or "node3 pid 1234" where it has no rank */
	const char *error; /* why it could not be read, without its path */
	struct profile profile;
	const char *source;        /* its JSON text, kept only where that has keys unknown to us */
	const char *lines_missing; /* from lines_add: a sentence on why a finding has no line */
	struct arena arena;
};

/* Sets `error`, and gives false. */
bool record_fail(struct record *record, const char *format, ...) PRINTF_LIKE(2, 3);

void record_release(struct record *record);
