/* All that is known of each driver. One that is not listed has none of these traits, which is
 * always the choice that cannot harm. Constant. */
#pragma once

#include "core/layer.h"
#include "profile/profile.h"

#define HOST_FLAGS (CL_MEM_ALLOC_HOST_PTR | CL_MEM_SVM_FINE_GRAIN_BUFFER)

/* Who can tell what the compiler made of a kernel. */
enum resource_source {
	RESOURCES_NONE,
	RESOURCES_NVIDIA_LOG,
	RESOURCES_INTEL_QUERY,
};

/* What a driver takes of a card beyond the bytes that were asked for. */
struct card_model {
	uint64_t block_bytes; /* larger storage is rounded up to these, and smaller packed into them
	                       */
	uint64_t grain_bytes; /* in steps of this */
	uint64_t
		free_frame_bytes; /* of stack, which a context has for each thread from the start */
	uint64_t capability;      /* of the cards on which the next two were measured */
	uint64_t context_bytes;   /* without that stack */
	uint64_t queue_bytes;
};

struct driver {
	const char *platform; /* part of its name */
	cl_device_type types; /* 0 for all */
	long versions[2];     /* the first and the last; 0 for all */

	/* Where this is unknown, asking after a command may flush its queue. */
	enum submission submission;
	enum resource_source resources;
	const struct card_model *card; /* NULL where none was measured */
	/* Where a device has its own memory, HOST_FLAGS keep storage out of it, but for these. */
	cl_mem_flags device_flags;
	cl_mem_flags host_flags;  /* and these do so too */
	bool query_submits;       /* asking after a pending command submits work, flushed or not */
	bool frees_early;         /* it frees a command's memory before the command has run */
	bool throttles;           /* it blocks an enqueue once the device is behind */
	bool uses_gem;            /* it keeps commands in objects of the kernel driver */
	bool release_flushes;     /* every release of a queue does, not only the last */
	bool bears_destructor;    /* one runs as the storage goes, and makes no release wait */
	bool finish_may_not_wait; /* where everything was flushed already */
	bool may_profile_any_queue; /* also one made without profiling; it bears a probe of that */
	bool fakes_private_size;    /* it gives one figure, or none, whatever the kernel */
	bool pads_local_size;       /* it gives 1 byte for a kernel without local memory */
	bool cuts_empty_list;       /* it gives an empty list of properties back without its 0 */
	bool places_at_first_use;   /* a buffer takes no memory of the device until then */
	bool keeps_last_command;    /* a buffer keeps the event of the last one that used it */
	bool shows_touches;         /* commands work on a buffer's one block, whose other pages stay
	                               untouched */
	/* An event's last release waits for the other threads that use its queue, and an event
	 * whose command has ended keeps nothing but itself. */
	bool releases_events_slowly;
	bool has_nvidia_queries;
};

/* Parts of the file names of the drivers' compilers, ending with NULL. */
extern const char *const known_compilers[];

/* Never NULL. */
const struct driver *known_driver(const char *platform, cl_device_type type, const char *version);
