/* Keeps the record abreast of a program that may end with no word: by a bare exit_group as in Go,
 * by exec, or by a signal. Where its work may be over, the program waits for the record to be
 * written, as far as that stays a small part of the run. The beacon counts what a record may lack.
 * Any thread, holding no lock. */
#pragma once

#include "base/util.h"

void coverage_note_queue(void);

/* `commands` are those of the queue that no earlier call has told of. */
void coverage_note_wait(uint64_t commands);
void coverage_note_queue_end(uint64_t commands);
void coverage_note_context_end(void);

/* The monitor's, before it takes a sample: whether a record is wanted of it. A review that nobody
 * waits for makes up for one that was refused, once no queue is left. */
bool coverage_take_request(bool is_tick);
