/* Which frames of a site are shown, under what names, and with what figures. */
#include "base/function_name.h"
#include "base/installed.h"
#include "suite.h"
#include "text/text.h"

#include <stdio.h>

static struct strbuf out;

static const char *site_text(struct profile_frame *frames, size_t count, size_t most)
{
	strbuf_truncate(&out, 0);
	text_site(&out, &(struct profile_site){ .frames = frames, .frame_count = count }, most);
	return strbuf_text(&out);
}

static const char *figures(bool sampled, uint64_t count, uint64_t error, uint64_t bytes)
{
	struct profile_site site = {
		.sampled = sampled, .count = count, .count_error = error, .bytes = bytes
	};

	strbuf_truncate(&out, 0);
	text_site_figures(&out, &site);
	return strbuf_text(&out);
}

START_TEST(a_site_starts_at_the_program)
{
	struct profile_frame frames[] = {
		{ .module = "/a", .function = "lib::inner", .library = true },
		{ .module = "/a", .function = "lib::copy", .library = true },
		{ .module = "/a", .function = "step", .file = "/job.c", .line = 41 },
		{ .module = "/a", .function = "std::for_each", .library = true },
		{ .module = "/a", .function = "main", .file = "/job.c", .line = 80 },
	};

	ck_assert_str_eq(site_text(frames, 5, 1), "job.c:41 in step");
	ck_assert_str_eq(site_text(frames, 5, 3),
	                 "job.c:41 in step (through lib::copy), from job.c:80 in main");
	ck_assert_str_eq(site_text(frames, 2, 3), "lib::inner (a+0x0), from lib::copy (a+0x0)");
	ck_assert_str_eq(site_text(NULL, 0, 3), "an unknown place");
}
END_TEST

START_TEST(a_sample_is_shown_no_finer_than_it_is_known)
{
	ck_assert_str_eq(figures(false, 2456, 0, 123 * MIB), "2,456; 123 MiB");
	ck_assert_str_eq(figures(true, 2456, 245, 123 * MIB), "about 2,500; 120 MiB");
	ck_assert_str_eq(figures(true, 8, 0, 12600 * KIB), "about 8; 12 MiB");
	ck_assert_str_eq(figures(true, 900, 196, 3500 * KIB), "700 to 1,100; about 3.4 MiB");
	ck_assert_str_eq(figures(true, 3, 128, 0), "1 to 140");
}
END_TEST

START_TEST(a_cpp_name_is_cut_to_its_scopes)
{
	static const char *const names[][2] = {
		{ "step(int, char const*)", "step" },
		{ "unsigned long a::b<c<int>, 3>::get<float>(d<e>&) const", "a::b::get" },
		{ "(anonymous namespace)::run(int) &&", "(anonymous namespace)::run" },
		{ "main::{lambda(int)#1}::operator()(int) const",
		  "main::{lambda(int)#1}::operator()" },
		{ "a::f() const::{lambda()#1}::operator()() const",
		  "a::f::{lambda()#1}::operator()" },
		{ "s& v::operator<< <int>(s&, int)", "v::operator<<" },
		{ "m<int>::operator[](int)", "m::operator[]" },
		{ "a::operator bool() const", "a::operator bool" },
		{ "decltype ({parm#1}<(1)) a::less<int>(int)", "a::less" },
		{ "std::enable_if<(2)>(1), void>::type a::f<2>()", "a::f" },
		{ "a::name[abi:cxx11]()", "a::name" },
		{ "a::operators::add(int)", "a::operators::add" },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
		char name[128];

		snprintf(name, sizeof name, "%s", names[i][0]);
		function_name_shorten(name);
		ck_assert_str_eq(name, names[i][1]);
	}
}
END_TEST

START_TEST(libraries_are_known_by_where_they_lie)
{
	ck_assert(installed_file("/usr/include/viennacl/vector.hpp"));
	ck_assert(installed_file("/home/a/.cargo/registry/src/ocl/lib.rs"));
	ck_assert(!installed_file("/home/a/job/lib/libjob.so"));
	ck_assert(!installed_file("/home/a/usr/include/job.h"));
	ck_assert(installed_python_code("<frozen runpy>", "_run_code"));
	ck_assert(installed_python_code("<string>", "__init__"));
	ck_assert(!installed_python_code("<string>", "<module>"));
	ck_assert(!installed_python_code("<ipython-input-3-ab>", "step"));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_site_starts_at_the_program);
	tcase_add_test(tests, a_sample_is_shown_no_finer_than_it_is_known);
	tcase_add_test(tests, a_cpp_name_is_cut_to_its_scopes);
	tcase_add_test(tests, libraries_are_known_by_where_they_lie);
}
