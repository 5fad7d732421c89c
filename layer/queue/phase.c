#include "queue/phase.h"

#include "os/clock.h"
#include "queue/observe.h"
#include "queue/registry.h"

#include <stdio.h>
#include <string.h>

#define PHASES_MAX 32
#define MARKS_MAX 128
#define NAME_BYTES 64

_Atomic uint64_t phase_peak_rss_bytes;

static struct lock lock;
static char names[PHASES_MAX][NAME_BYTES];
static struct profile_phase phases[PHASES_MAX];
static size_t phase_count;
static struct profile_mark marks[MARKS_MAX];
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

/* The last place is shared by all the names that came too late. */
static struct profile_phase *phase_named(const char *name)
{
	size_t index = 0;

	while (index < phase_count && strncmp(names[index], name, NAME_BYTES - 1) != 0)
		index++;
	index = min_u64(index, PHASES_MAX - 1);
	if (index == phase_count) {
		snprintf(names[index], NAME_BYTES, "%s",
		         index < PHASES_MAX - 1 ? name : "(others)");
		phases[phase_count++].name = names[index];
	}
	return &phases[index];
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
	current->entered++;
	entered_ns = clock_now_ns();
	commands_at_entry = commands;
	POKE(phase_peak_held_bytes, 0);
	POKE(phase_peak_rss_bytes, 0);
	if (mark_count < MARKS_MAX)
		marks[mark_count++] = (struct profile_mark){ current->name, entered_ns };
	lock_drop(&lock);
}

void phases_describe(struct profile *profile, struct arena *arena)
{
	uint64_t commands = count_commands();

	profile->phases = arena_array(arena, PHASES_MAX, sizeof *phases);
	lock_take(&lock, RANK_LIST);
	if (current && profile->phases) {
		memcpy(profile->phases, phases, sizeof phases);
		add_current(&profile->phases[current - phases], commands);
		profile->phase_count = phase_count;
		profile->process.phase = current->name;
		/* A mark never changes once it is counted. */
		profile->marks = marks;
		profile->mark_count = mark_count;
	}
	lock_drop(&lock);
}
