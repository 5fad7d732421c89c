#include "cli/record/load.h"

#include "cli/record/decode.h"
#include "cli/record/scratch.h"
#include "cli/record/source.h"

#include <inttypes.h>
#include <string.h>

/* If a file is cut inside a token, jansson reports a bad token at its end, not an early end. */
static bool is_cut_short(const json_error_t *error, const char *text, size_t length)
{
	const size_t longest_character = 4;

	if (json_error_code(error) == json_error_premature_end_of_input)
		return true;
	return json_error_code(error) != json_error_end_of_input_expected &&
	       (size_t)error->position + longest_character > length &&
	       !memchr(text + excess(length, longest_character), '}',
	               min_u64(length, longest_character));
}

static bool fail_to_parse(struct record *record, const json_error_t *error, const char *text,
                          size_t length)
{
	static const char signature[] = "\"" PROFILE_FORMAT "\"";

	if (json_error_code(error) == json_error_out_of_memory)
		return record_fail(record, "out of memory");
	if (is_cut_short(error, text, length))
		return record_fail(record, "cut short: it ends in line %d, before its JSON does",
		                   error->line);
	if (json_error_code(error) == json_error_invalid_utf8)
		return record_fail(record, "line %d is not UTF-8; save the record as UTF-8",
		                   error->line);
	if (json_error_code(error) == json_error_null_character)
		return record_fail(record, "damaged: a string in line %d holds \\u0000",
		                   error->line);
	return record_fail(record, "%s: not valid JSON at line %d, column %d: %s",
	                   memmem(text, length, signature, strlen(signature))
	                           ? "damaged"
	                           : "not a clqmem record",
	                   error->line, error->column, error->text);
}

static const char *make_label(const struct profile_process *process, struct arena *arena)
{
	const char *host = process->host ? process->host : "";
	bool ranked = process->rank != PROFILE_UNKNOWN;

	return arena_printf(arena, "%s%s%s %" PRIu64, host, *host ? " " : "",
	                    ranked ? "rank" : "pid",
	                    ranked ? (uint64_t)process->rank : process->pid);
}

static bool parse_text(struct record *record, const char *text, size_t length)
{
	json_error_t error;
	json_t *root = record_parse_json(text, length, &error);
	bool unknown_keys = false;

	if (!root)
		return fail_to_parse(record, &error, text, length);

	bool decoded = record_decode(record, root, &unknown_keys);

	json_decref(root);
	if (!decoded)
		return false;
	if (unknown_keys)
		record->source = arena_printf(&record->arena, "%.*s", (int)length, text);
	record->label = make_label(&record->profile.process, &record->arena);
	return !record->arena.failed || record_fail(record, "out of memory");
}

bool record_parse(struct record *record, const char *bytes, size_t length)
{
	struct strbuf converted = { 0 };
	bool parsed = record_source_prepare(record, &bytes, &length, &converted);

	scratch_begin(length);
	parsed = parsed && parse_text(record, bytes, length);
	scratch_end();
	strbuf_release(&converted);
	return parsed;
}

bool record_load(struct record *record, const char *path)
{
	struct strbuf bytes = { 0 };

	record->path =
		strcmp(path, "-") == 0 ? RECORD_STANDARD_INPUT : arena_copy(&record->arena, path);

	bool loaded = record_source_read(record, path, &bytes) &&
	              record_parse(record, strbuf_text(&bytes), bytes.length);

	strbuf_release(&bytes);
	return loaded;
}
