/* clqmem report: records in, one view of them out. */
#include "cli/views/report.h"
#include "cli/analysis/analysis.h"
#include "cli/base/output.h"
#include "cli/commands/commands.h"
#include "cli/commands/formats.h"
#include "cli/commands/report_every.h"
#include "cli/symbols/debug_file.h"
#include "cli/symbols/kernel_names.h"
#include "cli/symbols/lines.h"
#include "cli/views/export/export.h"
#include "profile/schema.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
	"Usage: clqmem report [OPTION]... RECORD...\n"
	"Show what a record holds, with source lines. Several records are merged by host\n"
	"and rank, with the outlier first. A RECORD of - is standard input.\n"
	"\n"
	"Options:\n"
	"  -f, --format FORMAT  text, json, html, trace, folded, pprof or prometheus.\n"
	"                       The default is text, unless FILE ends in .json, .html,\n"
	"                       .trace.json, .folded, .pprof, .pb.gz or .prom\n"
	"  -o, --output FILE    write to FILE, not to standard output\n"
	"  -v, --verbose        for text: add all that the short report leaves out\n"
	"      --at MOMENT      for folded and pprof: peak (the default) or end\n"
	"      --place PLACE    for folded and pprof: host or device. By default folded\n"
	"                       has the host, and pprof both\n"
	"      --every SECONDS  for prometheus: keep FILE current until interrupted. A\n"
	"                       RECORD may then be a quoted pattern, as in 'job-*.json'\n"
	"      --debug-dir DIR  also look in DIR for binaries and their debug files\n"
	"  -h, --help           show this help\n"
	"\n"
	"Text is coloured only on a terminal, and never when NO_COLOR is set.\n";

enum long_option {
	OPTION_AT = CHAR_MAX + 1,
	OPTION_PLACE,
	OPTION_EVERY,
	OPTION_DEBUG_DIR,
};

struct request {
	enum format format;
	const char *path;
	bool is_verbose;
	enum moment moment;
	enum scope scope;
	const char *selector; /* --at or --place, if either was given */
	uint64_t period_ns;   /* 0 to write once */
	char **records;
	size_t record_count;
};

static struct request read_options(int argc, char **argv)
{
	static const struct option options[] = {
		{ "format", required_argument, NULL, 'f' },
		{ "output", required_argument, NULL, 'o' },
		{ "verbose", no_argument, NULL, 'v' },
		{ "at", required_argument, NULL, OPTION_AT },
		{ "place", required_argument, NULL, OPTION_PLACE },
		{ "every", required_argument, NULL, OPTION_EVERY },
		{ "debug-dir", required_argument, NULL, OPTION_DEBUG_DIR },
		{ 0 },
	};
	static const char *const moments[] = { "peak", "end", NULL };
	struct request request = { .format = FORMAT_NONE,
		                   .moment = MOMENT_PEAK,
		                   .scope = SCOPE_ALL };

	for (int option; (option = command_option(argc, argv, "f:o:v", options)) != -1;) {
		switch (option) {
		case 'f':
			request.format = (enum format)command_choice("format", format_words);
			break;
		case 'o':
			request.path = optarg;
			break;
		case 'v':
			request.is_verbose = true;
			break;
		case OPTION_AT:
			request.selector = "--at";
			request.moment =
				command_choice("moment", moments) ? MOMENT_NOW : MOMENT_PEAK;
			break;
		case OPTION_PLACE:
			request.selector = "--place";
			request.scope = command_choice("place", place_words) == PLACE_HOST
			                        ? SCOPE_HOST
			                        : SCOPE_DEVICES;
			break;
		case OPTION_EVERY:
			request.period_ns = command_period("--every");
			break;
		default:
			if (access(optarg, X_OK) != 0)
				exit(message_error("--debug-dir %s: %s", optarg, strerror(errno)));
			debug_file_search_in(optarg);
		}
	}
	request.records = argv + optind;
	request.record_count = (size_t)(argc - optind);
	return request;
}

