#include "memory/history.h"

#include "base/top.h"
#include "object/placement.h"
#include "store/ring.h"

#include <string.h>

#define STAYS_MAX 8192
#define STEPS_MAX (2 * STAYS_MAX + DEVICES_COUNTED)
#define WAITS_MAX 8192
#define SITES_LISTED 256
#define WEIGHT_CLASSES (5 * 64 + 1)
/* With no more spare than this, the lightest stay will soon have to make room. */
#define FEW_SPARE 256

struct step {
	struct ring link;
	uint64_t most_bytes;
	struct stay *stay; /* NULL for a device's first */
};

struct stay {
	struct ring link;  /* among those of its weight */
	struct life *life; /* NULL once it has ended */
	struct stay *next; /* of the same life, or among the spare */
	struct step start;
	struct step end;
	struct profile_life row; /* its stamps are filled in at the end */
};

_Atomic uint64_t history_clock = 1;
_Atomic uint32_t traits_of_all;
_Atomic uint32_t traits_of_pointers;

/* Only the pages that are used take memory. */
static struct stay stays[STAYS_MAX];
static struct step first_steps[DEVICES_COUNTED];
static struct ring classes[WEIGHT_CLASSES];
static struct profile_wait waits[WAITS_MAX];
static struct stay *spare;
static size_t spare_count;
static size_t stay_count;
static size_t wait_count;
static unsigned lightest; /* the classes below it are empty */
static uint64_t dropped;
static uint64_t ended_at; /* the tick of the latest end */

static unsigned digits(uint64_t value)
{
	return 64 - (unsigned)__builtin_clzll(value | 1);
}

/* By size, and among similar sizes by length. One that has not ended may last the whole run. */
static unsigned weight_class(const struct stay *stay, uint64_t ticks)
{
	return 4 * digits(stay->row.bytes) + digits(ticks);
}

static void classify(struct stay *stay, unsigned class)
{
	ring_add(&classes[class], &stay->link);
	if (class < lightest)
		lightest = class;
}

static bool has_lighter(unsigned class)
{
	while (lightest < class && ring_is_empty(&classes[lightest]))
		lightest++;
	return lightest < class;
}

static void add_step(struct stay *stay, struct step *step)
{
	step->most_bytes = placement_bytes(&placements[stay->row.device]);
	step->stay = stay;
	ring_add(&first_steps[stay->row.device].link, &step->link);
}

static void merge_step(struct step *step)
{
	struct step *before = (struct step *)step->link.older;

	before->most_bytes = max_u64(before->most_bytes, step->most_bytes);
	ring_remove(&step->link);
}

/* For one that is in no class and no life, and has only its start among the steps. */
static void drop(struct stay *stay)
{
	merge_step(&stay->start);
	stay->life = NULL;
	stay->next = spare;
	spare = stay;
	spare_count++;
	dropped++;
}

/* Takes the newest of the lightest class. One that is still alive may have outgrown that. */
static struct stay *take_lightest(void)
{
	for (;;) {
		has_lighter(WEIGHT_CLASSES);

		struct stay *stay = (struct stay *)classes[lightest].older;
		unsigned class = stay->life ? weight_class(stay, PEEK(history_clock)) : lightest;

		ring_remove(&stay->link);
		if (class == lightest)
			return stay;
		classify(stay, class);
	}
}

static __attribute__((noinline)) void drop_lightest(void)
{
	struct stay *stay = take_lightest();

	if (stay->life) {
		struct stay **link = &stay->life->stays;

		while (*link != stay)
			link = &(*link)->next;
		*link = stay->next;
	} else {
		merge_step(&stay->end);
	}
	drop(stay);
}

ALWAYS_INLINE void history_arrive(struct life *life, size_t device, uint64_t bytes,
                                  const struct site *site)
{
	/* Several may come at the tick of one command, but none at that of an end. */
	uint64_t tick = ended_at < PEEK(history_clock) ? PEEK(history_clock) : history_advance();

	if (!bytes)
		return;
	if (!spare && stay_count == STAYS_MAX)
		drop_lightest();

	struct stay *stay = spare ? spare : &stays[stay_count++];

	/* To read a new page before writing it would take two faults, and interrupt every core. */
	if (spare) {
		spare = stay->next;
		spare_count--;
	}
	stay->row.device = device;
	stay->row.bytes = bytes;
	stay->row.site = site ? site->id : 0;
	stay->row.made = tick;
	stay->life = life;
	stay->next = life->stays;
	life->stays = stay;
	add_step(stay, &stay->start);
	classify(stay, weight_class(stay, tick));
}

static ALWAYS_INLINE void release_at(struct life *life, uint64_t tick)
{
	life->released = tick;
	life->last_queue = PEEK(life->uses.first.queue_id);
	life->last_command = PEEK(life->uses.first.last);
	if (PEEK(life->uses.others))
		life->traits |= LIFE_QUEUES;
}

ALWAYS_INLINE void history_release(struct life *life)
{
	release_at(life, history_advance());
}

static void tell(struct profile_life *row, const struct life *life, uint64_t ended)
{
	uint64_t stamp = PEEK(life->last_use);

	row->first_use = PEEK(life->first_use);
	row->first_read = PEEK(life->first_read);
	row->last_use = stamp >> STAMP_LINE_BITS;
	row->last_site = stamp % (1 << STAMP_LINE_BITS) / 2;
	row->released = life->released;
	row->ended = ended;
	row->queue = life->released ? life->last_queue : PEEK(life->uses.first.queue_id);
	row->command = life->released ? life->last_command : PEEK(life->uses.first.last);
	row->touched_bytes = min_u64(4 * KIB * PEEK(life->touched_pages), row->bytes);
	row->thread = PEEK(life->thread);
	row->traits = PEEK(life->traits) | (stamp % 2 ? LIFE_GUESSED : 0) |
	              (PEEK(life->open_maps) ? LIFE_UNSEEN : 0) |
	              (PEEK(life->uses.others) ? LIFE_QUEUES : 0);
}

