#include "cli/views/outcome.h"

#include "cli/analysis/analysis.h"
#include "cli/launch/gather.h"
#include "cli/launch/obstacles.h"
#include "cli/record/fate.h"
#include "cli/symbols/kernel_names.h"
#include "cli/symbols/lines.h"
#include "cli/views/report.h"
#include "profile/end.h"
#include "text/layout.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#define INDENT 2
#define MOST_LISTED 8

void outcome_say(struct strbuf *out, const char *format, ...)
{
	struct arena arena = { 0 };
	va_list args;

	va_start(args, format);
	layout_printf(out, INDENT, "clqmem: %s", arena_vprintf(&arena, format, args));
	va_end(args);
	arena_release(&arena);
}

static void add_paragraph(struct strbuf *out, const char *text)
{
	strbuf_repeat(out, ' ', INDENT);
	layout_wrap(out, INDENT, text);
}

static void explain_not_loaded(struct strbuf *out, struct arena *arena, const struct plan *plan)
{
	struct strings obstacles = obstacles_list(arena, plan);
	const char *unregistered = obstacles_unregistered_driver(arena, plan);

	outcome_say(out, "the layer never loaded, so nothing was recorded.");
	for (size_t i = 0; i < obstacles.count; i++)
		add_paragraph(out, obstacles.items[i]);
	if (!obstacles.count && plan->links_loader)
		add_paragraph(out,
		              "The program's loader supports layers. So the program ended before "
		              "its first OpenCL call, or no driver could start.");
	else if (!obstacles.count)
		add_paragraph(out,
		              "The program is not linked against an OpenCL loader, and may not "
		              "have used OpenCL at all. If it did, no driver could start; or it "
		              "cleared its environment; or it picked a loader that ignores layers, "
		              "which --loader overrides.");
	if (unregistered)
		add_paragraph(out, unregistered);
	add_paragraph(out, "'clqmem doctor PROGRAM' tries the loader and each driver.");
}

/* A sandbox may have kept the layer from telling whose ids it goes by. */
static bool is_running(const struct record *record)
{
	return !profile_has_ended(&record->profile) &&
	       (record->profile.process.pid_space ? fate_is_visible(record)
	                                          : !fate_is_gone(record->profile.process.pid));
}

/* Says where the records that outlast the command are. Gives whether any is still growing. */
static bool list_records(struct strbuf *out, const struct session *session,
                         const struct record_set *set)
{
	bool any_running = false;
	size_t kept = 0;

	for (size_t i = 0; i < set->count; i++) {
		const struct record *record = &set->records[i];
		bool temporary = session_holds(session, record->path);

		if (is_running(record)) {
			any_running = true;
			outcome_say(out,
			            "process %" PRIu64
			            " is still running; its record goes on in %s",
			            record->profile.process.pid, record->path);
		} else if (!temporary && ++kept <= MOST_LISTED && !record->error) {
			outcome_say(out, "record: %s", record->path);
		}
	}
	if (kept > MOST_LISTED)
		outcome_say(out, "and %zu more", kept - MOST_LISTED);
	if (set->count > 1 && !kept && !any_running)
		outcome_say(out,
		            "these records were temporary; -o FILE keeps one for each process");
	return any_running;
}

bool outcome_describe(struct strbuf *out, const struct session *session, const struct plan *plan,
                      const struct child_end *end, const struct text_style *style)
{
	struct arena arena = { 0 };
	struct record_set set = { 0 };
	struct strings lacking = gather_records(&arena, session, end, &set);

	if (WIFSIGNALED(end->status))
		outcome_say(out, "the program was killed by %s%s",
		            child_signal_name(&arena, WTERMSIG(end->status)),
		            WTERMSIG(end->status) == SIGKILL
		                    ? ", which is also what the out-of-memory killer sends"
		                    : "");
	if (set.count) {
		record_set_order(&set);
		lines_add(&set);
		kernel_names_demangle(&set);
		analysis_add(&set);
		report_text(out, &set, style);
	} else if (!session_layer_loaded(&arena, session)) {
		explain_not_loaded(out, &arena, plan);
	} else if (!lacking.count) {
		outcome_say(out,
		            "the layer loaded, but the program made no command queue, so nothing "
		            "was recorded.");
	}
	for (size_t i = 0; i < lacking.count; i++)
		outcome_say(out, "%s", lacking.items[i]);

	bool running = list_records(out, session, &set);

	record_set_release(&set);
	arena_release(&arena);
	return running;
}
