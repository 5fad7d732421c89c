/* Objects that hold memory, which is all but events, and who keeps whom alive.
 *
 * An object costs what the driver allocated to make it. Its large blocks are followed, in an
 * account; the small ones are a figure that goes when the object does. A released object lasts
 * while another needs it, and its bytes then have that keeper's pile in their owner.
 *
 * A release runs one way. Whatever gives an object that has neither a reference nor a keeper leaves
 * it to the caller, whose kind's function ends it, and then what it was the last to keep.
 *
 * The program's threads, holding no lock; all that changes here belongs to the lock of owners. */
#pragma once

#include "object/creation.h"
#include "object/object.h"
#include "object/placement.h"

/* One object needs another. */
struct keeping {
	struct holding *keeper;
	struct holding *kept;
	struct keeping *next; /* of the same kept object */
	struct keeping **link;
};

struct holding {
	struct object object;
	struct keeping keeps; /* its context, program, queue or buffer, if any */
	struct keeping *keepers;
	struct account *account; /* the first of a list; NULL without large blocks */
	uint64_t bytes;          /* a buffer's size; for the others, what making them took */
	uint32_t small_bytes;
	_Atomic uint32_t placed; /* a bit for each device that holds it */
};

/* Gives the object what the call has left, or abandons that and gives NULL if `handle` is NULL.
 * `bytes` is a buffer's size, or UINT64_MAX for the others. It sets the creation's `displaced`. */
void *holding_add(enum object_kind kind, size_t record_bytes, const void *handle,
                  struct creation *creation, struct holding *keeps, uint64_t bytes);

/* Both count a reference of the program's. The second gives the object if it is to be ended. */
void holding_retain(enum object_kind kind, const void *handle);
struct holding *holding_release(enum object_kind kind, const void *handle);

/* Both give what it was the last to keep, which is to be ended in turn, or NULL. The first takes
 * NULL too. The caller may hold the lock of pins. */
struct holding *holding_end(struct holding *holding);
struct holding *keeping_end(struct keeping *keeping);

/* The two halves of holding_end, for a caller that has the lock of owners for the first. */
struct holding *holding_leave(struct holding *holding);
struct holding *holding_recycle(struct holding *holding, struct holding *kept);

/* For an object that needs more than one. */
void keeping_start(struct keeping *keeping, struct holding *keeper, struct holding *kept);

/* For a later call that adds to an object. `holding` may be NULL. */
void holding_enter(struct holding *holding, struct heap_scope *scope);

/* Takes over an account, and whatever is in it. */
void holding_adopt(struct holding *holding, struct account *account);

/* The caller of these three has the lock of owners. The first is for a block that the driver
 * allocated for it in some command, and gives the account that a followed one is to be charged to.
 * The second counts its bytes on a device, as placed or as unused until then, and gives whether the
 * device needed them anew. */
struct account *holding_take_block(struct holding *holding, const struct heap_block *block,
                                   bool is_followed);
bool holding_put(struct holding *holding, const struct device *device, bool is_placed);
void holding_leave_devices(struct holding *holding);

void holding_set_name(struct holding *holding, const char *name);
void holding_mark_cached(struct holding *holding);

/* Only pending commands keep it now. The caller has the lock of owners. */
void holding_pin(struct holding *holding);

/* The context that it was made in, or NULL. */
struct holding *holding_context(const struct holding *holding);

/* The small bytes of all objects. */
uint64_t holdings_small_bytes(void);
