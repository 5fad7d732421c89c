/* Turns a raw stack into the frames worth keeping. Any thread, for its own stack. */
#pragma once

#include "stack/frame.h"

#define DRAFT_TEXT_BYTES (12 * KIB)

/* Too large for the stack, which is the program's and may be small. */
struct draft {
	struct site_frame frames[SITE_FRAMES]; /* innermost first */
	size_t count;
	bool has_own;
	size_t text_used;
	char text[DRAFT_TEXT_BYTES]; /* the names of Python frames */
};

/* Fills a zeroed draft. `with_python`: the thread has Python frames, and they can be read. */
void draft_fill(struct draft *draft, void *const *addresses, size_t depth, bool with_python);
