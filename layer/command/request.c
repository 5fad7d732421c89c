#include "command/request.h"

const char *const command_type_names[COMMAND_TYPES] = {
	[COMMAND_KERNEL] = "kernel",
	[COMMAND_READ] = "read",
	[COMMAND_WRITE] = "write",
	[COMMAND_COPY] = "copy",
	[COMMAND_FILL] = "fill",
	[COMMAND_MAP] = "map",
	[COMMAND_UNMAP] = "unmap",
	[COMMAND_MIGRATE] = "migrate",
	[COMMAND_READ_IMAGE] = "read-image",
	[COMMAND_WRITE_IMAGE] = "write-image",
	[COMMAND_COPY_IMAGE] = "copy-image",
	[COMMAND_FILL_IMAGE] = "fill-image",
	[COMMAND_MAP_IMAGE] = "map-image",
	[COMMAND_SVM] = "svm",
	[COMMAND_USM] = "usm",
	[COMMAND_MARKER] = "marker",
	[COMMAND_BARRIER] = "barrier",
	[COMMAND_NATIVE_KERNEL] = "native-kernel",
	[COMMAND_BUFFER] = "command-buffer",
	[COMMAND_INTEROP] = "interop",
};

struct tally command_tallies[COMMAND_TYPES];
struct prices command_prices[COMMAND_TYPES];
