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

void program_begin(struct creation *creation);

/* Ends the creation. `source_hash` tells one source or binary from another; 0 where there is none.
 */
void program_add(cl_program handle, struct creation *creation, cl_context context,
                 uint64_t source_hash);

void program_note_options(cl_program handle, const char *options);

/* These go around a call that compiles an existing program. */
struct build {
	struct heap_scope scope;
	struct account *account;
};

void build_begin(struct build *build, cl_program handle, const char *options);
void build_end(struct build *build, cl_program handle);

/* Asks the driver for a build's log or options. NULL if it gives none. */
const char *program_build_text(cl_program handle, cl_device_id device, cl_program_build_info name,
                               struct arena *arena);

/* Libraries keep one program or kernel for each source, as a cache. A leak makes the same again. */
void source_note_object(struct holding *holding, uint64_t identity);
