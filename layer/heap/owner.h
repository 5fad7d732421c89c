/* Owners: whose the memory is. Every byte that clqmem knows of is in exactly one, so the owners of
 * a place add up to it. One lock guards them all, and the caller has it unless a function says
 * otherwise; anyone may read the atomic members.
 *
 * A plain owner is kept for good. One that also has a name, a keeper or a second line is a pair, of
 * which there can be too many for that: once it is empty, its record may go to another owner.
 *
 * A place numbers its highs. An owner that is about to change first saves its amount if a new high
 * has come since it last did, so the peak is exact at a constant cost. The same is done for what
 * has been gained since the present phase began. */
#pragma once

#include "os/lock.h"
#include "profile/owners.h"
#include "store/table.h"

struct site;

enum owner_state {
	STATE_LIVE,
	STATE_KEPT,       /* released, but another object needs it */
	STATE_PINNED,     /* released, but a pending command needs it */
	STATE_LEFT,       /* gone for OpenCL, and the driver has not freed it */
	STATE_WITH_EVENT, /* of commands: the program took their events, which may keep them */
	STATE_RETAINED,   /* these two are only counted */
	STATE_MAPPED,
	OWNER_STATES,
};

/* Bytes that have come in one phase. For any later phase it counts as zeroed. */
struct gain {
	uint64_t phase;
	uint64_t bytes;
	uint64_t peak_bytes;
	uint64_t highs;
};

struct place {
	uint64_t highs;
	uint64_t peak_ns;
	/* Without the compiler, whose spikes come and go with its cache, and would choose the
	 * moment. */
	_Atomic uint64_t bytes;
	_Atomic uint64_t peak_bytes;
	struct gain gain;
	uint64_t compiler_peak_bytes;
};

struct owner_key {
	struct place *place;
	const struct site *site; /* NULL where the bytes have no line */
	struct pile *pile;       /* that its objects were made in */
	struct pile *keeper;
	const char *name;
	enum cause cause;
	enum owner_state state;
};

struct amount {
	uint64_t count;
	uint64_t bytes;
};

struct owner {
	struct table_node node;
	struct owner *older; /* constant: the list of all records, spare ones too */
	uint64_t id;         /* 0 while the record is spare */
	struct owner_key key;
	struct amount now;
	struct amount at_peak;
	uint64_t high;     /* its place's, when `at_peak` was saved */
	uint64_t variance; /* of a count that comes from a sample */
	struct gain gain;
	struct owner *variants[4]; /* caches of owner_variant and owner_twin */
	struct owner *twins[2];
	uint64_t unit_bytes; /* these two are as in struct profile_owner */
	uint64_t unit_lost_bytes;
	uint64_t charted_bytes; /* the monitor's: the most that it has had in the timeline */
	unsigned charted_rows;
};

extern struct lock owners_lock;
extern struct place host_place;
/* For what is counted by line, but is no memory of its own. */
extern struct place counted_place;

/* Never NULL: if memory runs out, the layer is turned off and this gives a stand-in. */
struct owner *owner_find(const struct owner_key *key);

/* Where pairs have grown many, folds the smallest of the empty ones into their plain owners. To be
 * called before a pair is looked for, while the caller refers to no owner that is empty. */
void owners_fold(void);

/* The same owner on the host in another state, without a keeper unless it is kept. */
struct owner *owner_variant(struct owner *owner, enum owner_state state);

/* The same owner in another place. */
struct owner *owner_twin(struct owner *owner, struct place *place);

void owner_add(struct owner *owner, struct amount amount);
void owner_subtract(struct owner *owner, struct amount amount);
void owner_move(struct owner *from, struct owner *to, struct amount amount);

/* The same between two of one place and one cause, which leaves the place as it is. */
void owner_pass(struct owner *from, struct owner *to, struct amount amount);

/* A place that is still at its peak takes its owners as they are now for that peak. */
void place_renew_high(struct place *place);

/* Adds, or with a negative `sign` takes out, one of a sample that stands for `weight`. */
void owner_count_sample(struct owner *owner, int sign, uint64_t weight, uint64_t bytes);

static inline struct amount owner_at_peak(const struct owner *owner)
{
	return owner->high == owner->key.place->highs ? owner->at_peak : owner->now;
}

uint64_t owner_at_phase_peak(const struct owner *owner);

/* It takes the lock itself. */
void owners_begin_phase(void);

/* It takes the lock itself. */
struct owner *owner_of_line(struct place *place, enum cause cause, enum owner_state state,
                            const struct site *site);

/* Gives the first of the list that `older` makes, and sets `count` to its length. */
struct owner *owners_newest(size_t *count);

/* Whether any has changed since the last call. It needs no lock. */
bool owners_take_news(void);
