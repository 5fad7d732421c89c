#include "cli/record/decode.h"

#include "cli/record/upgrade.h"
#include "profile/schema.h"

#include <inttypes.h>
#include <string.h>

struct decoder {
	struct record *record;
	bool unknown_keys;
};

/* Where a value is, for messages: a key of its parent, or else an index into it. */
struct place {
	const struct place *parent;
	const char *key;
	size_t index;
};

/* The fields that `clqmem check` judges. If a missing one were read as zero, the check would pass.
 * Any other may be absent, as in a record written before that field existed. */
static const struct {
	const char *owner;
	const char *key;
} required[] = {
	{ "", "complete" },
	{ "", "process" },
	{ "", "queues" },
	{ "", "findings" },
	{ "queues", "id" },
	{ "queues", "peak_depth" },
	{ "queues", "peak_unflushed" },
	{ "queues", "peak_held_bytes" },
	{ "queues", "peak_pinned_bytes" },
	{ "queues", "depth_basis" },
	{ "queues", "bytes_basis" },
	{ "findings", "kind" },
	{ "findings", "severity" },
};

static bool is_required(const struct place *place)
{
	const struct place *owner = place->parent;

	if (owner && !owner->key)
		owner = owner->parent;
	for (size_t i = 0; i < ARRAY_LENGTH(required); i++)
		if (strcmp(required[i].owner, owner ? owner->key : "") == 0 &&
		    strcmp(required[i].key, place->key) == 0)
			return true;
	return false;
}

static const char *spell_place(struct arena *arena, const struct place *place)
{
	if (!place->parent)
		return place->key;

	const char *parent = spell_place(arena, place->parent);

	return place->key ? arena_printf(arena, "%s.%s", parent, place->key)
	                  : arena_printf(arena, "%s[%zu]", parent, place->index);
}

static const char *spell_value(struct arena *arena, const json_t *value)
{
	switch (json_typeof(value)) {
	case JSON_OBJECT:
		return "an object";
	case JSON_ARRAY:
		return "a list";
	case JSON_STRING:
		return arena_printf(arena, "\"%.40s\"", json_string_value(value));
	case JSON_INTEGER:
	case JSON_REAL:
		return arena_printf(arena, "%.15g", json_number_value(value));
	case JSON_TRUE:
		return "true";
	case JSON_FALSE:
		return "false";
	default:
		return "null";
	}
}

static bool reject(struct decoder *decoder, const struct place *place, const json_t *value,
                   const char *wanted)
{
	struct arena *arena = &decoder->record->arena;

	if (!value)
		return record_fail(decoder->record, "damaged: %s is missing",
		                   spell_place(arena, place));
	return record_fail(decoder->record, "damaged: %s is %s, and should be %s",
	                   spell_place(arena, place), spell_value(arena, value), wanted);
}

/* Tools that hold every number as a double write 56000 back as 56000.0 or 5.6e4, and round
 * INT64_MAX up to 2^63, which they may then print as 9.223372036854776e18. */
static bool decode_number(struct decoder *decoder, const struct place *place, const json_t *value,
                          uint64_t *number)
{
	double real = json_number_value(value);

	if (json_is_integer(value) && real >= 0)
		*number = (uint64_t)json_integer_value(value);
	else if (json_is_real(value) && real >= 0 && real <= 0x1p63 &&
	         real == (double)(uint64_t)real)
		*number = min_u64((uint64_t)real, INT64_MAX);
	else
		return reject(decoder, place, value, "a whole number from 0 to 2^63");
	return true;
}

static bool decode_triple(struct decoder *decoder, const struct place *place, const json_t *value,
                          uint64_t *numbers)
{
	if (json_array_size(value) != 3)
		return reject(decoder, place, value, "a list of three numbers");
	for (size_t i = 0; i < 3; i++)
		if (!decode_number(decoder, &(struct place){ .parent = place, .index = i },
		                   json_array_get(value, i), &numbers[i]))
			return false;
	return true;
}

