#include "object/creation.h"

#include "core/blocking.h"
#include "core/forked.h"
#include "stack/site.h"

static ALWAYS_INLINE void begin(struct creation *creation, enum object_kind kind, enum cause cause,
                                bool is_heavy, struct account *account)
{
	struct thread *thread = thread_enter();

	creation->pile = NULL;
	creation->account = account;
	creation->bytes = 0;
	creation->displaced = NULL;
	if (thread) {
		creation->pile = pile_of_line(kind, cause, site_capture());
		if (creation->pile && is_heavy)
			creation->account = account_open(&heap_accounts[ACCOUNT_OBJECTS],
			                                 creation->pile->owner);
		if (!creation->pile || (is_heavy && !creation->account))
			layer_out_of_memory();
	}
	creation->thread = layer_on() ? thread : NULL;
	if (!creation->thread) {
		forked_note_call();
		return;
	}
	heap_enter(&creation->scope, creation->account, heap_room(thread))->small_account =
		&heap_accounts[ACCOUNT_SMALL];
	creation->handling = handling_begin(creation->pile);
	blocking_begin(thread);
}

void creation_begin(struct creation *creation, enum object_kind kind, enum cause cause,
                    bool is_heavy)
{
	begin(creation, kind, cause, is_heavy, NULL);
}

void creation_begin_in(struct creation *creation, enum object_kind kind, enum cause cause,
                       struct account *account)
{
	begin(creation, kind, cause, false, account);
}

void creation_end(struct creation *creation)
{
	if (!creation->thread)
		return;

	uint64_t blocked_ns = blocking_end(creation->thread);

	/* Starting a device takes long on any driver, and is no news. */
	if (blocked_ns && creation->pile->kind != OBJECT_CONTEXT)
		counter_add(&blocked_creating_ns, blocked_ns);
	creation->bytes = heap_leave(&creation->scope);
}

uint64_t creation_charge_large(struct creation *creation)
{
	const struct heap_scope *scope = &creation->scope;
	uint64_t bytes = 0;

	for (unsigned i = 0; i < scope->count; i++) {
		const struct heap_block *block = &scope->blocks[i];

		if (block->bytes && block->bytes < HEAP_LARGE_BYTES)
			continue;
		if (!creation->account)
			creation->account = account_open(&heap_accounts[ACCOUNT_OBJECTS],
			                                 creation->pile->owner);
		if (creation->account)
			heap_charge(block, charge_to(creation->account, block->bytes));
		bytes += block->bytes;
	}
	return bytes;
}

void creation_abandon(struct creation *creation)
{
	if (!creation->thread)
		return;
	creation_charge_large(creation);
	if (!creation->account)
		return;
	lock_take(&owners_lock, RANK_OWNERS);
	account_move(creation->account, owner_of_leftovers(creation->pile->owner));
	lock_drop(&owners_lock);
	account_close(creation->account);
}
