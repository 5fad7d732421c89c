/* A call that makes an object: its line, and the blocks that it leaves. It lives on the stack of
 * its hook.
 *
 * Once a line's calls have long left the same small blocks, it has a price, as a command has. Then
 * a call gets a glance, unless one of its blocks is due for the sample. */
#pragma once

#include "heap/heap.h"
#include "object/pile.h"

struct creation {
	struct heap_scope scope;
	struct thread *thread; /* NULL if the layer is off */
	enum object_kind kind;
	struct pile *pile;
	struct account *account;
	struct handling handling;
	uint64_t price; /* its pile's, where it gets only a glance; otherwise 0 */
	uint64_t bytes; /* of the blocks that it still has */
	/* The handle's old object, which ended by a way that no hook saw, and is to be ended now.
	 */
	struct holding *displaced;
};

/* These go around the driver's call. With `is_heavy`, it may leave more than can be listed. */
void creation_begin(struct creation *creation, enum object_kind kind, enum cause cause,
                    bool is_heavy);
void creation_begin_in(struct creation *creation, enum object_kind kind, enum cause cause,
                       struct account *account);
/* Blocks from `followed_bytes` on, unless that is 0, are followed though they are small. */
void creation_begin_buffer(struct creation *creation, enum cause cause, uint64_t followed_bytes);
void creation_end(struct creation *creation);

/* For a call that made nothing. */
void creation_abandon(struct creation *creation);

/* Puts the followed blocks in its account, and gives their bytes. */
uint64_t creation_charge_followed(struct creation *creation);
