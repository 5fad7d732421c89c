#include "heap/drivers.h"

#include "base/arena.h"
#include "core/layer.h"
#include "core/settings.h"
#include "heap/callers.h"
#include "heap/hooks.h"
#include "heap/slots.h"
#include "os/lock.h"

#include <dlfcn.h>

#define DRIVERS_MAX 32
/* A driver has called its allocator by the time that it has been given a command. */
#define MOST_SECOND_LOOKS 256

struct module {
	struct image image;
	uint64_t name;
	uint64_t soname;
	uint64_t *needs;
	size_t need_count;
	bool root;       /* a driver, or loaded by one */
	bool reached;    /* a root, or needed by one */
	bool shared;     /* needed by a module that is not reached */
	unsigned hooked; /* a bit for each family */
};

struct scan {
	struct arena arena;
	struct module *modules;
	size_t count;
	size_t capacity;
	uint64_t loads;
	uint64_t unloads;
};

static struct lock scan_lock;
static struct scan previous;
static const void *_Atomic drivers[DRIVERS_MAX];
static const void *_Atomic first_loader;
static atomic_bool drivers_changed;

void heap_add_driver(const void *address, const void *loader)
{
	atomic_compare_exchange_strong(&first_loader, &(const void *){ NULL }, loader);
	for (size_t i = 0; address && i < DRIVERS_MAX; i++) {
		const void *seen = NULL;

		if (atomic_compare_exchange_strong(&drivers[i], &seen, address))
			drivers_changed = true;
		if (!seen || seen == address)
			return;
	}
}

/* Copies all that is used later: once the walk is over, the module may be unloaded. */
static int list_module(struct dl_phdr_info *info, size_t size, void *data)
{
	struct scan *scan = data;

	(void)size;
	/* More were loaded since the count; the next look finds them. */
	if (scan->count == scan->capacity) {
		scan->loads = 0;
		return 1;
	}

	struct module *module = &scan->modules[scan->count++];
	const struct image *image = &module->image;
	size_t needs = 0;

	scan->loads = info->dlpi_adds;
	scan->unloads = info->dlpi_subs;
	image_read(&module->image, info);
	module->image.path = arena_copy(&scan->arena, image->path);
	module->name = module->soname = module_name_hash(image->path);
	for (const ElfW(Dyn) *entry = image->dynamic; entry && entry->d_tag != DT_NULL; entry++)
		needs += entry->d_tag == DT_NEEDED;
	module->needs = arena_array(&scan->arena, needs, sizeof *module->needs);
	for (const ElfW(Dyn) *entry = image->dynamic;
	     module->needs && image->strings && entry && entry->d_tag != DT_NULL; entry++) {
		if (entry->d_tag == DT_SONAME)
			module->soname = module_name_hash(image->strings + entry->d_un.d_val);
		if (entry->d_tag == DT_NEEDED)
			module->needs[module->need_count++] =
				module_name_hash(image->strings + entry->d_un.d_val);
	}
	return 0;
}

static int count_module(struct dl_phdr_info *info, size_t size, void *count)
{
	(void)info;
	(void)size;
	++*(size_t *)count;
	return 0;
}

static bool needs(const struct module *module, const struct module *other)
{
	for (size_t i = 0; i < module->need_count; i++)
		if (module->needs[i] == other->soname || module->needs[i] == other->name)
			return true;
	return false;
}

static bool is_driver(const struct module *module)
{
	for (size_t i = 0; i < DRIVERS_MAX; i++)
		if (image_holds(&module->image, drivers[i]))
			return true;
	return false;
}

/* The loader opens the drivers, which open what they need, and then it opens the layers. So what
 * lies between its first driver and us in the order of loading is a driver's. */
static void find_roots(struct scan *scan)
{
	size_t first = scan->count;
	size_t loader = scan->count;
	size_t self = 0;

	for (size_t i = 0; i < scan->count; i++) {
		struct module *module = &scan->modules[i];

		if (image_holds(&module->image, first_loader))
			loader = i;
		if (image_holds(&module->image, &scan_lock))
			self = i;
		if (is_driver(module) && loader < i)
			first = min_u64(first, i);
		for (size_t k = 0; k < previous.count; k++) {
			const struct module *before = &previous.modules[k];

			if (before->image.base == module->image.base &&
			    before->name == module->name) {
				module->root = before->root;
				/* It may have been unloaded, and loaded again in its old place. */
				module->hooked =
					scan->unloads == previous.unloads ? before->hooked : 0;
			}
		}
	}
	for (size_t i = 1; i < scan->count; i++) {
		struct module *module = &scan->modules[i];

		module->root |= is_driver(module) || (i > first && i < self) ||
		                (i > min_u64(first, self) && (callers_expected(module->name) ||
		                                              callers_expected(module->soname)));
		/* A plug-in, which may have been loaded before its driver's dlopen was hooked. */
		for (size_t k = first; k < i && !module->root; k++)
			module->root =
				needs(module, &scan->modules[k]) && is_driver(&scan->modules[k]);
		module->root &= i != self && i != loader;
	}
}

