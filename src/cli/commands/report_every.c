/* What is wrong at the start ends the command. Later it is said once, and the command goes on: a
 * service may restart, and a full disk may be cleared. */
#include "cli/commands/report_every.h"

#include "cli/base/message.h"
#include "cli/base/output.h"
#include "cli/base/paths.h"
#include "cli/record/fate.h"
#include "cli/symbols/lines.h"
#include "cli/views/export/export.h"

#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_TROUBLES_SHOWN 10

struct turn {
	struct arena arena;
	struct strings paths;
	struct strings troubles; /* the first few of each kind */
	size_t absent;
	size_t unreadable;
	bool write_failed;
};

static void add_trouble(struct turn *turn, const char *what, const char *why)
{
	strings_add(&turn->arena, &turn->troubles, arena_printf(&turn->arena, "%s: %s", what, why));
}

static void find_records(struct turn *turn, const char *operand)
{
	glob_t found = { 0 };

	if (access(operand, F_OK) == 0)
		strings_add(&turn->arena, &turn->paths, operand);
	else if (glob(operand, 0, NULL, &found) != 0 && turn->absent++ < MAX_TROUBLES_SHOWN)
		add_trouble(turn, operand, "no such record; waiting for it");
	for (size_t i = 0; i < found.gl_pathc; i++)
		strings_add(&turn->arena, &turn->paths,
		            arena_copy(&turn->arena, found.gl_pathv[i]));
	globfree(&found);
}

static struct record_set load_records(struct turn *turn, const char *output)
{
	struct record_set set = { need_memory(calloc(turn->paths.count + 1, sizeof *set.records)),
		                  0 };

	for (size_t i = 0; i < turn->paths.count; i++) {
		const char *path = turn->paths.items[i];
		struct record *record = &set.records[set.count];

		if (path_same_file(path, output))
			record_fail(record, "it is also the output; give -o another name");
		else if (!path_is_regular(path))
			record_fail(record,
			            "not a regular file, so it cannot be read again and again");
		else if (fate_load(record, path))
			set.count++;
		if (record->error) {
			if (turn->unreadable++ < MAX_TROUBLES_SHOWN)
				add_trouble(turn, path, record->error);
			record_release(record);
		}
	}
	return set;
}

static void write_metrics(struct turn *turn, struct record_set *set, const char *path)
{
	struct strbuf out = { 0 };

	lines_add(set);
	export_prometheus(&out, set);
	out.failed |= turn->arena.failed;

	int error = output_try(path, &out);

	if (error) {
		add_trouble(turn, arena_printf(&turn->arena, "cannot write %s", path),
		            strerror(error));
		turn->write_failed = true;
	}
}

static void say_what_is_new(const struct turn *turn, const struct turn *before)
{
	for (size_t i = 0; i < turn->troubles.count; i++)
		if (!strings_contain(&before->troubles, turn->troubles.items[i]))
			message_note("%s", turn->troubles.items[i]);
}

int report_every(uint64_t period_ns, const char *path, char *const *operands, size_t count)
{
	const struct timespec period = { (time_t)(period_ns / SECOND_NS),
		                         (long)(period_ns % SECOND_NS) };
	struct turn before = { 0 };
	int code = EXIT_FINE;
	bool is_first = true;
	sigset_t endings;

	/* Taken only between turns, so that no half-written draft is left. */
	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	sigprocmask(SIG_BLOCK, &endings, NULL);
	do {
		struct turn turn = { 0 };

		for (size_t i = 0; i < count; i++)
			find_records(&turn, operands[i]);

		struct record_set set = load_records(&turn, path);

		if (!is_first || !turn.unreadable)
			write_metrics(&turn, &set, path);
		record_set_release(&set);
		say_what_is_new(&turn, &before);
		if (is_first && (turn.unreadable || turn.write_failed))
			code = EXIT_BAD_INPUT;
		arena_release(&before.arena);
		before = turn;
		is_first = false;
	} while (code == EXIT_FINE && sigtimedwait(&endings, NULL, &period) < 0);
	arena_release(&before.arena);
	return code;
}
