/* Trails: a walk of the stack depends only on the words that it reads, and on the modules that it
 * passes. Where those are all as they were, so is its result, and comparing them takes a tenth of
 * the time. Each thread keeps a few, of walks that stayed within its own stack. */
#pragma once

#include "core/thread.h"
#include "stack/stamp.h"
#include "stack/window.h"

/* These three take NULL too. The first is for a walk that no trail can stand for. */
static inline void trail_spoil(struct trail *trail)
{
	if (trail)
		trail->frame = 0;
}

/* What lies below the trail's frame is the walk's own, and the same each time. */
static inline void trail_add_word(struct trail *trail, uintptr_t address)
{
	if (!trail || !trail->frame || address < trail->frame)
		return;
	if (trail->word_count == TRAIL_WORDS || !window_is_own(address))
		trail_spoil(trail);
	else
		trail->words[trail->word_count++] =
			(struct trail_word){ address, stack_word(address) };
}

static inline void trail_add_module(struct trail *trail, uintptr_t address, uint64_t stamp)
{
	if (trail && trail->module_count < TRAIL_MODULES)
		trail->modules[trail->module_count++] = (struct trail_word){ address, stamp };
	else
		trail_spoil(trail);
}

static inline void trail_begin(struct trail *trail, uintptr_t frame)
{
	trail->frame = window_is_own(frame) ? frame : 0;
	trail->word_count = trail->module_count = 0;
}

/* A word that never matches ends the list. */
static inline void trail_end(struct trail *trail, struct site *site, uint64_t hash)
{
	trail->words[trail->word_count] = (struct trail_word){ (uintptr_t)&trail->frame, 0 };
	trail->site = site;
	trail->hash = hash;
}

static ALWAYS_INLINE bool trail_holds_words(const struct trail *trail, uintptr_t frame)
{
	const struct trail_word *word = trail->words;

	if (trail->frame != frame)
		return false;
	while (stack_word(word->address) == word->value)
		word++;
	return word->address == (uintptr_t)&trail->frame;
}

/* The words go first: only a module that the stack still returns into is sure to stay loaded. */
static inline bool trail_holds(const struct trail *trail, uintptr_t frame)
{
	bool holds = trail_holds_words(trail, frame);

	for (unsigned i = 0; holds && i < trail->module_count; i++)
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		holds = stamp_at((const void *)trail->modules[i].address).value ==
		        trail->modules[i].value;
	return holds;
}
