/* Intel's driver copies the address of mmap before any layer starts, so its mappings pass no hook.
 * Its GEM objects are counted instead as it asks the kernel for them, which also tells where they
 * are. The layouts below are those of the kernel's stable interface, in drm.h and i915_drm.h. */
#include "heap/nodes.h"

#include "heap/notes.h"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

struct gem_create {
	uint64_t bytes;
	uint32_t handle;
	uint32_t flags;
};

struct gem_extension {
	const struct gem_extension *next;
	uint32_t name;
	uint32_t reserved[6];
	/* The rest is that of a list of regions, the first of which is preferred. */
	uint32_t region_count;
	const uint16_t *memory_class;
};

struct gem_create_extended {
	struct gem_create create;
	const struct gem_extension *extensions;
};

#define GEM_CLOSE _IOW('d', 0x09, uint64_t)
#define GEM_CREATE _IOWR('d', 0x5b, struct gem_create)
#define GEM_CREATE_EXTENDED _IOWR('d', 0x7c, struct gem_create_extended)
#define EXTENSION_REGIONS 0
#define CLASS_DEVICE 1
/* /dev/nvidiactl, from which only host memory is mapped. */
#define NVIDIA_CONTROL_NODE makedev(195, 255)

atomic_bool heap_nodes_are_host;
atomic_bool heap_sees_gem;

/* A bit for each descriptor on which objects are counted, so that their mappings are not. */
static _Atomic uint64_t counted_files;

static uint64_t file_bit(int file)
{
	return UINT64_C(1) << (unsigned)file % 64;
}

/* An object is followed like a block, at an address that no process can have. */
static void *address_of(int file, uint32_t handle)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (void *)(UINT64_C(1) << 63 | (uint64_t)file << 44 | (uint64_t)handle << 4);
}

static void charge_device(void *address, uint64_t bytes)
{
	heap_thread.scope.has_mapped = heap_thread.scope.has_news = true;
	if (!blocks_follow(address, charge_to(heap_thread.scope.node_account, bytes)))
		layer_out_of_memory();
}

void nodes_note_mapping(void *address, size_t length, int file, const void *caller)
{
	const struct heap_scope *scope = &heap_thread.scope;
	struct stat status;

	/* A file without a name may be a buffer that a device has exported. */
	if (!layer_measures() || PEEK(counted_files) & file_bit(file) ||
	    fstat(file, &status) != 0 || (!S_ISCHR(status.st_mode) && status.st_nlink != 0))
		return;

	bool is_host = status.st_rdev == NVIDIA_CONTROL_NODE;

	if (scope->node_account && !is_host) {
		if (!extents_add((struct extent){ address, (char *)address + length },
		                 EXTENT_MAPPED))
			layer_out_of_memory();
		charge_device(address, length);
	} else if (is_host || PEEK(heap_nodes_are_host) || scope->is_command) {
		note_new_mapping(address, length, caller);
	}
}

void nodes_note_request(int file, unsigned long request, const void *argument)
{
	if ((uint32_t)request == GEM_CLOSE && argument && PEEK(counted_files) & file_bit(file))
		note_free(address_of(file, *(const uint32_t *)argument));
}

static bool is_on_device(const struct gem_create_extended *create)
{
	for (const struct gem_extension *at = create->extensions; at; at = at->next)
		if (at->name == EXTENSION_REGIONS && at->region_count)
			return *at->memory_class == CLASS_DEVICE;
	return false;
}

void nodes_note_answer(int file, unsigned long request, const void *argument, const void *caller)
{
	const struct gem_create *create = argument;
	bool extended = (uint32_t)request == GEM_CREATE_EXTENDED;

	if ((!extended && (uint32_t)request != GEM_CREATE) || !layer_measures())
		return;
	atomic_fetch_or(&counted_files, file_bit(file));
	heap_sees_gem = true;

	struct heap_scope *scope = &heap_thread.scope;
	void *address = address_of(file, create->handle);

	if (!extended || !is_on_device(argument)) {
		note_allocation(address, create->bytes, ORIGIN_MMAP, caller);
	} else if (scope->node_account) {
		charge_device(address, create->bytes);
	} else if (!scope->is_command && scope->count < scope->capacity) {
		/* It may be a buffer's storage, whose end is worth watching. */
		scope->blocks[scope->count++] = (struct heap_block){ address, create->bytes, 0 };
		scope->has_news = true;
		if (!blocks_follow(address, charge_to(NULL, 0)))
			layer_out_of_memory();
	}
}
