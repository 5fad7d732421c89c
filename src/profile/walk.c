#include "profile/schema.h"

#include <string.h>

static void adopt_array(const struct field *field, char *owner, struct arena *arena)
{
	char **items = (char **)(owner + field->offset);
	size_t *count = (size_t *)(owner + field->count_offset);
	char *copy = *count ? arena_array(arena, *count, field->schema->bytes) : NULL;

	if (copy)
		memcpy(copy, *items, *count * field->schema->bytes);
	else
		*count = 0;
	*items = copy;
	for (size_t i = 0; i < *count; i++)
		schema_adopt(field->schema, copy + i * field->schema->bytes, arena);
}

void schema_adopt(const struct schema *schema, void *item, struct arena *arena)
{
	for (size_t i = 0; i < schema->field_count; i++) {
		const struct field *field = &schema->fields[i];
		void *value = (char *)item + field->offset;

		if (field->type == FIELD_STRING)
			*(const char **)value = arena_copy(arena, *(const char **)value);
		else if (field->type == FIELD_OBJECT)
			schema_adopt(field->schema, value, arena);
		else if (field->type == FIELD_ARRAY)
			adopt_array(field, item, arena);
	}
}

void schema_each_site(const struct schema *schema, void *item,
                      void (*visit)(struct profile_site *site, void *context), void *context)
{
	if (schema == &profile_site_schema) {
		visit(item, context);
		return;
	}
	for (size_t i = 0; i < schema->field_count; i++) {
		const struct field *field = &schema->fields[i];
		char *value = (char *)item + field->offset;
		size_t count = field->type == FIELD_ARRAY && !field->schema->is_row
		                       ? *(size_t *)((char *)item + field->count_offset)
		                       : 0;

		if (field->type == FIELD_OBJECT)
			schema_each_site(field->schema, value, visit, context);
		for (size_t k = 0; k < count; k++)
			schema_each_site(field->schema, *(char **)value + k * field->schema->bytes,
			                 visit, context);
	}
}
