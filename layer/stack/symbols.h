/* Names a function from its module's symbol table on disk; dladdr knows only exported ones, and
 * so not even main. The monitor's alone. */
#pragma once

#include "base/arena.h"
#include "stack/module.h"

/* Called once, before the monitor starts: that thread must not wait for the dynamic linker. */
void symbols_start(void);

/* A lasting, mangled name; NULL where none is found or the file is no longer the one loaded. The
 * table is read into `arena`, and kept in `module->symbols` until the caller clears that. */
const char *symbols_name(struct site_module *module, uint64_t offset, struct arena *arena);

/* As C++ is written, if the process has a library that can tell. */
const char *symbols_demangle(const char *name);
