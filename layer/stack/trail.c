#include "stack/trail.h"

#include "stack/stamp.h"
#include "store/pool.h"

#define FEWEST_WALKS 64

static void forget(struct trails *trails)
{
	memset(trails, 0, offsetof(struct trails, room));
}

/* Those of the record's last thread were of another stack. */
void trails_note_walk(struct thread *thread)
{
	if (++thread->walks != FEWEST_WALKS)
		return;
	if (thread->trails)
		forget(thread->trails);
	else
		thread->trails = lasting_take(sizeof *thread->trails);
	trails_give_back(thread, thread->trails);
}

/* The words go first: only a module that the stack still returns into is sure to stay loaded. */
static bool holds(const struct trail *trail, uintptr_t frame)
{
	const struct reading *modules = trail ? trail_match(trail, frame) : NULL;

	for (size_t i = 0; modules && i < trail->module_count; i++)
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		if (stamp_at((const void *)modules[i].address).value != modules[i].value)
			return false;
	return modules != NULL;
}

static struct trail *pass_to(struct trail **latest, struct trail *trail)
{
	struct trail *before = *latest;

	if (before && before->next[0] != trail) {
		before->next[1] = before->next[0];
		before->next[0] = trail;
	}
	return *latest = trail;
}

struct trail *trails_follow(struct trail **latest, uintptr_t frame)
{
	for (size_t i = 0; *latest && i < ARRAY_LENGTH((*latest)->next); i++)
		if (holds((*latest)->next[i], frame))
			return pass_to(latest, (*latest)->next[i]);
	return NULL;
}

static struct trail *unused(struct trails *trails)
{
	return (struct trail *)(trails->room + trails->used_bytes);
}

struct reading *trails_begin(struct trails *trails, size_t most)
{
	size_t words = READINGS_PER_FRAME * (most + 1) + READINGS_MODULES;

	if (trails->used_bytes + sizeof(struct trail) + words * sizeof(struct reading) >
	    sizeof trails->room)
		forget(trails);
	return unused(trails)->words;
}

/* What lies below its frame is the walk's own, and the same each time. NULL if the walk has left
 * the thread's stack. */
static struct trail *keep(struct trails *trails, const struct readings *readings,
                          const struct trail *result)
{
	struct trail *trail = unused(trails);
	struct reading *word = trail->words;

	if (!window_is_own(result->frame))
		return NULL;
	for (size_t i = 0; i < readings->word_count; i++) {
		uintptr_t address = readings->words[i].address;

		if (address >= result->frame && !window_is_own(address))
			return NULL;
		if (address >= result->frame)
			*word++ = (struct reading){ address, stack_word(address) };
	}
	*trail = *result;
	*word++ = (struct reading){ (uintptr_t)&trail->frame, 0 };
	for (; trail->module_count < readings->module_count; trail->module_count++)
		*word++ = readings->modules[trail->module_count];
	trails->used_bytes = (size_t)((char *)word - trails->room);
	return trail;
}

void trails_end(struct trails *trails, struct trail **latest, const struct readings *readings,
                const struct trail *result)
{
	struct trail **known = &trails->by_hash[result->hash % TRAIL_HASHES];

	if (!readings->are_whole)
		return;
	if (!holds(*known, result->frame))
		*known = keep(trails, readings, result);
	if (*known)
		pass_to(latest, *known);
}
