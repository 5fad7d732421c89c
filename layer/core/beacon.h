/* This process's slot in the channel of `clqmem run`; see profile/channel.h. */
#pragma once

#include "base/strbuf.h"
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

bool beacon_is_shared(void);

/* Gives whether the command has answered in time. One that is late is not asked again until it has.
 * One thread at a time for each question. */
bool beacon_ask(enum question question, uint64_t deadline_ns);

/* The monitor's. Has the command word a record of one finding, with its source lines, and appends
 * that. */
bool beacon_word_finding(struct strbuf *text, const struct strbuf *json, bool has_colour,
                         bool is_verbose);
