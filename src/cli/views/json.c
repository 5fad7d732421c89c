/* Records written back as JSON, with their source lines and with any keys that we do not know. */
#include "profile/json.h"
#include "cli/record/decode.h"
#include "cli/views/encode.h"
#include "cli/views/report.h"

#include <string.h>

/* Items are paired by position, so a list of frames that inlining has changed is left as it is. */
static void restore_keys(json_t *ours, json_t *theirs)
{
	const char *key;
	json_t *value;

	if (json_array_size(ours) == json_array_size(theirs))
		for (size_t i = 0; i < json_array_size(ours); i++)
			restore_keys(json_array_get(ours, i), json_array_get(theirs, i));
	json_object_foreach(theirs, key, value)
	{
		if (json_object_get(ours, key))
			restore_keys(json_object_get(ours, key), value);
		else
			json_object_set(ours, key, value);
	}
}

static void write_with_unknown_keys(struct strbuf *out, const struct record *record)
{
	struct strbuf known = { 0 };
	json_error_t error;

	json_write_profile(&known, &record->profile);

	json_t *ours = record_parse_json(strbuf_text(&known), known.length, &error);
	json_t *theirs = record_parse_json(record->source, strlen(record->source), &error);

	restore_keys(ours, theirs);
	out->failed |= !theirs;
	encode_write(out, ours, 0);
	strbuf_puts(out, "\n");
	json_decref(theirs);
	strbuf_release(&known);
}

void report_json(struct strbuf *out, const struct record_set *set)
{
	for (size_t i = 0; i < set->count; i++) {
		if (set->count > 1)
			strbuf_puts(out, i ? "," : "[");
		if (set->records[i].source)
			write_with_unknown_keys(out, &set->records[i]);
		else
			json_write_profile(out, &set->records[i].profile);
	}
	if (set->count > 1)
		strbuf_puts(out, "]\n");
}
