/* clqmem report: records in, one view of them out. */
#include "cli/views/report.h"
#include "cli/base/output.h"
#include "cli/commands/commands.h"
#include "cli/symbols/debug_file.h"
#include "cli/symbols/lines.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
	"Usage: clqmem report [OPTION]... RECORD...\n"
	"Show what a record holds, with source lines. Several records are merged by host\n"
	"and rank, with the outlier first. A RECORD of - is standard input.\n"
	"\n"
	"Options:\n"
	"  -f, --format FORMAT  text, json, html or trace. The default is text, or html\n"
	"                       or json where FILE ends in .html or .json\n"
	"  -o, --output FILE    write to FILE, not to standard output\n"
	"      --debug-dir DIR  also look in DIR for binaries and their debug files\n"
	"  -h, --help           show this help\n"
	"\n"
	"Text is coloured only on a terminal, and never when NO_COLOR is set.\n";

struct format {
	const char *name;
	void (*write)(struct strbuf *out, const struct record_set *set); /* NULL for text */
};

static const struct format formats[] = {
	{ "text", NULL },
	{ "json", report_json },
	{ "html", report_html },
	{ "trace", report_trace },
};

static const struct format *find_format(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(formats); i++)
		if (strcasecmp(name, formats[i].name) == 0)
			return &formats[i];
	return NULL;
}

static const struct format *default_format(const char *path)
{
	const char *dot = path ? strrchr(path, '.') : NULL;
	const struct format *format = dot ? find_format(dot + 1) : NULL;

	return format ? format : &formats[0];
}

static int write_report(struct record_set *set, const struct format *format, const char *path)
{
	const struct text_style style = {
		.colour = output_is_standard(path) && output_wants_colour(STDOUT_FILENO),
	};
	struct strbuf out = { 0 };

	record_set_order(set);
	lines_add(set);
	if (format->write)
		format->write(&out, set);
	else
		report_text(&out, set, &style);
	return output_finish(path, &out);
}

static int report_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "format", required_argument, NULL, 'f' },
		{ "output", required_argument, NULL, 'o' },
		{ "debug-dir", required_argument, NULL, 'd' },
		{ 0 },
	};
	const struct format *format = NULL;
	const char *path = NULL;
	struct record_set set = { 0 };
	int option;

	while ((option = command_option(argc, argv, "f:o:", options)) != -1) {
		switch (option) {
		case 'o':
			path = optarg;
			break;
		case 'd':
			if (access(optarg, X_OK) != 0)
				return message_error("--debug-dir %s: %s", optarg, strerror(errno));
			debug_file_search_in(optarg);
			break;
		default:
			format = find_format(optarg);
			if (!format)
				return message_usage_error(
					"unknown format '%s'; choose text, json, html or trace",
					optarg);
		}
	}

	size_t count = (size_t)(argc - optind);
	int code = output_spare_inputs(path, argv + optind, count);

	if (code == EXIT_FINE)
		code = record_set_load(&set, argv + optind, count);
	if (code == EXIT_FINE)
		code = write_report(&set, format ? format : default_format(path), path);
	record_set_release(&set);
	return code;
}

const struct command report_command = {
	.name = "report",
	.summary = "show records as text, JSON, an HTML page or a trace",
	.help = help,
	.main = report_main,
};
