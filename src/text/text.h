/* A profile as text for a terminal, 80 columns wide. Whatever bytes the profile's strings hold,
 * only printable text comes out. Any thread. */
#pragma once

#include "base/strbuf.h"
#include "profile/profile.h"

struct text_style {
	bool colour;
	bool addr2line; /* add a command to paste, for a call site that has no line */
};

/* The whole report, verdict first. */
void text_report(struct strbuf *out, const struct profile *profile, const struct text_style *style);

/* One finding as the report lists it. `prefix` starts its first line, and may be "". */
void text_finding(struct strbuf *out, const char *prefix, const struct profile_finding *finding,
                  const struct text_style *style);

/* The same in brief, for one that was printed before: only what has changed. */
void text_finding_again(struct strbuf *out, const char *prefix,
                        const struct profile_finding *finding, const struct text_style *style);

/* "batch.c:41 in main", or "main (batch+0x1234)" where the line is not known. */
void text_frame(struct strbuf *out, const struct profile_frame *frame);
