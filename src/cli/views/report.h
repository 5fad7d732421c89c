/* The formats of `clqmem report`. Each appends the view of a set that holds at least one record,
 * and has been through record_set_order. Main thread only. */
#pragma once

#include "cli/record/set.h"
#include "text/text.h"

/* One record's report; or, for several, the merged view and then the outlier's report. */
void report_text(struct strbuf *out, const struct record_set *set, const struct text_style *style);

/* One record with its source lines; or a list of several. */
void report_json(struct strbuf *out, const struct record_set *set);

/* One page that needs no other file. */
void report_html(struct strbuf *out, const struct record_set *set);

/* Chrome's trace event JSON, with a process for each record. */
void report_trace(struct strbuf *out, const struct record_set *set);
