/* Prometheus's text format. A series that is given twice is combined, so none is ever written
 * twice, which a reader would refuse. Main thread only. */
#pragma once

#include "base/arena.h"
#include "base/strbuf.h"

#include <jansson.h>

enum combining {
	COMBINE_SUM,
	COMBINE_MOST,
	COMBINE_LEAST,
};

/* One whose name ends in _total is a counter, and any other a gauge. */
struct metric {
	const char *name;
	enum combining combining;
	const char *help;
};

/* Start one with only its table. */
struct metrics {
	const struct metric *table;
	size_t count;
	json_t *series; /* by name, and then by labels */
	struct arena arena;
};

/* Gives `labels`, which may be "", with one more. `value` may hold any bytes; if it is NULL or
 * empty, the label is left out. */
const char *metrics_label(struct metrics *metrics, const char *labels, const char *name,
                          const char *value);
const char *metrics_number_label(struct metrics *metrics, const char *labels, const char *name,
                                 uint64_t value);

/* `metric` is an index into the table. */
void metrics_add(struct metrics *metrics, size_t metric, const char *labels, uint64_t value);

/* Appends them in the table's order, and frees them. */
void metrics_finish(struct metrics *metrics, struct strbuf *out);
