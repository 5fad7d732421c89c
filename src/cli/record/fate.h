/* What has become of a record's process since it was written. Any thread. */
#pragma once

#include "cli/record/record.h"

/* Whether its process id is one that this process can look up. */
bool fate_is_visible(const struct record *record);
bool fate_is_gone(uint64_t pid);

/* Notes in the profile that the process has ended, if that can be seen from here. */
void fate_look_up(struct record *record);

/* record_load, and then that. */
bool fate_load(struct record *record, const char *path);
