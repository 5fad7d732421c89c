/* The tree of stacks. A path is a frame and the path of its callers, so stacks share their outer
 * frames. Each path, frame and name is kept once and for good. Any thread may follow a path; one
 * at a time may find or add one. */
#pragma once

#include "stack/frame.h"

struct path {
	struct table_node node;
	const struct path *caller;
	struct site_frame *frame;
	struct site *site; /* whose innermost frame this is, if any */
};

/* Both take at least one frame, innermost first. Adding copies them, or gives NULL. */
struct path *path_find(const struct site_frame *frames, size_t count);
struct path *path_add(const struct site_frame *frames, size_t count);
