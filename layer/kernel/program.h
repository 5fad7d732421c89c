/* Programs. The program's threads. */
#pragma once

#include "base/arena.h"
#include "object/holding.h"

struct program {
	struct holding holding;
	uint64_t source_hash;
	_Atomic uint64_t identity; /* of its source and its build options */
};

/* Calls that are compiling now. */
extern _Atomic uint64_t programs_building;

/* Ends the creation. `source_hash` tells one source or binary from another; 0 where there is none.
 */
void program_add(cl_program handle, struct creation *creation, cl_context context,
                 uint64_t source_hash);

/* Gives NULL for a program that is not tracked. */
struct holding *program_note_build(cl_program handle, const char *options);

/* Asks the driver for a build's log or options. NULL if it gives none. */
const char *program_build_text(cl_program handle, cl_device_id device, cl_program_build_info name,
                               struct arena *arena);

/* Libraries keep one program or kernel for each source, as a cache. A leak makes the same again. */
void source_note_object(struct holding *holding, uint64_t identity);
