/* Where the layer's text goes: CLQMEM_LOG, or standard error. Any thread, holding no lock. */
#pragma once

#include "base/util.h"

/* A pattern, or "". Set once, before any hook can run. */
extern char log_path[];

/* Notes which file standard error is. Called once, before the others. */
void log_start(void);

/* Opens CLQMEM_LOG, for a time when that may be forbidden. */
void log_open_file(void);

void log_text(const char *text, size_t length);

/* One line that starts "clqmem: ", made printable. It allocates nothing. */
void log_line(const char *format, ...) PRINTF_LIKE(1, 2);

/* The same, for a thread that a signal may have interrupted while it held a lock. */
void log_last_line(const char *text);

/* Whether text goes to a terminal that wants colour. */
bool log_has_colour(void);
