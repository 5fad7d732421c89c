/* The size of glibc's heaps, found without its locks. The monitor. */
#pragma once

#include "base/util.h"

#define HEAPS_UNKNOWN UINT64_MAX

/* For files_leave_program, so that heaps_bytes works in a sandbox too. */
void heaps_open_files(void);

/* It leaves out the blocks that glibc maps one by one. */
uint64_t heaps_bytes(void);
