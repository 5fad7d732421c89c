/* The modules that call sites lie in, each kept once and for good. Any thread may look one up;
 * only the monitor names functions. */
#pragma once

#include "os/image.h"
#include "store/table.h"

enum module_role {
	MODULE_PROGRAM,
	MODULE_LIBRARY,
	MODULE_OPENCL, /* a loader, a layer or a driver */
	MODULE_LIBC,
	MODULE_SANITIZER,
	MODULE_INTERPRETER,
	MODULE_BINDING, /* passes Python's calls on: pyopencl, ctypes, libffi */
};

struct site_module {
	struct table_node node;
	const char *path;
	char build_id[BUILD_ID_BYTES];
	uintptr_t base;
	enum module_role role;
	bool is_executable;
	bool library; /* it is not the program's own code */
	bool holds_python;
	/* The monitor's, for the length of one description. */
	struct site_frame *unnamed;
	struct site_module *next_unnamed;
};

/* `address` is on the caller's stack, so its module is loaded. NULL for generated code. */
struct site_module *module_at(const void *address);

extern _Atomic bool module_saw_pyopencl;
