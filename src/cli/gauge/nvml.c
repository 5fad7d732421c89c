/* NVIDIA's management library, which is loaded when a process first has such a card. The types are
 * those of its interface since driver 510. */
#include "cli/gauge/sources.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>

#define MOST_PROCESSES 1024
#define NOT_AVAILABLE UINT64_MAX

struct nvml_process {
	unsigned pid;
	uint64_t bytes;
	unsigned instances[2];
};

struct nvml_memory {
	unsigned version;
	uint64_t total_bytes;
	uint64_t reserved_bytes;
	uint64_t free_bytes;
	uint64_t used_bytes;
};

static struct {
	bool was_tried;
	enum gauge_answer trouble;
	int (*find)(const char *uuid, void **handle);
	int (*list)(void *handle, unsigned *count, struct nvml_process *processes);
	int (*total)(void *handle, struct nvml_memory *memory);
} nvml;

static enum gauge_answer load(void)
{
	void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
	int (*start)(void) = library ? (int (*)(void))dlsym(library, "nvmlInit_v2") : NULL;

	if (!start)
		return GAUGE_NO_LIBRARY;
	nvml.find = (__typeof__(nvml.find))dlsym(library, "nvmlDeviceGetHandleByUUID");
	nvml.list =
		(__typeof__(nvml.list))dlsym(library, "nvmlDeviceGetComputeRunningProcesses_v3");
	nvml.total = (__typeof__(nvml.total))dlsym(library, "nvmlDeviceGetMemoryInfo_v2");
	if (!nvml.find || !nvml.list || !nvml.total)
		return GAUGE_NO_LIBRARY;
	return start() == 0 ? GAUGE_UNASKED : GAUGE_REFUSED;
}

/* The name of a whole card starts with GPU, and that of a part of one with MIG. */
static void *find_card(const uint8_t *uuid, const char *kind)
{
	char name[64];
	int length = snprintf(name, sizeof name, "%s", kind);
	void *handle = NULL;

	for (size_t i = 0; i < CARD_UUID_BYTES; i++)
		length += snprintf(name + length, sizeof name - (size_t)length, "%s%02x",
		                   i % 2 || i == 2 || i > 10 ? "" : "-", uuid[i]);
	return nvml.find(name, &handle) == 0 ? handle : NULL;
}

/* In a container, the ids may be the host's, and one of them this process's by chance. They are
 * trusted only if all are alive here, and no two are the same as ours. */
static enum gauge_answer find_process(void *handle, pid_t pid, bool is_outermost, uint64_t *bytes)
{
	static struct nvml_process processes[MOST_PROCESSES];
	unsigned count = MOST_PROCESSES;
	unsigned matches = 0;
	bool has_strangers = false;

	if (nvml.list(handle, &count, processes) != 0 || count > MOST_PROCESSES)
		return GAUGE_REFUSED;
	for (const struct nvml_process *process = processes; process < END_OF(processes, count);
	     process++) {
		has_strangers |=
			!is_outermost && kill((pid_t)process->pid, 0) != 0 && errno == ESRCH;
		if (process->pid == (unsigned)pid && matches++ == 0)
			*bytes = process->bytes;
	}
	if (has_strangers || matches > 1)
		return GAUGE_OTHER_IDS;
	return !matches ? GAUGE_UNLISTED : *bytes == NOT_AVAILABLE ? GAUGE_REFUSED : GAUGE_READ;
}

struct gauge_reading nvml_read(const struct card_identity *card, pid_t pid, bool is_outermost)
{
	struct nvml_memory memory = { .version = sizeof memory | 2 << 24 };
	uint64_t bytes = 0;

	if (!nvml.was_tried)
		nvml.trouble = load();
	nvml.was_tried = true;
	if (nvml.trouble)
		return (struct gauge_reading){ .answer = nvml.trouble };

	void *handle = find_card(card->uuid, "GPU");

	if (!handle && !(handle = find_card(card->uuid, "MIG")))
		return (struct gauge_reading){ .answer = GAUGE_REFUSED };

	enum gauge_answer answer = find_process(handle, pid, is_outermost, &bytes);
	bool has_totals = nvml.total(handle, &memory) == 0;

	return (struct gauge_reading){ answer, has_totals, answer == GAUGE_READ ? bytes : 0,
		                       memory.used_bytes, memory.free_bytes };
}
