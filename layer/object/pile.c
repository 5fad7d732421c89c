#include "object/pile.h"

#include "os/clock.h"
#include "stack/site.h"

#define SMALLEST_BURST 8

struct entry {
	struct table_node node;
	struct pile pile;
};

static struct table_shard table;
static struct pile *_Atomic newest;
static _Atomic uint64_t launches;
static _Atomic uint64_t waits;
static _Atomic uint64_t reads;

void work_publish(struct thread *thread)
{
	if (thread && thread->launches) {
		counter_add(&launches, thread->launches);
		thread->launches = 0;
	}
}

void work_note_wait(struct thread *thread)
{
	work_publish(thread);
	counter_add(&waits, 1);
}

void work_note_read(void)
{
	counter_add(&reads, 1);
}

uint64_t work_launches(void)
{
	return PEEK(launches);
}

static uintptr_t key_of(enum object_kind kind, enum cause cause, const struct site *site)
{
	return ((uintptr_t)site * OBJECT_KINDS + kind) * OWNER_CAUSES + cause + 1;
}

uint64_t pile_most_events(const struct site *site)
{
	const struct entry *entry = table_find(&table, key_of(OBJECT_EVENT, OWNER_EVENT, site));

	return entry ? entry->pile.peak_live : 0;
}

struct pile *pile_find(enum object_kind kind, enum cause cause, const struct site *site)
{
	uintptr_t key = key_of(kind, cause, site);
	struct entry *entry = table_find(&table, key);

	if (entry)
		return &entry->pile;
	entry = table_add(&table, key, sizeof *entry);
	if (!entry)
		return NULL;

	struct pile *pile = &entry->pile;

	pile->kind = kind;
	pile->owner = owner_find(&(struct owner_key){
		.place = kind == OBJECT_EVENT ? &counted_place : &host_place,
		.site = site,
		.pile = pile,
		.cause = cause,
	});
	pile->first_ns = clock_now_ns();
	pile->older = newest;
	newest = pile;
	return pile;
}

static SELDOM struct pile *find_for_line(enum object_kind kind, enum cause cause, struct site *site)
{
	lock_take(&owners_lock, RANK_OWNERS);

	struct pile *pile = pile_find(kind, cause, site);

	lock_drop(&owners_lock);
	PUBLISH(site->pile, pile);
	return pile;
}

ALWAYS_INLINE struct pile *pile_of_line(enum object_kind kind, enum cause cause, struct site *site)
{
	struct pile *pile = atomic_load_explicit(&site->pile, memory_order_acquire);

	return pile && pile->kind == kind && pile->owner->key.cause == cause
	               ? pile
	               : find_for_line(kind, cause, site);
}

struct pile *piles_newest(void)
{
	return newest;
}

/* Small storage is quick to make, and a clock would add much to that. */
#define TIMED_BYTES (64 * KIB)
#define TIMED_PERIOD 31

static void note_size(struct pile *pile, uint64_t bytes)
{
	size_t at = 0;

	while (at < PILE_SIZES && pile->sizes[at] != bytes)
		at++;
	pile->created_bytes += bytes;
	if (at < PILE_SIZES)
		pile->repeats++;
	else
		pile->sizes[(PEEK(pile->created) - pile->repeats) % PILE_SIZES] = bytes;
	POKE(pile->handling_weight, !pile->repeats || PEEK(pile->created) == PEEK(pile->live) ? 0
	                            : bytes >= TIMED_BYTES                                    ? 1
	                            : pile->repeats % TIMED_PERIOD                            ? 0
	                                                           : TIMED_PERIOD);
}

void pile_note_handling(struct handling handling)
{
	struct pile *pile = handling.pile;
	uint64_t now_ns = clock_now_ns();

	counter_add(&pile->handling_ns, PEEK(pile->handling_weight) * (now_ns - handling.start_ns));
	POKE(pile->last_handled_ns, now_ns);
	if (!PEEK(pile->first_handled_ns))
		POKE(pile->first_handled_ns, handling.start_ns);
}

ALWAYS_INLINE void pile_add(struct pile *pile, const struct thread *thread, uint64_t count,
                            uint64_t bytes)
{
	struct work now = { PEEK(launches) + thread->launches, PEEK(waits), PEEK(reads) };
	uint64_t live = PEEK(pile->live);

	if (PEEK(pile->created)) {
		pile->amid.launches += now.launches > pile->latest.launches ? count : 0;
		pile->amid.waits += now.waits > pile->latest.waits ? count : 0;
		pile->amid.reads += now.reads > pile->latest.reads ? count : 0;
	} else {
		pile->launches_at_first = now.launches;
	}
	if (bytes && kind_is_storage(pile->kind))
		note_size(pile, bytes);
	pile->latest = now;
	pile->bursts += pile->releases_in_a_row >= max_u64(SMALLEST_BURST, live);
	pile->releases_in_a_row = 0;
	POKE(pile->created, PEEK(pile->created) + count);
	POKE(pile->live, live + count);
	pile->live_bytes += count * bytes;
	pile->peak_bytes =
		max_u64(pile->peak_bytes, max_u64(pile->live_bytes, pile->owner->now.bytes));
	if (live + count > pile->peak_live) {
		pile->peak_live = live + count;
		pile->created_at_peak = PEEK(pile->created);
		pile->launches_at_peak = now.launches;
		pile->peak_ns = clock_now_ns();
	}
}

void pile_remove(struct pile *pile, uint64_t count, uint64_t bytes, bool was_reused)
{
	POKE(pile->live, PEEK(pile->live) - count);
	pile->live_bytes -= count * bytes;
	pile->reused -= was_reused;
	pile->releases_in_a_row += count;
}

void pile_restore(struct pile *pile, uint64_t bytes, bool was_reused)
{
	POKE(pile->live, PEEK(pile->live) + 1);
	pile->live_bytes += bytes;
	pile->reused += was_reused;
	pile->releases_in_a_row = excess(pile->releases_in_a_row, 1);
}

void pile_note_context(struct pile *pile, struct pile *context, uint32_t serial)
{
	if (context == pile->context && serial <= pile->context_serial)
		return;
	pile->contexts = context == pile->context ? pile->contexts + 1 : 1;
	pile->context = context;
	pile->context_serial = serial;
}

void pile_note_reuse(struct pile *pile)
{
	pile->reused++;
	pile->ever_reused++;
}

void pile_note_cached(struct pile *pile)
{
	pile->cached++;
}
