/* Time and sleep. None of these is a cancellation point, or changes errno. Any thread. */
#pragma once

#include "base/util.h"

#include <stdatomic.h>

/* Makes this moment time 0. Called once, before the others. */
void clock_start(void);

/* Since clock_start; never 0. */
uint64_t clock_now_ns(void);
uint64_t clock_started_unix_ms(void);

/* The CPU time of the calling thread, and of all. Each is a system call. */
uint64_t clock_thread_cpu_ns(void);
uint64_t clock_process_cpu_ns(void);

void clock_sleep(uint64_t ns);

/* Sleeps while `word` holds `value`, for at most `ns`; it may wake early. */
void clock_wait(atomic_uint *word, unsigned value, uint64_t ns);
void clock_wake(atomic_uint *word);

/* The same, for a word that another process has mapped too. */
void clock_wait_shared(atomic_uint *word, unsigned value, uint64_t ns);
void clock_wake_shared(atomic_uint *word);
