/* The devices that queues run on, and how their drivers must be treated. Each is kept once and
 * for good, and is constant. Any thread that may call the driver can look one up. */
#pragma once

#include "core/layer.h"
#include "profile/profile.h"
#include "store/table.h"

struct device {
	cl_device_id handle;
	const char *name;
	const char *platform;
	enum submission submission;
	bool pollable; /* asking after a command does not flush its queue */
	/* Asking after a command that has not ended submits work, even after a flush. */
	bool query_submits;
	bool frees_early;         /* it frees a command's memory before the command has run */
	bool throttles;           /* it blocks an enqueue once the device is behind */
	bool uses_gem;            /* it keeps commands in objects of the kernel driver */
	bool release_flushes;     /* every release of a queue does, not only the last */
	bool bears_destructor;    /* a destructor callback does not make a release wait */
	bool finish_may_not_wait; /* where everything was flushed already */
	bool has_own_memory;
	bool private_size_is_real;
	bool may_profile_any_queue; /* also one made without profiling; it bears a probe of that */
	struct profile_limits limits;
};

/* Asks the driver the first time. NULL only if memory runs out. */
const struct device *device_find(cl_device_id handle);
