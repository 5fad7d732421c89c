#include "object/holding.h"

static _Atomic uint64_t small_bytes;

uint64_t holdings_small_bytes(void)
{
	return PEEK(small_bytes);
}

static ALWAYS_INLINE void add_small_bytes(struct holding *holding, uint64_t count, uint64_t bytes)
{
	holding->small_bytes += (uint32_t)bytes;
	POKE(small_bytes, PEEK(small_bytes) + bytes);
	owner_add(holding->object.owner, (struct amount){ count, bytes });
}

static bool is_storage(const struct holding *holding)
{
	return kind_is_storage(holding->object.kind);
}

/* A view has no bytes of its own. */
static uint64_t counted_bytes(const struct holding *holding)
{
	return is_storage(holding) && holding->keeps.kept && is_storage(holding->keeps.kept)
	               ? 0
	               : holding->bytes;
}

/* The program holds one more, or with the negative of 1 for `sign` one fewer. */
static ALWAYS_INLINE void count_live(enum object_kind kind, uint64_t sign, uint64_t bytes)
{
	struct object_counts *counts = &object_counts[kind];
	uint64_t live = PEEK(counts->live) + sign;

	HOLDS_LOCK(RANK_OWNERS);
	POKE(counts->live, live);
	POKE(counts->live_bytes, PEEK(counts->live_bytes) + sign * bytes);
	if (sign == 1 && live > PEEK(counts->peak_live))
		POKE(counts->peak_live, live);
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

ALWAYS_INLINE struct account *holding_take_block(struct holding *holding,
                                                 const struct heap_block *block, bool is_followed)
{
	if (is_followed)
		return account_of(holding);
	add_small_bytes(holding, 0, block->bytes);
	return NULL;
}

static ALWAYS_INLINE struct amount amount_on(const struct holding *holding, size_t device)
{
	return (struct amount){ 1, is_storage(holding) ? holding->bytes
		                                       : device_at(device)->context_bytes };
}

static ALWAYS_INLINE void move_on_device(const struct holding *holding, size_t device,
                                         struct place *place, struct owner *to)
{
	struct owner *twin = owner_twin(holding->object.owner, place);

	if (to)
		owner_pass(twin, owner_twin(to, place), amount_on(holding, device));
	else
		owner_subtract(twin, amount_on(holding, device));
}

/* Moves what it has on devices to `to`'s twins there, or with NULL takes that out. */
static ALWAYS_INLINE void move_on_devices(const struct holding *holding, struct owner *to)
{
	size_t reserved_on = holding->object.reserved_on;

	if (reserved_on)
		move_on_device(holding, reserved_on - 1, &placements[reserved_on - 1].unused, to);
	for (uint32_t placed = PEEK(holding->placed); placed; placed &= placed - 1) {
		size_t device = (size_t)__builtin_ctz(placed);

		move_on_device(holding, device, &placements[device].placed, to);
	}
}

ALWAYS_INLINE bool holding_put(struct holding *holding, const struct device *device, bool is_placed)
{
	struct owner *owner = holding->object.owner;
	struct placement *placement = &placements[device->index];
	struct amount amount = amount_on(holding, device->index);
	bool was_reserved = holding->object.reserved_on == device->index + 1;

	if (was_reserved)
		owner_subtract(owner_twin(owner, &placement->unused), amount);
	if (was_reserved || !is_placed)
		holding->object.reserved_on = is_placed ? 0 : (uint8_t)(device->index + 1);
	if (is_placed)
		POKE(holding->placed, PEEK(holding->placed) | device->bit);
	owner_add(owner_twin(owner, is_placed ? &placement->placed : &placement->unused), amount);
	if (is_storage(holding))
		placement_note_rise(placement, owner->key.site, holding->bytes);
	return !was_reserved;
}

ALWAYS_INLINE void holding_leave_devices(struct holding *holding)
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

static ALWAYS_INLINE void move(struct holding *holding, struct owner *to)
{
	if (to == holding->object.owner)
		return;
	owner_pass(holding->object.owner, to, (struct amount){ 1, holding->small_bytes });
	move_accounts(holding, to);
	move_on_devices(holding, to);
	PUBLISH(holding->object.owner, to);
}

/* A peak that it has just set shows it as it is now. */
static ALWAYS_INLINE void renew_highs(const struct holding *holding)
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
static __attribute__((noinline)) void move_to_keeper(struct holding *holding)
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

ALWAYS_INLINE void holding_pin(struct holding *holding)
{
	move(holding, owner_variant(holding->object.owner, STATE_PINNED));
	find_keepers_from(holding->keeps.kept);
	renew_highs(holding);
}

void holding_retain(enum object_kind kind, const void *handle)
{
	struct holding *holding = (struct holding *)object_retain(kind, handle);

	if (!holding)
		return;
	lock_take(&owners_lock, RANK_OWNERS);
	count_live(kind, 1, counted_bytes(holding));
	move(holding, owner_variant(holding->object.owner, STATE_LIVE));
	if (holding->object.owner->key.pile)
		pile_restore(holding->object.owner->key.pile, counted_bytes(holding),
		             holding->object.reused);
	find_keepers_from(holding->keeps.kept);
	lock_drop(&owners_lock);
}

/* The program's last reference has gone. Gives whether nothing keeps it. */
static ALWAYS_INLINE bool give_up(enum object_kind kind, struct holding *holding)
{
	struct object *object = &holding->object;
	uint64_t bytes = counted_bytes(holding);

	lock_take(&owners_lock, RANK_OWNERS);

	bool is_kept = holding->keepers != NULL;

	count_live(kind, UINT64_MAX, bytes);
	if (object->retention)
		object_count_retention(object, NULL);
	if (object->owner->key.pile)
		pile_remove(object->owner->key.pile, 1, bytes, object->reused);
	if (is_kept) {
		move_to_keeper(holding);
		find_keepers_from(holding->keeps.kept);
	}
	lock_drop(&owners_lock);
	return !is_kept;
}

static SELDOM struct holding *displace(struct holding *stale)
{
	return give_up(stale->object.kind, stale) ? stale : NULL;
}

ALWAYS_INLINE void *holding_add(enum object_kind kind, size_t record_bytes, const void *handle,
                                struct creation *creation, struct holding *keeps, uint64_t bytes)
{
	struct pile *pile = creation->pile;
	struct object *stale = NULL;
	struct holding *holding = handle && creation->thread && layer_on()
	                                  ? object_add(kind, record_bytes, handle, &stale)
	                                  : NULL;

	creation->displaced = stale ? displace((struct holding *)stale) : NULL;
	if (!holding) {
		creation_abandon(creation);
		return NULL;
	}

	uint64_t followed_bytes = creation->scope.count ? creation_charge_followed(creation) : 0;

	holding->account = creation->account;
	holding->bytes = bytes == UINT64_MAX ? creation->bytes : bytes;
	holding->object.weight = 1;
	lock_take(&owners_lock, RANK_OWNERS);
	holding->object.serial = (uint32_t)PEEK(pile->created) + 1;
	PUBLISH(holding->object.owner, pile->owner);
	if (keeps)
		link_keeping(&holding->keeps, holding, keeps);
	bytes = counted_bytes(holding);
	add_small_bytes(holding, 1, excess(creation->bytes, followed_bytes));
	pile_add(pile, creation->thread, 1, bytes);
	POKE(object_counts[kind].created, PEEK(object_counts[kind].created) + 1);
	count_live(kind, 1, bytes);

	const struct holding *context = holding_context(holding);

	if (context)
		pile_note_context(pile, context->object.owner->key.pile, context->object.serial);
	lock_drop(&owners_lock);
	return holding;
}

ALWAYS_INLINE struct holding *holding_release(enum object_kind kind, const void *handle)
{
	struct table_shard *shard;

	if (!handle || !layer_on())
		return NULL;
	/* The last look at a pile before it shrinks. */
	objects_watch(kind, STEP_SMALL);

	struct holding *holding = object_lock(kind, handle, &shard);
	bool ends = holding && holding->object.references && !--holding->object.references &&
	            give_up(kind, holding);

	if (ends)
		table_unlink(shard, &holding->object.node);
	table_unlock(shard);
	return ends ? holding : NULL;
}

/* The caller has the lock. */
static inline struct holding *unlink_keeping(struct keeping *keeping)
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

ALWAYS_INLINE struct holding *holding_leave(struct holding *holding)
{
	INVARIANT(!holding->keepers && !PEEK(holding->placed));
	owner_subtract(holding->object.owner, (struct amount){ 1, holding->small_bytes });
	POKE(small_bytes, PEEK(small_bytes) - holding->small_bytes);
	if (holding->account)
		move_accounts(holding, owner_of_leftovers(holding->object.owner));
	return unlink_keeping(&holding->keeps);
}

ALWAYS_INLINE struct holding *holding_recycle(struct holding *holding, struct holding *kept)
{
	if (holding->account)
		accounts_close(holding->account);
	object_recycle(&holding->object);
	return unlisted(kept);
}

struct holding *holding_end(struct holding *holding)
{
	if (!holding)
		return NULL;
	lock_take(&owners_lock, RANK_OWNERS);

	struct holding *kept = holding_leave(holding);

	lock_drop(&owners_lock);
	return holding_recycle(holding, kept);
}
