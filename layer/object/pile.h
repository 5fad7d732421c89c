/* Piles: the objects of one kind that one call site has made, and what became of them. Each is kept
 * once and for good. The caller has the lock of owners; anyone may read the atomic members. */
#pragma once

#include "core/thread.h"
#include "heap/owner.h"
#include "os/clock.h"

#define PILE_SIZES 4

/* How much the process has done. */
struct work {
	uint64_t launches;
	uint64_t waits;
	uint64_t reads;
};

struct pile {
	struct pile *older;
	struct owner *owner; /* of its live objects that have no name */
	enum object_kind kind;
	_Atomic uint64_t created;
	_Atomic uint64_t live;
	uint64_t live_bytes; /* as in struct object_counts */
	uint64_t reused;     /* of the live ones */
	uint64_t ever_reused;
	uint64_t cached;  /* the first that were made from their source, as a cache's are */
	struct work amid; /* how many were made with some of each since the one before */
	struct work latest;
	uint64_t peak_live;
	uint64_t peak_bytes;
	uint64_t created_at_peak;
	uint64_t launches_at_first;
	uint64_t launches_at_peak;
	uint64_t first_ns;
	uint64_t peak_ns;
	uint64_t releases_in_a_row;
	uint64_t bursts;         /* in which most were released, and after which more were made */
	struct pile *context;    /* of the context that the latest was made in */
	uint32_t context_serial; /* within that pile */
	uint64_t contexts;       /* how often one was made in a newer context than any before */
	/* creation.c's: the price of the latest listed call; how many in a row have been like it;
	 * and how often a glance has met another kind. */
	_Atomic uint64_t price;
	atomic_uint alike;
	atomic_uint surprises;
	/* Of storage. */
	uint64_t created_bytes;
	uint64_t sizes[PILE_SIZES]; /* the latest that differ */
	uint64_t repeats;
	_Atomic uint64_t handling_weight; /* what the calls for its latest stand for; 0 if they are
	                                     not timed */
	_Atomic uint64_t handling_ns;
	_Atomic uint64_t first_handled_ns;
	_Atomic uint64_t last_handled_ns;
	atomic_bool is_filled;  /* commands have touched nearly all of one */
	struct pile_view *view; /* the monitor's */
};

static inline bool kind_is_storage(enum object_kind kind)
{
	return kind == OBJECT_BUFFER || kind == OBJECT_SVM;
}

/* Any thread, without the lock. A thread's launches count once it has published them. */
void work_publish(struct thread *thread);
void work_note_wait(struct thread *thread);
void work_note_read(void);
uint64_t work_launches(void);

/* About the most events from this line that have been alive at once. */
uint64_t pile_most_events(const struct site *site);

/* NULL if memory runs out. */
struct pile *pile_find(enum object_kind kind, enum cause cause, const struct site *site);

/* The same without the lock, which it seldom needs. */
struct pile *pile_of_line(enum object_kind kind, enum cause cause, struct site *site);
struct pile *piles_newest(void);

/* `count` is how many the object stands for. */
void pile_add(struct pile *pile, const struct thread *thread, uint64_t count, uint64_t bytes);
void pile_remove(struct pile *pile, uint64_t count, uint64_t bytes, bool was_reused);

/* One that had been released is the program's again. */
void pile_restore(struct pile *pile, uint64_t bytes, bool was_reused);

/* A call that makes or releases storage is timed where its line keeps making the same sizes.
 * Without the lock. */
struct handling {
	struct pile *pile; /* NULL if it is not timed */
	uint64_t start_ns;
};

static inline struct handling handling_begin(struct pile *pile)
{
	return pile && PEEK(pile->handling_weight) ? (struct handling){ pile, clock_now_ns() }
	                                           : (struct handling){ 0 };
}

void pile_note_handling(struct handling handling);

static inline void handling_end(struct handling handling)
{
	if (handling.pile)
		pile_note_handling(handling);
}

void pile_note_context(struct pile *pile, struct pile *context, uint32_t serial);
void pile_note_reuse(struct pile *pile);
void pile_note_cached(struct pile *pile);
