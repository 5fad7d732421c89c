#include "stack/python.h"

#include "os/atomic.h"
#include "os/image.h"
#include "os/probe.h"
#include "stack/python_decode.h"
#include "stack/python_layout.h"
#include "stack/recall.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define DEEPEST 160
#define HASHED_BYTES 128 /* from each end of what is long */
#define LOWEST_ADDRESS 4096
#define FINAL_RELEASE 0xf0
/* From this owner up, a frame only marks where native code entered the interpreter. */
#define OWNED_BY_INTERPRETER 3
#define REFERENCE_TAGS 3
#define TEXT_KIND 7
#define TEXT_COMPACT 8
#define TEXT_ASCII 16

static struct {
	int (*is_initialized)(void);
	int (*is_finalizing)(void);
	const char *(*own_state)(void);
	const char *code_type;
	const char *text_type;
	const char *bytes_type;
} python;

static struct python_layout layout;
static bool present;
static bool readable;
static atomic_bool proven;

static bool find_symbol(void *pointer, const char *name, const char *older_name)
{
	void *address = dlsym(RTLD_DEFAULT, name);

	if (!address && older_name)
		address = dlsym(RTLD_DEFAULT, older_name);
	if (!address)
		dlerror();
	memcpy(pointer, &address, sizeof address);
	return address != NULL;
}

static uint64_t find_version(void)
{
	const unsigned long *number;
	const char *(*text)(void);
	char *end;

	if (find_symbol(&number, "Py_Version", NULL))
		return *number;
	if (!find_symbol(&text, "Py_GetVersion", NULL) || strtoul(text(), &end, 10) != 3 ||
	    *end != '.')
		return 0;
	return 3UL << 24 | strtoul(end + 1, NULL, 10) << 16 | FINAL_RELEASE;
}

void python_start(void)
{
	const void *runtime;

	present = find_symbol(&python.is_initialized, "Py_IsInitialized", NULL);
	if (!present)
		return;
	image_pin((const void *)python.is_initialized);
	find_symbol(&runtime, "_PyRuntime", NULL);
	readable = find_symbol(&python.is_finalizing, "Py_IsFinalizing", "_Py_IsFinalizing") &&
	           find_symbol(&python.own_state, "PyGILState_GetThisThreadState", NULL) &&
	           find_symbol(&python.code_type, "PyCode_Type", NULL) &&
	           find_symbol(&python.text_type, "PyUnicode_Type", NULL) &&
	           find_symbol(&python.bytes_type, "PyBytes_Type", NULL) &&
	           python_layout_find(&layout, find_version(), runtime);
}

bool python_present(void)
{
	return present;
}

bool python_is_unreadable(void)
{
	return present && !readable;
}

/* Gives 0 once the walk has failed. */
static ALWAYS_INLINE uint64_t peek(struct python_walk *walk, const char *object, size_t offset,
                                   size_t bytes)
{
	uint64_t value = 0;

	if ((uintptr_t)object < LOWEST_ADDRESS || (uintptr_t)object % sizeof(void *) ||
	    (walk->probing && !probe_readable(object + offset - offset % sizeof(void *))))
		walk->failed = true;
	if (!walk->failed)
		memcpy(&value, object + offset, bytes);
	return value;
}

static ALWAYS_INLINE const char *follow(struct python_walk *walk, const char *object, size_t offset)
{
	return (const char *)peek(walk, object, offset, sizeof(void *));
}

static ALWAYS_INLINE const char *checked(struct python_walk *walk, const char *object,
                                         const char *type)
{
	walk->failed |= follow(walk, object, layout.object_type) != type;
	return object;
}

static uint64_t word_at(const char *object, size_t offset)
{
	uint64_t word;

	memcpy(&word, object + offset, sizeof word);
	return word;
}

struct text {
	const char *characters;
	size_t length;
	size_t width; /* 0 where it is not stored in the usual way */
};

static ALWAYS_INLINE struct text text_of(const char *object)
{
	uint32_t state;

	memcpy(&state, object + layout.text_state, sizeof state);
	state >>= layout.text_kind_shift;

	size_t width = state & TEXT_KIND;

	return (struct text){
		object + (state & TEXT_ASCII ? layout.text_ascii_data : layout.text_wide_data),
		word_at(object, layout.text_length),
		state & TEXT_COMPACT && (width == 1 || width == 2 || width == 4) ? width : 0,
	};
}

static ALWAYS_INLINE const char *checked_text(struct python_walk *walk, size_t offset)
{
	const char *object = checked(walk, follow(walk, walk->code, offset), python.text_type);

	walk->failed = walk->failed || !text_of(object).width;
	return object;
}

static ALWAYS_INLINE void start(struct python_walk *walk, bool probing)
{
	const char *state = readable && python.is_initialized() && !python.is_finalizing()
	                            ? python.own_state()
	                            : NULL;

	*walk = (struct python_walk){ .probing = probing };
	if (!state)
		return;
	walk->failed = peek(walk, state, layout.thread_id, sizeof(pthread_t)) != pthread_self();

	const char *frame = follow(walk, state, layout.thread_frame);

	/* As it ends, the interpreter frees a daemon thread's state under it. */
	atomic_thread_fence(memory_order_acquire);
	if (python.is_finalizing())
		return;
	if (layout.minor == 11 || layout.minor == 12)
		frame = follow(walk, frame, layout.cframe_frame);
	walk->frame = frame;
}