static void settle_format(struct request *request)
{
	enum format promised = format_of_path(request->path);

	if (request->format == FORMAT_NONE)
		request->format = promised == FORMAT_NONE ? FORMAT_TEXT : promised;
	else if (promised == FORMAT_TRACE && request->format != FORMAT_TRACE)
		message_note("%s is named as a trace, but gets %s, as --format asks", request->path,
		             format_words[request->format]);
	if (request->format == FORMAT_FOLDED && request->scope == SCOPE_ALL)
		request->scope = SCOPE_HOST;
}

static bool is_of_owners(enum format format)
{
	return format == FORMAT_FOLDED || format == FORMAT_PPROF;
}

static int check_request(const struct request *request)
{
	bool to_file = !output_is_standard(request->path);

	if (!request->record_count)
		return message_usage_error("no record given");
	if (request->selector && !is_of_owners(request->format))
		return message_usage_error("%s is for the formats folded and pprof",
		                           request->selector);
	if (request->period_ns && (request->format != FORMAT_PROMETHEUS || !to_file))
		return message_usage_error("--every needs the format prometheus, and -o FILE");
	for (size_t i = 0; request->period_ns && i < request->record_count; i++)
		if (strcmp(request->records[i], "-") == 0)
			return message_usage_error(
				"--every cannot read standard input again; name a file");
	if (request->format == FORMAT_PPROF && !to_file && isatty(STDOUT_FILENO))
		return message_usage_error("pprof is not for a terminal; give -o FILE");
	return output_spare_inputs(request->path, request->records, request->record_count);
}

static int write_owners(const struct record_set *set, const struct request *request)
{
	struct arena arena = { 0 };
	struct strbuf out = { 0 };
	struct selection selection = selection_make(&arena, set, request->scope, request->moment);
	struct strings caveats = selection_caveats(&arena, &selection);

	(request->format == FORMAT_FOLDED ? export_folded : export_pprof)(&out, &selection);

	int code = output_finish(request->path, &out);

	for (size_t i = 0; code == EXIT_FINE && i < caveats.count; i++)
		message_note("%s", caveats.items[i]);
	arena_release(&arena);
	return code;
}

static int write_report(struct record_set *set, const struct request *request)
{
	static void (*const writers[FORMAT_NONE])(struct strbuf *, const struct record_set *) = {
		[FORMAT_JSON] = report_json,
		[FORMAT_HTML] = report_html,
		[FORMAT_TRACE] = report_trace,
		[FORMAT_PROMETHEUS] = export_prometheus,
	};
	const struct text_style style = {
		.colour = output_is_standard(request->path) && output_wants_colour(STDOUT_FILENO),
		.is_verbose = request->is_verbose,
	};
	struct strbuf out = { 0 };

	record_set_order(set);
	lines_add(set);
	if (is_of_owners(request->format))
		return write_owners(set, request);
	if (request->format == FORMAT_TEXT || request->format == FORMAT_HTML)
		kernel_names_demangle(set);
	analysis_add(set);
	if (writers[request->format])
		writers[request->format](&out, set);
	else
		report_text(&out, set, &style);
	return output_finish(request->path, &out);
}

static int report_main(int argc, char **argv)
{
	struct request request = read_options(argc, argv);
	struct record_set set = { 0 };

	settle_format(&request);

	int code = check_request(&request);

	if (code == EXIT_FINE && request.period_ns)
		return report_every(request.period_ns, request.path, request.records,
		                    request.record_count);
	if (code == EXIT_FINE)
		code = record_set_load(&set, request.records, request.record_count);
	if (code == EXIT_FINE)
		code = write_report(&set, &request);
	record_set_release(&set);
	return code;
}

const struct command report_command = {
	.name = "report",
	.summary = "show records as text or a page, or export them to other tools",
	.help = help,
	.main = report_main,
};
