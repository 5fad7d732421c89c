/* The records that one command was given, such as those of an MPI job. Main thread only. */
#pragma once

#include "cli/record/record.h"

/* A zeroed set is empty. */
struct record_set {
	struct record *records;
	size_t count;
};

/* A record in a few figures. Each peak is that of the queue where it was highest. */
struct record_totals {
	uint64_t warnings;
	uint64_t commands;
	uint64_t peak_depth;
	uint64_t peak_unflushed;
	uint64_t peak_held_bytes;
	uint64_t peak_pinned_bytes;
	enum depth_basis depth_basis;
	bool held_is_estimate;
};

struct record_peaks {
	uint64_t held_bytes;
	uint64_t pinned_bytes;
	uint64_t resident_bytes;
};

/* Loads the records in the order given, and gives an exit code. Where any cannot be read it has
 * said why, and the set holds those that could be. Release the set either way. */
int record_set_load(struct record_set *set, char *const *paths, size_t count);

/* Puts the outlier first, and the rest by host and rank. The outlier is the record with the most
 * warnings; among equals, the one that held and pinned the most, then the largest process. */
void record_set_order(struct record_set *set);

/* Of an ordered set: whether its first record stands out from the others. */
bool record_set_has_outlier(const struct record_set *set);

/* Of an ordered set of two or more: the medians of all records but the first. */
struct record_peaks record_set_medians(const struct record_set *set);

void record_set_release(struct record_set *set);

struct record_totals record_totals(const struct record *record);
