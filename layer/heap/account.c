#include "heap/account.h"

#include "core/alarm.h"
#include "store/pool.h"

#define WATCHED_BYTES (4 * MIB)

struct account heap_accounts[ACCOUNT_KINDS + 1];

static struct pool pool = { .item_bytes = sizeof(struct account) };

/* The accounts of each kind count only their own blocks, and are never given back. */
static bool is_pooled(const struct account *account)
{
	return account && (uintptr_t)account - (uintptr_t)heap_accounts >= sizeof heap_accounts;
}

void accounts_start(void)
{
	heap_accounts[ACCOUNT_COMPILE].owner =
		owner_of_line(&host_place, OWNER_COMPILER, STATE_LEFT, NULL);
	heap_accounts[ACCOUNT_DRIVER].owner =
		owner_of_line(&host_place, OWNER_DRIVER, STATE_LEFT, NULL);
}

struct account *account_open(struct account *parent, struct owner *owner)
{
	struct account *account = pool_take(&pool);

	if (!account)
		return NULL;
	account->parent = parent;
	POKE(account->holders, 1);
	POKE(account->owner, owner);
	if (is_pooled(parent))
		counter_add(&parent->holders, 1);
	return account;
}

void account_close(struct account *account)
{
	while (account && atomic_fetch_sub(&account->holders, 1) == 1 && is_pooled(account)) {
		struct account *parent = account->parent;

		INVARIANT(PEEK(account->bytes) == 0);
		pool_give(&pool, account);
		account = is_pooled(parent) ? parent : NULL;
	}
}

void accounts_close(struct account *first)
{
	for (struct account *following; first; first = following) {
		following = first->next;
		account_close(first);
	}
}

struct owner *owner_of_leftovers(struct owner *owner)
{
	return owner->key.cause == OWNER_PROGRAM ? heap_accounts[ACCOUNT_COMPILE].owner
	                                         : owner_variant(owner, STATE_LEFT);
}

static void apply(const struct charge *charge, bool adding)
{
	struct account *account = charge->account;
	uint64_t bytes = adding ? charge->amount.bytes : -charge->amount.bytes;
	bool is_owned = charge->owner || PEEK(account->owner);

	if (is_owned) {
		lock_take(&owners_lock, RANK_OWNERS);
		(adding ? owner_add : owner_subtract)(
			charge->owner ? charge->owner : PEEK(account->owner), charge->amount);
	}
	for (; account; account = account->parent)
		counter_add(&account->bytes, bytes);
	if (is_owned)
		lock_drop(&owners_lock);
}

void account_charge(const struct charge *charge)
{
	counter_add(&charge->account->holders, 1);
	apply(charge, true);
}

void account_discharge(const struct charge *charge)
{
	apply(charge, false);
	account_close(charge->account);
}

void account_move(struct account *account, struct owner *owner)
{
	owner_move(PEEK(account->owner), owner, (struct amount){ 0, PEEK(account->bytes) });
	POKE(account->owner, owner);
}

uint64_t heap_total_bytes(void)
{
	uint64_t bytes = 0;

#pragma GCC unroll 8
	for (size_t i = 0; i < ACCOUNT_KINDS; i++)
		bytes += PEEK(heap_accounts[i].bytes);
	return bytes;
}

ALWAYS_INLINE void heap_watch_total(void)
{
	static struct alarm alarm;

	if (alarm_at_high(&alarm, heap_total_bytes(), WATCHED_BYTES, STEP_SMALL))
		review_request();
}
