#include "cli/views/export/metrics.h"

#include "base/utf8.h"
#include "cli/base/message.h"
#include "cli/base/strings.h"

#include <inttypes.h>

const char *metrics_label(struct metrics *metrics, const char *labels, const char *name,
                          const char *value)
{
	struct strbuf printable = { 0 };
	struct strbuf text = { 0 };

	if (!value || !*value)
		return labels;
	utf8_append_printable(&printable, value);
	for (const char *at = strbuf_text(&printable); *at; at++) {
		strbuf_puts(&text, *at == '\\' || *at == '"' ? "\\" : "");
		strbuf_append(&text, at, 1);
	}
	labels = arena_printf(&metrics->arena, "%s%s%s=\"%s\"", labels, *labels ? "," : "", name,
	                      strbuf_text(&text));
	metrics->arena.failed |= printable.failed || text.failed;
	strbuf_release(&printable);
	strbuf_release(&text);
	return labels;
}

const char *metrics_number_label(struct metrics *metrics, const char *labels, const char *name,
                                 uint64_t value)
{
	return metrics_label(metrics, labels, name,
	                     arena_printf(&metrics->arena, "%" PRIu64, value));
}

static json_t *put(json_t *object, const char *key, json_t *value)
{
	return need_memory(json_object_set_new(object, key, value) == 0 ? value : NULL);
}

static uint64_t combine(enum combining combining, uint64_t one, uint64_t other)
{
	if (combining == COMBINE_SUM)
		return min_u64(one + other, INT64_MAX);
	return combining == COMBINE_MOST ? max_u64(one, other) : min_u64(one, other);
}

void metrics_add(struct metrics *metrics, size_t metric, const char *labels, uint64_t value)
{
	const struct metric *kind = &metrics->table[metric];

	if (!metrics->series)
		metrics->series = need_memory(json_object());

	json_t *series = json_object_get(metrics->series, kind->name);
	const json_t *known = json_object_get(series, labels);

	if (!series)
		series = put(metrics->series, kind->name, json_object());
	if (known)
		value = combine(kind->combining, (uint64_t)json_integer_value(known), value);
	put(series, labels, json_integer((json_int_t)value));
}

void metrics_finish(struct metrics *metrics, struct strbuf *out)
{
	for (size_t i = 0; i < metrics->count; i++) {
		const char *name = metrics->table[i].name;
		json_t *series = json_object_get(metrics->series, name);
		const char *labels;
		json_t *value;

		if (series)
			strbuf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name,
			              metrics->table[i].help, name,
			              ends_with(name, "_total") ? "counter" : "gauge");
		json_object_foreach(series, labels, value)
		{
			strbuf_printf(out, "%s{%s} %" JSON_INTEGER_FORMAT "\n", name, labels,
			              json_integer_value(value));
		}
	}
	out->failed |= metrics->arena.failed;
	json_decref(metrics->series);
	arena_release(&metrics->arena);
}
