/* The scripted driver's objects, their lifetimes and callbacks, and the one lock that guards them
 * all. The object_ functions need it held; the api_ functions are called without it. */
#pragma once

#include "base/util.h"
#include "scripted.h"

#include <CL/cl_icd.h>

#define MOST_ARGUMENTS 64
#define NAME_BYTES 256
#define INLINE_HOLDS 4

enum kind {
	KIND_DESTROYED,
	KIND_CONTEXT,
	KIND_QUEUE,
	KIND_EVENT,
	KIND_BUFFER,
	KIND_PROGRAM,
	KIND_KERNEL,
	KIND_COMMAND_BUFFER,
	KINDS,
};

/* Exactly one of the functions is set. */
struct callback {
	struct callback *next;
	struct object *object;
	void(CL_CALLBACK *on_event)(cl_event, cl_int, void *);
	void(CL_CALLBACK *on_buffer)(cl_mem, void *);
	void *data;
};

/* The first member of every handle. */
struct object {
	const cl_icd_dispatch *dispatch;
	enum kind kind;
	cl_uint references; /* callers' */
	size_t holds;       /* the driver's own */
	struct object *parent;
	cl_context context;
	struct callback *callbacks;
	void (*destroy)(struct object *object);
};

struct _cl_context {
	struct object object;
	cl_uint device_count;
	cl_device_id devices[2];
	uint64_t card_bytes; /* of its own, and of stacks */
};

struct _cl_command_queue {
	struct object object;
	cl_device_id device;
	cl_command_queue_properties properties;
	cl_event oldest; /* the pending commands */
	cl_event newest;
	cl_event barrier;   /* the latest, while it is pending */
	uint64_t submitted; /* commands with a serial up to this have reached the device */
	cl_command_queue next_busy;
	cl_command_queue *busy_link; /* what points to this queue, while it has pending commands */
	struct scripted_truth truth;
};

/* A command, or with no queue a user event. */
struct _cl_event {
	struct object object;
	cl_command_queue queue;
	cl_event older;
	cl_event newer;
	uint64_t serial;
	cl_command_type type;
	cl_int status;  /* CL_QUEUED while it is pending, submitted or not */
	bool after_all; /* runs only when it is its queue's oldest */
	bool awaited;   /* another command waits for it */
	bool fails;
	void *payload;
	void *event_payload;
	cl_ulong queued_ns;
	cl_ulong ended_ns;
	size_t held_count;
	struct object **held; /* the events that it waits for, and the buffers that it uses */
	struct object *inline_held[INLINE_HOLDS];
};

struct _cl_mem {
	struct object object;
	cl_mem_flags flags;
	size_t bytes;
	size_t origin; /* in its parent, for a sub-buffer */
	char *storage;
	void *staged;
	uint64_t card_bytes;
	cl_mem next_live;
};

struct _cl_program {
	struct object object;
	char *source;
};

struct _cl_kernel {
	struct object object;
	char name[NAME_BYTES];
	cl_ulong frame_bytes; /* of `uint a[N]` in its source */
	cl_uint argument_count;
	cl_mem buffers[MOST_ARGUMENTS]; /* by argument index; not held */
};

extern cl_icd_dispatch dispatch;
extern struct scripted_truth totals;

void driver_lock(void);

/* Also runs the callbacks that have come due, in this thread. */
void driver_unlock(void);

/* Lets go of the lock until driver_wake is called, or sooner. */
void driver_sleep(void);
void driver_wake(void);

/* Zeroed, with one reference. It holds `parent`, which may be NULL. */
void *object_new(enum kind kind, size_t bytes, void *parent);

/* Whether `handle` is a live object of that kind. One that is not counts as a bad handle. */
bool object_is(const void *handle, enum kind kind);
void object_hold(void *handle);
void object_drop(void *handle);
void object_release(void *handle);
void object_add_callback(void *handle, struct callback callback);

/* Makes its callbacks due. */
void object_notify(void *handle);

void *api_create(enum kind kind, size_t bytes, void *parent, enum kind parent_kind, cl_int *status);
cl_int api_retain(void *handle, enum kind kind);
cl_int api_release(void *handle, enum kind kind);
cl_uint api_references(const void *handle);

/* The error for a bad handle of that kind. */
cl_int invalid(enum kind kind);

static inline void set_status(cl_int *out, cl_int status)
{
	if (out)
		*out = status;
}
