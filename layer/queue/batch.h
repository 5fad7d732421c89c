/* A queue's batch: the commands that it has been given since it was last seen empty. The caller
 * has the queue's lock, but for the two that count. */
#pragma once

#include "queue/share.h"

struct batch {
	_Atomic uint64_t serial;
	struct shares kernels;
	struct shares sites;              /* from a weighted sample */
	_Atomic uint64_t heaviest_sample; /* the most that one of those has stood for */
	atomic_bool has_site;
	atomic_bool wants_site;
	uint64_t start; /* the count of commands before it */
	uint64_t growth_start_ns;
	uint64_t growth_start_bytes;
	uint64_t growth_bytes_per_s;
	uint64_t freed_early_bytes; /* of commands that were still pending at the latest poll */
	uint64_t polled_ns;
};

static inline void batch_count_kernel(struct batch *batch, const void *kernel, bool is_owner)
{
	struct share *share = share_find(&batch->kernels, kernel);

	if (share)
		share_count(share, PEEK(batch->serial), 1, is_owner);
}

void batch_count_site(struct batch *batch, const void *site, uint64_t weight);

void batch_restart(struct batch *batch, uint64_t commands);

/* It is large enough to be reported on, and has just grown to `bytes`. */
void batch_note_growth(struct batch *batch, uint64_t bytes);
void batch_note_small(struct batch *batch);
void batch_note_poll(struct batch *batch, uint64_t freed_early_bytes);