static bool decode_enum(struct decoder *decoder, const struct place *place, const json_t *value,
                        const char *const *words, unsigned *index)
{
	const char *choices = "one of";

	for (*index = 0; json_is_string(value) && words[*index]; ++*index)
		if (strcmp(json_string_value(value), words[*index]) == 0)
			return true;
	*index = 0;
	for (size_t i = 0; words[i]; i++)
		choices = arena_printf(&decoder->record->arena, "%s%s \"%s\"", choices,
		                       i ? "," : "", words[i]);
	return reject(decoder, place, value, choices);
}

static bool decode_object(struct decoder *decoder, const struct place *place, const json_t *object,
                          const struct schema *schema, char *item);

/* Numbers that a later release has added at the end are passed over. */
static bool decode_row(struct decoder *decoder, const struct place *place, const json_t *row,
                       const struct schema *schema, char *item)
{
	if (!json_is_array(row))
		return reject(decoder, place, row, "a list of numbers");
	for (size_t i = 0; i < min_u64(json_array_size(row), schema->field_count); i++)
		if (!decode_number(decoder, &(struct place){ .parent = place, .index = i },
		                   json_array_get(row, i),
		                   (uint64_t *)(item + schema->fields[i].offset)))
			return false;
	decoder->unknown_keys |= json_array_size(row) > schema->field_count;
	return true;
}

static bool decode_array(struct decoder *decoder, const struct place *place, const json_t *array,
                         const struct field *field, char *owner)
{
	size_t count = json_array_size(array);

	if (!json_is_array(array))
		return reject(decoder, place, array, "a list");
	if (!count)
		return true;

	char *items = arena_array(&decoder->record->arena, count, field->schema->bytes);

	if (!items)
		return record_fail(decoder->record, "out of memory");
	*(char **)(owner + field->offset) = items;
	*(size_t *)(owner + field->count_offset) = count;
	for (size_t i = 0; i < count; i++)
		if (!(field->schema->is_row ? decode_row : decode_object)(
			    decoder, &(struct place){ .parent = place, .index = i },
			    json_array_get(array, i), field->schema,
			    items + i * field->schema->bytes))
			return false;
	return true;
}

static bool decode_field(struct decoder *decoder, const struct place *place, const json_t *value,
                         const struct field *field, char *owner)
{
	void *member = owner + field->offset;

	switch (field->type) {
	case FIELD_OPTIONAL:
		*(int64_t *)member = PROFILE_UNKNOWN;
		return json_is_null(value) || decode_number(decoder, place, value, member);
	case FIELD_NUMBER:
		return decode_number(decoder, place, value, member);
	case FIELD_TRIPLE:
		return decode_triple(decoder, place, value, member);
	case FIELD_BOOL:
		*(bool *)member = json_is_true(value);
		return json_is_boolean(value) || reject(decoder, place, value, "true or false");
	case FIELD_STRING:
		*(const char **)member =
			arena_copy(&decoder->record->arena, json_string_value(value));
		return json_is_string(value) || (json_is_null(value) && !is_required(place)) ||
		       reject(decoder, place, value, "a string");
	case FIELD_ENUM:
		return decode_enum(decoder, place, value, field->words, member);
	case FIELD_OBJECT:
		return decode_object(decoder, place, value, field->schema, member);
	case FIELD_ARRAY:
		return decode_array(decoder, place, value, field, owner);
	}
	return false;
}

static void mark_absent(const struct field *field, char *owner)
{
	if (field->type == FIELD_OPTIONAL)
		*(int64_t *)(owner + field->offset) = PROFILE_UNKNOWN;
	for (size_t i = 0; field->type == FIELD_OBJECT && i < field->schema->field_count; i++)
		mark_absent(&field->schema->fields[i], owner + field->offset);
}

