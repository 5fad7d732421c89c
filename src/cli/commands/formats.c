#include "cli/commands/formats.h"

#include "base/util.h"

#include <string.h>

const char *const format_words[] = { "text",   "json",  "html",       "trace",
	                             "folded", "pprof", "prometheus", NULL };

/* The first that matches counts. */
static const struct {
	const char *text;
	enum format format;
} endings[] = {
	{ ".trace.json", FORMAT_TRACE }, { ".trace", FORMAT_TRACE },
	{ ".json", FORMAT_JSON },        { ".html", FORMAT_HTML },
	{ ".folded", FORMAT_FOLDED },    { ".pprof", FORMAT_PPROF },
	{ ".pprof.gz", FORMAT_PPROF },   { ".pb.gz", FORMAT_PPROF },
	{ ".prom", FORMAT_PROMETHEUS },  { ".prometheus", FORMAT_PROMETHEUS },
};

enum format format_of_path(const char *path)
{
	size_t length = path ? strlen(path) : 0;

	for (size_t i = 0; path && i < ARRAY_LENGTH(endings); i++)
		if (strcasecmp(path + excess(length, strlen(endings[i].text)), endings[i].text) ==
		    0)
			return endings[i].format;
	return FORMAT_NONE;
}
