/* clqmem run: a program under the layer, and then its report. */
#include "base/parse.h"
#include "cli/base/output.h"
#include "cli/commands/commands.h"
#include "cli/commands/formats.h"
#include "cli/launch/answers.h"
#include "cli/launch/obstacles.h"
#include "cli/views/outcome.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* As in the shell, env and timeout. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

static const char help[] =
	"Usage: clqmem run [OPTION]... [--] PROGRAM [ARGUMENT]...\n"
	"Run PROGRAM and its child processes under the layer. Warnings appear as they\n"
	"arise, and the report at the end, on standard error, even if PROGRAM is killed.\n"
	"\n"
	"Options:\n"
	"  -o, --output FILE      keep the record in FILE. %p is the process id, %h the\n"
	"                         host, %r the MPI rank. Later processes get FILE with\n"
	"                         .PID before its extension\n"
	"      --log FILE         add warnings and the report to FILE, not standard error\n"
	"      --limit SIZE       keep each queue's memory under SIZE, by waiting\n"
	"      --device-memory SIZE\n"
	"                         pretend that each device has only SIZE, and fail\n"
	"                         allocations past it\n"
	"      --warn-commands N  warn when more than N commands pile up (default 8192)\n"
	"      --warn-bytes SIZE  warn when more than SIZE piles up (default 64M)\n"
	"      --heap             sample the program's own allocations too, and name\n"
	"                         their lines\n"
	"      --kernels          add the compiler's register and spill figures\n"
	"      --timing           add device time, and the overlap between queues\n"
	"  -v, --verbose          add all that the short report leaves out\n"
	"      --loader FILE      preload this OpenCL loader. One is found for you when\n"
	"                         the default loader ignores layers, as CUDA's does\n"
	"  -h, --help             show this help\n"
	"\n"
	"Exit status: PROGRAM's; 2 for bad usage; 126 or 127 if PROGRAM cannot be run.\n";

enum long_option {
	OPTION_LOG = CHAR_MAX + 1,
	OPTION_LIMIT,
	OPTION_DEVICE_MEMORY,
	OPTION_WARN_COMMANDS,
	OPTION_WARN_BYTES,
	OPTION_HEAP,
	OPTION_KERNELS,
	OPTION_TIMING,
	OPTION_LOADER,
};

struct request {
	const char *output;
	const char *log;
	const char *loader;
	char **command;
};

static void set_number(const char *name, uint64_t value)
{
	char text[32];

	snprintf(text, sizeof text, "%" PRIu64, value);
	if (setenv(name, text, 1) != 0)
		need_memory(NULL);
}

static uint64_t above_zero(const char *name, uint64_t (*read)(const char *))
{
	uint64_t value = read(name);

	if (!value)
		exit(message_usage_error("%s must be above zero", name));
	return value;
}

/* A flag wins over its variable; what no flag sets is inherited. */
static struct request read_options(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "log", required_argument, NULL, OPTION_LOG },
		{ "limit", required_argument, NULL, OPTION_LIMIT },
		{ "device-memory", required_argument, NULL, OPTION_DEVICE_MEMORY },
		{ "warn-commands", required_argument, NULL, OPTION_WARN_COMMANDS },
		{ "warn-bytes", required_argument, NULL, OPTION_WARN_BYTES },
		{ "heap", no_argument, NULL, OPTION_HEAP },
		{ "kernels", no_argument, NULL, OPTION_KERNELS },
		{ "timing", no_argument, NULL, OPTION_TIMING },
		{ "verbose", no_argument, NULL, 'v' },
		{ "loader", required_argument, NULL, OPTION_LOADER },
		{ 0 },
	};
	struct request request = {
		.output = variable("CLQMEM_OUTPUT"),
		.log = variable("CLQMEM_LOG"),
	};

	for (int option; (option = command_option(argc, argv, "+o:v", options)) != -1;) {
		switch (option) {
		case 'o':
			request.output = optarg;
			break;
		case 'v':
			set_number("CLQMEM_VERBOSE", 1);
			break;
		case OPTION_LOG:
			request.log = optarg;
			break;
		case OPTION_LOADER:
			request.loader = optarg;
			break;
		case OPTION_LIMIT:
			set_number("CLQMEM_LIMIT", command_size("--limit"));
			break;
		case OPTION_DEVICE_MEMORY:
			set_number("CLQMEM_DEVICE_MEMORY",
			           above_zero("--device-memory", command_size));
			break;
		case OPTION_WARN_COMMANDS:
			set_number("CLQMEM_WARN_COMMANDS",
			           above_zero("--warn-commands", command_count));
			break;
		case OPTION_WARN_BYTES:
			set_number("CLQMEM_WARN_BYTES", above_zero("--warn-bytes", command_size));
			break;
		case OPTION_HEAP:
			set_number("CLQMEM_HEAP", 1);
			break;
		default:
			set_number(option == OPTION_KERNELS ? "CLQMEM_KERNELS" : "CLQMEM_TIMING",
			           1);
		}
	}
	request.command = argv + optind;
	return request;
}

/* Why no file can be made or replaced at `path`; or NULL. The layer fills in any pattern. */
static const char *directory_trouble(struct arena *arena, const char *path)
{
	const char *directory = path_parent(arena, path);

	if (!*path)
		return "the name is empty";
	if (strcmp(path, "-") == 0)
		return "standard output is the program's; name a file";
	if (path_is_directory(path))
		return strerror(EISDIR);
	for (const char *at = strchr(path, '%'); at; at = strchr(at + 2, '%'))
		if (!at[1] || !strchr("phr%", at[1]))
			return "only %p, %h, %r and %% may stand in a path";
	if (strchr(directory, '%'))
		return NULL;
	if (access(arena_printf(arena, "%s/", directory), W_OK | X_OK) != 0)
		return strerror(errno);
	return NULL;
}

