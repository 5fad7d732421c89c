#include "heap/slots.h"

#include "heap/hooks.h"
#include "heap/notes.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
#define CALL_SLOT R_X86_64_JUMP_SLOT
#define ADDRESS_SLOT R_X86_64_GLOB_DAT
#define DATA_SLOT R_X86_64_64
#else
#define CALL_SLOT R_AARCH64_JUMP_SLOT
#define ADDRESS_SLOT R_AARCH64_GLOB_DAT
#define DATA_SLOT R_AARCH64_ABS64
#endif

#define SLOTS_MAX 192

struct slot {
	void *_Atomic *address;
	void *value;
	void *target; /* where a call through it ends up */
	const struct heap_hook *hook;
	struct reference reference;
	bool is_bound;
	/* The module's own libraries define it too, and it depends on how they were opened which of
	 * the two a call binds to. */
	bool has_rival;
	bool binds_to_rival;
};

struct search {
	struct reference reference;
	void *address;
	bool hidden_only; /* and only in the modules before the one that holds `address` */
};

static int find_definition(struct dl_phdr_info *info, size_t size, void *data)
{
	struct search *search = data;
	struct image image;

	(void)size;
	image_read(&image, info);
	if (search->hidden_only && image_holds(&image, search->address))
		return 1;

	struct definition found = image_definition(&image, search->reference);

	if (!found.address || (search->hidden_only && !found.hidden))
		return 0;
	search->address = found.address;
	return 1;
}

/* A program that is not position-independent, such as Debian's Python, lends the address of its
 * own stub to a function that it does not define. */
static void *past_stub(void *address, struct reference reference)
{
	struct search search = { reference, address, false };
	struct image image;

	if (address && image_at(&image, address) && !*image.path &&
	    !image_function(&image, reference.name) &&
	    address == dlsym(RTLD_DEFAULT, reference.name))
		dl_iterate_phdr(find_definition, &search);
	return search.address;
}

/* What the dynamic linker would bind, which neither dlsym nor dlvsym tells alone. The first misses
 * hidden versions, as in glibc's malloc debugging library, and takes versions that were not asked
 * for. The second misses definitions without a version, as in jemalloc. */
static void *look_up_in(void *handle, struct reference reference)
{
	struct search search = { reference, past_stub(dlsym(handle, reference.name), reference),
		                 true };
	struct image image;

	if (!search.address)
		return NULL;
	if (reference.version && image_at(&image, search.address) &&
	    image_function(&image, reference.name) &&
	    image_definition(&image, reference).address != search.address)
		return dlvsym(handle, reference.name, reference.version);
	dl_iterate_phdr(find_definition, &search);
	return search.address;
}

/* A failure must not leave its text for the program's next dlerror. */
static void *look_up(struct reference reference, void *handle)
{
	void *address = look_up_in(RTLD_DEFAULT, reference);

	if (!address && handle)
		address = look_up_in(handle, reference);
	if (!address)
		dlerror();
	return address;
}

static const struct heap_hook *hook_named(const char *name, unsigned families)
{
	/* Nearly all of a C++ library's thousands of symbols fall at this first test. */
	if (name[0] == '_' && name[1] == 'Z' && name[2] != 'n' && name[2] != 'd')
		return NULL;
	for (size_t i = 0; i < heap_hook_count; i++)
		if (heap_hooks[i].name[0] == name[0] && strcmp(heap_hooks[i].name, name) == 0)
			return families >> heap_hooks[i].family & 1 ? &heap_hooks[i] : NULL;
	return NULL;
}

static bool read_slot(struct slot *slot, const struct image *image, void *handle,
                      const ElfW(Rela) * relocation, unsigned families)
{
	uint64_t type = ELF64_R_TYPE(relocation->r_info);

	if ((type != CALL_SLOT && type != ADDRESS_SLOT && type != DATA_SLOT) ||
	    relocation->r_addend || relocation->r_offset % sizeof(void *))
		return false;

	const ElfW(Sym) *symbol = &image->symbols[ELF64_R_SYM(relocation->r_info)];
	const char *name = image->strings + symbol->st_name;

	slot->hook =
		ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT ? NULL : hook_named(name, families);
	if (!slot->hook)
		return false;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	slot->address = (void *_Atomic *)(image->base + relocation->r_offset);
	slot->value = PEEK(*slot->address);
	if (slot->value == (void *)slot->hook->function)
		return false;

	bool unbound = type == CALL_SLOT && image_holds(image, slot->value) &&
	               slot->value != image_function(image, name);

	slot->reference =
		(struct reference){ name, image_version(image, ELF64_R_SYM(relocation->r_info)) };
	slot->target = unbound ? look_up(slot->reference, handle)
	                       : past_stub(slot->value, slot->reference);
	slot->is_bound = !unbound;

	void *global = look_up(slot->reference, NULL);
	void *own = dlsym(handle, name);
	struct image definer;

	if (!own)
		dlerror();
	slot->has_rival =
		own && global && image_at(&definer, global) && !image_holds(&definer, own);
	slot->binds_to_rival = slot->has_rival && slot->target != global;
	/* A pointer in the module's data is a variable, which it may have set to anything. */
	return slot->target &&
	       (type != DATA_SLOT || slot->target == look_up(slot->reference, handle));
}

