#include "heap/callers.h"

#include <string.h>

#define EXPECTED_MAX 64
#define RANGES_MAX 256
/* The load that a driver announced may still be under way on another thread at the first look. */
#define RESCANS_PER_LOAD 64

struct range {
	uintptr_t start;
	uintptr_t end;
	enum caller_kind kind;
};

atomic_uint heap_rescans_due;
const char *const *_Atomic compiler_names;

static _Atomic uint64_t expected[EXPECTED_MAX];
static struct range ranges[RANGES_MAX];
static atomic_size_t range_count;

uint64_t module_name_hash(const char *path)
{
	const char *name = path_base_name(path);

	return hash_bytes(HASH_START, name, strlen(name));
}

void callers_expect(const char *path)
{
	static _Atomic uint64_t announced;

	if (path && *path) {
		expected[counter_add(&announced, 1) % EXPECTED_MAX] = module_name_hash(path);
		heap_rescans_due = RESCANS_PER_LOAD;
	}
}

bool callers_expected(uint64_t name_hash)
{
	for (size_t i = 0; i < EXPECTED_MAX; i++)
		if (expected[i] == name_hash)
			return true;
	return false;
}

enum caller_kind caller_kind_at(const void *address)
{
	for (size_t i = range_count; i-- > 0;)
		if ((uintptr_t)address >= ranges[i].start && (uintptr_t)address < ranges[i].end)
			return ranges[i].kind;
	return CALLER_PROGRAM;
}

static bool is_named(const struct image *image, const char *const *parts)
{
	while (parts && *parts && !strstr(path_base_name(image->path), *parts))
		parts++;
	return parts && *parts;
}

bool callers_is_cxx_library(const struct image *image)
{
	return is_named(image, (const char *const[]){ "libstdc++", "libc++", NULL });
}

void callers_classify(const struct image *image)
{
	enum caller_kind kind = is_named(image, compiler_names) ? CALLER_COMPILER
	                        : callers_is_cxx_library(image) ? CALLER_PROGRAM
	                                                        : CALLER_DRIVER;

	if (caller_kind_at(image->dynamic) != kind && range_count < RANGES_MAX) {
		ranges[range_count] = (struct range){ image->start, image->end, kind };
		range_count++;
	}
}
