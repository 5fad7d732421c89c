/* What a card's driver takes beyond the bytes that were asked for, by the model in its table: for a
 * context, for its queues, and for its kernels' stacks. The program's threads, holding no lock. */
#pragma once

#include "object/holding.h"
#include "store/tree.h"

/* One context, on one device that has memory of its own. It belongs to the lock of owners. */
struct seat {
	struct seat *next; /* of the same context */
	const struct device *device;
	struct part *parts; /* all go with the context */
	struct part *stack;
	uint64_t queues;
	uint64_t most_queues;
	struct tree_node *gaps; /* packing.c's */
};

/* Gives the context's seats. `devices` has a bit for each of its devices. */
struct seat *card_open(struct holding *context, uint32_t devices);
void card_close(struct holding *context, struct seat *seats);

/* NULL where the device has no model. */
struct seat *card_seat(struct seat *seats, const struct device *device);

/* These take a NULL seat too. A `site` of NULL is for the end of a queue. */
void card_note_queue(struct seat *seat, const struct site *site);
void card_note_launch(struct seat *seat, uint64_t frame_bytes, const char *kernel,
                      const struct site *site);

/* How much more a launch with such a frame would have the driver reserve. */
uint64_t card_stack_growth(const struct seat *seat, uint64_t frame_bytes);

/* The caller of these has the lock of owners. `amount` may be negative. */
struct owner *overhead_owner(const struct seat *seat, enum cause cause, const struct site *site,
                             const char *name);
void overhead_change(struct owner *owner, struct amount amount);
