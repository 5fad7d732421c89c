/* Usage: test_heap STAND_IN LATER BYSTANDER
 * Tests the allocation hooks on three builds of stand_in.c: a driver, a library that it loads
 * later, and one of the program's own. It uses no Check, so that a bare cross compiler builds it.
 */
#include "heap/heap.h"
#include "heap/slots.h"
#include "stand_in.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define LARGE_BYTES (64 * KIB) /* whole pages on any machine, and too small for malloc to map */
#define SMALL_BYTES 496
#define OVERHEAD_BYTES 64
#define BLOCKS 20000
#define THREADS 4

struct batch {
	const struct way *way;
	struct account *account;
	void *blocks[BLOCKS];
};

static unsigned checks;
static unsigned failures;

void give_sized(void *block, size_t bytes) __asm__("free_sized");
void give_aligned(void *block, size_t alignment, size_t bytes) __asm__("free_aligned_sized");

void give_sized(void *block, size_t bytes)
{
	(void)bytes;
	free(block);
}

void give_aligned(void *block, size_t alignment, size_t bytes)
{
	(void)alignment;
	give_sized(block, bytes);
}

static void expect(const char *what, const char *way, uint64_t found, uint64_t least, uint64_t most)
{
	checks++;
	if (found >= least && found <= most)
		return;
	failures++;
	printf("%s, by %s: %" PRIu64 " is not from %" PRIu64 " to %" PRIu64 "\n", what, way, found,
	       least, most);
}

static const struct stand_in *stand_in_of(void *library)
{
	if (!library) {
		fprintf(stderr, "test_heap: %s\n", dlerror());
		exit(2);
	}
	return dlsym(library, "stand_in");
}

/* The bytes that a call is seen to keep, where it takes two blocks and gives one back. */
static uint64_t kept_by(const struct way *way, size_t bytes)
{
	static struct heap_block listed[HEAP_LISTED_BLOCKS];
	struct heap_scope scope;

	heap_enter(&scope, NULL, listed);

	void *passing = memset(way->take(bytes), 1, bytes);
	void *kept = memset(way->take(bytes), 2, bytes);

	way->give_back(passing, bytes);

	uint64_t seen = heap_leave(&scope);

	way->give_back(kept, bytes);
	return seen;
}

static void test_each_way_is_seen(const char *what, const struct stand_in *driver)
{
	for (const struct way *way = driver->ways; way->name; way++) {
		expect(what, way->name, kept_by(way, LARGE_BYTES), LARGE_BYTES,
		       LARGE_BYTES + OVERHEAD_BYTES);
		expect(what, way->name, kept_by(way, SMALL_BYTES), SMALL_BYTES,
		       SMALL_BYTES + OVERHEAD_BYTES);
	}
	for (const struct way *way = driver->mapping_ways; way->name; way++)
		expect(what, way->name, kept_by(way, LARGE_BYTES), LARGE_BYTES, LARGE_BYTES);
}

/* new[] calls new from within the C++ library, just as a driver's string does. So inside an OpenCL
 * call it is taken for the driver's. */
static void test_no_way_is_seen(const char *what, const struct stand_in *library)
{
	for (const struct way *way = library->ways; way->name; way++) {
		uint64_t before = heap_accounts[ACCOUNT_DRIVER].bytes;
		void *block = way->take(LARGE_BYTES);

		expect(what, way->name, heap_accounts[ACCOUNT_DRIVER].bytes, before, before);
		way->give_back(block, LARGE_BYTES);
		if (strcmp(way->name, "new[]") != 0)
			expect(what, way->name, kept_by(way, LARGE_BYTES), 0, 0);
	}
	expect(what, "mmap", kept_by(library->mapping_ways, LARGE_BYTES), 0, 0);
}

static void *take_batch(void *argument)
{
	struct batch *batch = argument;
	struct heap_scope scope;

	heap_enter(&scope, batch->account, NULL);
	for (size_t i = 0; i < BLOCKS; i++)
		batch->blocks[i] = batch->way->take(SMALL_BYTES);
	heap_leave(&scope);
	return NULL;
}

static void *give_batch_back(void *argument)
{
	struct batch *batch = argument;

	for (size_t i = 0; i < BLOCKS; i++)
		batch->way->give_back(batch->blocks[i], SMALL_BYTES);
	return NULL;
}

static void on_threads(void *(*function)(void *), struct batch *batches)
{
	pthread_t threads[THREADS];

	for (size_t i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, function, &batches[i]) != 0)
			abort();
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

/* Small blocks are sampled, so the account is good to a few percent. */
static void test_frees_on_other_threads(const struct way *way)
{
	static struct batch batches[THREADS];
	const uint64_t asked = (uint64_t)THREADS * BLOCKS * SMALL_BYTES;
	struct account *account = account_open(&heap_accounts[ACCOUNT_COMMANDS], NULL);

	for (size_t i = 0; i < THREADS; i++) {
		batches[i].way = way;
		batches[i].account = account;
	}
	on_threads(take_batch, batches);
	expect("held", way->name, account->bytes, asked * 95 / 100, asked * 110 / 100);
	on_threads(give_batch_back, batches);
	expect("held after the frees", way->name, account->bytes, 0, 0);
	account_close(account);
}