void history_end(struct life *life)
{
	uint64_t tick = ended_at = history_advance();

	if (!life->released)
		release_at(life, tick);
	for (struct stay *stay = life->stays, *following; stay; stay = following) {
		unsigned class = weight_class(stay, tick - stay->row.made);

		following = stay->next;
		ring_remove(&stay->link);
		if (dropped && spare_count < FEW_SPARE && !has_lighter(class)) {
			drop(stay);
			continue;
		}
		tell(&stay->row, life, tick);
		stay->life = NULL;
		add_step(stay, &stay->end);
		classify(stay, class);
	}
}

/* Without a wait, a buffer seems to be idle only from a later one. That understates a saving. */
static SELDOM void thin_waits(void)
{
	wait_count /= 2;
	for (size_t i = 0; i < wait_count; i++)
		waits[i] = waits[2 * i + 1];
}

void history_note_wait(uint64_t queue, uint64_t commands, uint64_t time_ns)
{
	lock_take(&owners_lock, RANK_OWNERS);

	struct profile_wait *last = wait_count ? &waits[wait_count - 1] : NULL;

	/* Where nothing came or went between two waits, the second says all. */
	if (last && last->queue == queue && last->tick == PEEK(history_clock)) {
		commands = max_u64(commands, last->commands);
		wait_count--;
	}
	if (wait_count == WAITS_MAX)
		thin_waits();
	waits[wait_count++] = (struct profile_wait){ history_advance(), queue, commands, time_ns };
	lock_drop(&owners_lock);
}

void history_each_life(void (*visit)(struct life *life))
{
	lock_take(&owners_lock, RANK_OWNERS);
	for (size_t i = 0; i < stay_count; i++)
		if (stays[i].life)
			visit(stays[i].life);
	lock_drop(&owners_lock);
}

static uint64_t tick_of(const struct step *step)
{
	const struct stay *stay = step->stay;

	return !stay ? 0 : step == &stay->start ? stay->row.made : stay->row.ended;
}

/* One device's place among its steps. */
struct cursor {
	const struct step *step;
	uint64_t device;
	uint64_t listed_bytes;
	uint64_t floor_bytes;
};

static void describe_step(struct profile_history *history, struct cursor *at)
{
	const struct stay *stay = at->step->stay;

	if (stay && at->step == &stay->start) {
		struct profile_life *row = &history->lives[history->life_count++];

		*row = stay->row;
		if (stay->life)
			tell(row, stay->life, 0);
		row->traits |= PEEK(traits_of_all) |
		               (row->traits & LIFE_POINTER ? PEEK(traits_of_pointers) : 0);
		at->listed_bytes += row->bytes;
	} else if (stay) {
		at->listed_bytes -= stay->row.bytes;
	}

	uint64_t bytes = at->step->most_bytes - at->listed_bytes;

	if (bytes != at->floor_bytes)
		history->floors[history->floor_count++] =
			(struct profile_floor){ tick_of(at->step), at->device, bytes };
	at->floor_bytes = bytes;
}

/* Those of all devices, by tick. */
static void describe_steps(struct profile_history *history)
{
	struct cursor cursors[DEVICES_COUNTED];
	size_t count = 0;

	for (size_t i = 0; i < DEVICES_COUNTED; i++)
		if (first_steps[i].link.newer)
			cursors[count++] = (struct cursor){ &first_steps[i], i, 0, 0 };
	while (count) {
		struct cursor *at = cursors;

		for (size_t i = 1; i < count; i++)
			at = tick_of(cursors[i].step) < tick_of(at->step) ? &cursors[i] : at;
		describe_step(history, at);
		at->step = (const struct step *)at->step->link.newer;
		if (!at->step->stay)
			*at = cursors[--count];
	}
}

static void describe_sites(struct profile_history *history, struct arena *arena)
{
	size_t count = site_count();
	uint64_t *weights = arena_array(arena, count + 1, sizeof *weights);
	struct top top = top_start(arena, SITES_LISTED);

	for (size_t i = 0; weights && i < history->life_count; i++) {
		weights[history->lives[i].site] += history->lives[i].bytes;
		weights[history->lives[i].last_site] += history->lives[i].bytes;
	}
	for (size_t id = 1; weights && id <= count; id++)
		if (weights[id])
			top_offer(&top, site_with_id(id), weights[id]);
	top_sort(&top);
	history->sites = arena_array(arena, top.count, sizeof *history->sites);
	for (size_t i = 0; history->sites && i < top.count; i++)
		history->sites[history->site_count++].id = ((struct site *)top.items[i].item)->id;
}

void history_describe(struct profile_history *history, struct arena *arena)
{
	history->lives = arena_array(arena, STAYS_MAX, sizeof *history->lives);
	history->floors = arena_array(arena, STEPS_MAX, sizeof *history->floors);
	history->waits = arena_array(arena, WAITS_MAX, sizeof *history->waits);
	if (arena->failed)
		return;
	lock_take(&owners_lock, RANK_OWNERS);
	history->ticks = PEEK(history_clock);
	history->unlisted_lives = dropped;
	history->wait_count = wait_count;
	memcpy(history->waits, waits, wait_count * sizeof *waits);
	describe_steps(history);
	lock_drop(&owners_lock);
	describe_sites(history, arena);
}
