#include "object/holding.h"

static _Atomic uint64_t small_bytes;

uint64_t holdings_small_bytes(void)
{
	return PEEK(small_bytes);
}

static void add_small_bytes(struct holding *holding, uint64_t count, uint64_t bytes)
{
	holding->small_bytes += (uint32_t)bytes;
	POKE(small_bytes, PEEK(small_bytes) + bytes);
	owner_add(holding->object.owner, (struct amount){ count, bytes });
}

static bool is_storage(const struct holding *holding)
{
	return holding->object.kind == OBJECT_BUFFER || holding->object.kind == OBJECT_SVM;
}

/* A view has no bytes of its own. */
static uint64_t counted_bytes(const struct holding *holding)
{
	return is_storage(holding) && holding->keeps.kept && is_storage(holding->keeps.kept)
	               ? 0
	               : holding->bytes;
}

static void link_keeping(struct keeping *keeping, struct holding *keeper, struct holding *kept)
{
	*keeping = (struct keeping){ keeper, kept, kept->keepers, &kept->keepers };
	if (keeping->next)
		keeping->next->link = &keeping->next;
	kept->keepers = keeping;
}

void keeping_start(struct keeping *keeping, struct holding *keeper, struct holding *kept)
{
	lock_take(&owners_lock, RANK_OWNERS);
	link_keeping(keeping, keeper, kept);
	lock_drop(&owners_lock);
}

struct holding *holding_context(const struct holding *holding)
{
	struct holding *kept = holding->keeps.kept;

	while (kept && kept->object.kind != OBJECT_CONTEXT)
		kept = kept->keeps.kept;
	return kept;
}

/* NULL if memory runs out. The caller has the lock. */
static struct account *account_of(struct holding *holding)
{
	if (!holding->account)
		holding->account =
			account_open(&heap_accounts[ACCOUNT_OBJECTS], holding->object.owner);
	return holding->account;
}

void holding_enter(struct holding *holding, struct heap_scope *scope)
{
	struct account *account = NULL;

	if (holding) {
		lock_take(&owners_lock, RANK_OWNERS);
		account = account_of(holding);
		lock_drop(&owners_lock);
	}
	heap_enter(scope, account ? account : &heap_accounts[ACCOUNT_COMPILE], NULL);
}

void holding_adopt(struct holding *holding, struct account *account)
{
	lock_take(&owners_lock, RANK_OWNERS);
	account_move(account, holding->object.owner);
	account->next = holding->account;
	holding->account = account;
	lock_drop(&owners_lock);
}

void holding_take_block(struct holding *holding, const struct heap_block *block, bool is_followed)
{
	lock_take(&owners_lock, RANK_OWNERS);

	struct account *account = is_followed ? account_of(holding) : NULL;

	if (!is_followed)
		add_small_bytes(holding, 0, block->bytes);
	lock_drop(&owners_lock);
	if (account)
		heap_charge(block, charge_to(account, block->bytes));
}

static struct amount amount_on(const struct holding *holding, size_t device)
{
	return (struct amount){ 1, is_storage(holding) ? holding->bytes
		                                       : device_at(device)->context_bytes };
}

/* Moves what it has on devices to `to`'s twins there, or with NULL takes that out. */
static void move_on_devices(const struct holding *holding, struct owner *to)
{
	struct owner *from = holding->object.owner;
	uint32_t placed = PEEK(holding->placed);
	size_t reserved_on = holding->object.reserved_on;

	while (placed || reserved_on) {
		size_t device = reserved_on ? reserved_on - 1 : (size_t)__builtin_ctz(placed);
		struct place *place =
			reserved_on ? &placements[device].unused : &placements[device].placed;
		struct amount amount = amount_on(holding, device);
		struct owner *twin = owner_variant(from, place, from->key.state);

		if (to)
			owner_move(twin, owner_variant(to, place, to->key.state), amount);
		else
			owner_subtract(twin, amount);
		placed &= reserved_on ? placed : placed - 1;
		reserved_on = 0;
	}
}

