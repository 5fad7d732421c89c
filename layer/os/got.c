#include "os/got.h"

#include "os/probe.h"

#include <stdatomic.h>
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

struct range {
	uintptr_t start;
	uintptr_t end;
};

static bool read_slot(const struct image *image, const ElfW(Rela) * relocation,
                      struct got_slot *slot)
{
	uint64_t type = ELF64_R_TYPE(relocation->r_info);
	size_t index = ELF64_R_SYM(relocation->r_info);

	if ((type != CALL_SLOT && type != ADDRESS_SLOT && type != DATA_SLOT) ||
	    relocation->r_addend || relocation->r_offset % sizeof(void *) ||
	    ELF64_ST_TYPE(image->symbols[index].st_info) == STT_OBJECT)
		return false;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	slot->address = (void *_Atomic *)(image->base + relocation->r_offset);
	slot->name = image->strings + image->symbols[index].st_name;
	slot->symbol = index;
	slot->kind = type == CALL_SLOT ? GOT_CALL : type == DATA_SLOT ? GOT_DATA : GOT_ADDRESS;
	return true;
}

struct got_walk got_walk(const struct image *image)
{
	const ElfW(Rela) *calls = image_table(image, DT_JMPREL);
	const ElfW(Rela) *others = image_table(image, DT_RELA);
	struct got_walk walk = { .image = image };

	if (!image->symbols || !image->strings)
		return walk;
	if (calls) {
		walk.next[0] = calls;
		walk.end[0] = calls + image_number(image, DT_PLTRELSZ) / sizeof *calls;
	}
	if (others) {
		/* Relative relocations come first, name no symbol, and are the bulk. */
		walk.next[1] = others + image_number(image, DT_RELACOUNT);
		walk.end[1] = others + image_number(image, DT_RELASZ) / sizeof *others;
	}
	return walk;
}

bool got_next(struct got_walk *walk, struct got_slot *slot)
{
	for (size_t i = 0; i < ARRAY_LENGTH(walk->next); i++)
		while (walk->next[i] && walk->next[i] < walk->end[i])
			if (read_slot(walk->image, walk->next[i]++, slot))
				return true;
	return false;
}

static uintptr_t page_of(uintptr_t address)
{
	return address - address % (uintptr_t)getpagesize();
}

/* The dynamic linker seals whole pages, and rounds both ends down. */
static struct range sealed_pages(const struct image *image)
{
	struct range pages = { 0 };

	for (size_t i = 0; i < image->segment_count; i++) {
		const ElfW(Phdr) *segment = &image->segments[i];
		uintptr_t start = image->base + segment->p_vaddr;

		if (segment->p_type == PT_GNU_RELRO)
			pages = (struct range){ page_of(start), page_of(start + segment->p_memsz) };
	}
	return pages;
}

bool got_awaits_sealing(const struct image *image)
{
	struct range pages = sealed_pages(image);

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return pages.start < pages.end && !probe_read_only((uint32_t *)pages.end - 1);
}

static bool is_in_data(const struct image *image, uintptr_t address)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		const ElfW(Phdr) *segment = &image->segments[i];

		if (segment->p_type == PT_LOAD &&
		    address - image->base - segment->p_vaddr < segment->p_memsz)
			return (segment->p_flags & (PF_W | PF_X)) == PF_W;
	}
	return false;
}

void got_write(const struct image *image, const struct got_slot *slot, void *before, void *target,
               void *value)
{
	uintptr_t address = (uintptr_t)slot->address;
	char *page = (char *)slot->address - (address - page_of(address));
	struct range pages = sealed_pages(image);
	bool sealed = address >= pages.start && address < pages.end;

	if (!is_in_data(image, address) ||
	    (sealed && mprotect(page, (size_t)getpagesize(), PROT_READ | PROT_WRITE) != 0))
		return;
	if (!atomic_compare_exchange_strong(slot->address, &before, value))
		atomic_compare_exchange_strong(slot->address, &target, value);
	if (sealed)
		mprotect(page, (size_t)getpagesize(), PROT_READ);
}
