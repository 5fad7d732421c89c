/* clqmem check: a gate for CI, on warnings and on budgets. */
#include "cli/base/output.h"
#include "cli/base/strings.h"
#include "cli/commands/commands.h"
#include "cli/symbols/kernel_names.h"
#include "cli/symbols/lines.h"
#include "cli/views/figure.h"
#include "cli/views/naming.h"
#include "findings/findings.h"
#include "profile/end.h"
#include "profile/schema.h"
#include "text/layout.h"
#include "text/sections.h"
#include "text/text.h"

#include <stdlib.h>
#include <unistd.h>

static const char help[] =
	"Usage: clqmem check [OPTION]... RECORD...\n"
	"Fail if any record has a warning, is over a budget, or was written before any\n"
	"of the work.\n"
	"\n"
	"Options:\n"
	"      --allow KIND       excuse warnings of this kind, such as backlog; repeat\n"
	"                         it, or give a list with commas\n"
	"      --max-held SIZE    the most that one queue's commands may hold\n"
	"      --max-pinned SIZE  the most that one queue's commands may pin\n"
	"      --max-depth N      the most commands that may be pending on one queue\n"
	"      --max-unflushed N  the most commands that may be unflushed on one queue\n"
	"      --max-rss SIZE     the most that a process may have resident\n"
	"      --max-device SIZE  the most that a process may take of any one device\n"
	"      --require-exit     fail unless each record goes up to its process's exit\n"
	"  -h, --help             show this help\n"
	"\n"
	"An upper bound or an estimate that is over its budget fails too, and is named as\n"
	"one. Exit status: 0 passed, 1 failed, 2 bad usage or an unreadable record.\n";

#define NO_BUDGET UINT64_MAX
#define FRAMES_SHOWN 3

enum budget {
	BUDGET_HELD,
	BUDGET_PINNED,
	BUDGET_DEPTH,
	BUDGET_UNFLUSHED,
	BUDGET_RSS,
	BUDGET_DEVICE,
	BUDGETS,
	OPTION_ALLOW,
	OPTION_REQUIRE_EXIT,
};

static const struct {
	const char *option;
	const char *figure;
	uint64_t (*read)(const char *option);
} budgets[BUDGETS] = {
	[BUDGET_HELD] = { "--max-held", "peak held", command_size },
	[BUDGET_PINNED] = { "--max-pinned", "peak pinned", command_size },
	[BUDGET_DEPTH] = { "--max-depth", "peak depth", command_count },
	[BUDGET_UNFLUSHED] = { "--max-unflushed", "peak unflushed", command_count },
	[BUDGET_RSS] = { "--max-rss", "peak resident size", command_size },
	[BUDGET_DEVICE] = { "--max-device", "peak need", command_size },
};

struct gate {
	uint64_t limits[BUDGETS];
	struct strings allowed; /* kinds of warning */
	bool require_exit;
	struct text_style style;
	size_t failures;
	size_t excused;
	size_t partial;
	const struct record *heading_due; /* the record whose heading is yet to be written */
	struct strbuf out;
	struct arena arena;
};

static void start_line(struct gate *gate)
{
	if (gate->heading_due)
		layout_printf(&gate->out, 0, "%s (%s):", gate->heading_due->path,
		              gate->heading_due->label);
	gate->heading_due = NULL;
}

static void check_budget(struct gate *gate, enum budget budget, const char *owner,
                         struct figure figure)
{
	static const char *const caveats[] = {
		[CERTAIN] = "",
		[ESTIMATED] = "; that figure is an estimate",
		[AT_MOST] = "; that figure is only an upper bound",
	};
	struct figure limit = { gate->limits[budget], figure.unit, CERTAIN };
	struct figure plain = { figure.value, figure.unit, CERTAIN };
	struct figure over = { excess(figure.value, limit.value), figure.unit, CERTAIN };

	if (!over.value)
		return;
	gate->failures++;
	start_line(gate);
	layout_printf(&gate->out, 2, "over budget: %s of %s is %s, %s over %s %s%s",
	              budgets[budget].figure, owner, FIGURE(plain), FIGURE(over),
	              budgets[budget].option, FIGURE(limit), caveats[figure.certainty]);
}

static void check_queue(struct gate *gate, const struct profile_queue *queue)
{
	const char *name = naming_queue(&gate->arena, queue);

	check_budget(gate, BUDGET_HELD, name, figure_held(queue, queue->peak_held_bytes));
	check_budget(gate, BUDGET_PINNED, name, figure_bytes(queue->peak_pinned_bytes));
	check_budget(gate, BUDGET_DEPTH, name, figure_depth(queue->depth_basis, queue->peak_depth));
	check_budget(gate, BUDGET_UNFLUSHED, name, figure_count(queue->peak_unflushed));
}

