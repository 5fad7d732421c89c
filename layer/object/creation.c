#include "object/creation.h"

#include "core/blocking.h"
#include "core/forked.h"
#include "heap/prices.h"
#include "stack/site.h"

#include <limits.h>

/* So many must be alike before the next gets a glance, and twice as many for each surprise. */
#define FEWEST_ALIKE 64U
#define MOST_SURPRISES 24

/* 0 where the next call is to be listed. */
static inline uint64_t price_for(const struct pile *pile)
{
	uint64_t price = PEEK(pile->price);

	return PEEK(pile->alike) >> PEEK(pile->surprises) >= FEWEST_ALIKE &&
	                       !heap_thread.scope.frame &&
	                       heap_thread.listed_budget_bytes >= (int64_t)price_asked_bytes(price)
	               ? price
	               : 0;
}

static ALWAYS_INLINE void begin(struct creation *creation, enum object_kind kind, enum cause cause,
                                bool is_heavy, struct account *account, uint64_t followed_bytes)
{
	struct thread *thread = thread_enter();

	creation->kind = kind;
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
	creation->price = creation->account || followed_bytes ? 0 : price_for(creation->pile);
	if (creation->price)
		heap_glance_quickly(&creation->scope, thread);
	else
		heap_enter(&creation->scope, creation->account, heap_room(thread))->small_account =
			&heap_accounts[ACCOUNT_SMALL];
	if (followed_bytes)
		heap_thread.scope.followed_short_bytes =
			(uint16_t)(HEAP_LARGE_BYTES - followed_bytes);
	creation->handling = handling_begin(creation->pile);
	blocking_begin(thread);
}

void creation_begin(struct creation *creation, enum object_kind kind, enum cause cause,
                    bool is_heavy)
{
	begin(creation, kind, cause, is_heavy, NULL, 0);
}

void creation_begin_in(struct creation *creation, enum object_kind kind, enum cause cause,
                       struct account *account)
{
	begin(creation, kind, cause, false, account, 0);
}

ALWAYS_INLINE void creation_begin_buffer(struct creation *creation, enum cause cause,
                                         uint64_t followed_bytes)
{
	begin(creation, OBJECT_BUFFER, cause, false, NULL, followed_bytes);
}

static void learn_price(struct pile *pile, const struct heap_scope *scope)
{
	uint64_t bytes = heap_small_bytes(scope);

	if (scope->asked_bytes > HEAP_BUDGET_BYTES || scope->has_overflowed ||
	    scope->regrown_bytes || scope->followed_short_bytes) {
		POKE(pile->alike, 0);
		return;
	}
	POKE(pile->alike, price_fits(PEEK(pile->price), scope->asked_bytes, bytes)
	                          ? (unsigned)min_u64(PEEK(pile->alike) + UINT64_C(1), UINT_MAX)
	                          : 0);
	POKE(pile->price, price_make(scope->asked_bytes, bytes));
}

static __attribute__((noinline)) void leave_fully(struct creation *creation)
{
	struct heap_scope *scope = &creation->scope;
	struct pile *pile = creation->pile;
	uint64_t price = creation->price;

	if (price)
		scope->frame = NULL;
	creation->bytes = heap_leave(scope);
	if (!price) {
		learn_price(pile, scope);
		return;
	}
	creation->bytes +=
		price_adjusted_bytes(price, min_u64(scope->asked_bytes, HEAP_GLANCE_BYTES));
	if (scope->asked_bytes == price_asked_bytes(price))
		return;
	POKE(pile->alike, 0);
	POKE(pile->surprises, (unsigned)min_u64(PEEK(pile->surprises) + 1, MOST_SURPRISES));
}

ALWAYS_INLINE void creation_end(struct creation *creation)
{
	if (!creation->thread)
		return;

	uint64_t blocked_ns = blocking_end(creation->thread);
	int64_t asked_bytes = (int64_t)price_asked_bytes(creation->price);

	/* Starting a device takes long on any driver, and is no news. */
	if (blocked_ns && (creation->kind == OBJECT_CONTEXT || creation->kind == OBJECT_PROGRAM))
		blocking_excuse(creation->thread);
	if (blocked_ns && creation->kind != OBJECT_CONTEXT)
		counter_add(&blocked_creating_ns, blocked_ns);
	heap_thread.listed_budget_bytes -= asked_bytes;
	if (creation->price && heap_leave_quickly(HEAP_BUDGET_BYTES - asked_bytes)) {
		creation->scope.count = 0;
		creation->bytes = price_left_bytes(creation->price);
	} else {
		leave_fully(creation);
	}
}

uint64_t creation_charge_followed(struct creation *creation)
{
	const struct heap_scope *scope = &creation->scope;
	uint64_t bytes = 0;

	for (unsigned i = 0; i < scope->count; i++) {
		const struct heap_block *block = &scope->blocks[i];

		if (block->bytes && !heap_follows(scope, block))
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
	creation_charge_followed(creation);
	if (!creation->account)
		return;
	lock_take(&owners_lock, RANK_OWNERS);
	account_move(creation->account, owner_of_leftovers(creation->pile->owner));
	lock_drop(&owners_lock);
	account_close(creation->account);
}
