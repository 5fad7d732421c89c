/* The OpenCL calls of `clqmem doctor`. They run a driver's code, which may crash or hang, so they
 * are only ever called in a child process, on a probe in memory that it shares with the command. */
#pragma once

#include "profile/profile.h"

#define PROBE_TEXT_BYTES 512
#define PROBE_MAX_DEVICES 64
#define PROBE_KERNEL "clqmem_probe"

struct probe_device {
	char name[PROBE_TEXT_BYTES];
	char platform[PROBE_TEXT_BYTES];
	char version[PROBE_TEXT_BYTES]; /* the driver's */
	const char *type;
};

struct probe {
	const char *step; /* the call under way; a string literal, so the parent can read it too */
	bool finished;
	char error[PROBE_TEXT_BYTES];
	size_t device_count;
	struct probe_device devices[PROBE_MAX_DEVICES];
	enum submission submission;
	uint64_t heap_bytes_per_launch; /* from mallinfo, so blind to any other allocator */
};

/* Lists the devices that `loader` finds. The environment must show it `driver` alone. */
void probe_list(struct probe *probe, const char *loader, const char *driver);

/* Tries the device at that place in the list. */
void probe_measure(struct probe *probe, const char *loader, size_t device);
