/* pprof's format. Protobuf joins messages that follow one another into one, adding to its lists. So
 * each string, function, location and sample is packed as a profile of its own, when it is met. */
#include "base/utf8.h"
#include "cli/base/message.h"
#include "cli/base/paths.h"
#include "cli/views/export/export.h"
#include "cli/views/export/gzip.h"
#include "pprof.pb-c.h"
#include "profile/schema.h"

#include <inttypes.h>
#include <jansson.h>

#define MAPPING_ID 1
#define LABELS_MAX 5

/* The tables lead from a thing's text to its number. */
struct writer {
	ProtobufCBuffer sink;
	struct strbuf packed;
	struct strbuf text;
	json_t *strings;
	json_t *functions;
	json_t *locations;
	struct arena arena;
};

static const struct {
	const char *objects;
	const char *space;
} type_names[MOMENTS] = {
	[MOMENT_NOW] = { "inuse_objects", "inuse_space" },
	[MOMENT_PEAK] = { "peak_objects", "peak_space" },
};

static void append(ProtobufCBuffer *sink, size_t length, const uint8_t *bytes)
{
	strbuf_append(&CONTAINER(sink, struct writer, sink)->packed, (const char *)bytes, length);
}

/* Packs a profile that has only the fields given. */
#define PACK(writer, ...)                                                                        \
	pprof__profile__pack_to_buffer(                                                          \
		&(Pprof__Profile){ .base = PROTOBUF_C_MESSAGE_INIT(&pprof__profile__descriptor), \
	                           __VA_ARGS__ },                                                \
		&(writer)->sink)

/* Finds the index of the writer's text in `table`. Gives true if it had to be added. */
static bool is_new(struct writer *writer, json_t *table, uint64_t *index)
{
	const char *key = strbuf_text(&writer->text);
	const json_t *known = json_object_get(table, key);

	*index = known ? (uint64_t)json_integer_value(known) : json_object_size(table);
	if (!known && json_object_set_new(table, key, json_integer((json_int_t)*index)) != 0)
		need_memory(NULL);
	return !known;
}

static int64_t string_index(struct writer *writer, const char *text)
{
	uint64_t index;

	strbuf_truncate(&writer->text, 0);
	utf8_append_printable(&writer->text, text ? text : "");
	if (is_new(writer, writer->strings, &index))
		PACK(writer, .n_string_table = 1,
		     .string_table = &(char *){ (char *)strbuf_text(&writer->text) });
	return (int64_t)index;
}

/* The same for a pair of numbers, which gets an id from 1. */
static bool is_new_pair(struct writer *writer, json_t *table, uint64_t one, uint64_t other,
                        uint64_t *id)
{
	strbuf_truncate(&writer->text, 0);
	strbuf_printf(&writer->text, "%" PRIx64 " %" PRIx64, one, other);

	bool added = is_new(writer, table, id);

	++*id;
	return added;
}

static const char *function_name(struct writer *writer, const struct profile_frame *frame)
{
	if (frame->function || !frame->module)
		return frame->function ? frame->function : "??";
	return arena_printf(&writer->arena, "%s+0x%" PRIx64, path_base(frame->module),
	                    frame->offset);
}

static uint64_t function_id(struct writer *writer, const struct profile_frame *frame)
{
	Pprof__Function function = PPROF__FUNCTION__INIT;

	function.name = string_index(writer, function_name(writer, frame));
	function.filename = string_index(writer, frame->file ? frame->file : frame->module);
	if (is_new_pair(writer, writer->functions, (uint64_t)function.name,
	                (uint64_t)function.filename, &function.id))
		PACK(writer, .n_function = 1, .function = &(Pprof__Function *){ &function });
	return function.id;
}

static uint64_t location_id(struct writer *writer, const struct profile_frame *frame)
{
	Pprof__Location location = PPROF__LOCATION__INIT;
	Pprof__Line line = PPROF__LINE__INIT;

	line.function_id = function_id(writer, frame);
	line.line = (int64_t)frame->line;
	location.mapping_id = MAPPING_ID;
	location.n_line = 1;
	location.line = &(Pprof__Line *){ &line };
	if (is_new_pair(writer, writer->locations, line.function_id, frame->line, &location.id))
		PACK(writer, .n_location = 1, .location = &(Pprof__Location *){ &location });
	return location.id;
}

