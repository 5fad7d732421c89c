/* The formats that other tools read. Each appends the view of a set that has been through
 * lines_add. Main thread only. */
#pragma once

#include "base/strbuf.h"
#include "cli/views/export/selection.h"

/* A line for each stack, as flamegraph.pl reads. */
void export_folded(struct strbuf *out, const struct selection *selection);

/* A gzipped profile.proto, as `go tool pprof` reads. */
void export_pprof(struct strbuf *out, const struct selection *selection);

/* Prometheus's text format. The set may be empty. */
void export_prometheus(struct strbuf *out, const struct record_set *set);
