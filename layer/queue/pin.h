/* A queue's pins: the storage of released buffers that its pending commands keep alive, in order
 * of last use. A pin can move from queue to queue, so one lock guards them all, and the caller has
 * it. Anyone may read the atomic members. */
#pragma once

#include "queue/progress.h"
#include "queue/share.h"
#include "store/ring.h"
#include "store/tree.h"

struct pin {
	struct ring link;      /* without a `newer` unless it came in order */
	struct tree_node node; /* its key is the last use, in either case */
	struct pins *pins;     /* NULL while it is on no queue */
	struct share *share;
	const void *site;
	uint64_t made; /* a tick, like the next */
	uint64_t released;
	uint64_t bytes;
	uint64_t host_bytes;
	bool is_watched; /* its end will be seen, so a guess need not end it */
};

struct pins {
	/* Both by `is_watched`. Most come in order, and need no tree. */
	struct ring in_order[2];
	struct tree_node *roots[2];
	struct shares sites;
	_Atomic uint64_t count;
	_Atomic uint64_t bytes;
	_Atomic uint64_t host_bytes;
	_Atomic uint64_t peak_bytes;
	uint64_t first_released; /* the tick at which there last began to be any */
	atomic_bool is_growing;  /* one of them was made after that */

	/* Storage that is still the program's, whose commands have callbacks to come. */
	_Atomic uint64_t awaited_count;
	_Atomic uint64_t awaited_bytes;
	const void *_Atomic awaited_site;
	atomic_bool
		callbacks_release; /* one has been seen to, so that storage is as good as pinned */
};

extern struct lock pins_lock;
extern _Atomic uint64_t all_pinned_bytes;

/* The count of commands up to which uses no longer keep a pin. */
static inline uint64_t pin_horizon(const struct progress *progress, bool is_watched)
{
	return is_watched && progress->out_of_order ? PEEK(progress->proven)
	                                            : PEEK(progress->passed);
}

void pins_add(struct pins *pins, struct pin *pin, uint64_t last_use);
void pins_remove(struct pin *pin);

/* One of that kind whose last use is at or before `commands`, or NULL. */
struct pin *pins_find_ended(const struct pins *pins, bool is_watched, uint64_t commands);