/* pprof's views leave out a sample that has no stack, so one without gets a frame. */
static void add_stack(struct writer *writer, Pprof__Sample *sample,
                      const struct profile_owner *owner)
{
	const struct profile_frame stand_in = { .function = owner->folded ? SELECTION_FOLDED
		                                                          : "[no line]" };
	const struct profile_frame *frames =
		owner->site.frame_count ? owner->site.frames : &stand_in;

	sample->n_location_id = max_u64(owner->site.frame_count, 1);
	sample->location_id = need_memory(
		arena_array(&writer->arena, sample->n_location_id, sizeof *sample->location_id));
	for (size_t i = 0; i < sample->n_location_id; i++)
		sample->location_id[i] = location_id(writer, &frames[i]);
}

static void write_sample(struct writer *writer, const struct selected *item)
{
	const char *const texts[LABELS_MAX][2] = {
		{ "cause", cause_words[item->owner->cause] },
		{ "place", place_words[item->owner->place] },
		{ "device", item->device },
		{ "name", item->owner->name },
		{ "basis", item->sampled ? "sampled" : "exact" },
	};
	Pprof__Label labels[LABELS_MAX];
	Pprof__Label *label_list[LABELS_MAX];
	int64_t values[2 * MOMENTS];
	Pprof__Sample sample = PPROF__SAMPLE__INIT;

	add_stack(writer, &sample, item->owner);
	sample.value = values;
	for (size_t moment = 0; moment < MOMENTS; moment++) {
		values[sample.n_value++] = (int64_t)item->counts[moment];
		values[sample.n_value++] = (int64_t)item->bytes[moment];
	}
	sample.label = label_list;
	for (size_t i = 0; i < LABELS_MAX; i++) {
		if (!texts[i][1] || !*texts[i][1])
			continue;
		pprof__label__init(&labels[i]);
		labels[i].key = string_index(writer, texts[i][0]);
		labels[i].str = string_index(writer, texts[i][1]);
		label_list[sample.n_label++] = &labels[i];
	}
	PACK(writer, .n_sample = 1, .sample = &(Pprof__Sample *){ &sample });
}

static void write_type(struct writer *writer, const char *name, const char *unit)
{
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;

	type.type = string_index(writer, name);
	type.unit = string_index(writer, unit);
	PACK(writer, .n_sample_type = 1, .sample_type = &(Pprof__ValueType *){ &type });
}

static void write_comment(struct writer *writer, const char *text)
{
	int64_t index = string_index(writer, text);

	PACK(writer, .n_comment = 1, .comment = &index);
}

/* One mapping stands for all modules. It says that the lines are there, so that pprof looks for no
 * binary. */
static void write_heading(struct writer *writer, const struct selection *selection)
{
	const struct profile_process *process = &selection->set->records[0].profile.process;
	struct strings caveats = selection_caveats(&writer->arena, selection);
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;

	string_index(writer, "");
	for (size_t moment = 0; moment < MOMENTS; moment++) {
		write_type(writer, type_names[moment].objects, "count");
		write_type(writer, type_names[moment].space, "bytes");
	}
	write_comment(writer,
	              arena_printf(&writer->arena, "clqmem: %s; %zu process%s",
	                           process->command ? process->command : "", selection->set->count,
	                           selection->set->count == 1 ? "" : "es"));
	for (size_t i = 0; i < caveats.count; i++)
		write_comment(writer, caveats.items[i]);
	mapping.id = MAPPING_ID;
	mapping.has_functions = mapping.has_filenames = mapping.has_line_numbers = true;

	int64_t default_type = string_index(writer, type_names[selection->moment].space);

	PACK(writer, .n_mapping = 1, .mapping = &(Pprof__Mapping *){ &mapping },
	     .time_nanos = (int64_t)min_u64(
		     process->started_unix_ms * MILLISECOND_NS + process->elapsed_ns, INT64_MAX),
	     .default_sample_type = default_type);
}

void export_pprof(struct strbuf *out, const struct selection *selection)
{
	struct writer writer = {
		.sink.append = append,
		.strings = need_memory(json_object()),
		.functions = need_memory(json_object()),
		.locations = need_memory(json_object()),
	};

	write_heading(&writer, selection);
	for (size_t i = 0; i < selection->count; i++)
		write_sample(&writer, &selection->items[i]);
	gzip_append(out, &writer.packed);
	out->failed |= writer.text.failed || writer.arena.failed;
	json_decref(writer.strings);
	json_decref(writer.functions);
	json_decref(writer.locations);
	strbuf_release(&writer.packed);
	strbuf_release(&writer.text);
	arena_release(&writer.arena);
}
