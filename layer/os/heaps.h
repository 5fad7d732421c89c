/* The size of glibc's heaps, found without its locks. The monitor. */
#pragma once

#include "base/util.h"

#define HEAPS_UNKNOWN UINT64_MAX

/* Opens the files that the next reads: see files_leave_program. */
void heaps_open_files(void);

/* It leaves out the blocks that glibc maps one by one. */
uint64_t heaps_bytes(void);
