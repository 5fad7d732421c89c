#include "memory/history.h"

#include "base/top.h"
#include "object/placement.h"

#include <string.h>

#define STAYS_MAX 8192
#define STEPS_MAX (2 * STAYS_MAX + DEVICES_COUNTED)
#define WAITS_MAX 8192
#define SITES_LISTED 256
#define WEIGHT_CLASSES (5 * 64 + 1)

struct stay {
	struct profile_life
		row;       /* its stamps are filled in at the end; 0 bytes while it is spare */
	struct life *life; /* NULL once it has ended */
	struct stay *next; /* of the same life, or among the spare */
};

struct step {
	uint64_t tick;
	uint64_t most_bytes;
	struct stay *stay; /* NULL for a device's first */
	size_t device;
};

_Atomic uint64_t history_clock = 1;
_Atomic uint32_t traits_of_all;
_Atomic uint32_t traits_of_pointers;

/* Only the pages that are used take memory. */
static struct stay stays[STAYS_MAX];
static struct step steps[STEPS_MAX];
static struct profile_wait waits[WAITS_MAX];
static struct step *latest[DEVICES_COUNTED];
static struct stay *spare;
static size_t stay_count;
static size_t step_count;
static size_t wait_count;
static uint64_t dropped;
static uint64_t ended_at; /* the tick of the latest end */

static unsigned digits(uint64_t value)
{
	return 64 - (unsigned)__builtin_clzll(value | 1);
}

/* By size, and among similar sizes by length. One that has not ended may last the whole run. */
static unsigned weight_class(const struct stay *stay)
{
	return 4 * digits(stay->row.bytes) +
	       digits(stay->life ? PEEK(history_clock) : stay->row.ended - stay->row.made);
}

static void drop(struct stay *stay)
{
	for (struct stay **link = stay->life ? &stay->life->stays : NULL; link;
	     link = &(*link)->next) {
		if (*link == stay) {
			*link = stay->next;
			break;
		}
	}
	stay->row.bytes = 0;
	stay->next = spare;
	spare = stay;
	dropped++;
}

static void merge_steps(void)
{
	size_t kept = 0;

	for (size_t i = 0; i < step_count; i++) {
		struct step step = steps[i];

		if (step.stay && !step.stay->row.bytes) {
			latest[step.device]->most_bytes =
				max_u64(latest[step.device]->most_bytes, step.most_bytes);
		} else {
			steps[kept] = step;
			latest[step.device] = &steps[kept++];
		}
	}
	step_count = kept;
}

static SELDOM void drop_lightest_quarter(void)
{
	size_t counts[WEIGHT_CLASSES] = { 0 };
	size_t ties = STAYS_MAX / 4;
	unsigned last = 0;

	for (size_t i = 0; i < STAYS_MAX; i++)
		counts[weight_class(&stays[i])]++;
	while (counts[last] < ties)
		ties -= counts[last++];
	for (size_t i = STAYS_MAX; i-- > 0;) {
		unsigned class = weight_class(&stays[i]);

		if (class < last || (class == last && ties && ties--))
			drop(&stays[i]);
	}
	merge_steps();
}

static void add_step(struct stay *stay, size_t device, uint64_t tick)
{
	steps[step_count] = (struct step){ tick, stay ? placement_bytes(&placements[device]) : 0,
		                           stay, device };
	latest[device] = &steps[step_count++];
}

void history_arrive(struct life *life, size_t device, uint64_t bytes, const struct site *site)
{
	/* Several may come at the tick of one command, but none at that of an end. */
	uint64_t tick = ended_at < PEEK(history_clock) ? PEEK(history_clock) : history_advance();

	if (!bytes)
		return;
	if (!latest[device])
		add_step(NULL, device, 0);
	if (!spare && stay_count == STAYS_MAX)
		drop_lightest_quarter();

	struct stay *stay = spare ? spare : &stays[stay_count++];

	spare = stay->next;
	stay->row.device = device;
	stay->row.bytes = bytes;
	stay->row.site = site ? site->id : 0;
	stay->row.made = tick;
	stay->life = life;
	stay->next = life->stays;
	life->stays = stay;
	add_step(stay, device, tick);
}

static void release_at(struct life *life, uint64_t tick)
{
	life->released = tick;
	life->last_queue = PEEK(life->uses.first.queue_id);
	life->last_command = PEEK(life->uses.first.last);
	if (PEEK(life->uses.others))
		life->traits |= LIFE_QUEUES;
}

void history_release(struct life *life)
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
	for (struct stay *stay = life->stays; stay; stay = stay->next) {
		tell(&stay->row, life, tick);
		stay->life = NULL;
		add_step(stay, stay->row.device, tick);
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
		if (stays[i].row.bytes && stays[i].life)
			visit(stays[i].life);
	lock_drop(&owners_lock);
}

static void describe_steps(struct profile_history *history)
{
	uint64_t listed_bytes[DEVICES_COUNTED] = { 0 };
	uint64_t floor_bytes[DEVICES_COUNTED] = { 0 };

	for (const struct step *step = steps; step < steps + step_count; step++) {
		const struct stay *stay = step->stay;

		if (stay && step->tick == stay->row.made) {
			struct profile_life *row = &history->lives[history->life_count++];

			*row = stay->row;
			if (stay->life)
				tell(row, stay->life, 0);
			row->traits |= PEEK(traits_of_all) |
			               (row->traits & LIFE_POINTER ? PEEK(traits_of_pointers) : 0);
			listed_bytes[step->device] += row->bytes;
		} else if (stay) {
			listed_bytes[step->device] -= stay->row.bytes;
		}

		uint64_t bytes = step->most_bytes - listed_bytes[step->device];

		if (bytes != floor_bytes[step->device])
			history->floors[history->floor_count++] =
				(struct profile_floor){ step->tick, step->device, bytes };
		floor_bytes[step->device] = bytes;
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
