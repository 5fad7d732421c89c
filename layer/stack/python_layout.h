/* Where a CPython keeps what a stack needs. All offsets are in bytes. */
#pragma once

#include "base/util.h"

struct python_layout {
	unsigned minor;
	size_t object_type;
	size_t object_size; /* the items of bytes, or the instructions of code */
	size_t bytes_data;

	size_t text_length;
	size_t text_hash;
	size_t text_state;
	unsigned text_kind_shift; /* three bits of kind, then "compact" and "ASCII" */
	size_t text_ascii_data;
	size_t text_wide_data;

	size_t thread_id;
	size_t thread_frame; /* in 3.11 and 3.12 it leads to a "cframe", which leads to the frame */
	size_t cframe_frame;

	size_t frame_caller;
	size_t frame_code;
	size_t frame_instruction; /* an index up to 3.10, then a pointer */
	size_t frame_owner;
	size_t frame_copy; /* where threads have their own copies of the instructions, or 0 */

	size_t code_file;
	size_t code_name;
	size_t code_lines;
	size_t code_first_line;
	size_t code_instructions;
	size_t code_copies;
};

/* `version` is as in PY_VERSION_HEX. `runtime` is _PyRuntime, or NULL. False for an unknown one. */
bool python_layout_find(struct python_layout *layout, uint64_t version, const void *runtime);
