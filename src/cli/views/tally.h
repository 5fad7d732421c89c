/* Tells which owners of different records are the same, by cause, name and stack. Ids cannot: they
 * hold only within one run. Main thread only. */
#pragma once

#include "cli/views/amount.h"
#include "cli/views/places.h"

/* The owners of one place that have one cause, name and stack. */
struct tally_item {
	const struct profile_owner *owner; /* the first of them */
	struct amount amount;
	uint64_t key;   /* a hash of those three */
	uint64_t shape; /* the same without lines and offsets, which an edit moves */
};

/* In order of key. Owners with no bytes are left out. */
struct tally {
	struct tally_item *items;
	size_t count;
};

struct tally_pair {
	const struct profile_owner *owner; /* the second record's, where it has one */
	struct amount before;
	struct amount after;
};

struct tally_pairs {
	struct tally_pair *items;
	size_t count;
};

/* The `key` that it would have in a tally. */
uint64_t tally_key(const struct profile_owner *owner);

/* A NULL place has no owners. */
struct tally tally_make(struct arena *arena, const struct profile *profile,
                        const struct place *place, enum moment moment);

/* Pairs by key. With `lines_move`, it then pairs what is left by shape, in order of line, where
 * both sides have equally many of that shape. It uses up both tallies. */
struct tally_pairs tally_pair(struct arena *arena, struct tally before, struct tally after,
                              bool lines_move);

/* Whether two frames are the same place in the source, or failing that, in a binary. */
bool tally_same_frame(const struct profile_frame *one, const struct profile_frame *other);
