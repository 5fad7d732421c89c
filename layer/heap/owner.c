#include "heap/owner.h"

#include "core/layer.h"
#include "os/clock.h"

struct lock owners_lock;
struct place host_place;
struct place counted_place;

/* A record lists 1,024 owners, so no more empty pairs than that are worth keeping. */
#define EMPTY_PAIRS_KEPT 1024
#define FEWEST_PAIRS_FOLDED 4096

static struct table_shard table;
static struct owner *newest;
static size_t record_count;
static size_t pair_count;
static atomic_bool has_news;
static uint64_t phase; /* 0 until the program names one */

static bool is_pair(const struct owner_key *key)
{
	return key->name || key->keeper || (key->state == STATE_RETAINED && key->site);
}

struct owner *owner_find(const struct owner_key *key)
{
	static struct owner stand_in = { .key.place = &counted_place };
	static uint64_t latest_id;
	uintptr_t hash = table_pair(key->site, key->pile) * 3 + table_pair(key->keeper, key->name);

	hash = table_hash(hash ^ (uintptr_t)key->place) +
	       2 * (key->cause * OWNER_STATES + key->state);
	HOLDS_LOCK(RANK_OWNERS);

	struct owner *owner = table_find(&table, hash * 2 | 1);

	if (owner)
		return owner;

	bool is_new = !table.spare;
	struct owner *older = is_new ? newest : ((struct owner *)table.spare)->older;

	owner = table_add(&table, hash * 2 | 1, sizeof *owner);
	if (!owner) {
		layer_out_of_memory();
		return &stand_in;
	}
	owner->key = *key;
	owner->high = key->place->highs;
	owner->older = older;
	owner->id = ++latest_id;
	newest = is_new ? owner : newest;
	record_count += is_new;
	pair_count += is_pair(key);
	return owner;
}

static SELDOM struct owner *find_like(const struct owner *owner, struct place *place,
                                      enum owner_state state)
{
	struct owner_key key = owner->key;

	key.place = place;
	key.state = state;
	key.keeper = state == STATE_KEPT ? key.keeper : NULL;
	return owner_find(&key);
}

ALWAYS_INLINE struct owner *owner_variant(struct owner *owner, enum owner_state state)
{
	struct owner **cached = &owner->variants[state % ARRAY_LENGTH(owner->variants)];

	if (!*cached || (*cached)->key.state != state)
		*cached = find_like(owner, &host_place, state);
	return *cached;
}

ALWAYS_INLINE struct owner *owner_twin(struct owner *owner, struct place *place)
{
	struct owner **twins = owner->twins;

	if (twins[0] && twins[0]->key.place == place)
		return twins[0];
	if (twins[1] && twins[1]->key.place == place)
		return twins[1];
	twins[1] = twins[0];
	return twins[0] = find_like(owner, place, owner->key.state);
}

/* Amounts may be negative, here and in the next. */
static ALWAYS_INLINE void change_alone(struct owner *owner, uint64_t count, uint64_t bytes)
{
	uint64_t highs = owner->key.place->highs;

	HOLDS_LOCK(RANK_OWNERS);
	if (__builtin_expect(owner->high != highs, false)) {
		owner->at_peak = owner->now;
		owner->high = highs;
	}
	owner->now.count += count;
	owner->now.bytes += bytes;
	INVARIANT(owner->now.bytes <= INT64_MAX || !layer_on());
	POKE(has_news, true);
}

static ALWAYS_INLINE void change(struct owner *owner, uint64_t count, uint64_t bytes)
{
	struct place *place = owner->key.place;

	change_alone(owner, count, bytes);
	if (__builtin_expect(owner->key.cause == OWNER_COMPILER, false))
		place->compiler_peak_bytes = max_u64(place->compiler_peak_bytes, owner->now.bytes);
	else
		POKE(place->bytes, PEEK(place->bytes) + bytes);
}

uint64_t owner_at_phase_peak(const struct owner *owner)
{
	const struct gain *gain = &owner->gain;

	if (gain->phase != phase)
		return 0;
	return gain->highs == owner->key.place->gain.highs ? gain->peak_bytes : gain->bytes;
}

/* The number of binary digits in the most that a record would show of it. */
static unsigned weight_class(const struct owner *owner)
{
	uint64_t bytes =
		owner_at_peak(owner).bytes | owner_at_phase_peak(owner) | owner->charted_bytes;

	return bytes ? 64 - (unsigned)__builtin_clzll(bytes) : 0;
}

static bool is_empty_pair(const struct owner *owner)
{
	return owner->id && is_pair(&owner->key) && !owner->now.count && !owner->now.bytes;
}

/* What it had at the peaks stays on its line. */
static void fold(struct owner *pair)
{
	struct owner_key key = pair->key;
	struct amount at_peak = owner_at_peak(pair);
	uint64_t phase_bytes = owner_at_phase_peak(pair);

	table_remove(&table, &pair->node);
	pair->id = 0;
	pair_count--;
	if (!at_peak.bytes && !phase_bytes)
		return;
	key.name = NULL;
	key.keeper = NULL;

	struct owner *plain = owner_find(&key);

	change_alone(plain, 0, 0);
	plain->at_peak.count += at_peak.count;
	plain->at_peak.bytes += at_peak.bytes;
	if (phase_bytes)
		plain->gain =
			(struct gain){ .phase = phase,
			               .bytes = plain->gain.phase == phase ? plain->gain.bytes : 0,
			               .peak_bytes = owner_at_phase_peak(plain) + phase_bytes,
			               .highs = key.place->gain.highs };
}