static void spread(struct scan *scan, const struct module *from, bool sharing)
{
	for (size_t i = 0; i < scan->count; i++) {
		struct module *module = &scan->modules[i];
		bool *mark = sharing ? &module->shared : &module->reached;

		if (!*mark && needs(from, module)) {
			*mark = true;
			spread(scan, module, sharing);
		}
	}
}

/* An allocator's own mappings are not blocks, and a hook must not run inside it. */
static bool may_hook_as_program(const struct image *image)
{
	return !image_holds(image, &scan_lock) && !image_function(image, "malloc") &&
	       !image_function(image, "_Unwind_Backtrace") &&
	       !image_function(image, "__tls_get_addr");
}

static unsigned program_families(void)
{
	const unsigned allocators = 1U << FAMILY_MALLOC | 1U << FAMILY_SIZED_FREE |
	                            1U << FAMILY_NEW | 1U << FAMILY_MMAP;

	return (settings.profile.heap ? allocators : 0) | (heap_on_exit ? 1U << FAMILY_EXIT : 0);
}

/* Opening the module waits out a dlopen that is still relocating it. False if it needs a second
 * look. */
static bool hook(struct module *module, bool of_driver)
{
	unsigned families =
		(of_driver ? ~(1U << FAMILY_EXIT) : program_families()) & ~module->hooked;

	if (!families)
		return true;

	void *handle =
		dlopen(*module->image.path ? module->image.path : NULL, RTLD_LAZY | RTLD_NOLOAD);
	struct link_map *map = NULL;
	bool is_done = true;

	module->hooked |= families;
	if (!handle) {
		dlerror();
		return true;
	}
	if (dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && map->l_ld == module->image.dynamic &&
	    image_at(&module->image, map->l_ld)) {
		if (of_driver)
			callers_classify(&module->image);
		if (of_driver || may_hook_as_program(&module->image))
			is_done = slots_hook(&module->image, handle, families);
	}
	dlclose(handle);
	if (!is_done)
		module->hooked &= ~families;
	return is_done;
}

static void rescan(void)
{
	static unsigned second_looks;
	struct scan scan = { 0 };
	bool is_done = true;

	dl_iterate_phdr(count_module, &scan.capacity);
	scan.modules = arena_array(&scan.arena, scan.capacity, sizeof *scan.modules);
	if (scan.modules)
		dl_iterate_phdr(list_module, &scan);
	if (!scan.modules || scan.arena.failed) {
		arena_release(&scan.arena);
		layer_out_of_memory();
		return;
	}
	find_roots(&scan);
	for (size_t i = 0; i < scan.count; i++) {
		scan.modules[i].reached |= scan.modules[i].root;
		if (scan.modules[i].root)
			spread(&scan, &scan.modules[i], false);
	}
	for (size_t i = 0; i < scan.count; i++)
		if (!scan.modules[i].reached)
			spread(&scan, &scan.modules[i], true);
	for (size_t i = 0; i < scan.count; i++) {
		struct module *module = &scan.modules[i];

		/* Many a library never allocates; those wait for the next module to be loaded. */
		is_done &=
			hook(module, module->reached && (!module->shared || is_driver(module))) ||
			!is_driver(module);
	}
	if (!is_done && second_looks++ < MOST_SECOND_LOOKS) {
		drivers_changed = true;
		heap_rescans_due++;
	}
	arena_release(&previous.arena);
	previous = scan;
}

static int count_loads(struct dl_phdr_info *info, size_t size, void *loads)
{
	(void)size;
	*(uint64_t *)loads = info->dlpi_adds;
	return 1;
}

void heap_rescan(void)
{
	uint64_t loads = 0;

	/* Never wait here: the holder may be waiting for a dlopen that this thread is inside. */
	if (!lock_try(&scan_lock, RANK_SCAN))
		return;
	if (heap_rescans_due)
		heap_rescans_due--;
	dl_iterate_phdr(count_loads, &loads);
	if (atomic_exchange(&drivers_changed, false) || loads != previous.loads)
		rescan();
	lock_drop(&scan_lock);
}
