/* Values as people type them, in settings and in flags, whatever the locale. Each function gives
 * NULL on success, or else what is wrong, and then leaves the value alone. Any thread. */
#pragma once

#include "base/util.h"

/* 65536, 64M, 64mb, 1.5 GiB. Units are powers of 1024. */
const char *parse_size(const char *text, uint64_t *bytes);

/* 8192, 8,192 or 8_192. */
const char *parse_count(const char *text, uint64_t *count);

/* 1 or 0, yes or no, on or off, true or false. */
const char *parse_switch(const char *text, bool *on);
