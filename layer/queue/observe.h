/* How deep a queue is and how much it holds, from what has been counted and proven. Any thread. */
#pragma once

#include "queue/queue.h"

/* The most that any queue has held since the present phase began. */
extern _Atomic uint64_t phase_peak_held_bytes;

/* The caller of these two has the lock. */
struct levels queue_levels(const struct queue *queue);
/* Says that the driver has just told which command is the oldest that is pending. */
void queue_note_poll(struct queue *queue);

void queue_raise_peaks(struct queue *queue);
/* Takes the peaks, and has the monitor review the queue if it has grown by `step`. */
struct levels queue_observe(struct queue *queue, enum alarm_step step);
