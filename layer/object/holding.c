#include "object/holding.h"

void (*_Atomic holding_linger)(struct holding *storage, const void *handle);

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

static bool is_view(const struct holding *holding)
{
	return holding->keeps && is_storage(holding->keeps);
}

static uint64_t counted_bytes(const struct holding *holding)
{
	return is_view(holding) ? 0 : holding->bytes;
}

static void start_keeping(struct holding *keeper, struct holding *kept)
{
	keeper->keeps = kept;
	keeper->link = &kept->first_keeper;
	keeper->next_keeper = kept->first_keeper;
	if (keeper->next_keeper)
		keeper->next_keeper->link = &keeper->next_keeper;
	kept->first_keeper = keeper;
}

void *holding_add(const struct object_class *class, const void *handle, struct creation *creation,
                  struct holding *keeps, uint64_t bytes)
{
	struct holding *holding =
		handle && creation->thread && layer_on() ? object_add(class, handle) : NULL;

	if (!holding) {
		creation_abandon(creation);
		return NULL;
	}

	struct pile *pile = creation->pile;
	uint64_t large_bytes = creation_charge_large(creation);

	holding->account = creation->account;
	holding->bytes = bytes == UINT64_MAX ? creation->bytes : bytes;
	holding->object.weight = 1;
	lock_take(&owners_lock, RANK_OWNERS);
	holding->object.serial = (uint32_t)PEEK(pile->created) + 1;
	holding->object.owner = pile->owner;
	if (keeps)
		start_keeping(holding, keeps);
	add_small_bytes(holding, 1, excess(creation->bytes, large_bytes));
	pile_add(pile, creation->thread, 1, counted_bytes(holding));
	lock_drop(&owners_lock);
	counter_add(&object_counts[class->kind].live_bytes, counted_bytes(holding));
	return holding;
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

/* Moves what it has on devices to `to`'s twins there, or with NULL takes that out. */
static void move_on_devices(const struct holding *holding, struct owner *to)
{
	struct owner *from = holding->object.owner;
	struct amount amount = { 1, holding->bytes };
	uint32_t placed = PEEK(holding->placed);
	size_t reserved_on = holding->object.reserved_on;

	while (placed || reserved_on) {
		struct place *place = reserved_on ? &placements[reserved_on - 1].unused
		                                  : &placements[__builtin_ctz(placed)].placed;
		struct owner *twin = owner_variant(from, place, from->key.state);

		if (to)
			owner_move(twin, owner_variant(to, place, to->key.state), amount);
		else
			owner_subtract(twin, amount);
		placed &= reserved_on ? placed : placed - 1;
		reserved_on = 0;
	}
}

static void put_on_device(struct holding *holding, const struct device *device, bool is_placed)
{
	struct owner *owner = holding->object.owner;
	struct placement *placement = &placements[device->index];
	struct amount amount = { 1, holding->bytes };
	size_t reserved_on = holding->object.reserved_on;

	if (reserved_on)
		owner_subtract(
			owner_variant(owner, &placements[reserved_on - 1].unused, owner->key.state),
			amount);
	holding->object.reserved_on = is_placed ? 0 : (uint8_t)(device->index + 1);
	POKE(holding->placed, PEEK(holding->placed) | (uint32_t)is_placed << device->index);
	owner_add(owner_variant(owner, is_placed ? &placement->placed : &placement->unused,
	                        owner->key.state),
	          amount);
	placement_note_rise(placement, owner->key.site, holding->bytes);
}

void holding_reserve(struct holding *holding, const struct device *device)
{
	if (device->index >= DEVICES_COUNTED)
		return;
	lock_take(&owners_lock, RANK_OWNERS);
	put_on_device(holding, device, false);
	lock_drop(&owners_lock);
}

void holding_place(struct holding *holding, const struct device *device)
{
	if (device->index >= DEVICES_COUNTED)
		return;
	lock_take(&owners_lock, RANK_OWNERS);
	if (!(PEEK(holding->placed) >> device->index & 1))
		put_on_device(holding, device, true);
	lock_drop(&owners_lock);
}

static void move(struct holding *holding, struct owner *to)
{
	if (to == holding->object.owner)
		return;
	owner_move(holding->object.owner, to, (struct amount){ 1, holding->small_bytes });
	if (holding->account)
		account_move(holding->account, to);
	move_on_devices(holding, to);
	holding->object.owner = to;
}

void holding_set_name(struct holding *holding, const char *name)
{
	lock_take(&owners_lock, RANK_OWNERS);
	owners_fold();

	struct owner_key key = holding->object.owner->key;

	key.name = name;
	move(holding, owner_find(&key));
	/* It was made before it was named, and a peak that it set would show it without its name.
	 */
	place_renew_high(&host_place);
	for (uint32_t placed = PEEK(holding->placed); placed; placed &= placed - 1)
		place_renew_high(&placements[__builtin_ctz(placed)].placed);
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
	const struct holding *keeper = holding->first_keeper;
	struct owner_key key = holding->object.owner->key;

	owners_fold();
	while (keeper && state_of(keeper) != STATE_LIVE)
		keeper = keeper->first_keeper;
	key.keeper = keeper ? keeper->object.owner->key.pile : NULL;
	key.state = STATE_KEPT;
	move(holding, owner_find(&key));
}

static void find_keepers_above(const struct holding *holding)
{
	for (struct holding *kept = holding->keeps; kept && state_of(kept) == STATE_KEPT;
	     kept = kept->keeps)
		move_to_keeper(kept);
}

void holding_pin(struct holding *holding)
{
	lock_take(&owners_lock, RANK_OWNERS);
	move(holding, owner_variant(holding->object.owner, &host_place, STATE_PINNED));
	find_keepers_above(holding);
	lock_drop(&owners_lock);
}

/* Gives what it was the last to keep, or NULL. */
static struct holding *end_one(struct holding *holding)
{
	struct holding *kept = holding->keeps;

