#include "kernels/spans.h"

/* How far back a span looks for its queue's previous one. */
#define REACH 64

static bool merge(struct spans *spans, const struct profile_span *span)
{
	for (size_t back = 1; back <= min_u64(spans->count, REACH); back++) {
		struct profile_span *earlier = &spans->items[spans->count - back];

		if (earlier->queue != span->queue)
			continue;

		uint64_t start_ns = min_u64(earlier->start_ns, span->start_ns);
		uint64_t end_ns = max_u64(earlier->end_ns, span->end_ns);

		if (end_ns - start_ns > spans->grain_ns)
			return false;
		earlier->start_ns = start_ns;
		earlier->end_ns = end_ns;
		earlier->commands += span->commands;
		earlier->name = earlier->name == span->name ? span->name : NULL;
		return true;
	}
	return false;
}

static void put(struct spans *spans, struct profile_span span)
{
	if (!(spans->grain_ns && merge(spans, &span)) && spans->count < SPANS_MAX)
		spans->items[spans->count++] = span;
}

static void coarsen(struct spans *spans)
{
	while (spans->count > SPANS_MAX * 3 / 4 && spans->grain_ns < INT64_MAX) {
		size_t count = spans->count;

		spans->grain_ns = max_u64(2 * spans->grain_ns, MICROSECOND_NS);
		spans->count = 0;
		for (size_t i = 0; i < count; i++)
			put(spans, spans->items[i]);
	}
	spans->closed = spans->count > SPANS_MAX * 3 / 4;
}

void spans_add(struct spans *spans, struct profile_span span)
{
	if (spans->count == SPANS_MAX && !spans->closed)
		coarsen(spans);
	put(spans, span);
}
