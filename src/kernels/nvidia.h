/* The texts of NVIDIA's compiler: its PTX, its build options and its verbose log. Each may hold any
 * bytes up to its NUL, and may be cut short anywhere. Any thread. */
#pragma once

#include "base/util.h"

struct compiled_kernel {
	uint64_t registers;
	uint64_t stack_frame_bytes;
	uint64_t spill_store_bytes;
	uint64_t spill_load_bytes;
};

/* Reads one kernel's figures from the log of a build with -cl-nv-verbose. Gives false unless all
 * of them are there. */
bool nvidia_read_log(const char *log, const char *kernel, struct compiled_kernel *compiled);

/* Blanks out every entry function of `ptx` but `kernel`. Gives false if that one is not there. */
bool nvidia_isolate(char *ptx, const char *kernel);

/* The value of -cl-nv-maxrregcount, or 0. */
uint64_t nvidia_register_cap(const char *options);
