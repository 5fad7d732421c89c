/* Asks the kernel about an address, so that a bad one cannot fault. Any thread. */
#pragma once

#include "base/util.h"

/* Whether the eight bytes at `address` can be read. */
bool probe_readable(const void *address);

/* Whether a write to the word would fault. It is left as it is. */
bool probe_read_only(uint32_t *word);
