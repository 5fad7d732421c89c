/* The rules, run afresh on profiles that were recorded on an H200 with driver 580.178. Their
 * findings, timelines and stacks have been taken out. */
#include "suite.h"

#include "cli/record/load.h"
#include "findings/findings.h"
#include "text/layout.h"
#include "text/text.h"

#include <string.h>

static const struct {
	const char *path;
	const char *kind;
	size_t findings;
	const char *says;
} recorded[] = {
	{ "data/h200-refused.json", "launch-refused", 1, "120 registers x 1,024 work-items" },
	{ "data/h200-refused.json", "launch-refused", 1, "launch with a local size of 512" },
	{ "data/h200-compiled.json", "kernel-resources", 4, "heavy uses 115 registers" },
	{ "data/h200-compiled.json", "kernel-resources", 4, "A frame is not a spill" },
	{ "data/h200-spills.json", "kernel-resources", 1, "1,236 bytes of stores and 1,576" },
	{ "data/h200-capped.json", "kernel-resources", 3, "raise or drop -cl-nv-maxrregcount=64" },
	{ "data/h200-overlap.json", NULL, 0, "ms with queue 3" },
	{ "data/h200-chained.json", "serialized-queues", 1, "likely cause an event dependency" },
	{ "data/h200-waits.json", "serialized-queues", 1, "likely cause a host wait" },
	{ "data/h200-full.json", "serialized-queues", 1, "and at most 660 run at once" },
};

/* Undoes the wrapping, having checked it. */
static void unwrap(char *text)
{
	size_t column = 0;
	char *end = text;

	for (const char *at = text; *at; at++) {
		column = *at == '\n' ? 0 : column + 1;
		ck_assert(column <= LAYOUT_COLUMNS);
		if (!strchr(" \n", *at))
			*end++ = *at;
		else if (end > text && end[-1] != ' ')
			*end++ = ' ';
	}
	*end = '\0';
}

START_TEST(a_recorded_run_gets_its_findings)
{
	struct record record = { 0 };
	struct strbuf text = { 0 };

	ck_assert_msg(record_load(&record, recorded[_i].path), "%s", record.error);
	findings_evaluate(&record.profile, &record.arena);
	ck_assert_uint_eq(record.profile.finding_count, recorded[_i].findings);
	for (size_t i = 0; i < record.profile.finding_count; i++)
		ck_assert_str_eq(record.profile.findings[i].kind, recorded[_i].kind);
	text_report(&text, &record.profile, &(struct text_style){ 0 });
	unwrap(text.data);
	ck_assert_msg(strstr(text.data, recorded[_i].says), "%.1500s", text.data);
	strbuf_release(&text);
	record_release(&record);
}
END_TEST

START_TEST(queues_that_were_mostly_not_timed_get_no_verdict)
{
	struct record record = { 0 };

	ck_assert(record_load(&record, "data/h200-chained.json"));
	record.profile.timing.untimed_commands = record.profile.timing.timed_commands;
	findings_evaluate(&record.profile, &record.arena);
	ck_assert_uint_eq(record.profile.finding_count, 0);
	record_release(&record);
}
END_TEST

/* On that GPU, 660 such groups ran in one wave on its 132 compute units, and 792 in two. */
START_TEST(local_memory_that_starves_a_compute_unit_is_named)
{
	struct record record = { 0 };

	ck_assert(record_load(&record, "data/h200-compiled.json"));
	record.profile.kernel_count = 1;
	record.profile.kernels->local_size[0] = 64;
	record.profile.kernels->latest_local_bytes = 40000;
	findings_evaluate(&record.profile, &record.arena);
	ck_assert_uint_eq(record.profile.finding_count, 1);
	ck_assert_str_eq(
		record.profile.findings->details[0].text,
		"holds 5 groups of 64, or 320 of its 2,048 work-items; limited by local memory");
	record_release(&record);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_recorded_run_gets_its_findings, 0, ARRAY_LENGTH(recorded));
	tcase_add_test(tests, local_memory_that_starves_a_compute_unit_is_named);
	tcase_add_test(tests, queues_that_were_mostly_not_timed_get_no_verdict);
}
