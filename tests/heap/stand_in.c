#include "stand_in.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

/* What a C++ compiler calls for new and delete. */
void *new_one(size_t bytes) __asm__("_Znwm");
void *new_array(size_t bytes) __asm__("_Znam");
void *new_aligned(size_t bytes, size_t alignment) __asm__("_ZnwmSt11align_val_t");
void delete_sized(void *block, size_t bytes) __asm__("_ZdlPvm");
void delete_array(void *block) __asm__("_ZdaPv");
void delete_aligned(void *block, size_t alignment) __asm__("_ZdlPvSt11align_val_t");

/* From C23. The test program defines them, since the C library may not. */
void give_sized(void *block, size_t bytes) __asm__("free_sized");
void give_aligned(void *block, size_t alignment, size_t bytes) __asm__("free_aligned_sized");

#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)
#define ALIGNMENT 16

#define TAKE(name, call)                     \
	static void *by_##name(size_t bytes) \
	{                                    \
		return call;                 \
	}
#define GIVE_BACK(name, call)                            \
	static void by_##name(void *block, size_t bytes) \
	{                                                \
		(void)bytes;                             \
		call;                                    \
	}

/* A table of allocators, as libraries with a pluggable one keep. */
static void *(*volatile pluggable)(size_t, size_t) = memalign;

/* clang-format off */
TAKE(malloc, malloc(bytes))
TAKE(calloc, calloc(bytes / 8, 8))
TAKE(realloc, realloc(malloc(bytes / 2), bytes))
TAKE(aligned_alloc, aligned_alloc(ALIGNMENT, bytes))
TAKE(pointer, pluggable(ALIGNMENT, bytes))
TAKE(new, new_one(bytes))
TAKE(new_array, new_array(bytes))
TAKE(new_aligned, new_aligned(bytes, ALIGNMENT))
TAKE(mmap, mmap(NULL, bytes, PROT_READ | PROT_WRITE, ANONYMOUS, -1, 0))
GIVE_BACK(free, free(block))
GIVE_BACK(free_sized, give_sized(block, bytes))
GIVE_BACK(free_aligned_sized, give_aligned(block, ALIGNMENT, bytes))
GIVE_BACK(delete, delete_sized(block, bytes))
GIVE_BACK(delete_array, delete_array(block))
GIVE_BACK(delete_aligned, delete_aligned(block, ALIGNMENT))
GIVE_BACK(munmap, munmap(block, bytes))
GIVE_BACK(no_access, (void)mmap(block, bytes, PROT_NONE, ANONYMOUS | MAP_FIXED, -1, 0))
GIVE_BACK(no_reserve, (void)mmap(block, bytes, PROT_READ, ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0))
GIVE_BACK(fresh_pages, (void)mmap(block, bytes, PROT_READ | PROT_WRITE, ANONYMOUS | MAP_FIXED, -1, 0))
/* clang-format on */

static void *by_posix_memalign(size_t bytes)
{
	void *block;

	return posix_memalign(&block, ALIGNMENT, bytes) == 0 ? block : NULL;
}

static void *by_mprotect(size_t bytes)
{
	void *block = mmap(NULL, bytes, PROT_NONE, ANONYMOUS | MAP_NORESERVE, -1, 0);

	mprotect(block, bytes, PROT_READ | PROT_WRITE);
	return block;
}

static void *by_mremap(size_t bytes)
{
	return mremap(by_mmap(1), 1, bytes, MREMAP_MAYMOVE);
}

static void *remap(void *address, size_t bytes, size_t new_bytes, int flags, void *wanted)
{
	return mremap(address, bytes, new_bytes, flags, wanted);
}

static int protect(void *address, size_t bytes, int protection)
{
	return mprotect(address, bytes, protection);
}

static void *load(const char *path)
{
	void *volatile library = dlopen(path, RTLD_LAZY); /* no tail call: this is the caller */

	return library;
}

static const struct way ways[] = {
	{ "malloc", by_malloc, by_free },
	{ "calloc", by_calloc, by_free },
	{ "realloc", by_realloc, by_free },
	{ "aligned_alloc", by_aligned_alloc, by_free },
	{ "posix_memalign", by_posix_memalign, by_free },
	{ "a pointer to memalign", by_pointer, by_free },
	{ "new", by_new, by_delete },
	{ "new[]", by_new_array, by_delete_array },
	{ "aligned new", by_new_aligned, by_delete_aligned },
	{ "free_sized", by_malloc, by_free_sized },
	{ "free_aligned_sized", by_aligned_alloc, by_free_aligned_sized },
	{ 0 },
};

static const struct way mapping_ways[] = {
	{ "mmap", by_mmap, by_munmap },
	{ "PROT_NONE over it", by_mmap, by_no_access },
	{ "MAP_NORESERVE over it", by_mmap, by_no_reserve },
	{ "mremap", by_mremap, by_munmap },
	{ "mprotect", by_mprotect, by_munmap },
	{ 0 },
};

const struct stand_in stand_in = { ways, mapping_ways, by_fresh_pages, remap, protect, load };
