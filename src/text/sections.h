/* The sections of the report. Each starts with an empty line, or appends nothing at all. */
#pragma once

#include "base/format.h"
#include "text/layout.h"
#include "text/rows.h"
#include "text/text.h"

void text_queues(struct strbuf *out, const struct profile *profile);
void text_kernels(struct strbuf *out, const struct profile *profile);
void text_resources(struct strbuf *out, const struct profile *profile);
void text_timing(struct strbuf *out, const struct profile *profile);
void text_host(struct strbuf *out, const struct profile *profile);
void text_devices(struct strbuf *out, const struct profile *profile);
void text_freed(struct strbuf *out, const struct profile *profile);
void text_savings(struct strbuf *out, const struct profile *profile,
                  const struct text_style *style);
void text_transfers(struct strbuf *out, const struct profile *profile,
                    const struct text_style *style);
void text_phases(struct strbuf *out, const struct profile *profile);

/* Kernels are shown by how often the program tried to launch them. */
uint64_t text_kernel_rank(const void *kernel);

static inline const char *or_unknown(const char *text)
{
	return text ? text : "unknown";
}
