/* The report for a terminal. */
#include "base/utf8.h"
#include "profiles.h"
#include "suite.h"
#include "text/layout.h"
#include "text/text.h"

static const char *report(void)
{
	static struct strbuf out;

	verdict();
	strbuf_truncate(&out, 0);
	text_report(&out, &profile, &(struct text_style){ .is_layers = true });
	return strbuf_text(&out);
}

START_TEST(the_verdict_comes_first)
{
	ck_assert_ptr_eq(strstr(report(), "clqmem: saw only the first"), report());
	profile.complete = true;
	ck_assert_ptr_eq(strstr(report(), "clqmem: no warnings"), report());
	pile_up(9000, 0, 800);
	ck_assert_ptr_eq(strstr(report(), "clqmem: 1 warning "), report());
}
END_TEST

START_TEST(long_names_and_large_figures_fit_the_terminal)
{
	queue.device = "A graphics processor whose name goes on for longer than anyone would wish";
	queue.name = "the queue that uploads the tiles of the background";
	queue.commands = queue.peak_depth = queue.peak_unflushed = 100000000;
	kernel.name = "a_kernel_with_a_name_that_some_generator_of_code_came_up_with";
	pile_up(100000000, 100000000, 90000);
	for (const char *line = report(); *line; line += strcspn(line, "\n") + 1)
		ck_assert_msg(utf8_columns(line, strcspn(line, "\n")) <= LAYOUT_COLUMNS, "%.120s",
		              line);
}
END_TEST

START_TEST(names_cannot_drive_the_terminal)
{
	queue.name = kernel.name = queue.device = profile.process.command = "\033[2J\r\xff";
	pile_up(9000, 0, 800);
	ck_assert_ptr_null(strpbrk(report(), "\033\r\xff"));
	ck_assert_ptr_nonnull(strstr(report(), "\\x1b[2J\\x0d\\xff"));
}
END_TEST

START_TEST(bounds_and_estimates_say_so)
{
	queue.peak_depth = 500;
	queue.depth_basis = DEPTH_UPPER_BOUND;
	queue.bytes_basis = BYTES_ESTIMATE;
	pile_up(9000, 0, 800);
	ck_assert_ptr_nonnull(strstr(report(), "<=500"));
	ck_assert_ptr_nonnull(strstr(report(), "~800 B"));
	ck_assert_ptr_nonnull(strstr(report(), "holds an estimated"));
}
END_TEST

START_TEST(the_command_to_paste_quotes_its_path)
{
	struct profile_frame frame = { .module = "/opt/it's mine/app", .offset = 0x12ab };
	struct profile_site site = { .role = ROLE_ENQUEUED, .frames = &frame, .frame_count = 1 };

	pile_up(9000, 0, 800);
	queue.batch.sites = &site;
	queue.batch.site_count = 1;
	ck_assert_ptr_nonnull(
		strstr(report(), "addr2line -fipe '/opt/it'\\''s mine/app' 0x12ab\n"));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, the_verdict_comes_first);
	tcase_add_test(tests, long_names_and_large_figures_fit_the_terminal);
	tcase_add_test(tests, names_cannot_drive_the_terminal);
	tcase_add_test(tests, bounds_and_estimates_say_so);
	tcase_add_test(tests, the_command_to_paste_quotes_its_path);
}
