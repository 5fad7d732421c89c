/* AMD's and Intel's cards: a process's DRM clients, as the kernel's drm-usage-stats.rst describes
 * them, and ROCm's own count in KFD. */
#include "cli/gauge/sources.h"

#include "cli/base/paths.h"
#include "cli/base/strings.h"

#include <stdlib.h>
#include <string.h>

/* What follows `key` and its separator, at the start of a line; or NULL. */
static const char *value_of(const char *text, const char *key)
{
	size_t length = strlen(key);

	for (const char *line = text; line && *line;
	     line = strchr(line, '\n'), line += line != NULL)
		if (strncmp(line, key, length) == 0 && line[length] && strchr(": ", line[length]))
			return line + length + strspn(line + length, ": \t");
	return NULL;
}

static uint64_t number_of(const char *value)
{
	char *unit = NULL;
	uint64_t number = value ? strtoull(value, &unit, 10) : 0;

	if (!value)
		return 0;
	unit += strspn(unit, " \t");
	return scale(number,
	             strncmp(unit, "KiB", 3) == 0   ? KIB
	             : strncmp(unit, "MiB", 3) == 0 ? MIB
	                                            : 1,
	             1);
}

/* The card's regions are `vram` for amdgpu, `vramN` for xe and `localN` for i915. Kernels
 * before 6.13 give amdgpu's only under the older key. */
static bool client_bytes(struct arena *arena, const char *text, uint64_t *bytes)
{
	static const char *const regions[] = { "vram",   "vram0",  "vram1", "local0",
		                               "local1", "local2", "local3" };
	bool has_any = false;

	for (size_t i = 0; i < ARRAY_LENGTH(regions); i++) {
		const char *value =
			value_of(text, arena_printf(arena, "drm-resident-%s", regions[i]));

		value = value ? value
		              : value_of(text, arena_printf(arena, "drm-memory-%s", regions[i]));
		*bytes += number_of(value);
		has_any |= value != NULL;
	}
	return has_any;
}

/* A descriptor that was duplicated is the same client again. */
static bool read_clients(struct arena *arena, const char *folder, const char *address,
                         uint64_t *bytes)
{
	struct strings files = path_list(arena, folder, "[0-9]*");
	struct strings clients = { 0 };
	bool has_any = false;

	for (size_t i = 0; i < files.count; i++) {
		const char *text = path_read(arena, files.items[i]);
		const char *card = value_of(text, "drm-pdev");
		const char *id = value_of(text, "drm-client-id");

		if (!card || !id || strncmp(card, address, strlen(address)) != 0)
			continue;
		id = arena_printf(arena, "%.*s", (int)strcspn(id, "\n"), id);
		if (!strings_contain(&clients, id))
			has_any |= client_bytes(arena, text, bytes);
		strings_add(arena, &clients, id);
	}
	return has_any;
}

static bool read_kfd(struct arena *arena, const char *kfd, const struct card_identity *card,
                     pid_t pid, uint64_t *bytes)
{
	struct strings nodes =
		path_list(arena, arena_printf(arena, "%s/topology/nodes", kfd), "[0-9]*");

	for (size_t i = 0; i < nodes.count; i++) {
		const char *properties =
			path_read(arena, arena_printf(arena, "%s/properties", nodes.items[i]));
		unsigned long id = number_of(
			path_read(arena, arena_printf(arena, "%s/gpu_id", nodes.items[i])));

		if (!id || number_of(value_of(properties, "domain")) != card->pci[0] ||
		    number_of(value_of(properties, "location_id")) !=
		            (card->pci[1] << 8 | card->pci[2] << 3 | card->pci[3]))
			continue;

		const char *text = path_read(
			arena, arena_printf(arena, "%s/proc/%d/vram_%lu", kfd, (int)pid, id));

		*bytes = number_of(text);
		return text != NULL;
	}
	return false;
}

struct gauge_reading drm_read(const char *root, const struct card_identity *card, pid_t pid,
                              bool is_outermost)
{
	struct arena arena = { 0 };
	const char *address = arena_printf(&arena, "%04x:%02x:%02x.%x", card->pci[0], card->pci[1],
	                                   card->pci[2], card->pci[3]);
	const char *totals =
		arena_printf(&arena, "%s/sys/bus/pci/devices/%s/mem_info_vram", root, address);
	uint64_t total_bytes =
		number_of(path_read(&arena, arena_printf(&arena, "%s_total", totals)));
	uint64_t used_bytes = number_of(path_read(&arena, arena_printf(&arena, "%s_used", totals)));
	uint64_t drm_bytes = 0;
	uint64_t kfd_bytes = 0;
	bool is_listed =
		read_clients(&arena, arena_printf(&arena, "%s/proc/%d/fdinfo", root, (int)pid),
	                     address, &drm_bytes);

	/* KFD goes by the kernel's own ids. Its memory may show among the clients' too, so the two
	 * are not added. */
	is_listed |=
		is_outermost && read_kfd(&arena, arena_printf(&arena, "%s/sys/class/kfd/kfd", root),
	                                 card, pid, &kfd_bytes);
	arena_release(&arena);
	return (struct gauge_reading){ is_listed ? GAUGE_READ : GAUGE_UNLISTED, total_bytes != 0,
		                       max_u64(drm_bytes, kfd_bytes), used_bytes,
		                       excess(total_bytes, used_bytes) };
}
