/* Figures as people read them, whatever the program's locale. The macros give a string that
 * lasts to the end of the enclosing block. Any thread. */
#pragma once

#include "base/util.h"

#define FORMAT_BYTES 32

#define COUNT(count) format_count((char[FORMAT_BYTES]){ 0 }, count)     /* 56,000 */
#define SIZE(bytes) format_size((char[FORMAT_BYTES]){ 0 }, bytes)       /* 832 B, 88.0 KiB */
#define DURATION(ns) format_duration((char[FORMAT_BYTES]){ 0 }, ns)     /* 4.2 ms, 3.0 min */
#define SETTING(bytes) format_setting((char[FORMAT_BYTES]){ 0 }, bytes) /* 64M */

const char *format_count(char *out, uint64_t count);
const char *format_size(char *out, uint64_t bytes);
const char *format_duration(char *out, uint64_t ns);
const char *format_setting(char *out, uint64_t bytes);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
