/* The owners that an export shows, with those that are the same added up over a job's processes and
 * devices. Main thread only. */
#pragma once

#include "cli/base/strings.h"
#include "cli/record/set.h"
#include "cli/views/amount.h"

/* The frame for owners that were too small for a record to list. */
#define SELECTION_FOLDED "[smaller owners]"

enum scope {
	SCOPE_HOST,
	SCOPE_DEVICES,
	SCOPE_ALL, /* less the devices that use host memory, whose owners repeat the host's */
};

/* The owners that have one place, device name, cause, name and stack. */
struct selected {
	const struct profile_owner *owner; /* the first of them */
	const char *device;                /* NULL on the host */
	uint64_t key;
	uint64_t bytes[MOMENTS];
	uint64_t counts[MOMENTS];
	bool sampled;
};

struct selection {
	const struct record_set *set;
	enum moment moment; /* that the user asked for */
	struct selected *items;
	size_t count;
	uint64_t bytes; /* at that moment, like the next two */
	uint64_t sampled_bytes;
	uint64_t imagined_bytes; /* of devices that use host memory */
};

struct selection selection_make(struct arena *arena, const struct record_set *set, enum scope scope,
                                enum moment moment);

/* What a reader must know to trust the figures, a sentence for each thing. */
struct strings selection_caveats(struct arena *arena, const struct selection *selection);
