/* The program's standard error. A thread of the layer, which shares the program's descriptors and
 * opens none, does the writing, so that a full pipe holds up nobody else. */
#pragma once

#include "base/util.h"

/* Notes which file standard error is. Called once, before the others. */
void stderr_start(void);

/* Any thread. It waits for the text to go out, but never for long; text may then come late, or be
 * lost. */
void stderr_write(const char *text, size_t length);
/* On this thread and with no lock, ahead of any text that waits. */
void stderr_write_here(const char *text, size_t length);
bool stderr_is_terminal(void);

/* Text is kept for stderr_serve from now on. */
void stderr_open(void);

/* Writes until stderr_close, and then what is left, unless nobody reads it. */
void stderr_serve(void);
void stderr_close(void);
