/* What libFuzzer calls, and what the fuzzers share. scripts/sanitize runs them. One thread. */
#pragma once

#include "base/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition)                                                              \
	do {                                                                            \
		if (!(condition)) {                                                     \
			fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
			abort();                                                        \
		}                                                                       \
	} while (0)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input as a string in a block of its exact size, so that reading past its end is caught. */
static inline char *fuzz_text(const void *data, size_t size)
{
	char *text = strndup(data, size);

	REQUIRE(text);
	return text;
}
