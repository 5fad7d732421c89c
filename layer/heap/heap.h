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

/* It lasts until it is closed and its blocks are freed. `parent` may be NULL. */
struct account *account_open(struct account *parent);
void account_close(struct account *account);
uint64_t heap_total_bytes(void);

struct heap_block {
	void *address;
	uint64_t requested_bytes;
	uint64_t bytes; /* with the allocator's overhead; 0 for an object in a device's memory */
};

struct heap_scope {
	const void *frame;       /* the stack address of its call; NULL outside any call */
	struct account *account; /* NULL where the caller charges the listed blocks afterwards */
	struct heap_block *blocks;
	unsigned count;
	unsigned capacity;
	uint64_t regrown_bytes; /* what blocks that realloc has enlarged had before this call */
	/* Takes what the call maps from the node of a device that has memory of its own. */
	struct account *node_account;
	unsigned first;    /* how much of the thread's room the scopes around it have filled */
	bool follow_small; /* without an account: whether small blocks are followed as well */
	bool has_mapped;   /* something has gone to `node_account` */
};

/* It holds no pointer into the stack: cancellation, longjmp or an exception can end a call without
 * its heap_leave. */
struct heap_thread {
	struct heap_scope scope;
	const void *latest;
	int32_t until_sample_bytes;
	bool of_program;
};

extern FAST_THREAD_LOCAL struct heap_thread heap_thread;
extern atomic_uint heap_rescans_due;

/* Whether what drivers map from their device nodes is known to be host memory, in any call that
 * has no `node_account`. Otherwise it is passed over there. */
extern atomic_bool heap_nodes_are_host;

/* Whether a driver has been seen to make a GEM object. */
extern atomic_bool heap_sees_gem;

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

/* `blocks` is the thread's room for HEAP_LISTED_BLOCKS, or NULL to list nothing. `scope` must be on
 * the caller's stack, and keeps the scope around this one until heap_leave. Gives the open scope.
 */
static inline struct heap_scope *heap_enter(struct heap_scope *scope, struct account *account,
                                            struct heap_block *blocks)
{
	struct heap_scope *open = &heap_thread.scope;
	unsigned first = 0;

	/* A callback inside a call makes do with what is left of the room. An open scope that does
	 * not lie above this one on the stack was abandoned. */
	scope->frame = NULL;
	if ((uintptr_t)open->frame > (uintptr_t)scope) {
		*scope = *open;
		first = open->first + open->count;
	}
	*open = (struct heap_scope){
		.frame = scope,
		.account = account,
		.blocks = blocks ? blocks + first : NULL,
		.capacity = blocks ? HEAP_LISTED_BLOCKS - first : 0,
		.first = first,
	};
	return open;
}

/* Gives the bytes listed, and leaves the list in `scope` until the thread enters another. */
static inline uint64_t heap_leave(struct heap_scope *scope)
{
	struct heap_scope ended = heap_thread.scope;
	uint64_t bytes = 0;

	heap_thread.scope = scope->frame ? *scope : (struct heap_scope){ 0 };
	*scope = ended;
	for (unsigned i = 0; i < scope->count; i++)
		bytes += scope->blocks[i].bytes;
	if (PEEK(heap_rescans_due))
		heap_rescan();
	return excess(bytes, scope->regrown_bytes);
}

/* For a thread that gives its room back. */
static inline void heap_abandon(void)
{
	heap_thread.scope = (struct heap_scope){ 0 };
}

static inline bool heap_follows(const struct heap_scope *scope, const struct heap_block *block)
{
	return scope->follow_small || block->bytes >= HEAP_LARGE_BYTES;
}

/* Lets a followed block of a scope without an account stand for `bytes` in `account`. Nothing
 * happens if it has been freed meanwhile. */
void heap_charge(const struct heap_block *block, struct account *account, uint64_t bytes);

/* Lets one party hear when a followed block is freed. */
struct heap_watch {
	/* Runs once, in the allocator hook of the thread that frees, which holds no lock of ours.
	 */
	void (*freed)(struct heap_watch *watch);
};

/* False if the block is no longer followed. */
bool heap_watch_block(const void *address, struct heap_watch *watch);
