#include "queue/batch.h"

#include "os/clock.h"

void batch_count_site(struct batch *batch, const void *site, uint64_t weight)
{
	struct share *share = share_find(&batch->sites, site);

	if (share)
		share_count(share, PEEK(batch->serial), weight, false);
	counter_raise(&batch->heaviest_sample, weight);
	POKE(batch->has_site, true);
	POKE(batch->wants_site, false);
}

void batch_restart(struct batch *batch, uint64_t commands)
{
	POKE(batch->serial, PEEK(batch->serial) + 1);
	POKE(batch->has_site, false);
	POKE(batch->heaviest_sample, 0);
	batch->start = commands;
	batch->freed_early_bytes = 0;
	batch_note_small(batch);
}

void batch_note_growth(struct batch *batch, uint64_t bytes)
{
	uint64_t now_ns = clock_now_ns();

	if (!batch->growth_start_ns || bytes <= batch->growth_start_bytes) {
		batch->growth_start_ns = now_ns;
		batch->growth_start_bytes = bytes;
	}
	batch->growth_bytes_per_s = scale(bytes - batch->growth_start_bytes, SECOND_NS,
	                                  now_ns - batch->growth_start_ns);
	/* A few large commands could all fall between the usual samples. */
	if (!PEEK(batch->has_site))
		POKE(batch->wants_site, true);
}

void batch_note_small(struct batch *batch)
{
	batch->growth_start_ns = batch->growth_bytes_per_s = 0;
}

void batch_note_poll(struct batch *batch, uint64_t freed_early_bytes)
{
	batch->freed_early_bytes = freed_early_bytes;
	batch->polled_ns = clock_now_ns();
}
