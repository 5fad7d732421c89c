/* Accounts: sums of the drivers' blocks, which fall as those are freed. Any thread. */
#pragma once

#include "os/atomic.h"

enum account_kind {
	ACCOUNT_COMMANDS, /* the sum of the queues' accounts */
	ACCOUNT_BUFFERS,
	ACCOUNT_OBJECTS, /* also any call of the program's that opens no scope */
	ACCOUNT_COMPILE,
	ACCOUNT_DRIVER, /* the driver's own threads, flushes and waits */
	ACCOUNT_KINDS,
};

struct account {
	struct account *parent; /* whatever is in this one is in that one too */
	_Atomic uint64_t bytes;
	_Atomic uint64_t holders; /* its followed blocks, its children, and whoever opened it */
};

extern struct account heap_accounts[ACCOUNT_KINDS];

/* It lasts until it is closed and its blocks are freed. `parent` may be NULL. */
struct account *account_open(struct account *parent);
void account_close(struct account *account);

/* A block comes and goes. */
void account_charge(struct account *account, uint64_t bytes);
void account_discharge(struct account *account, uint64_t bytes);

uint64_t heap_total_bytes(void);

/* Asks for a review if the drivers' memory is at a new high, so that its peak is seen. */
void heap_watch_total(void);
