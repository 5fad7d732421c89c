#include "kernel/program.h"

#include <string.h>

#define SOURCE_BITS (1U << 16)

_Atomic uint64_t programs_building;

static const struct object_class class = { OBJECT_PROGRAM, sizeof(struct program), 1, NULL };

void program_add(cl_program handle, uint64_t source_hash)
{
	struct program *program = object_add(&class, handle, 0, 0);

	if (!program)
		return;
	program->source_hash = source_hash;
	program->identity = source_hash;
}

void program_note_build(cl_program handle, const char *options)
{
	static _Atomic uint64_t built[SOURCE_BITS / 64];
	struct program *program = object_find_slowly(OBJECT_PROGRAM, handle);

	if (!program)
		return;
	program->identity =
		hash_bytes(program->source_hash, options, options ? strlen(options) : 0);

	uint64_t bit = table_hash(program->identity) % SOURCE_BITS;
	uint64_t mask = UINT64_C(1) << bit % 64;

	/* Libraries keep one program for each source, as a cache. A leak builds the same again. */
	if (!(atomic_fetch_or(&built[bit / 64], mask) & mask))
		object_mark_reused(&program->object);
}
