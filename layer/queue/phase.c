#include "queue/phase.h"

#include "base/sort.h"
#include "base/top.h"
#include "base/utf8.h"
#include "os/clock.h"
#include "queue/observe.h"
#include "queue/registry.h"

#include <string.h>

#define PHASES_LISTED 31
/* Names beyond this many are likely serial numbers, and share one row. */
#define PHASES_MAX 65536
#define MARKS_MAX 128
#define NAME_BYTES 64

_Atomic uint64_t phase_peak_rss_bytes;

struct entry {
	struct table_node node;
	struct entry *older;
	uint64_t serial;
	struct profile_phase phase;
	char name[NAME_BYTES];
};

static const char others[] = "(others)";

static struct lock lock;
static struct table_shard table;
static struct entry *newest;
static struct profile_phase_start marks[MARKS_MAX];
static atomic_size_t mark_count;
static struct profile_phase *current;
static uint64_t entered_ns;
static uint64_t commands_at_entry;

static void add_current(struct profile_phase *phase, uint64_t commands)
{
	phase->duration_ns += clock_now_ns() - entered_ns;
	phase->commands += excess(commands, commands_at_entry);
	phase->peak_held_bytes = max_u64(phase->peak_held_bytes, PEEK(phase_peak_held_bytes));
	phase->peak_rss_bytes = max_u64(phase->peak_rss_bytes, PEEK(phase_peak_rss_bytes));
}

/* NULL if memory runs out. */
static struct profile_phase *phase_named(const char *name)
{
	size_t length = utf8_whole_length(name, NAME_BYTES - 1);
	uintptr_t key = hash_bytes(HASH_START, name, length) | 1;
	struct entry *entry = table_find(&table, key);

	if (!entry && table.count >= PHASES_MAX) {
		name = others;
		length = strlen(others);
		entry = table_find(&table, key = 2);
	}
	if (!entry && (entry = table_add(&table, key, sizeof *entry))) {
		entry->phase.name = memcpy(entry->name, name, length);
		entry->serial = table.count;
		entry->older = newest;
		newest = entry;
	}
	return entry ? &entry->phase : NULL;
}

/* Also takes what each queue holds into the phase's peak. */
static uint64_t count_commands(void)
{
	struct queue_summary summary;
	uint64_t commands = 0;
	size_t count;

	queues_begin_survey();
	for (struct queue *queue = NULL; (queue = queues_next(queue));) {
		queue_summarize(queue, &summary);
		counter_raise(&phase_peak_held_bytes, summary.levels.held_bytes);
		commands += summary.levels.commands;
	}
	for (const struct queue_summary *folds = queues_folded(&count); count--;)
		commands += folds[count].levels.commands;
	queues_end_survey();
	return commands;
}

void phase_enter(const char *name)
{
	/* A short phase would otherwise end between two samples. */
	if (mark_count < MARKS_MAX)
		review_request();

	uint64_t commands = count_commands();

	lock_take(&lock, RANK_LIST);
	if (current)
		add_current(current, commands);
	current = phase_named(name);
	if (current)
		current->entered++;
	entered_ns = clock_now_ns();
	commands_at_entry = commands;
	POKE(phase_peak_held_bytes, 0);
	POKE(phase_peak_rss_bytes, 0);
	if (current && mark_count < MARKS_MAX)
		marks[mark_count++] = (struct profile_phase_start){ current->name, entered_ns };
	lock_drop(&lock);
	owners_begin_phase();
}

static void fold(struct profile_phase *into, const struct profile_phase *phase)
{
	into->entered += phase->entered;
	into->duration_ns += phase->duration_ns;
	into->commands += phase->commands;
	into->peak_held_bytes = max_u64(into->peak_held_bytes, phase->peak_held_bytes);
	into->peak_rss_bytes = max_u64(into->peak_rss_bytes, phase->peak_rss_bytes);
}

static uint64_t earliness(const void *item)
{
	return ~((const struct entry *)((const struct top_item *)item)->item)->serial;
}

/* Those that held most, and the present one, in order of arrival. */
static void list_phases(struct profile *profile, struct top *top, uint64_t commands)
{
	struct profile_phase rest = { .name = others };

	for (struct entry *entry = newest; entry; entry = entry->older) {
		const struct profile_phase *phase = &entry->phase;
		const struct entry *left_out =
			top_offer(top, entry,
		                  phase == current ? UINT64_MAX
		                                   : phase->peak_held_bytes + phase->commands + 1);

		if (left_out)
			fold(&rest, &left_out->phase);
	}
	sort_by_rank(top->items, top->count, sizeof *top->items, earliness);
	for (size_t i = 0; i < top->count; i++) {
		const struct entry *entry = top->items[i].item;

		profile->phases[profile->phase_count++] = entry->phase;
		if (&entry->phase == current)
			add_current(&profile->phases[i], commands);
	}
	if (rest.entered)
		profile->phases[profile->phase_count++] = rest;
}

void phases_describe(struct profile *profile, struct arena *arena)
{
	uint64_t commands = count_commands();
	struct top top = top_start(arena, PHASES_LISTED);

	profile->phases = arena_array(arena, PHASES_LISTED + 1, sizeof *profile->phases);
	lock_take(&lock, RANK_LIST);
	if (current && !arena->failed) {
		list_phases(profile, &top, commands);
		profile->process.phase = current->name;
		/* A mark never changes once it is counted. */
		profile->marks = marks;
		profile->mark_count = mark_count;
	}
	lock_drop(&lock);
}
