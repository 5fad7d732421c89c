/* The part of a profile that says whose the memory is. Plain data.
 *
 * An owner is a cause, a place and a call stack. Every byte that clqmem knows of has exactly one,
 * so a place's owners add up to its bytes, now and at its peak. */
#pragma once

#include "profile/site.h"

enum cause {
	OWNER_COMMAND,
	OWNER_PINNED,
	OWNER_BUFFER,
	OWNER_IMAGE,
	OWNER_SVM,
	OWNER_USM,
	OWNER_EVENT,
	OWNER_KERNEL,
	OWNER_PROGRAM,
	OWNER_QUEUE,
	OWNER_CONTEXT,
	OWNER_COMMAND_BUFFER,
	OWNER_DRIVER,
	OWNER_HEAP,
	OWNER_COMPILER,
	OWNER_STACK, /* it and those after it are only on devices */
	OWNER_PADDING,
	OWNER_HOLES,
	OWNER_CAUSES,
};

enum place_kind {
	PLACE_HOST,
	PLACE_DEVICE,
};

struct profile_owner {
	uint64_t id; /* the same in all the records of one run; 0 where it stands for many */
	enum cause cause;
	enum place_kind place;
	const char *device;
	uint64_t device_index;
	const char *name;
	struct profile_site site; /* without frames where the bytes have no line */
	uint64_t folded; /* how many owners it stands for, where they were too small to list */
	uint64_t count;
	uint64_t bytes;
	uint64_t peak_count; /* like the next, at its place's peak */
	uint64_t peak_bytes;
	/* What it had gained in the present phase, when its place had gained most. Programs, and
	 * the driver's memory that has no line, gain nothing. */
	uint64_t phase_bytes;
	uint64_t unit_bytes;        /* of a stack, its frame; of padding, the size that lost most */
	uint64_t unit_lost_bytes;   /* and what that lost */
	bool released;              /* the program has released these, and yet they last */
	struct profile_site keeper; /* where what keeps them was made; its id is 0 for nothing */
};

struct profile_host {
	uint64_t bytes;
	uint64_t peak_bytes;
	uint64_t peak_ns;        /* the moment is chosen without the compiler */
	uint64_t compiler_bytes; /* the most that it ever had, whenever that was */
};

enum device_basis {
	DEVICE_REQUESTED,
	DEVICE_MODELLED,
	DEVICE_MEASURED,
};

struct profile_device {
	const char *name;
	uint64_t global_bytes;
	bool own_memory; /* if not, its figures are what a discrete device would hold */
	enum device_basis basis;
	const char *unmeasured;  /* why it was not measured, where it has memory of its own */
	bool lacks_context;      /* the model does not know what a context takes on this card */
	uint64_t measured_bytes; /* the system's highest reading */
	uint64_t bytes;
	uint64_t peak_bytes;
	uint64_t peak_ns;
	uint64_t needed_bytes; /* the peak, had each buffer been placed as it was made */
	uint64_t largest_bytes;
	uint64_t unused_bytes; /* of buffers that the driver has not placed, since none was used */
	struct profile_site *unused;
	size_t unused_count;
	struct profile_site *highs; /* who raised `needed_bytes`, in order, and to what */
	size_t high_count;
};

/* In a point of the timeline. */
struct profile_owner_bytes {
	uint64_t owner;
	uint64_t bytes;
};

struct profile_place_bytes {
	uint64_t bytes;
};
