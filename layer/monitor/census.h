/* A copy of all the owners at one moment, from which every figure of memory is summed. */
#pragma once

#include "base/arena.h"
#include "heap/owner.h"

/* An owner of commands has a row for those that are pending, and two for the finished ones. */
#define ROWS_PER_OWNER 3

struct census_row {
	struct owner *owner; /* its record, which may have gone to another since */
	struct owner_key key;
	const struct place *place;
	uint64_t id;
	enum cause cause; /* as a record has it */
	struct amount now;
	struct amount at_peak;
	uint64_t phase_bytes;
	uint64_t charted_bytes; /* the most that it has had in the timeline */
	uint64_t variance;
	uint64_t most_events; /* of commands with events: see pile_most_events */
	uint64_t unit_bytes;
	uint64_t unit_lost_bytes;
	bool is_sampled;
};

/* Rows of one place add up to it, but for those of the counted place. */
struct census {
	struct census_row *rows;
	size_t count;
};

/* Which commands have finished is known only by queue, so the census is told of it in sum. */
struct backlog {
	uint64_t event_bytes;    /* of the commands' bytes: finished, and kept by live events */
	uint64_t kept_bytes;     /* of them: finished, and kept by the driver */
	uint64_t unseen_bytes;   /* of pending commands, beyond the blocks that are followed */
	uint64_t borrowed_bytes; /* the part of that which has been counted as the driver's */
};

struct census census_take(struct backlog backlog, struct arena *arena);

/* Drops the rows that have come to be empty. */
void census_tidy(struct census *census);

/* The index of the device that holds the row's bytes, or SIZE_MAX. */
size_t census_device(const struct census_row *row);

/* The timeline refers to this row, which later records must therefore list. */
void census_note_charted(const struct census_row *row);

/* Its site, with what it has now. */
struct profile_site census_site(const struct census_row *row, const char *role);
