#include "object/card.h"

#include "store/pool.h"

struct part {
	struct part *next;
	struct owner *owner;
	struct amount amount;
};

static struct pool seats_pool = { .item_bytes = sizeof(struct seat) };
static struct pool parts_pool = { .item_bytes = sizeof(struct part) };

struct owner *overhead_owner(const struct seat *seat, enum cause cause, const struct site *site,
                             const char *name)
{
	return owner_find(&(struct owner_key){ .place = &placements[seat->device->index].placed,
	                                       .site = site,
	                                       .name = name,
	                                       .cause = cause });
}

void overhead_change(struct owner *owner, struct amount amount)
{
	/* The stand-in for an owner, once memory has run out, is on no device. */
	if (owner->key.place == &counted_place || !(amount.count | amount.bytes))
		return;
	CONTAINER(owner->key.place, struct placement, placed)->overhead_bytes += amount.bytes;
	if (amount.bytes > INT64_MAX || amount.count > INT64_MAX)
		owner_subtract(owner, (struct amount){ -amount.count, -amount.bytes });
	else
		owner_add(owner, amount);
}

struct seat *card_open(struct holding *context, uint32_t devices)
{
	struct seat *seats = NULL;

	lock_take(&owners_lock, RANK_OWNERS);
	for (; devices; devices &= devices - 1) {
		const struct device *device = device_at((size_t)__builtin_ctz(devices));
		struct seat *seat =
			device && device->has_own_memory ? pool_take(&seats_pool) : NULL;

		if (!seat)
			continue;
		*seat = (struct seat){ seats, device, .most_queues = 1 };
		seats = seat;
		placements[device->index].contexts++;
		placements[device->index].overhead_bytes += device->context_bytes;
		if (device->context_bytes)
			holding_put(context, device, true);
	}
	lock_drop(&owners_lock);
	return seats;
}

static void empty(struct part *part)
{
	overhead_change(part->owner, (struct amount){ -part->amount.count, -part->amount.bytes });
	part->amount = (struct amount){ 0 };
}

void card_close(struct holding *context, struct seat *seats)
{
	lock_take(&owners_lock, RANK_OWNERS);
	holding_leave_devices(context);
	for (struct seat *seat; (seat = seats); pool_give(&seats_pool, seat)) {
		seats = seat->next;
		placements[seat->device->index].contexts--;
		placements[seat->device->index].overhead_bytes -= seat->device->context_bytes;
		for (struct part *part; (part = seat->parts); pool_give(&parts_pool, part)) {
			seat->parts = part->next;
			empty(part);
		}
	}
	lock_drop(&owners_lock);
}

struct seat *card_seat(struct seat *seats, const struct device *device)
{
	while (seats && seats->device->index != device->index)
		seats = seats->next;
	return device->driver->card ? seats : NULL;
}

/* A part that is empty is used again, since its owner's record may have gone to another. */
static struct part *add(struct seat *seat, struct owner *owner, uint64_t bytes)
{
	struct part *part = seat->parts;

	while (part && part->amount.count && part->owner != owner)
		part = part->next;
	if (!part && (part = pool_take(&parts_pool))) {
		part->next = seat->parts;
		seat->parts = part;
	}
	if (part) {
		part->owner = owner;
		part->amount.count++;
		part->amount.bytes += bytes;
		overhead_change(owner, (struct amount){ 1, bytes });
	}
	return part;
}

/* The driver keeps what a released queue had, for the next. The first is in the context's figure.
 */
void card_note_queue(struct seat *seat, const struct site *site)
{
	if (!seat)
		return;
	lock_take(&owners_lock, RANK_OWNERS);
	seat->queues += site ? 1 : UINT64_MAX;
	if (site && seat->queues > seat->most_queues && seat->device->queue_bytes) {
		seat->most_queues++;
		add(seat, overhead_owner(seat, OWNER_QUEUE, site, NULL), seat->device->queue_bytes);
	}
	lock_drop(&owners_lock);
}

static uint64_t stack_bytes(const struct seat *seat, uint64_t frame_bytes)
{
	return scale(excess(frame_bytes, seat->device->driver->card->free_frame_bytes),
	             seat->device->threads, 1);
}

uint64_t card_stack_growth(const struct seat *seat, uint64_t frame_bytes)
{
	if (!seat || !stack_bytes(seat, frame_bytes))
		return 0;
	lock_take(&owners_lock, RANK_OWNERS);

	uint64_t bytes =
		excess(stack_bytes(seat, frame_bytes), seat->stack ? seat->stack->amount.bytes : 0);

	lock_drop(&owners_lock);
	return bytes;
}

void card_note_launch(struct seat *seat, uint64_t frame_bytes, const char *kernel,
                      const struct site *site)
{
	lock_take(&owners_lock, RANK_OWNERS);
	if (seat &&
	    stack_bytes(seat, frame_bytes) > (seat->stack ? seat->stack->amount.bytes : 0)) {
		if (seat->stack)
			empty(seat->stack);

		struct owner *owner = overhead_owner(seat, OWNER_STACK, site, kernel);

		owner->unit_bytes = frame_bytes;
		seat->stack = add(seat, owner, stack_bytes(seat, frame_bytes));
	}
	lock_drop(&owners_lock);
}
