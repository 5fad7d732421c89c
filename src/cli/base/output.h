/* Where a subcommand's result goes. A path that is NULL or "-" is standard output. Each function
 * that gives an exit code has printed what went wrong. Main thread only. */
#pragma once

#include "base/strbuf.h"

/* Writes `text` and releases it. A file is replaced only once the new one is whole, so a failed
 * write leaves the old one as it was; a device or a pipe is written in place. */
int output_finish(const char *path, struct strbuf *text);

/* The same, but it prints nothing, and gives 0 or an errno value. */
int output_try(const char *path, struct strbuf *text);

/* Writes to standard output. */
int output_print(const char *text);

/* Fails where `path` is one of the `count` files in `inputs`, by whatever name. */
int output_spare_inputs(const char *path, char *const *inputs, size_t count);

bool output_is_standard(const char *path);

/* Whether `descriptor` is a terminal that shows colour, and NO_COLOR is not set. */
bool output_wants_colour(int descriptor);