/* So many that they share the filter's counts, and that the tables grow. Nothing reads the blocks.
 */
static void test_a_crowd_of_blocks(void)
{
	const uintptr_t step = 16;
	const uintptr_t count = 4 * sizeof blocks_filter;
	struct account *account = account_open(&heap_accounts[ACCOUNT_COMMANDS], NULL);
	uint64_t lost = 0;
	uint64_t left = 0;

	for (size_t i = 0; i < sizeof blocks_filter; i++)
		left -= blocks_filter[i];
	for (uintptr_t i = 1; i <= count; i++)
		blocks_follow((void *)(i * step), charge_to(account, 1));
	expect("followed", "a crowd", account->bytes, count, count);
	for (uintptr_t i = 1; i <= count; i++) {
		lost += !blocks_may_follow((void *)(i * step));
		blocks_forget((void *)(i * step));
	}
	for (size_t i = 0; i < sizeof blocks_filter; i++)
		left += blocks_filter[i];
	expect("missing from the filter", "a crowd", lost, 0, 0);
	expect("left in the filter", "a crowd", left, 0, 0);
	expect("followed at the end", "a crowd", account->bytes, 0, 0);
	account_close(account);
}

/* Random ranges are given back and mapped again, against a model that knows each piece. */
static void test_a_mapping_given_back_in_parts(const struct stand_in *driver, const struct way *way)
{
	enum {
		PIECES = 256
	};
	struct account *account = account_open(&heap_accounts[ACCOUNT_COMMANDS], NULL);
	bool gone[PIECES] = { false };
	struct heap_scope scope;
	uint64_t wrong = 0;
	unsigned seed = 1;

	heap_enter(&scope, account, NULL);

	char *mapping = way->take(PIECES * LARGE_BYTES);

	for (int step = 0; step < 2000; step++) {
		size_t first = (size_t)rand_r(&seed) % PIECES;
		size_t count = min_u64(1 + (size_t)rand_r(&seed) % 8, PIECES - first);
		bool giving = rand_r(&seed) % 2;
		uint64_t left = 0;

		(giving ? way->give_back : driver->map_again)(mapping + first * LARGE_BYTES,
		                                              count * LARGE_BYTES);
		memset(&gone[first], giving, count);
		for (size_t i = 0; i < PIECES; i++)
			left += !gone[i];
		wrong += account->bytes != left * LARGE_BYTES;
	}
	heap_leave(&scope);
	expect("steps that left a wrong figure", way->name, wrong, 0, 0);
	way->give_back(mapping, PIECES * LARGE_BYTES);
	expect("a mapping's end", way->name, account->bytes, 0, 0);
	account_close(account);
}

static void test_a_call_cuts_its_own_mapping(const struct way *way)
{
	static struct heap_block listed[HEAP_LISTED_BLOCKS];
	struct account *account = account_open(&heap_accounts[ACCOUNT_COMMANDS], NULL);
	struct heap_scope scope;

	heap_enter(&scope, NULL, listed);

	char *mapping = way->take(7 * LARGE_BYTES);

	for (size_t piece = 0; piece < 7; piece += 3)
		way->give_back(mapping + piece * LARGE_BYTES, LARGE_BYTES);
	expect("kept by the call", way->name, heap_leave(&scope), 4 * LARGE_BYTES, 4 * LARGE_BYTES);
	for (unsigned i = 0; i < scope.count; i++)
		heap_charge(&listed[i], charge_to(account, listed[i].bytes));
	way->give_back(mapping + 5 * LARGE_BYTES, LARGE_BYTES);
	expect("less a later cut", way->name, account->bytes, 3 * LARGE_BYTES, 3 * LARGE_BYTES);
	account_close(account);
}

static void expect_pieces(const char *what, const struct account *account, uint64_t pieces)
{
	expect(what, "its pieces", account->bytes, pieces * LARGE_BYTES, pieces * LARGE_BYTES);
}