static bool decode_object(struct decoder *decoder, const struct place *place, const json_t *object,
                          const struct schema *schema, char *item)
{
	size_t known_keys = 0;

	if (place && !json_is_object(object))
		return reject(decoder, place, object, "an object");
	for (size_t i = 0; i < schema->field_count; i++) {
		const struct field *field = &schema->fields[i];
		const struct place inner = { .parent = place, .key = field->name };
		const json_t *value = json_object_get(object, field->name);

		known_keys += value != NULL;
		if (!value && !is_required(&inner))
			mark_absent(field, item);
		else if (!decode_field(decoder, &inner, value, field, item))
			return false;
	}
	decoder->unknown_keys |= json_object_size(object) > known_keys;
	return true;
}

static bool is_ours(const json_t *root)
{
	const char *format = json_string_value(json_object_get(root, "format"));

	return format && strcmp(format, PROFILE_FORMAT) == 0;
}

/* Comes first, since a later version may have changed what any other key holds. */
static bool check_format(struct decoder *decoder, const json_t *root)
{
	const struct place place = { .key = "version" };
	const json_t *value = json_object_get(root, place.key);
	uint64_t version = 0;

	if (is_ours(json_array_get(root, 0)))
		return record_fail(
			decoder->record,
			"a list of records, not a record; name the files it was made from");
	if (!is_ours(root))
		return record_fail(decoder->record,
		                   "not a clqmem record: it has no \"format\": \"" PROFILE_FORMAT
		                   "\"");
	if (json_number_value(value) > PROFILE_VERSION)
		return record_fail(
			decoder->record,
			"a record of version %.15g, newer than this clqmem reads (version "
			"%d); upgrade clqmem",
			json_number_value(value), PROFILE_VERSION);
	if (!decode_number(decoder, &place, value, &version))
		return false;
	return version > 0 || reject(decoder, &place, value, "1 or more");
}

/* Views index `devices` without a check. A point may have fewer, from before one was first used. */
static bool check_devices(struct record *record)
{
	struct profile *profile = &record->profile;

	for (size_t i = 0; i < profile->owner_count; i++) {
		struct profile_owner *owner = &profile->owners[i];

		if (owner->place == PLACE_HOST)
			owner->device_index = 0;
		else if (owner->device_index >= profile->device_count)
			return record_fail(record,
			                   "damaged: owners[%zu].device_index is %" PRIu64
			                   ", and devices lists %zu",
			                   i, owner->device_index, profile->device_count);
	}
	for (size_t i = 0; i < profile->point_count; i++)
		if (profile->timeline[i].device_count > profile->device_count)
			return record_fail(
				record,
				"damaged: timeline[%zu].devices lists %zu, and devices only %zu", i,
				profile->timeline[i].device_count, profile->device_count);
	return true;
}

/* Drops what the record itself says is not there. */
static void drop_absent(struct profile *profile)
{
	for (size_t i = 0; i < profile->owner_count; i++)
		if (!profile->owners[i].keeper.id)
			profile->owners[i].keeper.frame_count = 0;
}

bool record_decode(struct record *record, const json_t *root, bool *unknown_keys)
{
	struct decoder decoder = { .record = record };
	bool decoded =
		check_format(&decoder, root) &&
		decode_object(&decoder, NULL, root, &profile_schema, (char *)&record->profile) &&
		check_devices(record);

	drop_absent(&record->profile);
	if (decoded)
		record_upgrade(record);
	*unknown_keys = decoder.unknown_keys;
	return decoded;
}

json_t *record_parse_json(const char *text, size_t length, json_error_t *error)
{
	json_t *root = json_loadb(text, length, JSON_REJECT_DUPLICATES, error);

	/* A tool that holds numbers as doubles may have rounded one up past 64 bits. */
	if (!root && json_error_code(error) == json_error_numeric_overflow)
		root = json_loadb(text, length, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL,
		                  error);
	return root;
}
