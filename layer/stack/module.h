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
};

struct site_module {
	struct table_node node;
	const char *path;
	char build_id[BUILD_ID_BYTES];
	uintptr_t base;
	enum module_role role;
	struct symbol_table *symbols; /* the monitor's, for the length of one description */
};

/* `address` is on the caller's stack, so its module is loaded. NULL for generated code. */
struct site_module *module_at(const void *address);
