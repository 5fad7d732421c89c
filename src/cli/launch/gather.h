/* The records of a run, once its program has ended. Main thread only. */
#pragma once

#include "cli/launch/child.h"
#include "cli/launch/session.h"
#include "cli/record/set.h"

/* Loads the records that this run wrote or left in the channel, and no file left by another. Each
 * learns how its process ended, and is saved if that or the channel has changed it. `end` may be
 * NULL. Gives a sentence for each record that is lacking, or that could not be saved; the latter is
 * marked with `error`. */
struct strings gather_records(struct arena *arena, const struct session *session,
                              const struct child_end *end, struct record_set *set);
