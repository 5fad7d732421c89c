/* What the stand-ins share: settings, the device's clock and threads, and the counts that tests
 * read. Any thread may call these. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#define DEVICE_SECOND_NS UINT64_C(1000000000)

uint64_t device_setting(const char *name, uint64_t otherwise);
uint64_t device_now_ns(void);

/* Starts a thread that plays hardware, and so takes none of the program's signals. */
pthread_t device_start_thread(void *(*run)(void *), void *argument);

/* Takes a kernel's time, and counts it. `*busy_until_ns` is when the engine's last kernel ended,
 * or 0 after a pause: kernels that follow one another do not add up the delays in waking. */
void device_run_kernel(uint64_t *busy_until_ns);

void device_count_submission(void);
void device_count_object(int64_t change_bytes, bool on_host);

void device_note_unanswered(const char *what, uint64_t number);

/* Ends the process, where going on would make a test's figures false. */
_Noreturn void device_fail(const char *why);