static ALWAYS_INLINE const char *instructions_of(struct python_walk *walk, const char *frame)
{
	size_t copy = layout.frame_copy ? peek(walk, frame, layout.frame_copy, sizeof(int32_t)) : 0;

	if (!copy)
		return walk->code + layout.code_instructions;

	/* A count, then the copies. */
	const char *copies = follow(walk, walk->code, layout.code_copies);

	walk->failed |= copy >= peek(walk, copies, 0, sizeof(size_t));
	return follow(walk, copies, (1 + copy) * sizeof(void *));
}

/* The byte at which the frame stands in its code; negative before it has started. */
static ALWAYS_INLINE int64_t offset_of(struct python_walk *walk, const char *frame)
{
	if (layout.minor <= 10)
		return (int64_t)(int32_t)peek(walk, frame, layout.frame_instruction,
		                              sizeof(int32_t)) *
		       (layout.minor == 10 ? 2 : 1);

	int64_t offset = (int64_t)((uintptr_t)follow(walk, frame, layout.frame_instruction) -
	                           (uintptr_t)instructions_of(walk, frame));

	walk->failed |=
		offset < -2 ||
		offset / 2 > (int64_t)peek(walk, walk->code, layout.object_size, sizeof(size_t));
	return offset;
}

static ALWAYS_INLINE bool step(struct python_walk *walk)
{
	while (walk->frame && !walk->failed && walk->steps++ < DEEPEST) {
		const char *frame = walk->frame;

		walk->frame = follow(walk, frame, layout.frame_caller);
		if (layout.frame_owner &&
		    peek(walk, frame, layout.frame_owner, 1) >= OWNED_BY_INTERPRETER)
			continue;

		uintptr_t code = (uintptr_t)follow(walk, frame, layout.frame_code);

		walk->code = checked(walk, (const char *)(code & ~(uintptr_t)REFERENCE_TAGS),
		                     python.code_type);
		walk->file = checked_text(walk, layout.code_file);
		walk->name = checked_text(walk, layout.code_name);
		/* The interpreter's own step after an __init__ has that for its file, too. */
		if (walk->file == walk->name)
			continue;
		walk->lines = checked(walk, follow(walk, walk->code, layout.code_lines),
		                      python.bytes_type);

		int64_t offset = offset_of(walk, frame);

		walk->offset = (size_t)offset;
		if (offset >= 0 && !walk->failed)
			return true;
	}
	return false;
}

static ALWAYS_INLINE uint64_t mix_text(uint64_t hash, const char *object)
{
	uint64_t cached = word_at(object, layout.text_hash);

	if (cached != UINT64_MAX)
		return recall_mix(hash, cached);

	struct text text = text_of(object);

	return recall_mix_bytes(hash, text.characters, text.length * text.width, HASHED_BYTES);
}

static ALWAYS_INLINE int first_line(const struct python_walk *walk)
{
	int line;

	memcpy(&line, walk->code + layout.code_first_line, sizeof line);
	return line;
}

/* New code often takes the very addresses of code that was freed, and so do its names. So code is
 * known by what it holds, and not by where it is. */
static ALWAYS_INLINE uint64_t frame_hash(const struct python_walk *walk)
{
	uint64_t place = (uint64_t)first_line(walk) << 32 ^ walk->offset;

	/* Apart, so that the processor can work on all at once. */
	return mix_text(HASH_START, walk->file) + mix_text(~HASH_START, walk->name) +
	       recall_mix_bytes(recall_mix(HASH_START, place), walk->lines + layout.bytes_data,
	                        word_at(walk->lines, layout.object_size), HASHED_BYTES);
}

static ALWAYS_INLINE bool mix_frames(uint64_t *hash, bool probing)
{
	struct python_walk walk;
	uint64_t mixed = *hash;
	bool any = false;

	for (start(&walk, probing); step(&walk); any = true)
		mixed = recall_mix(mixed, frame_hash(&walk));
	if (!any || walk.failed)
		return false;
	*hash = mixed;
	return true;
}

static SELDOM bool prove(uint64_t *hash)
{
	bool has_passed = mix_frames(hash, true);

	if (has_passed)
		POKE(proven, true);
	return has_passed;
}

bool python_hash(uint64_t *hash)
{
	return PEEK(proven) ? mix_frames(hash, false) : prove(hash);
}

void python_walk_start(struct python_walk *walk)
{
	start(walk, !PEEK(proven));
}

bool python_walk_next(struct python_walk *walk)
{
	return step(walk);
}

static size_t copy_text(const char *object, char *out, size_t room)
{
	struct text text = text_of(object);

	return python_decode_text(text.characters, text.length, text.width, out, room);
}

size_t python_file(const struct python_walk *walk, char *out, size_t room)
{
	return copy_text(walk->file, out, room);
}

size_t python_function(const struct python_walk *walk, char *out, size_t room)
{
	return copy_text(walk->name, out, room);
}

uint64_t python_line(const struct python_walk *walk)
{
	return python_decode_line(layout.minor, (const uint8_t *)walk->lines + layout.bytes_data,
	                          word_at(walk->lines, layout.object_size), first_line(walk),
	                          walk->offset);
}
