/* Accounts: sums of the drivers' blocks, which fall as those are freed. An account passes its bytes
 * on to an owner, and can change to another. Any thread, not holding the lock of owners. */
#pragma once

#include "heap/owner.h"

enum account_kind {
	ACCOUNT_COMMANDS, /* the sum of the queues' accounts */
	ACCOUNT_OBJECTS,  /* the sum of the objects' accounts */
	ACCOUNT_COMPILE,  /* compilers, outside a call that makes or builds a program */
	ACCOUNT_DRIVER,   /* the driver's own threads, waits, and calls that open no scope */
	/* A sample of the small blocks that making objects left. Their objects count them exactly,
	 * so this has no owner, and only shows what outlasts them. */
	ACCOUNT_SMALL,
	ACCOUNT_KINDS,
	ACCOUNT_HEAP = ACCOUNT_KINDS, /* the program's own, with CLQMEM_HEAP */
};

struct account {
	struct account *parent; /* whatever is in this one is in that one too */
	struct account *next;   /* of the same object */
	_Atomic uint64_t bytes;
	_Atomic uint64_t holders;    /* its followed blocks, its children, and whoever opened it */
	struct owner *_Atomic owner; /* changed under the lock of owners; NULL for none */
	const void *storage;         /* of a buffer's: the block with its contents, or NULL */
};

extern struct account heap_accounts[ACCOUNT_KINDS + 1];

/* What one followed block stands for. */
struct charge {
	struct account *account; /* NULL until it is known */
	struct owner *owner;     /* where it is not the account's */
	struct amount amount;
};

/* Gives the accounts of each kind their owners. Called once, before any block is followed. */
void accounts_start(void);

/* It lasts until it is closed and its blocks are freed. `parent` and `owner` may be NULL. */
struct account *account_open(struct account *parent, struct owner *owner);
void account_close(struct account *account);
void accounts_close(struct account *first);

/* Whose the blocks become that an object of `owner` leaves behind. The caller has the lock of
 * owners. */
struct owner *owner_of_leftovers(struct owner *owner);

/* A block comes and goes. */
void account_charge(const struct charge *charge);
void account_discharge(const struct charge *charge);

/* The caller of this one has the lock of owners. */
void account_move(struct account *account, struct owner *owner);

/* Of the drivers. */
uint64_t heap_total_bytes(void);

/* Asks for a review if their memory is at a new high, so that the process's peak is seen. */
void heap_watch_total(void);
