/* A profile as text for a terminal, 80 columns wide. Whatever bytes the profile's strings hold,
 * only printable text comes out. Any thread. */
#pragma once

#include "base/arena.h"
#include "base/strbuf.h"
#include "profile/profile.h"

struct text_style {
	bool colour;
	bool is_verbose;
	bool is_terse;  /* a note goes without its details, and a step of saving names one line */
	bool is_layers; /* the layer prints it with no command to follow, so it says how to get
	                   lines and savings */
};

/* The whole report, verdict first. */
void text_report(struct strbuf *out, const struct profile *profile, const struct text_style *style);

/* Of a record that is not complete: "the first 1.2 s and 300 commands", and a sentence on why it
 * goes no further. */
const char *text_coverage(struct arena *arena, const struct profile *profile);
const char *text_ending(struct arena *arena, const struct profile *profile);

/* One finding as the report lists it. `prefix` starts its first line, and may be "". */
void text_finding(struct strbuf *out, const char *prefix, const struct profile_finding *finding,
                  const struct text_style *style);

/* The same in brief, for one that was printed before: only what has changed. */
void text_finding_again(struct strbuf *out, const char *prefix,
                        const struct profile_finding *finding, const struct text_style *style);

/* A line under a finding that is printed live, where other processes may print too. */
void text_whose(struct strbuf *out, const struct profile_process *process);

/* "batch.c:41 in main", or "main (batch+0x1234)" where the line is not known. */
void text_frame(struct strbuf *out, const struct profile_frame *frame);

/* The innermost frame that is the program's own, or else the innermost. NULL with no frames. */
const struct profile_frame *text_own_frame(const struct profile_site *site);

/* The caller to show after that frame, or after one that this gave. NULL at the end. */
const struct profile_frame *text_next_frame(const struct profile_site *site,
                                            const struct profile_frame *frame);

/* "job.c:41 in step (through viennacl::copy), from job.c:80 in main". It starts at the program's
 * own frame; the library is mentioned only where more than one frame is allowed. */
void text_site(struct strbuf *out, const struct profile_site *site, size_t most_frames);

/* Both fit `columns`. What goes first is the functions' names, then the callers, and never the
 * line's number. */
void text_frame_within(struct strbuf *out, const struct profile_frame *frame, size_t columns);
void text_site_within(struct strbuf *out, const struct profile_site *site, size_t most_frames,
                      size_t columns);

/* A stack in the order in which it tells one site from another: the program's frames from the
 * innermost outwards, and then the libraries' that those called, innermost first. NULL past the
 * last. */
const struct profile_frame *text_nth_frame(const struct profile_site *site, size_t index);

/* The frame that tells `site` from another of `sites`, where its first `shown` frames do not; or
 * NULL. */
const struct profile_frame *text_telling_frame(const struct profile_site *site,
                                               const struct profile_site *sites, size_t count,
                                               size_t shown);

/* Whether they would read the same. Either may be NULL. */
bool text_same_frame(const struct profile_frame *one, const struct profile_frame *other);

/* The first frame of `site`, in that order, that `other` does not have there; or NULL. */
const struct profile_frame *text_parting_frame(const struct profile_site *site,
                                               const struct profile_site *other);

/* A site's count and bytes, no finer than they are known: "912; 3.6 MiB" where exact, and else
 * "about 910; 3.6 MiB" or "700 to 1,100; about 3.6 MiB". */
void text_site_figures(struct strbuf *out, const struct profile_site *site);
