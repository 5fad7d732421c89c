/* The size of glibc's heaps, against what glibc itself says. */
#include "os/heaps.h"
#include "suite.h"

#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#define SPAN (64 * MIB)
#define BLOCK_BYTES (64 * KIB)
#define BLOCKS (100 * MIB / BLOCK_BYTES)
#define NOBODY 65534
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

static void *blocks[BLOCKS];

static void *fill(void *unused)
{
	for (size_t i = 0; i < BLOCKS; i++)
		blocks[i] = malloc(BLOCK_BYTES);
	return unused;
}

static void fill_on_a_thread(void)
{
	pthread_t thread;

	ck_assert_int_eq(pthread_create(&thread, NULL, fill, NULL), 0);
	pthread_join(thread, NULL);
}

/* Of the mapping that has `address`, as the kernel lists it; 0 if there is none. */
static uintptr_t mapping_start(const void *address)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	uintptr_t found = 0;

	ck_assert_ptr_nonnull(maps);
	for (char line[512], *rest; fgets(line, sizeof line, maps);) {
		uintptr_t start = strtoull(line, &rest, 16);

		if (start <= (uintptr_t)address &&
		    (uintptr_t)address < strtoull(rest + 1, NULL, 16))
			found = start;
	}
	fclose(maps);
	return found;
}

static uint64_t page_table_kib(void)
{
	FILE *status = fopen("/proc/self/status", "re");
	uint64_t kib = 0;

	ck_assert_ptr_nonnull(status);
	for (char line[512]; fgets(line, sizeof line, status);)
		if (strncmp(line, "VmPTE:", strlen("VmPTE:")) == 0)
			kib = strtoull(line + strlen("VmPTE:"), NULL, 10);
	fclose(status);
	return kib;
}

static void assert_as_glibc_says(void)
{
	uint64_t bytes = heaps_bytes();

	ck_assert_uint_eq(bytes, mallinfo2().arena);
}

START_TEST(a_thread_s_heaps_are_found)
{
	fill_on_a_thread();
	ck_assert_uint_ge(heaps_bytes(), 100 * MIB);
	assert_as_glibc_says();
}
END_TEST

static void map_beneath(char *address, int flags)
{
	ck_assert_ptr_eq(mmap(address - MIB, MIB, PROT_READ | PROT_WRITE,
	                      ANONYMOUS | MAP_FIXED_NOREPLACE | flags, -1, 0),
	                 address - MIB);
}

/* Mappings merge if their flags are the same, and glibc's depend on its version. */
START_TEST(a_heap_is_found_behind_a_neighbour)
{
	fill_on_a_thread();

	char *heap = (char *)blocks[0] - (uintptr_t)blocks[0] % SPAN;
	char *last = (char *)blocks[BLOCKS - 1] - (uintptr_t)blocks[BLOCKS - 1] % SPAN;
	char *lowest = heap < last ? heap : last;

	map_beneath(lowest, 0);
	if (mapping_start(lowest) == (uintptr_t)lowest) {
		munmap(lowest - MIB, MIB);
		map_beneath(lowest, MAP_NORESERVE);
	}
	ck_assert_uint_eq(mapping_start(lowest), (uintptr_t)lowest - MIB);
	assert_as_glibc_says();
}
END_TEST

START_TEST(an_array_that_is_aligned_like_a_heap_is_none)
{
	static const int fillings[] = { 0, 1, 0xff };
	char *room = mmap(NULL, 2 * SPAN + MIB, PROT_NONE, ANONYMOUS, -1, 0);
	char *array = room + SPAN - (uintptr_t)room % SPAN;

	ck_assert_int_eq(mprotect(array, SPAN, PROT_READ | PROT_WRITE), 0);
	memset(array, fillings[_i], MIB);
	assert_as_glibc_says();
}
END_TEST

START_TEST(address_space_in_reserve_gets_no_page_tables)
{
	ck_assert_ptr_ne(
		mmap(NULL, 64 * GIB, PROT_READ | PROT_WRITE, ANONYMOUS | MAP_NORESERVE, -1, 0),
		MAP_FAILED);

	uint64_t before_kib = page_table_kib();

	assert_as_glibc_says();
	/* One for each place where a heap might start would be 4 MiB. */
	ck_assert_uint_le(page_table_kib(), before_kib + 64);
}
END_TEST

START_TEST(a_process_that_hides_its_memory_has_heaps_of_unknown_size)
{
	setfsuid(NOBODY); /* root may open any file */
	ck_assert_int_eq(prctl(PR_SET_DUMPABLE, 0), 0);
	ck_assert_uint_eq(heaps_bytes(), HEAPS_UNKNOWN);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_thread_s_heaps_are_found);
	tcase_add_test(tests, a_heap_is_found_behind_a_neighbour);
	tcase_add_loop_test(tests, an_array_that_is_aligned_like_a_heap_is_none, 0, 3);
	tcase_add_test(tests, address_space_in_reserve_gets_no_page_tables);
	tcase_add_test(tests, a_process_that_hides_its_memory_has_heaps_of_unknown_size);
}
