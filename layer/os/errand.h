/* Work that opens a descriptor must not do so in the program's table: another thread may count on
 * the lowest free number, or be about to dup2 onto it. So one thread of the layer has a table of
 * its own, and runs such errands for the others. */
#pragma once

#include "base/util.h"

/* For that thread, after files_leave_program. */
void errands_begin(void);
/* Sleeps until it is woken or `ns` have passed, and runs the errand that is waiting, if any. */
void errands_serve(uint64_t ns);
void errands_end(void);

/* The rest is for any thread. A wake that comes before errands_serve is not lost. */
void errands_wake(void);

/* Waits for `function` to be run. False if it was not, since that thread is absent or stuck. */
bool errand_run(void (*function)(void *), void *data);
