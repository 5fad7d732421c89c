/* Programs. The program's threads. */
#pragma once

#include "object/object.h"

struct program {
	struct object object;
	uint64_t source_hash;
	_Atomic uint64_t identity; /* of its source and its build options */
};

/* Calls that are compiling now. */
extern _Atomic uint64_t programs_building;

/* `source_hash` tells one source or binary from another; 0 where there is none. */
void program_add(cl_program handle, uint64_t source_hash);
void program_note_build(cl_program handle, const char *options);
