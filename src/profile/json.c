#include "profile/json.h"

#include "base/utf8.h"

#include <string.h>

static bool needs_escape(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character < 0xa0) || character == '<' ||
	       character == '>' || character == '&' || character == 0x2028 || character == 0x2029;
}

void json_write_string(struct strbuf *out, const char *text)
{
	if (!text) {
		strbuf_puts(out, "null");
		return;
	}
	strbuf_puts(out, "\"");
	while (*text) {
		uint32_t character;
		size_t length = utf8_decode(text, &character);

		if (!length)
			strbuf_printf(out, "\\\\x%02x", (unsigned char)*text);
		else if (character == '"' || character == '\\')
			strbuf_printf(out, "\\%c", *text);
		else if (needs_escape(character))
			strbuf_printf(out, "\\u%04x", character);
		else
			strbuf_append(out, text, length);
		text += max_u64(length, 1);
	}
	strbuf_puts(out, "\"");
}

/* Most of a record is numbers, and printf would be most of the time that it takes. */
static void write_number(struct strbuf *out, uint64_t number)
{
	char digits[20];
	size_t first = sizeof digits;

	/* Many JSON readers take no more than a signed 64-bit integer. */
	number = min_u64(number, INT64_MAX);
	do {
		digits[--first] = (char)('0' + number % 10);
		number /= 10;
	} while (number);
	strbuf_append(out, digits + first, sizeof digits - first);
}

static void write_array(struct strbuf *out, const struct field *field, const char *owner)
{
	const char *items = *(const char *const *)(owner + field->offset);
	size_t count = *(const size_t *)(owner + field->count_offset);

	strbuf_puts(out, "[");
	for (size_t i = 0; i < count; i++) {
		strbuf_puts(out, i ? ",\n" : "\n");
		json_write_object(out, field->schema, items + i * field->schema->bytes);
	}
	strbuf_puts(out, "]");
}

static void write_value(struct strbuf *out, const struct field *field, const char *owner)
{
	const void *value = owner + field->offset;

	switch (field->type) {
	case FIELD_OPTIONAL:
	case FIELD_NUMBER:
		if (field->type == FIELD_OPTIONAL && *(const int64_t *)value < 0)
			strbuf_puts(out, "null");
		else
			write_number(out, *(const uint64_t *)value);
		break;
	case FIELD_TRIPLE:
		for (size_t i = 0; i < 3; i++) {
			strbuf_puts(out, i ? "," : "[");
			write_number(out, ((const uint64_t *)value)[i]);
		}
		strbuf_puts(out, "]");
		break;
	case FIELD_BOOL:
		strbuf_puts(out, *(const bool *)value ? "true" : "false");
		break;
	case FIELD_STRING:
		json_write_string(out, *(const char *const *)value);
		break;
	case FIELD_ENUM:
		json_write_string(out, field->words[*(const unsigned *)value]);
		break;
	case FIELD_OBJECT:
		json_write_object(out, field->schema, value);
		break;
	case FIELD_ARRAY:
		write_array(out, field, owner);
		break;
	}
}

void json_write_object(struct strbuf *out, const struct schema *schema, const void *item)
{
	for (size_t i = 0; schema->is_row && i < schema->field_count; i++) {
		strbuf_append(out, i ? "," : "[", 1);
		write_value(out, &schema->fields[i], item);
	}
	for (size_t i = 0; !schema->is_row && i < schema->field_count; i++) {
		if (schema->fields[i].may_lack &&
		    !*(void *const *)((const char *)item + schema->fields[i].offset))
			continue;
		strbuf_puts(out, i ? ",\"" : "{\"");
		strbuf_puts(out, schema->fields[i].name);
		strbuf_puts(out, "\":");
		write_value(out, &schema->fields[i], item);
	}
	strbuf_puts(out, schema->is_row ? "]" : "}");
}

void json_write_profile(struct strbuf *out, const struct profile *profile)
{
	json_write_object(out, &profile_schema, profile);
	strbuf_puts(out, "\n");
}
