/* Storage: the memory of a buffer, an image, a pipe, or an SVM or USM block, from when it is made
 * until the driver lets it go. Handles, views, command buffers and pending commands refer to it.
 * The program's threads, holding no lock. */
#pragma once

#include "memory/history.h"
#include "object/context.h"

#define IMAGE_GRAIN_BYTES UINT64_C(512)

enum access {
	ACCESS_READ,  /* anything but the others: it needs the contents, or other storage */
	ACCESS_WRITE, /* from the host, or a fill */
	ACCESS_MAP,
	ACCESS_UNMAP,
};

/* What was asked for, as far as it decides where the storage lies. */
struct wish {
	cl_mem_flags flags;
	bool is_foreign;       /* it is OpenGL's or another's, or imported */
	bool is_host_only;     /* as host USM is */
	bool is_shared;        /* the host may touch it at any time, as it may shared USM */
	bool stays;            /* on its own device, which others reach it on, as device USM does */
	uint32_t image_grains; /* an image's size as a card with a model lays it out, in
	                          IMAGE_GRAIN_BYTES */
};

struct storage {
	struct holding *holding; /* of the handle that made it */
	struct life life;
	struct wish wish;
	struct piece *pieces;      /* on cards that have a model */
	_Atomic uint32_t used_on;  /* a bit for each device */
	_Atomic uint32_t ready_on; /* and for those on which a read changes nothing but stamps */
	atomic_bool is_settled;    /* it has host memory, or has had its chance of some */
	bool is_lent;              /* its contents are in the program's memory, or another's */
};

static inline struct pile *storage_pile(const struct storage *storage)
{
	return storage->holding->object.owner->key.pile;
}

/* Of host memory, by all storage that has ended. Any thread may read it. */
extern _Atomic uint64_t storage_freed_bytes;

/* Whether it takes that device's memory. One that uses the host's counts all that any discrete one
 * might hold. `device` may be NULL. */
bool storage_lies_on(const struct wish *wish, const struct device *device);

/* `device` is the only one that could come to hold it, or NULL. */
void storage_start(struct storage *storage, struct holding *holding, struct wish wish,
                   const struct device *device, const struct creation *creation);

/* Whether that use would be its first, its first read or its first on the device. */
static inline bool storage_is_new(const struct storage *storage, const struct device *device,
                                  enum access access)
{
	return device->bit & ~(access == ACCESS_WRITE ? PEEK(storage->used_on)
	                                              : PEEK(storage->ready_on)) ||
	       !PEEK(storage->is_settled);
}

/* What a use on that device would add to its need; `with_unused`, to what it holds. */
uint64_t storage_arriving_bytes(const struct storage *storage, const struct device *device,
                                bool with_unused);

/* The size that its next command may have the driver allocate, or UINT64_MAX. */
static inline uint64_t storage_unsettled_bytes(const struct storage *storage)
{
	return PEEK(storage->is_settled) ? UINT64_MAX : storage->holding->bytes;
}

/* For a use that is new, before buffer_use. The first such of a command takes a tick for all. If
 * the driver has allocated the contents in this call, it takes that block out of the list, and
 * gives its bytes. */
uint64_t storage_use_anew(struct storage *storage, struct queue *queue, enum access access,
                          struct heap_scope *scope, bool takes_tick);

/* Sees how much of it commands have touched, if it is large, and lies in pages that show that. No
 * command may be pending on it. */
void storage_measure(struct storage *storage);

/* The same for all that is left, at exit. The monitor's. */
void storages_measure(void);

/* Through buffer_use. */
void storage_use(struct storage *storage, uint64_t stamp, enum access access);

/* The caller may hold the lock of pins. */
void storage_end(struct storage *storage);