void owners_fold(void)
{
	static size_t most_pairs = FEWEST_PAIRS_FOLDED;
	size_t counts[65] = { 0 };
	unsigned lightest_kept = ARRAY_LENGTH(counts);

	if (pair_count < most_pairs)
		return;
	for (const struct owner *owner = newest; owner; owner = owner->older)
		counts[weight_class(owner)] += is_empty_pair(owner);
	for (size_t kept = 0;
	     lightest_kept > 1 && (kept += counts[lightest_kept - 1]) <= EMPTY_PAIRS_KEPT;)
		lightest_kept--;
	for (struct owner *owner = newest; owner; owner = owner->older) {
		memset(owner->variants, 0, sizeof owner->variants);
		memset(owner->twins, 0, sizeof owner->twins);
		if (is_empty_pair(owner) && weight_class(owner) < lightest_kept)
			fold(owner);
	}
	/* In proportion to the walk, so that each new pair pays for a constant part of it. */
	most_pairs = pair_count + max_u64(FEWEST_PAIRS_FOLDED, record_count / 4);
}

/* What a build leaves depends on the driver's cache, and would hide the rest of a phase's peak. */
static bool counts_as_gain(const struct owner *owner)
{
	return owner->key.cause != OWNER_PROGRAM && owner->key.cause != OWNER_DRIVER &&
	       owner->key.cause != OWNER_COMPILER;
}

/* For once a phase has begun. Gives how much of a loss was of what the phase had gained. */
static __attribute__((noinline)) uint64_t change_gain(struct owner *owner, uint64_t gained_bytes,
                                                      uint64_t lost_bytes)
{
	struct gain *whole = &owner->key.place->gain;
	struct gain *gain = &owner->gain;

	if (!counts_as_gain(owner))
		return 0;
	if (whole->phase != phase)
		*whole = (struct gain){ .phase = phase };
	if (gain->phase != phase)
		*gain = (struct gain){ .phase = phase };
	gain->peak_bytes = owner_at_phase_peak(owner);
	gain->highs = whole->highs;
	lost_bytes = min_u64(lost_bytes, gain->bytes);
	gain->bytes += gained_bytes - lost_bytes;
	whole->bytes += gained_bytes - lost_bytes;
	if (whole->bytes > whole->peak_bytes) {
		whole->peak_bytes = whole->bytes;
		whole->highs++;
	}
	return lost_bytes;
}

void owners_begin_phase(void)
{
	lock_take(&owners_lock, RANK_OWNERS);
	phase++;
	lock_drop(&owners_lock);
}

static __attribute__((noinline)) void raise_peak(struct place *place)
{
	if (place == &counted_place)
		return;
	POKE(place->peak_bytes, PEEK(place->bytes));
	place->peak_ns = clock_now_ns();
	place->highs++;
}

static ALWAYS_INLINE void add(struct owner *owner, struct amount amount, uint64_t gained_bytes)
{
	struct place *place = owner->key.place;

	change(owner, amount.count, amount.bytes);
	if (phase)
		change_gain(owner, gained_bytes, 0);
	if (PEEK(place->bytes) > PEEK(place->peak_bytes))
		raise_peak(place);
}

ALWAYS_INLINE void place_renew_high(struct place *place)
{
	if (phase && place->gain.bytes == place->gain.peak_bytes)
		place->gain.highs++;
	if (PEEK(place->bytes) == PEEK(place->peak_bytes))
		place->highs++;
}

ALWAYS_INLINE void owner_add(struct owner *owner, struct amount amount)
{
	struct place *place = owner->key.place;

	add(owner, amount, amount.bytes);
	/* An object is counted just after its storage, which may have set the peak. */
	if (!amount.bytes && PEEK(place->bytes) == PEEK(place->peak_bytes))
		place->highs++;
}

ALWAYS_INLINE void owner_subtract(struct owner *owner, struct amount amount)
{
	change(owner, -amount.count, -amount.bytes);
	if (phase)
		change_gain(owner, 0, amount.bytes);
}

void owner_move(struct owner *from, struct owner *to, struct amount amount)
{
	if (from == to || !(amount.count | amount.bytes))
		return;
	change(from, -amount.count, -amount.bytes);
	add(to, amount, phase ? change_gain(from, 0, amount.bytes) : 0);
}

ALWAYS_INLINE void owner_pass(struct owner *from, struct owner *to, struct amount amount)
{
	INVARIANT((from->key.place == to->key.place && from->key.cause == to->key.cause) ||
	          !layer_on());
	change_alone(from, -amount.count, -amount.bytes);
	change_alone(to, amount.count, amount.bytes);
	if (phase)
		change_gain(to, change_gain(from, 0, amount.bytes), 0);
}

void owner_count_sample(struct owner *owner, int sign, uint64_t weight, uint64_t bytes)
{
	change(owner, (uint64_t)sign * weight, (uint64_t)sign * weight * bytes);
	owner->variance += (uint64_t)sign * weight * (weight - 1);
}

struct owner *owner_of_line(struct place *place, enum cause cause, enum owner_state state,
                            const struct site *site)
{
	lock_take(&owners_lock, RANK_OWNERS);

	struct owner *owner = owner_find(&(struct owner_key){
		.place = place, .site = site, .cause = cause, .state = state });

	lock_drop(&owners_lock);
	return owner;
}

struct owner *owners_newest(size_t *count)
{
	HOLDS_LOCK(RANK_OWNERS);
	*count = record_count;
	return newest;
}

bool owners_take_news(void)
{
	return PEEK(has_news) && atomic_exchange(&has_news, false);
}