bool holding_put(struct holding *holding, const struct device *device, bool is_placed)
{
	struct owner *owner = holding->object.owner;
	struct placement *placement = &placements[device->index];
	struct amount amount = amount_on(holding, device->index);
	bool was_reserved = holding->object.reserved_on == device->index + 1;

	if (was_reserved)
		owner_subtract(owner_variant(owner, &placement->unused, owner->key.state), amount);
	if (was_reserved || !is_placed)
		holding->object.reserved_on = is_placed ? 0 : (uint8_t)(device->index + 1);
	POKE(holding->placed, PEEK(holding->placed) | (uint32_t)is_placed << device->index);
	owner_add(owner_variant(owner, is_placed ? &placement->placed : &placement->unused,
	                        owner->key.state),
	          amount);
	if (is_storage(holding))
		placement_note_rise(placement, owner->key.site, holding->bytes);
	return !was_reserved;
}

void holding_leave_devices(struct holding *holding)
{
	move_on_devices(holding, NULL);
	holding->object.reserved_on = 0;
	POKE(holding->placed, 0);
}

static void move_accounts(const struct holding *holding, struct owner *to)
{
	for (struct account *account = holding->account; account; account = account->next)
		account_move(account, to);
}

static void move(struct holding *holding, struct owner *to)
{
	if (to == holding->object.owner)
		return;
	owner_move(holding->object.owner, to, (struct amount){ 1, holding->small_bytes });
	move_accounts(holding, to);
	move_on_devices(holding, to);
	holding->object.owner = to;
}

/* A peak that it has just set shows it as it is now. */
static void renew_highs(const struct holding *holding)
{
	place_renew_high(&host_place);
	for (uint32_t placed = PEEK(holding->placed); placed; placed &= placed - 1)
		place_renew_high(&placements[__builtin_ctz(placed)].placed);
}

void holding_set_name(struct holding *holding, const char *name)
{
	lock_take(&owners_lock, RANK_OWNERS);
	owners_fold();

	struct owner_key key = holding->object.owner->key;

	key.name = name;
	move(holding, owner_find(&key));
	renew_highs(holding);
	lock_drop(&owners_lock);
}

void holding_mark_cached(struct holding *holding)
{
	lock_take(&owners_lock, RANK_OWNERS);
	if (holding->object.owner->key.pile)
		pile_note_cached(holding->object.owner->key.pile);
	lock_drop(&owners_lock);
}

static enum owner_state state_of(const struct holding *holding)
{
	return holding->object.owner->key.state;
}

/* The program has released it. Its keeper is the live object at the end of the chain, if any. */
static void move_to_keeper(struct holding *holding)
{
	const struct keeping *keeping = holding->keepers;
	struct owner_key key = holding->object.owner->key;

	owners_fold();
	while (keeping && state_of(keeping->keeper) != STATE_LIVE)
		keeping = keeping->keeper->keepers;
	key.keeper = keeping ? keeping->keeper->object.owner->key.pile : NULL;
	key.state = STATE_KEPT;
	move(holding, owner_find(&key));
}

static void find_keepers_from(struct holding *kept)
{
	for (; kept && state_of(kept) == STATE_KEPT; kept = kept->keeps.kept)
		move_to_keeper(kept);
}

void holding_pin(struct holding *holding)
{
	lock_take(&owners_lock, RANK_OWNERS);
	move(holding, owner_variant(holding->object.owner, &host_place, STATE_PINNED));
	find_keepers_from(holding->keeps.kept);
	renew_highs(holding);
	lock_drop(&owners_lock);
}

void holding_retain(enum object_kind kind, const void *handle)
{
	struct holding *holding = (struct holding *)object_retain(kind, handle);

	if (!holding)
		return;
	objects_count_live(kind);
	counter_add(&object_counts[kind].live_bytes, counted_bytes(holding));
	lock_take(&owners_lock, RANK_OWNERS);
	move(holding, owner_variant(holding->object.owner, &host_place, STATE_LIVE));
	if (holding->object.owner->key.pile)
		pile_restore(holding->object.owner->key.pile, counted_bytes(holding),
		             holding->object.reused);
	find_keepers_from(holding->keeps.kept);
	lock_drop(&owners_lock);
}

