/* What a process had launched when it died of a fault. Main thread only. */
#pragma once

#include "cli/launch/channel.h"
#include "cli/launch/child.h"
#include "cli/record/set.h"

/* Adds a finding to `record`, which is one of `set`, if a launch may have ended its process. Gives
 * whether it did. */
bool death_explain(struct record *record, const struct record_set *set, struct channel_slots slots,
                   const struct child_end *end);