static void name_first_over(struct gate *gate, const struct profile_device *device)
{
	const struct profile_site *high = device->highs;
	size_t passed = 0;
	struct strbuf line = { 0 };

	while (passed < device->high_count && high[passed].bytes <= gate->limits[BUDGET_DEVICE])
		passed++;
	if (passed == device->high_count)
		return;
	text_site(&line, &high[passed], FRAMES_SHOWN);
	strbuf_puts(&gate->out, "    ");
	layout_wrap(&gate->out, 6,
	            arena_printf(&gate->arena, "it first went over %s %s",
	                         high[passed].sampled
	                                 ? "in a step that several lines share; one of them is"
	                                 : "at",
	                         strbuf_text(&line)));
	gate->out.failed |= line.failed;
	strbuf_release(&line);
}

static void name_largest(struct gate *gate, const struct profile *profile, size_t device)
{
	const struct profile_owner *largest = NULL;
	struct strbuf line = { 0 };

	for (const struct profile_owner *owner = profile->owners;
	     owner < END_OF(profile->owners, profile->owner_count); owner++)
		if (owner->place == PLACE_DEVICE && owner->device_index == device &&
		    (!largest || owner->peak_bytes > largest->peak_bytes))
			largest = owner;
	if (!largest)
		return;
	text_site(&line, &largest->site, FRAMES_SHOWN);
	strbuf_puts(&gate->out, "    ");
	layout_printf(&gate->out, 6, "its buffers ask for %s; the largest part is %s of %s%s%s",
	              SIZE(profile->devices[device].needed_bytes), SIZE(largest->peak_bytes),
	              cause_words[largest->cause], largest->site.frame_count ? ", at " : "",
	              largest->site.frame_count ? strbuf_text(&line) : "");
	gate->out.failed |= line.failed;
	strbuf_release(&line);
}

static void check_device(struct gate *gate, const struct profile *profile, size_t index)
{
	const struct profile_device *device = &profile->devices[index];
	const char *name =
		arena_printf(&gate->arena, "device %zu (%s%s)", index, or_unknown(device->name),
	                     device->own_memory ? "" : ", if it were discrete");
	struct figure taken = { device->basis == DEVICE_REQUESTED ? device->needed_bytes
		                                                  : device->peak_bytes,
		                UNIT_BYTES,
		                device->basis == DEVICE_MODELLED ? ESTIMATED : CERTAIN };
	uint64_t limit = gate->limits[BUDGET_DEVICE];

	check_budget(gate, BUDGET_DEVICE, name, taken);
	if (taken.value > limit && device->needed_bytes > limit) {
		name_first_over(gate, device);
	} else if (taken.value > limit) {
		name_largest(gate, profile, index);
	} else if (device->basis != DEVICE_MEASURED && taken.value) {
		start_line(gate);
		layout_printf(&gate->out, 2, "note: %s needs %s, which leaves a margin of %s. %s",
		              name, FIGURE(taken), SIZE(limit - taken.value),
		              device->basis == DEVICE_MODELLED
		                      ? "That is by a model, which leaves out some of the driver's "
		                        "own share."
		                      : "A card's driver takes more: hundreds of MiB for a "
		                        "context, and padding and stacks besides.");
	}
}

static void check_devices(struct gate *gate, const struct profile *profile)
{
	if (!profile->device_count && profile->queue_count) {
		gate->failures++;
		start_line(gate);
		layout_printf(&gate->out, 2,
		              "not measured: this record has no devices. An "
		              "earlier release of clqmem wrote it; run the program again");
		return;
	}
	for (size_t i = 0; i < profile->device_count; i++)
		check_device(gate, profile, i);
	if (!profile->settings.device_bytes)
		return;
	start_line(gate);
	layout_printf(
		&gate->out, 2,
		"note: its devices were pretended to have %s; on a larger one it may take more",
		SIZE(profile->settings.device_bytes));
}

static void check_finding(struct gate *gate, const struct profile_finding *finding)
{
	if (finding->severity != SEVERITY_WARNING)
		return;
	if (strings_contain(&gate->allowed, finding->kind)) {
		gate->excused++;
		return;
	}
	gate->failures++;
	start_line(gate);
	text_finding(&gate->out, "", finding, &gate->style);
}

