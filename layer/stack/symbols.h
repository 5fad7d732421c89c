/* Names a function from its module's symbol table on disk; dladdr knows only exported ones, and
 * so not even main. The monitor's alone. */
#pragma once

#include "stack/frame.h"

/* Gets from the dynamic linker what naming needs. Called once, before the monitor
 * starts: neither that thread nor a hook on an allocator may wait for the linker. */
void symbols_start(void);

/* Lists a lasting frame to be named, unless it has been before. */
void symbols_want(struct site_frame *frame);

/* Names the listed frames, with one pass over each module's table. A frame stays without a name
 * where the file is no longer the one loaded. False when memory runs out. */
bool symbols_name_wanted(void);
