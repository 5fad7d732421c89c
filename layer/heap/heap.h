/* Sees what the drivers allocate, and keeps it in accounts.
 *
 * An OpenCL call opens a scope on its thread. A listing scope knows exactly which blocks the call
 * allocated and still has at its end. Frees can come on any thread, so they are seen only for
 * followed blocks: every large one, and a sample of the small ones, each standing for the bytes
 * of those passed over. A scope belongs to its thread; accounts are anyone's to read. */
#pragma once

#include "os/atomic.h"

/* One load from the thread pointer. It draws on the little static TLS that dlopen has to give. */
#define FAST_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#define HEAP_LISTED_BLOCKS 384
#define HEAP_LARGE_BYTES (16 * KIB)
#define HEAP_SAMPLE_BYTES (32 * KIB)

enum account_kind {
	ACCOUNT_COMMANDS, /* the sum of the queues' accounts */
	ACCOUNT_BUFFERS,
	ACCOUNT_OBJECTS, /* also any call of the program's that opens no scope */
	ACCOUNT_COMPILE,
	ACCOUNT_DRIVER, /* the driver's own threads, flushes and waits */
	ACCOUNT_KINDS,
};

struct account {
	struct account *parent;
	_Atomic uint64_t bytes;
	_Atomic uint64_t holders; /* its followed blocks, and whoever opened it */
};

extern struct account heap_accounts[ACCOUNT_KINDS];

/* An account within ACCOUNT_COMMANDS. It lasts until it is closed and its blocks are freed. */
struct account *account_open(void);
void account_close(struct account *account);
uint64_t heap_total_bytes(void);

struct heap_block {
	void *address;
	uint64_t requested_bytes;
	uint64_t bytes; /* with the allocator's overhead */
};

struct heap_scope {
	struct heap_scope *outer;
	struct account *account; /* NULL where the caller charges the listed blocks afterwards */
	struct heap_block *blocks;
	unsigned count;
	unsigned capacity;
	uint64_t regrown_bytes; /* what blocks that realloc has enlarged had before this call */
	bool follow_small;      /* without an account: whether small blocks are followed as well */
};

struct heap_thread {
	struct heap_scope *scope;
	const void *latest;
	int32_t until_sample_bytes;
	bool of_program;
};

extern FAST_THREAD_LOCAL struct heap_thread heap_thread;
extern atomic_uint heap_rescans_due;

/* Hooks the module that holds `address` as a driver, with what it alone depends on. `loader` is
 * an address in the loader. It takes effect at the next heap_rescan. */
void heap_add_driver(const void *address, const void *loader);

/* Hooks what drivers have loaded since the last time. Cheap where nothing was loaded. */
void heap_rescan(void);

/* The hooks only forward before heap_start and after heap_stop. */
void heap_start(void (*out_of_memory)(void));
void heap_stop(void);

/* Says that the calling thread is the program's, not a driver's. */
static inline void heap_claim_thread(void)
{
	heap_thread.of_program = true;
}

/* `blocks` is the thread's room for HEAP_LISTED_BLOCKS, or NULL to list nothing. */
static inline void heap_enter(struct heap_scope *scope, struct account *account,
                              struct heap_block *blocks)
{
	*scope = (struct heap_scope){
		heap_thread.scope, account, blocks, 0, blocks ? HEAP_LISTED_BLOCKS : 0, 0, false
	};
	/* A callback that runs inside a call makes do with what is left of the room. */
	for (const struct heap_scope *outer = scope->outer; outer && blocks; outer = outer->outer) {
		scope->blocks += outer->count;
		scope->capacity -= outer->count;
	}
	heap_thread.scope = scope;
}

/* Gives the bytes listed. The list stays valid until the thread enters another scope. */
static inline uint64_t heap_leave(const struct heap_scope *scope)
{
	uint64_t bytes = 0;

	heap_thread.scope = scope->outer;
	for (unsigned i = 0; i < scope->count; i++)
		bytes += scope->blocks[i].bytes;
	if (PEEK(heap_rescans_due))
		heap_rescan();
	return excess(bytes, scope->regrown_bytes);
}

static inline bool heap_follows(const struct heap_scope *scope, const struct heap_block *block)
{
	return scope->follow_small || block->bytes >= HEAP_LARGE_BYTES;
}

/* Lets a followed block of a scope without an account stand for `bytes` in `account`. Nothing
 * happens if it has been freed meanwhile. */
void heap_charge(const struct heap_block *block, struct account *account, uint64_t bytes);
