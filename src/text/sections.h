/* The sections of the report. Each starts with an empty line, or appends nothing at all. */
#pragma once

#include "base/format.h"
#include "text/layout.h"
#include "text/text.h"

/* Rows past this many are left to the record, so that a usual report fits one screen. */
#define ROWS_SHOWN 6

void text_queues(struct strbuf *out, const struct profile *profile);
void text_kernels(struct strbuf *out, const struct profile *profile);
void text_resources(struct strbuf *out, const struct profile *profile);
void text_timing(struct strbuf *out, const struct profile *profile);
void text_host(struct strbuf *out, const struct profile *profile);
void text_devices(struct strbuf *out, const struct profile *profile);
/* In place of those two, for a record that has no owners. */
void text_memory(struct strbuf *out, const struct profile *profile);
void text_freed(struct strbuf *out, const struct profile *profile);
void text_phases(struct strbuf *out, const struct profile *profile);

/* Fills `chosen` with the ROWS_SHOWN items of the highest rank, in their own order. */
size_t text_choose(const void **chosen, const void *items, size_t count, size_t item_bytes,
                   uint64_t (*rank)(const void *));

/* Kernels are shown by how often the program tried to launch them. */
uint64_t text_kernel_rank(const void *kernel);

static inline const char *or_unknown(const char *text)
{
	return text ? text : "unknown";
}