static size_t collect(struct slot *slots, const struct image *image, void *handle,
                      unsigned families)
{
	const struct {
		const ElfW(Rela) * entries;
		size_t first; /* relative relocations come first, name no symbol, and are the bulk
		               */
		size_t bytes;
	} tables[] = {
		{ image_table(image, DT_JMPREL), 0, image_number(image, DT_PLTRELSZ) },
		{ image_table(image, DT_RELA), image_number(image, DT_RELACOUNT),
		  image_number(image, DT_RELASZ) },
	};
	size_t count = 0;

	for (size_t t = 0; t < ARRAY_LENGTH(tables) && image->symbols && image->strings; t++)
		for (size_t i = tables[t].first;
		     tables[t].entries && i < tables[t].bytes / sizeof(ElfW(Rela)) &&
		     count < SLOTS_MAX;
		     i++)
			count += read_slot(&slots[count], image, handle, &tables[t].entries[i],
			                   families);
	return count;
}

static void write_slot(const struct image *image, struct slot *slot)
{
	uintptr_t page_bytes = (uintptr_t)getpagesize();
	uintptr_t address = (uintptr_t)slot->address;
	char *page = (char *)slot->address - address % page_bytes;
	bool writable = false;
	bool sealed = false;

	for (size_t i = 0; i < image->segment_count; i++) {
		const ElfW(Phdr) *segment = &image->segments[i];
		uintptr_t start = image->base + segment->p_vaddr;
		uintptr_t end = start + segment->p_memsz;

		if (segment->p_type == PT_LOAD && address >= start && address < end)
			writable = (segment->p_flags & (PF_W | PF_X)) == PF_W;
		/* The dynamic linker seals whole pages, and rounds both ends down. */
		if (segment->p_type == PT_GNU_RELRO)
			sealed |= address >= start - start % page_bytes &&
			          address < end - end % page_bytes;
	}
	if (!writable || (sealed && mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0))
		return;
	/* Lazy binding may have filled the slot since it was read. */
	for (size_t tries = 0; tries < 2; tries++)
		if (atomic_compare_exchange_strong(slot->address, &slot->value,
		                                   (void *)slot->hook->function) ||
		    slot->value != slot->target)
			break;
	if (sealed)
		mprotect(page, page_bytes, PROT_READ);
}

/* Sizes may only be asked of the allocator that made the block. */
static void learn_allocator(void)
{
	void *usable_size = look_up((struct reference){ "malloc_usable_size", NULL }, NULL);
	struct image image;

	if (!image_at(&image, look_up((struct reference){ "malloc", NULL }, NULL)))
		return;
	if (image_holds(&image, usable_size))
		heap_allocator.usable_size = (size_t(*)(void *))usable_size;
	if (image_function(&image, "gnu_get_libc_version"))
		heap_allocator.header_bytes = sizeof(size_t);
}

/* A hook has one place to forward to. A module that is bound to another, such as an allocator of
 * its own, is left alone. For operator new, which a C program lacks, the first module decides. */
static bool is_foreign(const struct slot *slot)
{
	void *real = PEEK(*slot->hook->real);

	if (!real && slot->hook->family != FAMILY_NEW)
		real = look_up(slot->reference, NULL);
	return real && real != slot->target;
}

enum binding {
	BINDS_GLOBALLY,
	BINDS_TO_RIVAL,
	BINDING_UNSHOWN,
};

/* Under RTLD_DEEPBIND, as Intel opens its compiler, a module passes over a preloaded allocator.
 * Only a slot that is already bound shows that it does not. */
static enum binding binding_of(const struct slot *slots, size_t count)
{
	bool has_rival = false;
	bool shown = false;

	for (size_t i = 0; i < count; i++) {
		if (slots[i].binds_to_rival)
			return BINDS_TO_RIVAL;
		has_rival |= slots[i].has_rival;
		shown |= slots[i].is_bound && slots[i].has_rival;
	}
	return has_rival && !shown ? BINDING_UNSHOWN : BINDS_GLOBALLY;
}

bool slots_hook(const struct image *image, void *handle, unsigned families)
{
	static struct slot slots[SLOTS_MAX];
	static bool learned;
	bool foreign[FAMILIES] = { false };
	size_t count = collect(slots, image, handle, families);
	enum binding binding = binding_of(slots, count);

	if (!learned)
		learn_allocator();
	learned = true;
	for (size_t i = 0; i < count; i++)
		foreign[slots[i].hook->family] |=
			is_foreign(&slots[i]) || (slots[i].has_rival && binding != BINDS_GLOBALLY);
	for (size_t i = 0; i < count; i++) {
		const struct heap_hook *hook = slots[i].hook;

		if (foreign[hook->family] || is_foreign(&slots[i]))
			continue;
		if (!PEEK(*hook->real)) {
			image_pin(slots[i].target);
			*hook->real = slots[i].target;
		}
		write_slot(image, &slots[i]);
	}
	return binding != BINDING_UNSHOWN;
}
