#include "cli/record/set.h"

#include "cli/base/compare.h"
#include "cli/base/message.h"
#include "cli/record/fate.h"
#include "profile/end.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define MAX_LOADERS 8
#define MAX_ERRORS_SHOWN 10
#define OUTLIER_FACTOR 2

struct loading {
	struct record_set *set;
	char *const *paths;
	atomic_size_t next;
};

static void *load_records(void *argument)
{
	struct loading *loading = argument;

	for (size_t i = loading->next++; i < loading->set->count; i = loading->next++)
		fate_load(&loading->set->records[i], loading->paths[i]);
	return NULL;
}

/* Parsing is nearly all of the time that a large job's report takes. */
static void load_in_parallel(struct loading *loading)
{
	pthread_t helpers[MAX_LOADERS];
	cpu_set_t cpus;
	size_t wanted =
		sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (size_t)CPU_COUNT(&cpus) : 1;
	size_t started = 0;

	wanted = min_u64(min_u64(wanted, MAX_LOADERS), loading->set->count);
	while (started + 1 < wanted &&
	       pthread_create(&helpers[started], NULL, load_records, loading) == 0)
		started++;
	load_records(loading);
	while (started)
		pthread_join(helpers[--started], NULL);
}

int record_set_load(struct record_set *set, char *const *paths, size_t count)
{
	size_t failures = 0;

	*set = (struct record_set){ 0 };
	if (!count)
		return message_usage_error("no record given");
	set->records = need_memory(calloc(count, sizeof *set->records));
	set->count = count;
	load_in_parallel(&(struct loading){ .set = set, .paths = paths });
	for (size_t i = 0; i < count; i++) {
		struct record *record = &set->records[i];

		if (!record->error) {
			set->records[i - failures] = *record;
			continue;
		}
		if (++failures <= MAX_ERRORS_SHOWN)
			message_error("%s: %s", record->path, record->error);
		record_release(record);
	}
	set->count -= failures;
	if (failures > MAX_ERRORS_SHOWN)
		message_error("%zu more cannot be read", failures - MAX_ERRORS_SHOWN);
	return failures ? EXIT_BAD_INPUT : EXIT_FINE;
}

struct record_totals record_totals(const struct record *record)
{
	const struct profile *profile = &record->profile;
	struct record_totals totals = { .commands = profile_commands(profile) };

	for (size_t i = 0; i < profile->finding_count; i++)
		totals.warnings += profile->findings[i].severity == SEVERITY_WARNING;
	for (size_t i = 0; i < profile->queue_count; i++) {
		const struct profile_queue *queue = &profile->queues[i];

		totals.peak_unflushed = max_u64(totals.peak_unflushed, queue->peak_unflushed);
		totals.peak_pinned_bytes =
			max_u64(totals.peak_pinned_bytes, queue->peak_pinned_bytes);
		if (queue->peak_depth > totals.peak_depth) {
			totals.peak_depth = queue->peak_depth;
			totals.depth_basis = queue->depth_basis;
		}
		if (queue->peak_held_bytes > totals.peak_held_bytes) {
			totals.peak_held_bytes = queue->peak_held_bytes;
			totals.held_is_estimate = queue->bytes_basis == BYTES_ESTIMATE;
		}
	}
	return totals;
}

static int by_host_and_rank(const void *one_record, const void *other_record)
{
	const struct profile_process *one = &((const struct record *)one_record)->profile.process;
	const struct profile_process *other =
		&((const struct record *)other_record)->profile.process;
	int order = strverscmp(one->host ? one->host : "", other->host ? other->host : "");

	if (!order)
		order = compare_numbers((uint64_t)one->rank, (uint64_t)other->rank);
	return order ? order : compare_numbers(one->pid, other->pid);
}

static bool is_worse(const struct record *one, const struct record *other)
{
	struct record_totals ones = record_totals(one);
	struct record_totals others = record_totals(other);
	int order = compare_numbers(ones.warnings, others.warnings);

	if (!order)
		order = compare_numbers(ones.peak_held_bytes + ones.peak_pinned_bytes,
		                        others.peak_held_bytes + others.peak_pinned_bytes);
	if (!order)
		order = compare_numbers(one->profile.process.peak_rss_bytes,
		                        other->profile.process.peak_rss_bytes);
	return order > 0;
}

void record_set_order(struct record_set *set)
{
	size_t worst = 0;

	if (set->count < 2)
		return;
	qsort(set->records, set->count, sizeof *set->records, by_host_and_rank);
	for (size_t i = 1; i < set->count; i++)
		if (is_worse(&set->records[i], &set->records[worst]))
			worst = i;

	struct record outlier = set->records[worst];

	memmove(set->records + 1, set->records, worst * sizeof outlier);
	set->records[0] = outlier;
}

static uint64_t held_bytes(const struct record *record)
{
	return record_totals(record).peak_held_bytes;
}

static uint64_t pinned_bytes(const struct record *record)
{
	return record_totals(record).peak_pinned_bytes;
}

static uint64_t resident_bytes(const struct record *record)
{
	return record->profile.process.peak_rss_bytes;
}

static int by_value(const void *one, const void *other)
{
	return compare_numbers(*(const uint64_t *)one, *(const uint64_t *)other);
}

/* Leaves out the first record. With an even count it takes the lower middle value, not a mean. */
static uint64_t median_of_rest(const struct record_set *set,
                               uint64_t (*figure)(const struct record *))
{
	size_t count = set->count - 1;
	uint64_t *values = need_memory(calloc(count, sizeof *values));

	for (size_t i = 0; i < count; i++)
		values[i] = figure(&set->records[i + 1]);
	qsort(values, count, sizeof *values, by_value);

	uint64_t median = values[(count - 1) / 2];

	free(values);
	return median;
}

struct record_peaks record_set_medians(const struct record_set *set)
{
	return (struct record_peaks){ median_of_rest(set, held_bytes),
		                      median_of_rest(set, pinned_bytes),
		                      median_of_rest(set, resident_bytes) };
}

bool record_set_has_outlier(const struct record_set *set)
{
	if (set->count < 2)
		return false;

	const struct record *first = &set->records[0];
	struct record_peaks usual = record_set_medians(set);
	size_t warned = 0;

	for (size_t i = 0; i < set->count; i++)
		warned += record_totals(&set->records[i]).warnings > 0;
	return (warned && warned <= set->count / 2) ||
	       (held_bytes(first) + pinned_bytes(first)) / OUTLIER_FACTOR >
	               max_u64(usual.held_bytes + usual.pinned_bytes, MIB) ||
	       resident_bytes(first) / OUTLIER_FACTOR > usual.resident_bytes;
}

void record_set_release(struct record_set *set)
{
	for (size_t i = 0; i < set->count; i++)
		record_release(&set->records[i]);
	free(set->records);
	*set = (struct record_set){ 0 };
}