static void check_coverage(struct gate *gate, const struct profile *profile)
{
	bool reaches_exit = profile->end.how == END_EXITED && profile->end.has_all_commands;
	const char *failure = NULL;

	if (profile_precedes_work(profile))
		failure = "not measured";
	else if (gate->require_exit && !reaches_exit)
		failure = "no exit";
	gate->failures += failure != NULL;
	gate->partial += !profile->end.has_all_commands;
	start_line(gate);
	layout_printf(&gate->out, 2, "%s: the record covers %s. %s%s", failure ? failure : "note",
	              text_coverage(&gate->arena, profile), text_ending(&gate->arena, profile),
	              failure || reaches_exit ? "" : " --require-exit fails on that.");
}

static void check_record(struct gate *gate, const struct record *record)
{
	const struct profile *profile = &record->profile;

	gate->heading_due = record;
	for (size_t i = 0; i < profile->finding_count; i++)
		check_finding(gate, &profile->findings[i]);
	for (size_t i = 0; i < profile->queue_count; i++)
		check_queue(gate, &profile->queues[i]);
	check_budget(gate, BUDGET_RSS, "the process",
	             figure_bytes(profile->process.peak_rss_bytes));
	if (gate->limits[BUDGET_DEVICE] != NO_BUDGET)
		check_devices(gate, profile);
	if (!profile->complete)
		check_coverage(gate, profile);
	if (!gate->heading_due)
		strbuf_puts(&gate->out, "\n");
}

static int check_records(struct gate *gate, struct record_set *set)
{
	record_set_order(set);
	lines_add(set);
	kernel_names_demangle(set);
	for (size_t i = 0; i < set->count; i++)
		check_record(gate, &set->records[i]);
	strbuf_printf(&gate->out, "clqmem: check %s: %s problem%s in %s record%s",
	              gate->failures ? "failed" : "passed",
	              gate->failures ? COUNT(gate->failures) : "no", plural(gate->failures),
	              COUNT(set->count), plural(set->count));
	if (gate->partial)
		strbuf_printf(&gate->out, "; %s cover%s only part of a run", COUNT(gate->partial),
		              gate->partial == 1 ? "s" : "");
	if (gate->excused)
		strbuf_printf(&gate->out, "; %s warning%s allowed", COUNT(gate->excused),
		              plural(gate->excused));
	strbuf_puts(&gate->out, "\n");
	gate->out.failed |= gate->arena.failed;
	if (output_finish(NULL, &gate->out) != EXIT_FINE)
		return EXIT_BAD_INPUT;
	return gate->failures ? EXIT_GATE_FAILED : EXIT_FINE;
}

/* An unknown kind is refused, since a misspelt one would excuse nothing and give no sign. */
static void allow(struct gate *gate, const char *list)
{
	struct strings kinds = strings_split(&gate->arena, list, ", ");

	for (size_t i = 0; i < kinds.count; i++) {
		if (findings_rank(kinds.items[i]) == findings_rank(""))
			exit(message_usage_error(
				"--allow '%s': no such kind; a warning shows its kind in brackets",
				kinds.items[i]));
		strings_add(&gate->arena, &gate->allowed, kinds.items[i]);
	}
}

static void read_options(struct gate *gate, int argc, char **argv)
{
	struct option options[BUDGETS + 3] = {
		[BUDGETS] = { "allow", required_argument, NULL, OPTION_ALLOW },
		{ "require-exit", no_argument, NULL, OPTION_REQUIRE_EXIT },
	};
	int option;

	for (int i = 0; i < BUDGETS; i++) {
		options[i] = (struct option){ budgets[i].option + 2, required_argument, NULL, i };
		gate->limits[i] = NO_BUDGET;
	}
	while ((option = command_option(argc, argv, "", options)) != -1) {
		if (option < BUDGETS)
			gate->limits[option] = budgets[option].read(budgets[option].option);
		else if (option == OPTION_REQUIRE_EXIT)
			gate->require_exit = true;
		else
			allow(gate, optarg);
	}
}

static int check_main(int argc, char **argv)
{
	struct gate gate = { .style.colour = output_wants_colour(STDOUT_FILENO) };
	struct record_set set = { 0 };

	read_options(&gate, argc, argv);

	int code = record_set_load(&set, argv + optind, (size_t)(argc - optind));

	if (code == EXIT_FINE)
		code = check_records(&gate, &set);
	record_set_release(&set);
	arena_release(&gate.arena);
	return code;
}

const struct command check_command = {
	.name = "check",
	.summary = "fail on a warning or a broken budget, for CI",
	.help = help,
	.main = check_main,
};
