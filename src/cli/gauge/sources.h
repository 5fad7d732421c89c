/* Where the system says what a process holds of a card. One thread at a time. */
#pragma once

#include "profile/gauge.h"

#include <sys/types.h>

/* `is_outermost`: this process's ids are the kernel's own, and no container's. */
struct gauge_reading nvml_read(const struct card_identity *card, pid_t pid, bool is_outermost);

/* `root` is "", or a folder that has a proc and a sys of the same form. */
struct gauge_reading drm_read(const char *root, const struct card_identity *card, pid_t pid,
                              bool is_outermost);
