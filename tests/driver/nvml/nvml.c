/* As much of NVML as clqmem calls, over the simulated card of card.h. */
#include "card.h"

#include <string.h>

#define INVALID_ARGUMENT 2

struct process {
	unsigned pid;
	uint64_t bytes;
	unsigned instances[2];
};

struct memory {
	unsigned version;
	uint64_t total_bytes;
	uint64_t reserved_bytes;
	uint64_t free_bytes;
	uint64_t used_bytes;
};

int nvmlInit_v2(void);
int nvmlDeviceGetHandleByUUID(const char *uuid, const void **handle);
int nvmlDeviceGetComputeRunningProcesses_v3(void *handle, unsigned *count,
                                            struct process *processes);
int nvmlDeviceGetMemoryInfo_v2(void *handle, struct memory *memory);

int nvmlInit_v2(void)
{
	return 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, const void **handle)
{
	*handle = "";
	return strcmp(uuid, "GPU-00010203-0405-0607-0809-0a0b0c0d0e0f") == 0 ? 0 : INVALID_ARGUMENT;
}

static void list(unsigned pid, uint64_t bytes, void *next)
{
	*(*(struct process **)next)++ = (struct process){ .pid = pid, .bytes = bytes };
}

int nvmlDeviceGetComputeRunningProcesses_v3(void *handle, unsigned *count,
                                            struct process *processes)
{
	struct process *end = processes;

	card_survey(list, &end);
	*count = (unsigned)(end - processes);
	return 0;
}

int nvmlDeviceGetMemoryInfo_v2(void *handle, struct memory *memory)
{
	memory->used_bytes = card_survey(NULL, NULL);
	memory->total_bytes = CARD_BYTES;
	memory->free_bytes = CARD_BYTES - memory->used_bytes;
	return memory->version == (sizeof *memory | 2 << 24) ? 0 : INVALID_ARGUMENT;
}
