/* Trails: a walk of the stack depends only on the words that it reads, and on the modules that it
 * passes. Where those are all as they were, so is its result, and comparing them takes a tenth of
 * the time. Programs loop, so the trails to try are those that came after the latest one before.
 * Each thread has its own, of walks that stayed within its stack. */
#pragma once

#include "core/thread.h"
#include "stack/unwind.h"
#include "stack/window.h"
#include "store/table.h"

#define TRAIL_CHAIN_BITS 4
#define TRAIL_HASHES 512
#define TRAILS_BYTES (56 * KIB)

struct trail {
	uintptr_t frame; /* where it began */
	struct trail *next[2];
	struct site *site; /* NULL where Python's frames have a say */
	uint64_t hash;     /* of the native frames */
	size_t module_count;
	/* The last of the stack's never matches. After it come the modules, each with its stamp. */
	struct reading words[];
};

struct trails {
	/* By the layer's function that asks, since each has a sequence of its own. */
	struct trail *latest[1 << TRAIL_CHAIN_BITS];
	struct trail *by_hash[TRAIL_HASHES];
	size_t used_bytes;
	_Alignas(struct trail) char room[TRAILS_BYTES];
};

/* A signal's handler may allocate, and so walk too. It finds no trails between these two. The first
 * may give NULL. */
static inline struct trails *trails_take(struct thread *thread)
{
	struct trails *trails = thread->open_trails;

	thread->open_trails = NULL;
	atomic_signal_fence(memory_order_seq_cst);
	return trails;
}

static inline void trails_give_back(struct thread *thread, struct trails *trails)
{
	atomic_signal_fence(memory_order_seq_cst);
	thread->open_trails = trails;
}

/* For a walk without them. A thread that makes many is given some. */
void trails_note_walk(struct thread *thread);

static inline struct trail **trails_latest(struct trails *trails, const void *asker)
{
	return &trails->latest[table_index((uintptr_t)asker, TRAIL_CHAIN_BITS)];
}

/* Gives its modules if its words are all as they were, and otherwise NULL. */
static ALWAYS_INLINE const struct reading *trail_match(const struct trail *trail, uintptr_t frame)
{
	const struct reading *word = trail->words;

	if (trail->frame != frame)
		return NULL;
	while (stack_word(word->address) == word->value)
		word++;
	return word->address == (uintptr_t)&trail->frame ? word + 1 : NULL;
}

/* One that came after `*latest` before and holds again, which becomes the latest; or NULL. */
struct trail *trails_follow(struct trail **latest, uintptr_t frame);

/* These go around a walk of at most `most` frames. The first gives room for its words, for which it
 * may forget all trails. */
struct reading *trails_begin(struct trails *trails, size_t most);
void trails_end(struct trails *trails, struct trail **latest, const struct readings *readings,
                const struct trail *result);
