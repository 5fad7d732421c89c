#include "heap/drivers.h"

#include "base/arena.h"
#include "core/layer.h"
#include "core/settings.h"
#include "heap/callers.h"
#include "heap/hooks.h"
#include "heap/slots.h"
#include "os/clock.h"
#include "os/lock.h"

#include <pthread.h>

#define DRIVERS_MAX 32
/* A driver has called its allocator by the time that it has been given a command. */
#define MOST_SECOND_LOOKS 256
/* fork may be called from a signal handler that has interrupted the scan. */
#define FORK_PATIENCE_NS SECOND_NS

struct module {
	struct image image; /* after the scan, only its base may be used */
	uint64_t name;
	uint64_t soname;
	uint64_t *needs;
	size_t need_count;
	bool root;       /* a driver, or loaded by one */
	bool reached;    /* a root, or needed by one */
	bool in_scope;   /* of the module that is being hooked */
	bool shared;     /* needed by a module that is not reached */
	unsigned hooked; /* a bit for each family */
};

struct scan {
	struct arena arena;
	struct module *modules;
	const struct image **scope; /* room for all modules, and a NULL */
	size_t count;
	uint64_t loads;
	uint64_t unloads;
};

static struct lock scan_lock;
static struct scan previous;
static const void *_Atomic drivers[DRIVERS_MAX];
static const void *_Atomic first_loader;
static atomic_bool look_again;
static atomic_bool was_too_early;
static FAST_THREAD_LOCAL bool is_held_for_fork;

/* A child that is forked during a scan would find the list of modules locked for good. */
static void before_fork(void)
{
	uint64_t deadline_ns = clock_now_ns() + FORK_PATIENCE_NS;

	while (!(is_held_for_fork = lock_try(&scan_lock, RANK_SCAN)) &&
	       clock_now_ns() < deadline_ns)
		clock_sleep(100 * MICROSECOND_NS);
}

static void after_fork(void)
{
	if (is_held_for_fork)
		lock_drop(&scan_lock);
}

void heap_add_driver(const void *address, const void *loader)
{
	if (loader &&
	    atomic_compare_exchange_strong(&first_loader, &(const void *){ NULL }, loader))
		pthread_atfork(before_fork, after_fork, after_fork);
	for (size_t i = 0; address && i < DRIVERS_MAX; i++) {
		const void *seen = NULL;

		if (atomic_compare_exchange_strong(&drivers[i], &seen, address))
			look_again = true;
		if (!seen || seen == address)
			return;
	}
}

static int list_module(struct dl_phdr_info *info, size_t size, void *data)
{
	struct scan *scan = data;
	struct module *module = &scan->modules[scan->count++];
	const struct image *image = &module->image;
	size_t needs = 0;

	(void)size;
	scan->loads = info->dlpi_adds;
	scan->unloads = info->dlpi_subs;
	image_read(&module->image, info);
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

static struct module *module_named(const struct scan *scan, uint64_t name)
{
	for (size_t i = 0; i < scan->count; i++)
		if (scan->modules[i].soname == name || scan->modules[i].name == name)
			return &scan->modules[i];
	return NULL;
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

/* A C++ library that the program shares with a driver calls operator new for the driver's strings.
 * The program's own calls of operator new go straight to its malloc, which is left alone. */
static unsigned program_families(const struct module *module)
{
	bool serves_driver = module->reached && callers_is_cxx_library(&module->image);
	const unsigned allocators = 1U << FAMILY_MALLOC | 1U << FAMILY_SIZED_FREE |
	                            1U << FAMILY_NEW | 1U << FAMILY_MMAP;

	return (settings.profile.heap ? allocators : 0) | (heap_on_exit ? 1U << FAMILY_EXIT : 0) |
	       (serves_driver ? 1U << FAMILY_NEW : 0);
}

/* The order in which the dynamic linker searches a module's own libraries: breadth first. */
static void list_scope(struct scan *scan, struct module *first)
{
	size_t count = 0;

	for (size_t i = 0; i < scan->count; i++)
		scan->modules[i].in_scope = &scan->modules[i] == first;
	scan->scope[count++] = &first->image;
	for (size_t at = 0; at < count; at++) {
		/* A module starts with its image. */
		const struct module *from = (const struct module *)scan->scope[at];

		for (size_t i = 0; i < from->need_count; i++) {
			struct module *needed = module_named(scan, from->needs[i]);

			if (needed && !needed->in_scope) {
				needed->in_scope = true;
				scan->scope[count++] = &needed->image;
			}
		}
	}
	scan->scope[count] = NULL;
}

static enum hooking hook(struct scan *scan, struct module *module, bool of_driver)
{
	unsigned families =
		(of_driver ? ~(1U << FAMILY_EXIT) : program_families(module)) & ~module->hooked;
	enum hooking hooking = HOOKING_DONE;

	if (!families)
		return hooking;
	if (of_driver)
		callers_classify(&module->image);
	if (of_driver || may_hook_as_program(&module->image)) {
		list_scope(scan, module);
		hooking = slots_hook(scan->scope, families);
	}
	if (hooking == HOOKING_DONE)
		module->hooked |= families;
	return hooking;
}

static void hook_all(struct scan *scan)
{
	static unsigned second_looks;
	bool is_too_early = false;
	bool is_unsure = false;

	for (size_t i = 0; i < scan->count; i++) {
		struct module *module = &scan->modules[i];
		enum hooking hooking = hook(
			scan, module, module->reached && (!module->shared || is_driver(module)));

		is_too_early |= hooking == HOOKING_TOO_EARLY;
		/* Many a library never allocates; those wait for the next module to be loaded. */
		is_unsure |= hooking == HOOKING_UNSURE && is_driver(module);
	}
	was_too_early = is_too_early;
	if (is_unsure && second_looks++ < MOST_SECOND_LOOKS) {
		look_again = true;
		heap_rescans_due++;
	}
}

/* False if memory runs out. */
static bool rescan(void)
{
	struct scan scan = { 0 };
	size_t count = 0;

	dl_iterate_phdr(count_module, &count);
	scan.modules = arena_array(&scan.arena, count, sizeof *scan.modules);
	scan.scope = arena_array(&scan.arena, count + 1, sizeof(void *));
	if (scan.modules)
		dl_iterate_phdr(list_module, &scan);
	if (!scan.modules || !scan.scope || scan.arena.failed) {
		arena_release(&scan.arena);
		return false;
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
	hook_all(&scan);
	arena_release(&previous.arena);
	previous = scan;
	return true;
}

/* The whole scan is one step of dl_iterate_phdr, during which no module comes or goes. That takes
 * only the lock of the list. dlopen and dlsym would wait for another thread's constructors, which
 * may be waiting for this thread. */
static int rescan_if_changed(struct dl_phdr_info *info, size_t size, void *failed)
{
	(void)size;
	if (atomic_exchange(&look_again, false) || was_too_early ||
	    info->dlpi_adds != previous.loads)
		*(bool *)failed = !rescan();
	return 1;
}

void heap_rescan(void)
{
	bool failed = false;

	if (!lock_try(&scan_lock, RANK_SCAN))
		return;
	if (heap_rescans_due)
		heap_rescans_due--;
	dl_iterate_phdr(rescan_if_changed, &failed);
	lock_drop(&scan_lock);
	if (failed)
		layer_out_of_memory();
}

void heap_remind(void)
{
	if (settings.profile.heap || was_too_early || look_again)
		atomic_compare_exchange_strong(&heap_rescans_due, &(unsigned){ 0 }, 1);
}