static const char *output_trouble(struct arena *arena, const char *path, const struct plan *plan)
{
	struct stat status;

	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
		return "a record is replaced as it grows, so it must be a regular file";
	if (format_of_path(path) == FORMAT_TRACE)
		return "that names a trace. Give -o run.json, and then make the trace with 'clqmem "
		       "report -o run.trace.json run.json'";
	if (plan->program.path && path_same_file(path, plan->program.path))
		return "that is the program itself";
	if (path_same_file(path, "/proc/self/fd/1") || path_same_file(path, "/proc/self/fd/2"))
		return "the program's own output goes there";
	return directory_trouble(arena, path);
}

static const char *log_trouble(struct arena *arena, const char *path)
{
	if (access(path, F_OK) != 0 || path_is_directory(path))
		return directory_trouble(arena, path);
	return access(path, W_OK) == 0 ? NULL : strerror(errno);
}

/* Checked before the program starts, so that a long run is not lost to a bad option. */
static int check_request(struct arena *arena, const struct request *request,
                         const struct plan *plan)
{
	const char *trouble = request->output ? output_trouble(arena, request->output, plan) : NULL;

	if (trouble)
		return message_error("cannot keep the record in '%s': %s", request->output,
		                     trouble);
	trouble = request->log ? log_trouble(arena, request->log) : NULL;
	if (trouble)
		return message_error("cannot log to '%s': %s", request->log, trouble);
	if (request->loader && !loader_inspect(arena, request->loader).layers)
		return message_error("--loader '%s': %s", request->loader,
		                     access(request->loader, R_OK) != 0
		                             ? strerror(errno)
		                             : "not an OpenCL loader that supports layers");
	if (!plan->layer)
		return message_error("%s", obstacles_list(arena, plan).items[0]);

	enum format promised = format_of_path(request->output);

	if (promised != FORMAT_NONE && promised != FORMAT_JSON)
		message_note("%s gets the record, which is JSON; 'clqmem report' makes %s of it",
		             request->output, format_words[promised]);
	return EXIT_FINE;
}

/* Makes a path pattern absolute, since the program may change its directory. */
static const char *anchor(struct arena *arena, const char *pattern)
{
	const char *here = pattern && pattern[0] != '/' ? path_real(arena, ".") : NULL;
	struct strbuf text = { 0 };

	if (!here)
		return pattern;
	for (; *here; here++)
		strbuf_repeat(&text, *here, *here == '%' ? 2 : 1);
	pattern = arena_printf(arena, "%s/%s", strbuf_text(&text), pattern);
	strbuf_release(&text);
	return pattern;
}

/* A log path with % in it names a file for each process, so the report goes to standard error. */
static bool takes_report(const char *log)
{
	return log && !strchr(log, '%');
}

static void deliver(struct strbuf *text, const char *log)
{
	if (text->length && !(takes_report(log) && path_write(log, "ae", strbuf_text(text))))
		fputs(strbuf_text(text), stderr);
	strbuf_release(text);
}

static void announce(const struct plan *plan, const char *log)
{
	struct strbuf text = { 0 };

	if (plan->usual.path && !plan->usual.layers && plan->preload)
		outcome_say(&text, "%s ignores layers; preloading %s", plan->usual.path,
		            plan->used.path);
	else if (plan->used.path && !plan->used.layers)
		outcome_say(&text, "%s ignores layers, and there is no other loader to preload",
		            plan->used.path);
	deliver(&text, log);
}

static int supervise(struct arena *arena, const struct request *request, const struct plan *plan)
{
	struct text_style style = {
		.colour = !takes_report(request->log) && output_wants_colour(STDERR_FILENO),
	};
	struct session session;
	struct strbuf text = { 0 };

	if (variable("CLQMEM_VERBOSE"))
		parse_switch(variable("CLQMEM_VERBOSE"), &style.is_verbose);
	if (!session_open(arena, &session))
		return message_error("cannot make a temporary directory: %s; set TMPDIR",
		                     strerror(errno));
	if (!session_enter(arena, &session, plan, anchor(arena, request->output)) ||
	    (request->log && setenv("CLQMEM_LOG", anchor(arena, request->log), 1) != 0)) {
		int code =
			message_error("cannot prepare %s: %s", session.directory, strerror(errno));

		session_close(&session);
		return code;
	}
	announce(plan, request->log);
	answers_start(session.channel);

	struct child_end end = child_run(request->command);

	answers_stop_lines();
	if (end.start_error) {
		session_close(&session);
		message_error("cannot run '%s': %s", request->command[0],
		              strerror(end.start_error));
		return end.start_error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	}
	if (!outcome_describe(&text, &session, plan, &end, &style))
		session_close(&session);
	deliver(&text, request->log);
	return child_imitate(&end);
}

static int run_main(int argc, char **argv)
{
	struct request request = read_options(argc, argv);
	struct arena arena = { 0 };

	if (!request.command[0])
		return message_usage_error("no program given; put it after the options");

	struct plan plan = plan_make(&arena, request.command[0], request.loader);
	int code = check_request(&arena, &request, &plan);

	if (arena.failed)
		need_memory(NULL);
	if (code == EXIT_FINE)
		code = supervise(&arena, &request, &plan);
	arena_release(&arena);
	return code;
}

const struct command run_command = {
	.name = "run",
	.summary = "run a program under the layer, and report on it",
	.help = help,
	.main = run_main,
};
