/* The sections of the report. Each starts with an empty line, or appends nothing at all. */
#pragma once

#include "base/format.h"
#include "text/layout.h"
#include "text/rows.h"
#include "text/text.h"

/* How much a report may say. */
struct text_room {
	bool is_verbose;
	size_t owner_rows; /* for each place */
	size_t queue_rows;
};

void text_queues(struct strbuf *out, const struct profile *profile, const struct text_room *room);
void text_kernels(struct strbuf *out, const struct profile *profile);
void text_resources(struct strbuf *out, const struct profile *profile);
void text_timing(struct strbuf *out, const struct profile *profile);
void text_host(struct strbuf *out, const struct profile *profile, const struct text_room *room);
void text_devices(struct strbuf *out, const struct profile *profile, const struct text_room *room);
void text_freed(struct strbuf *out, const struct profile *profile);
void text_savings(struct strbuf *out, const struct profile *profile,
                  const struct text_style *style);
void text_transfers(struct strbuf *out, const struct profile *profile,
                    const struct text_style *style);
void text_phases(struct strbuf *out, const struct profile *profile);

/* Whether a warning is about that queue's commands; with 0, about any queue's. */
bool text_is_blamed(const struct profile *profile, uint64_t queue);

/* Kernels are shown by how often the program tried to launch them. */
uint64_t text_kernel_rank(const void *kernel);

static inline const char *or_unknown(const char *text)
{
	return text ? text : "unknown";
}
