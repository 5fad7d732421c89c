/* Which of a job's processes have series of their own. Every series names its record, so that the
 * files of several jobs can lie in one collector's folder. */
#include "base/top.h"
#include "cli/base/message.h"
#include "cli/base/paths.h"
#include "cli/views/export/export.h"
#include "cli/views/export/series.h"

#include <stdlib.h>
#include <string.h>

#define PROCESSES_MAX 32

/* A record, under the one name that its file has however it was spelled. */
struct source {
	const struct record *record;
	const char *path;
};

static int by_path(const void *one, const void *other)
{
	return strcmp(((const struct source *)one)->path, ((const struct source *)other)->path);
}

/* One with a warning outweighs all that have none. */
static uint64_t weight_of(const struct record *record)
{
	const uint64_t most = UINT64_C(1) << 62;
	uint64_t bytes = min_u64(record->profile.process.peak_rss_bytes, most);

	for (size_t i = 0; i < record->profile.device_count; i++)
		bytes = min_u64(bytes + record->profile.devices[i].peak_bytes, most);
	return record_totals(record).warnings ? bytes + most : bytes;
}

static const char *process_labels(struct metrics *metrics, const struct source *source)
{
	const struct profile_process *process = &source->record->profile.process;
	const char *labels = metrics_label(metrics, "", "record", source->path);

	labels = metrics_label(metrics, labels, "host", process->host);
	return process->rank == PROFILE_UNKNOWN
	               ? labels
	               : metrics_number_label(metrics, labels, "rank", (uint64_t)process->rank);
}

/* What all the paths start with, and a star. */
static const char *others_labels(struct metrics *metrics, const char *first, const char *last)
{
	int length = 0;

	while (first[length] && first[length] == last[length])
		length++;
	return metrics_label(metrics, "", "record",
	                     arena_printf(&metrics->arena, "%.*s*", length, first));
}

static void add_job(struct metrics *metrics, const struct record_set *set)
{
	struct source *sources =
		need_memory(arena_array(&metrics->arena, set->count, sizeof *sources));
	struct top top = top_start(&metrics->arena, PROCESSES_MAX);

	for (size_t i = 0; i < set->count; i++) {
		const char *real = path_real(&metrics->arena, set->records[i].path);

		sources[i] =
			(struct source){ &set->records[i], real ? real : set->records[i].path };
	}
	qsort(sources, set->count, sizeof *sources, by_path);

	const char *others = others_labels(metrics, sources[0].path, sources[set->count - 1].path);

	for (size_t i = 0; i < set->count; i++) {
		if (i && by_path(&sources[i - 1], &sources[i]) == 0)
			continue;

		const struct source *light =
			top_offer(&top, &sources[i], weight_of(sources[i].record));

		if (light)
			series_add(metrics, light->record, others, false);
	}
	top_sort(&top);
	for (size_t i = 0; i < top.count; i++) {
		const struct source *source = top.items[i].item;

		series_add(metrics, source->record, process_labels(metrics, source), true);
	}
}

void export_prometheus(struct strbuf *out, const struct record_set *set)
{
	struct metrics metrics = series_start();

	if (set->count)
		add_job(&metrics, set);
	metrics_finish(&metrics, out);
}
