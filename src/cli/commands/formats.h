/* The formats of `clqmem report`, by name and by the ending of a file. Constant. */
#pragma once

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_HTML,
	FORMAT_TRACE,
	FORMAT_FOLDED,
	FORMAT_PPROF,
	FORMAT_PROMETHEUS,
	FORMAT_NONE,
};

/* Ends with NULL. */
extern const char *const format_words[];

/* The one that the ending of `path` promises, if any. `path` may be NULL. */
enum format format_of_path(const char *path);
