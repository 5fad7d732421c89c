#include "stack/python_layout.h"

#include <string.h>

#define LARGEST_OFFSET 1024
#define RELEASE_CANDIDATE 0xc

#define OLD_OBJECTS                                                                                \
	.object_type = 8, .object_size = 16, .bytes_data = 32, .text_length = 16, .text_hash = 24, \
	.text_state = 32, .text_kind_shift = 2

/* From the headers of each version, for 64 bits. */
/* clang-format off */
static const struct python_layout known[] = {
	{ .minor = 9, OLD_OBJECTS, .text_ascii_data = 48, .text_wide_data = 72,
	  .thread_id = 176, .thread_frame = 24,
	  .frame_caller = 24, .frame_code = 32, .frame_instruction = 104,
	  .code_file = 104, .code_name = 112, .code_lines = 120, .code_first_line = 40 },
	{ .minor = 10, OLD_OBJECTS, .text_ascii_data = 48, .text_wide_data = 72,
	  .thread_id = 176, .thread_frame = 24,
	  .frame_caller = 24, .frame_code = 32, .frame_instruction = 96,
	  .code_file = 104, .code_name = 112, .code_lines = 120, .code_first_line = 40 },
	{ .minor = 11, OLD_OBJECTS, .text_ascii_data = 48, .text_wide_data = 72,
	  .thread_id = 152, .thread_frame = 56, .cframe_frame = 8,
	  .frame_caller = 48, .frame_code = 32, .frame_instruction = 56, .frame_owner = 69,
	  .code_file = 112, .code_name = 120, .code_lines = 136, .code_first_line = 72,
	  .code_instructions = 184 },
	{ .minor = 12, OLD_OBJECTS, .text_ascii_data = 40, .text_wide_data = 56,
	  .thread_id = 136, .thread_frame = 56, .cframe_frame = 0,
	  .frame_caller = 8, .frame_code = 0, .frame_instruction = 56, .frame_owner = 70,
	  .code_file = 112, .code_name = 120, .code_lines = 136, .code_first_line = 68,
	  .code_instructions = 192 },
};
/* clang-format on */

/* From 3.13, _PyRuntime starts with _Py_DebugOffsets: an array of words, in an order that is fixed
 * only within a version. */
enum {
	WORD_VERSION = 1,
	WORD_FREE_THREADED
};

#define FIRST_PUBLISHED 13
#define PUBLISHED_VERSIONS 3
#define AT(member) offsetof(struct python_layout, member)

/* clang-format off */
static const struct {
	size_t member;
	uint8_t words[PUBLISHED_VERSIONS]; /* 0 where that version has none */
} published[] = {
	{ AT(thread_frame),      { 23, 26, 26 } }, { AT(thread_id),         { 24, 27, 30 } },
	{ AT(frame_caller),      { 29, 32, 40 } }, { AT(frame_code),        { 30, 33, 41 } },
	{ AT(frame_instruction), { 31, 34, 42 } }, { AT(frame_owner),       { 33, 36, 44 } },
	{ AT(frame_copy),        {  0, 38, 46 } }, { AT(code_file),         { 35, 40, 48 } },
	{ AT(code_name),         { 36, 41, 49 } }, { AT(code_lines),        { 38, 43, 51 } },
	{ AT(code_first_line),   { 39, 44, 52 } }, { AT(code_instructions), { 43, 48, 56 } },
	{ AT(code_copies),       {  0, 49, 57 } }, { AT(object_type),       { 45, 51, 59 } },
	{ AT(object_size),       { 65, 75, 87 } }, { AT(bytes_data),        { 66, 76, 88 } },
	{ AT(text_state),        { 68, 78, 90 } }, { AT(text_length),       { 69, 79, 91 } },
	{ AT(text_ascii_data),   { 70, 80, 92 } },
};
/* clang-format on */

static bool read_published(struct python_layout *layout, uint64_t version, const uint64_t *words)
{
	if (!words || memcmp(words, "xdebugpy", sizeof *words) != 0 ||
	    words[WORD_VERSION] != version)
		return false;
	for (size_t i = 0; i < ARRAY_LENGTH(published); i++) {
		size_t word = published[i].words[layout->minor - FIRST_PUBLISHED];
		size_t offset = word ? words[word] : 0;

		if (offset > LARGEST_OFFSET)
			return false;
		memcpy((char *)layout + published[i].member, &offset, sizeof offset);
	}
	layout->text_hash = layout->text_length + sizeof(size_t);
	layout->text_wide_data = layout->text_ascii_data + 2 * sizeof(size_t);
	layout->text_kind_shift = layout->minor >= 14 && words[WORD_FREE_THREADED] ? 8 : 2;
	return layout->text_state == layout->text_hash + sizeof(size_t) &&
	       layout->object_size == layout->object_type + sizeof(void *);
}

bool python_layout_find(struct python_layout *layout, uint64_t version, const void *runtime)
{
	*layout = (struct python_layout){ .minor = version >> 16 & 0xff };
	if (sizeof(void *) != 8 || version >> 24 != 3 || (version >> 4 & 0xf) < RELEASE_CANDIDATE)
		return false;
	for (size_t i = 0; i < ARRAY_LENGTH(known); i++) {
		if (known[i].minor == layout->minor) {
			*layout = known[i];
			return true;
		}
	}
	return layout->minor >= FIRST_PUBLISHED &&
	       layout->minor < FIRST_PUBLISHED + PUBLISHED_VERSIONS &&
	       read_published(layout, version, runtime);
}