	lock_take(&owners_lock, RANK_OWNERS);
	INVARIANT(!holding->first_keeper);
	move_on_devices(holding, NULL);
	owner_subtract(holding->object.owner, (struct amount){ 1, holding->small_bytes });
	POKE(small_bytes, PEEK(small_bytes) - holding->small_bytes);
	if (holding->account)
		account_move(holding->account,
		             owner_variant(holding->object.owner, &host_place, STATE_LEFT));
	if (kept) {
		*holding->link = holding->next_keeper;
		if (holding->next_keeper)
			holding->next_keeper->link = holding->link;
		if (kept->first_keeper || state_of(kept) != STATE_KEPT) {
			find_keepers_above(holding);
			kept = NULL;
		}
	}
	lock_drop(&owners_lock);
	account_close(holding->account);
	object_recycle(&holding->object);
	return kept;
}

static void end_unkept(struct holding *holding, const void *handle)
{
	while (holding && (!is_storage(holding) || is_view(holding)))
		holding = end_one(holding);
	if (holding)
		holding_linger(holding, handle);
}

void holding_end(struct holding *holding)
{
	end_unkept(end_one(holding), NULL);
}

void holding_release(struct object *object, const void *handle)
{
	struct holding *holding = (struct holding *)object;

	counter_subtract(&object_counts[object->kind].live_bytes, counted_bytes(holding));
	lock_take(&owners_lock, RANK_OWNERS);

	bool is_kept = holding->first_keeper != NULL;

	if (object->owner->key.pile)
		pile_remove(object->owner->key.pile, 1, counted_bytes(holding), object->reused);
	if (is_kept) {
		move_to_keeper(holding);
		find_keepers_above(holding);
	}
	lock_drop(&owners_lock);
	if (!is_kept)
		end_unkept(holding, handle);
}
