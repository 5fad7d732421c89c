/* clqmem doctor: whether the layer can load here, and what each device does with a launch. */
#include "base/format.h"
#include "cli/base/output.h"
#include "cli/commands/commands.h"
#include "cli/commands/doctor/sections.h"
#include "cli/launch/obstacles.h"

#define DEFAULT_TIMEOUT_S 30
#define LONGEST_TIMEOUT_S 86400

static const char help[] =
	"Usage: clqmem doctor [OPTION]... [PROGRAM]\n"
	"Show which OpenCL loader PROGRAM would use and whether it supports layers, which\n"
	"variables redirect it, and which drivers and devices exist. Each device gets a\n"
	"short live probe, in a process of its own. PROGRAM is read, and never run.\n"
	"\n"
	"Options:\n"
	"      --timeout SECONDS  give up on a driver or a device after this long\n"
	"                         (default 30)\n"
	"  -h, --help             show this help\n"
	"\n"
	"Exit status: 0 if 'clqmem run' will work, 1 if not, 2 for bad usage or input.\n";

static void show_program(struct doctor *doctor)
{
	const struct program *program = &doctor->plan.program;

	doctor_row(doctor, "program", "%s", program->path);
	if (program->script)
		doctor_row(doctor, "", "a script, run by %s", program->executable);
	if (program->kind == PROGRAM_UNKNOWN)
		doctor_row(doctor, "  note",
		           "%s cannot be read as a program, so what follows is for "
		           "any program",
		           program->executable);
	else if (program->kind == PROGRAM_DYNAMIC && !doctor->plan.links_loader)
		doctor_row(doctor, "", "not linked against a loader; it would open the one below");
}

static void show_loader(struct doctor *doctor, const char *label, const struct loader *loader)
{
	doctor_row(doctor, label, "%s", loader->path ? loader->path : "none");
	if (loader->path)
		doctor_row(doctor, "", "%s%s", loader->ocl_icd ? "ocl-icd; " : "",
		           loader->layers ? "supports layers"
		                          : "ignores layers, so OPENCL_LAYERS alone does nothing");
}

static void show_setup(struct doctor *doctor)
{
	const struct plan *plan = &doctor->plan;

	doctor_row(doctor, "layer", "%s", plan->layer ? plan->layer : "not found");
	if (plan->program.path)
		show_program(doctor);
	show_loader(doctor, "loader", &plan->usual);
	if (plan->preload)
		show_loader(doctor, "preload", &plan->used);
	doctor_variables(doctor);
}

/* Gives whether `clqmem run` will work. */
static bool show_verdict(struct doctor *doctor)
{
	const struct plan *plan = &doctor->plan;
	struct strings obstacles = obstacles_list(&doctor->arena, plan);
	const char *unregistered = obstacles_unregistered_driver(&doctor->arena, plan);
	bool works = doctor->watched && !obstacles.count;

	strbuf_puts(&doctor->out, "\n");
	if (works)
		doctor_row(doctor, "verdict",
		           "'clqmem run' will work: the layer watched %s of %s "
		           "device%s. %s",
		           COUNT(doctor->watched), COUNT(doctor->devices), plural(doctor->devices),
		           plan->preload ? "It preloads the second loader above; without it, set "
		                           "LD_PRELOAD to that loader as well as OPENCL_LAYERS."
		                         : "So will OPENCL_LAYERS alone.");
	else
		doctor_row(doctor, "verdict", "'clqmem run' will not work.");
	for (size_t i = 0; i < obstacles.count; i++)
		doctor_row(doctor, "  problem", "%s", obstacles.items[i]);
	if (!works && !obstacles.count)
		doctor_row(doctor, "  problem", "%s",
		           doctor->devices ? "The layer could watch no device; see above."
		                           : "No driver offers a device.");
	if (unregistered)
		doctor_row(doctor, "  note", "%s", unregistered);
	return works;
}

/* Each part is shown as soon as it is known, since a driver may take long. */
static int examine(struct doctor *doctor)
{
	struct drivers drivers = plan_drivers(&doctor->arena, &doctor->plan);

	show_setup(doctor);
	for (size_t i = 0; i < drivers.libraries.count; i++) {
		if (output_finish(NULL, &doctor->out) != EXIT_FINE)
			return EXIT_BAD_INPUT;
		strbuf_puts(&doctor->out, "\n");
		doctor_driver(doctor, drivers.libraries.items[i], drivers.sources.items[i]);
	}

	bool works = show_verdict(doctor);

	if (output_finish(NULL, &doctor->out) != EXIT_FINE)
		return EXIT_BAD_INPUT;
	return works ? EXIT_FINE : EXIT_GATE_FAILED;
}

static int doctor_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "timeout", required_argument, NULL, 't' },
		{ 0 },
	};
	uint64_t timeout_s = DEFAULT_TIMEOUT_S;

	while (command_option(argc, argv, "", options) != -1)
		timeout_s = command_count("--timeout");
	if (timeout_s < 1 || timeout_s > LONGEST_TIMEOUT_S)
		return message_usage_error("--timeout takes 1 to %d seconds", LONGEST_TIMEOUT_S);
	if (argc - optind > 1)
		return message_usage_error("unexpected '%s'; give one PROGRAM, with no arguments",
		                           argv[optind + 1]);

	const char *name = argv[optind];
	struct doctor doctor = { .limit_ns = timeout_s * SECOND_NS };
	int code;

	doctor.plan = plan_make(&doctor.arena, name, NULL);
	if (name && !doctor.plan.program.path)
		code = message_error("cannot find the program '%s'", name);
	else if (name && path_is_directory(doctor.plan.program.path))
		code = message_error("'%s' is a directory, not a program", name);
	else
		code = examine(&doctor);
	arena_release(&doctor.arena);
	return code;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "check the loader, the drivers and each device",
	.help = help,
	.main = doctor_main,
};
