/* CPython's encodings of lines and of text. Any thread. */
#pragma once

#include "base/util.h"

/* The line of the instruction at the byte `offset`, by a code object's table; 0 if it has none. */
uint64_t python_decode_line(unsigned minor, const uint8_t *table, size_t bytes, int first_line,
                            size_t offset);

/* Writes characters of `width` bytes each as UTF-8. Gives the bytes written, with the terminator,
 * or 0 where they do not fit. */
size_t python_decode_text(const void *characters, size_t length, size_t width, char *out,
                          size_t room);