static void test_a_mapping_that_changes_size(const struct stand_in *driver)
{
	static struct heap_block listed[HEAP_LISTED_BLOCKS];
	const struct way *way = driver->mapping_ways;
	const size_t piece = LARGE_BYTES;
	struct account *account = account_open(&heap_accounts[ACCOUNT_COMMANDS], NULL);
	struct heap_scope scope;

	heap_enter(&scope, account, NULL);

	char *mapping = way->take(8 * piece);
	char *other = way->take(3 * piece);

	expect("no room to grow", "mremap",
	       driver->remap(mapping, piece, 2 * piece, 0, NULL) == MAP_FAILED && errno == ENOMEM,
	       1, 1);
	expect_pieces("after that", account, 11);
	expect("too large", "mremap",
	       driver->remap(mapping, 8 * piece, SIZE_MAX / 2, MREMAP_MAYMOVE, NULL) == MAP_FAILED,
	       1, 1);
	expect_pieces("after that too", account, 11);
	driver->remap(mapping, 8 * piece, 2 * piece, 0, NULL);
	expect_pieces("shrunk", account, 5);
	driver->remap(mapping, 2 * piece, 3 * piece, 0, NULL);
	expect_pieces("grown in place", account, 6);
	driver->remap(mapping, 3 * piece, 3 * piece, MREMAP_MAYMOVE | MREMAP_FIXED, other);
	expect_pieces("moved over another", account, 3);
	mapping = driver->remap(other, 3 * piece, 40 * piece, MREMAP_MAYMOVE, NULL);
	expect_pieces("grown", account, 40);
	heap_leave(&scope);

	heap_enter(&scope, NULL, listed);
	mapping = driver->remap(mapping, 40 * piece, 42 * piece, MREMAP_MAYMOVE, NULL);
	expect("what a call has added", "mremap", heap_leave(&scope), 2 * piece, 2 * piece);
	way->give_back(mapping, 42 * piece);
	expect_pieces("unmapped", account, 0);
	account_close(account);
}

static void test_access_to_reserved_pages(const struct stand_in *driver)
{
	const struct way *way = driver->mapping_ways;
	const struct way *reserving = way + 1;
	const size_t piece = LARGE_BYTES;
	struct account *account = account_open(&heap_accounts[ACCOUNT_COMMANDS], NULL);
	struct heap_scope scope;

	heap_enter(&scope, account, NULL);

	char *mapping = way->take(8 * piece);

	driver->protect(mapping, 8 * piece, PROT_NONE);
	expect_pieces("memory without access", account, 8);
	reserving->give_back(mapping + piece, 7 * piece);
	expect_pieces("reserved", account, 1);
	driver->protect(mapping + 3 * piece, 2 * piece, PROT_READ | PROT_WRITE);
	expect_pieces("committed", account, 3);
	driver->protect(mapping, 6 * piece, PROT_READ);
	expect_pieces("committed around that", account, 6);
	driver->protect(mapping + 4 * piece, 4 * piece, PROT_NONE);
	expect_pieces("given back", account, 4);
	way->give_back(mapping, 8 * piece);
	expect_pieces("unmapped", account, 0);
	heap_leave(&scope);
	account_close(account);
}

/* The kernel nearly always gives a library its old place again. */
static void test_a_reloaded_library(const struct stand_in *driver, const char *name, void *library)
{
	for (int round = 0; round < 3; round++) {
		dlclose(library);
		expect("still loaded", "dlclose", dlopen(name, RTLD_LAZY | RTLD_NOLOAD) != NULL, 0,
		       0);
		library = driver->load(name);
		heap_rescan();
		test_each_way_is_seen("a reloaded library", stand_in_of(library));
	}
}

/* A digest of the addresses and permissions of the file's mappings. */
static uint64_t protections(const char *path)
{
	const char *name = strrchr(path, '/');
	FILE *maps = fopen("/proc/self/maps", "re");
	uint64_t digest = 0;
	char line[4096];

	if (!maps || !name)
		abort();
	while (fgets(line, sizeof line, maps))
		for (const char *at = line; strstr(line, name) && *at; at++)
			digest = digest * 131 + (unsigned char)*at;
	fclose(maps);
	return digest;
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;

	const struct stand_in *driver = stand_in_of(dlopen(argv[1], RTLD_LAZY));
	const struct stand_in *bystander = stand_in_of(dlopen(argv[3], RTLD_LAZY));
	const struct way *way = driver->ways;
	uint64_t before = protections(argv[1]);

	/* This binds malloc and free. Under lazy binding the other slots are still unbound. */
	expect("before the hooks", way->name, kept_by(way, LARGE_BYTES), 0, 0);
	layer_switch = true;
	layer_start();
	slots_start();
	heap_add_driver(driver, &checks);
	heap_rescan();
	expect("page protections", "mprotect", protections(argv[1]), max_u64(before, 1), before);
	expect("an error left for the program", "dlerror", dlerror() != NULL, 0, 0);
	test_each_way_is_seen("the driver", driver);
	test_no_way_is_seen("the program's own library", bystander);

	/* A bare name is found only by the driver's run path, so dlopen must still know its caller.
	 */
	void *later = driver->load(argv[2]);

	heap_rescan();
	test_each_way_is_seen("a library loaded later", stand_in_of(later));
	test_a_reloaded_library(driver, argv[2], later);
	for (; way->name; way++)
		test_frees_on_other_threads(way);
	for (way = driver->mapping_ways; way->name; way++) {
		test_a_mapping_given_back_in_parts(driver, way);
		test_a_call_cuts_its_own_mapping(way);
	}
	test_a_mapping_that_changes_size(driver);
	test_access_to_reserved_pages(driver);
	test_a_crowd_of_blocks();
	printf("%u checks, %u failed\n", checks, failures);
	return failures != 0;
}
