#include "heap/account.h"

#include "core/alarm.h"
#include "store/pool.h"

#define WATCHED_BYTES (4 * MIB)

struct account heap_accounts[ACCOUNT_KINDS];

static struct pool pool = { .item_bytes = sizeof(struct account) };

/* The accounts of each kind count only their own blocks, and are never given back. */
static bool is_pooled(const struct account *account)
{
	return account && (uintptr_t)account - (uintptr_t)heap_accounts >= sizeof heap_accounts;
}

struct account *account_open(struct account *parent)
{
	struct account *account = pool_take(&pool);

	if (!account)
		return NULL;
	account->parent = parent;
	account->holders = 1;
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

void account_charge(struct account *account, uint64_t bytes)
{
	counter_add(&account->holders, 1);
	for (; account; account = account->parent)
		counter_add(&account->bytes, bytes);
}

void account_discharge(struct account *account, uint64_t bytes)
{
	for (struct account *each = account; each; each = each->parent)
		counter_subtract(&each->bytes, bytes);
	account_close(account);
}

uint64_t heap_total_bytes(void)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < ACCOUNT_KINDS; i++)
		bytes += PEEK(heap_accounts[i].bytes);
	return bytes;
}

void heap_watch_total(void)
{
	static struct alarm alarm;

	if (alarm_at_high(&alarm, heap_total_bytes(), WATCHED_BYTES, STEP_SMALL))
		review_request();
}
