/* What the allocator hooks and the scan for drivers tell each other about modules. Any thread, but
 * only the scan classifies. */
#pragma once

#include "os/atomic.h"
#include "os/image.h"

enum caller_kind {
	CALLER_PROGRAM,
	CALLER_DRIVER,
	CALLER_COMPILER,
};

/* How many more calls should end with a look for newly loaded modules. */
extern atomic_uint heap_rescans_due;

/* Parts of the file names of drivers' compilers, ending with NULL. Set before the first scan. */
extern const char *const *_Atomic compiler_names;

bool callers_is_cxx_library(const struct image *image);

/* For a module of a driver. A C++ library counts as the program's, which may come to use it. */
void callers_classify(const struct image *image);
enum caller_kind caller_kind_at(const void *address);

/* Says that a hooked module is about to load `path`, which makes that a driver's as well. */
void callers_expect(const char *path);
bool callers_expected(uint64_t name_hash);
uint64_t module_name_hash(const char *path);