/* The program's last reference has gone. Gives whether nothing keeps it. */
static bool give_up(struct holding *holding)
{
	struct object *object = &holding->object;

	objects_count_released(object->kind);
	counter_subtract(&object_counts[object->kind].live_bytes, counted_bytes(holding));
	lock_take(&owners_lock, RANK_OWNERS);

	bool is_kept = holding->keepers != NULL;

	if (object->retention)
		object_count_retention(object, NULL);
	if (object->owner->key.pile)
		pile_remove(object->owner->key.pile, 1, counted_bytes(holding), object->reused);
	if (is_kept) {
		move_to_keeper(holding);
		find_keepers_from(holding->keeps.kept);
	}
	lock_drop(&owners_lock);
	return !is_kept;
}

void *holding_add(size_t record_bytes, const void *handle, struct creation *creation,
                  struct holding *keeps, uint64_t bytes)
{
	struct pile *pile = creation->pile;
	struct object *stale = NULL;
	struct holding *holding = handle && creation->thread && layer_on()
	                                  ? object_add(pile->kind, record_bytes, handle, &stale)
	                                  : NULL;

	creation->displaced =
		stale && give_up((struct holding *)stale) ? (struct holding *)stale : NULL;
	if (!holding) {
		creation_abandon(creation);
		return NULL;
	}

	uint64_t large_bytes = creation_charge_large(creation);

	holding->account = creation->account;
	holding->bytes = bytes == UINT64_MAX ? creation->bytes : bytes;
	holding->object.weight = 1;
	lock_take(&owners_lock, RANK_OWNERS);
	holding->object.serial = (uint32_t)PEEK(pile->created) + 1;
	holding->object.owner = pile->owner;
	if (keeps)
		link_keeping(&holding->keeps, holding, keeps);
	add_small_bytes(holding, 1, excess(creation->bytes, large_bytes));
	pile_add(pile, creation->thread, 1, counted_bytes(holding));

	const struct holding *context = holding_context(holding);

	if (context)
		pile_note_context(pile, context->object.owner->key.pile, context->object.serial);
	lock_drop(&owners_lock);
	counter_add(&object_counts[pile->kind].live_bytes, counted_bytes(holding));
	return holding;
}

struct holding *holding_release(enum object_kind kind, const void *handle)
{
	struct table_shard *shard;

	if (!handle || !layer_on())
		return NULL;
	/* The last look at a pile before it shrinks. */
	objects_watch(kind, STEP_SMALL);

	struct holding *holding = object_lock(kind, handle, &shard);
	bool ends = holding && holding->object.references && !--holding->object.references &&
	            give_up(holding);

	if (ends)
		table_unlink(shard, &holding->object.node);
	table_unlock(shard);
	return ends ? holding : NULL;
}

/* The caller has the lock. */
static struct holding *unlink_keeping(struct keeping *keeping)
{
	struct holding *kept = keeping->kept;

	if (!kept)
		return NULL;
	*keeping->link = keeping->next;
	if (keeping->next)
		keeping->next->link = keeping->link;
	keeping->kept = NULL;
	if (!kept->keepers && state_of(kept) == STATE_KEPT)
		return kept;
	find_keepers_from(kept);
	return NULL;
}

static struct holding *unlisted(struct holding *holding)
{
	if (holding)
		object_unlist(&holding->object);
	return holding;
}

struct holding *keeping_end(struct keeping *keeping)
{
	lock_take(&owners_lock, RANK_OWNERS);

	struct holding *kept = unlink_keeping(keeping);

	lock_drop(&owners_lock);
	return unlisted(kept);
}

struct holding *holding_end(struct holding *holding)
{
	if (!holding)
		return NULL;
	lock_take(&owners_lock, RANK_OWNERS);
	INVARIANT(!holding->keepers && !PEEK(holding->placed));
	owner_subtract(holding->object.owner, (struct amount){ 1, holding->small_bytes });
	POKE(small_bytes, PEEK(small_bytes) - holding->small_bytes);
	if (holding->account)
		move_accounts(holding, owner_of_leftovers(holding->object.owner));

	struct holding *kept = unlink_keeping(&holding->keeps);

	lock_drop(&owners_lock);
	accounts_close(holding->account);
	object_recycle(&holding->object);
	return unlisted(kept);
}
