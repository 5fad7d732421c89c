/* Objects that hold memory, which is all but events, and who keeps whom alive.
 *
 * An object costs what the driver allocated to make it. Its large blocks are followed, in an
 * account; the small ones are a figure that goes when the object does. A released object lasts
 * while another needs it, and its bytes then have that keeper's pile in their owner. The program's
 * threads, holding no lock; all that changes here belongs to the lock of owners. */
#pragma once

#include "object/creation.h"
#include "object/object.h"
#include "object/placement.h"

struct holding {
	struct object object;
	struct holding *keeps; /* its context, program or buffer, or NULL */
	struct holding *first_keeper;
	struct holding *next_keeper;
	struct holding **link;   /* to this one, among the keepers of what it keeps */
	struct account *account; /* NULL without large blocks */
	uint64_t bytes;          /* a buffer's size; for the others, what making them took */
	uint32_t small_bytes;
	_Atomic uint32_t placed; /* a bit for each device that holds it */
};

/* Gives the object what the call has left, or abandons that and gives NULL if `handle` is NULL.
 * `bytes` is a buffer's size, or UINT64_MAX for the others. */
void *holding_add(const struct object_class *class, const void *handle, struct creation *creation,
                  struct holding *keeps, uint64_t bytes);

/* For a later call that adds to an object, as a build does. `holding` may be NULL. */
void holding_enter(struct holding *holding, struct heap_scope *scope);

/* A block that the driver allocated for it in some command. */
void holding_take_block(struct holding *holding, const struct heap_block *block, bool is_followed);

/* Counts its bytes on a device, at once or as unused until it is placed there. */
void holding_reserve(struct holding *holding, const struct device *device);
void holding_place(struct holding *holding, const struct device *device);

void holding_set_name(struct holding *holding, const char *name);
void holding_mark_cached(struct holding *holding);

/* The `end` of a class, or the last step of one. */
void holding_release(struct object *object, const void *handle);

/* Storage outlasts its last keeper while commands use it. So for it, this is called in place of its
 * end, with the handle that is about to get its last release. It may call holding_pin, and must
 * call holding_end, then or later. Set before any storage is added. */
extern void (*_Atomic holding_linger)(struct holding *storage, const void *handle);
void holding_pin(struct holding *holding);

/* Any thread, which may hold the lock of pins. */
void holding_end(struct holding *holding);

/* The small bytes of all objects. */
uint64_t holdings_small_bytes(void);
