#include "cli/base/strings.h"

#include <stdlib.h>
#include <string.h>

void strings_add(struct arena *arena, struct strings *list, const char *text)
{
	/* The room is always the count rounded up to a power of two. */
	if ((list->count & (list->count - 1)) == 0) {
		const char **items = arena_array(arena, max_u64(1, 2 * list->count), sizeof *items);

		if (!items)
			return;
		for (size_t i = 0; i < list->count; i++)
			items[i] = list->items[i];
		list->items = items;
	}
	list->items[list->count++] = text;
}

bool strings_contain(const struct strings *list, const char *text)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->items[i], text) == 0)
			return true;
	return false;
}

struct strings strings_split(struct arena *arena, const char *text, const char *separators)
{
	struct strings parts = { 0 };

	while (text && *text) {
		size_t length = strcspn(text, separators);

		if (length)
			strings_add(arena, &parts, arena_printf(arena, "%.*s", (int)length, text));
		text += length ? length : 1;
	}
	return parts;
}

bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix)
{
	return strcmp(text + excess(strlen(text), strlen(suffix)), suffix) == 0;
}

const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}
