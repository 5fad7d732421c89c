/* The figures that the HTML page carries, as JSON that is safe inside a script element. Main
 * thread only. */
#pragma once

#include "base/strbuf.h"
#include "cli/record/set.h"

/* Appends an object with
 *   stands_out whether the first record is an outlier;
 *   processes  a short summary of every record, in the set's order;
 *   findings   each distinct finding once, with the positions of the processes that have it;
 *   records    whole records by position, with what is worked out from them: the first, and as
 *              many more as keep the page small. */
void html_data(struct strbuf *out, const struct record_set *set);
