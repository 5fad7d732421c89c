/* Starts and ends the layer's own threads, which take no signal and owe nothing to the program's
 * default attributes or to its limit on stacks. Any thread. */
#pragma once

#include "base/util.h"

#include <pthread.h>

/* The thread must name itself: naming another opens a file. */
bool spawn(pthread_t *thread, size_t stack_bytes, void *(*function)(void *));

/* Joins a thread that is about to end, so that leak checkers find nothing of it. */
void spawn_reap(pthread_t thread);
