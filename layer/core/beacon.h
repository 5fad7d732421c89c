/* This process's slot in the channel of `clqmem run`; see profile/channel.h. */
#pragma once

#include "profile/channel.h"

/* Any thread may store to it while the layer measures, and the command reads it once the process
 * has ended. Never NULL: without the command it is private memory. */
extern struct beacon *_Atomic beacon;

/* Maps the channel as the layer loads, which is before most programs give up their rights. */
void beacon_open(const char *folder);

/* Gives this process a slot. Called once, at its first context. */
void beacon_take(void);

/* The monitor's. Leaves the command a record that is meant for `path`; false if it cannot. */
bool beacon_keep_record(const char *path, const char *json, size_t length);
