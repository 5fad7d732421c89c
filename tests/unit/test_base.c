#include "suite.h"

#include "base/format.h"
#include "base/parse.h"
#include "base/sort.h"
#include "base/utf8.h"

#include <string.h>

static const struct {
	const char *text;
	uint64_t bytes;
} sizes[] = {
	{ "0", 0 },           { "65536", 65536 },          { "64M", 67108864 },
	{ "64mb", 67108864 }, { "1.5 GiB", 1610612736 },   { " 4k\n", 4096 },
	{ ".5K", 512 },       { "2\xc2\xa0Mi", 2097152 },  { "100 bytes", 100 },
	{ "1_000", 1000 },    { "1T", UINT64_C(1) << 40 },
};

START_TEST(sizes_read_as_people_type_them)
{
	uint64_t bytes = 1;

	ck_assert_pstr_eq(parse_size(sizes[_i].text, &bytes), NULL);
	ck_assert_uint_eq(bytes, sizes[_i].bytes);
}
END_TEST

static const struct {
	const char *text;
	const char *cause;
} bad_sizes[] = {
	{ "", "not a size" },
	{ "-1M", "not a size" },
	{ "lots", "not a size" },
	{ "1,5G", "comma" },
	{ "64X", "unit" },
	{ "64M x", "unit" },
	{ "1.5", "fraction" },
	{ "9999999T", "too large" },
	{ "99999999999999999999999", "too large" },
};

START_TEST(a_bad_size_names_the_cause_and_leaves_the_value)
{
	uint64_t bytes = 7;
	const char *problem = parse_size(bad_sizes[_i].text, &bytes);

	ck_assert_ptr_nonnull(problem);
	ck_assert_ptr_nonnull(strstr(problem, bad_sizes[_i].cause));
	ck_assert_uint_eq(bytes, 7);
}
END_TEST

START_TEST(counts_may_be_split_into_thousands_only)
{
	uint64_t count = 0;

	ck_assert_pstr_eq(parse_count("1,234_567", &count), NULL);
	ck_assert_ptr_nonnull(parse_count("1,5", &count));
	ck_assert_ptr_nonnull(parse_count("8k", &count));
	ck_assert_ptr_nonnull(parse_count("-3", &count));
	ck_assert_pstr_eq(parse_count("18446744073709551617", &count), "too large");
	ck_assert_uint_eq(count, 1234567);
}
END_TEST

START_TEST(switches_take_words_in_either_case)
{
	bool on = false;

	ck_assert_pstr_eq(parse_switch(" YES ", &on), NULL);
	ck_assert_ptr_nonnull(parse_switch("10", &on));
	ck_assert(on);
	ck_assert_pstr_eq(parse_switch("Off", &on), NULL);
	ck_assert(!on);
}
END_TEST

START_TEST(figures_are_written_for_people)
{
	ck_assert_str_eq(COUNT(999), "999");
	ck_assert_str_eq(COUNT(56000), "56,000");
	ck_assert_str_eq(COUNT(UINT64_MAX), "18,446,744,073,709,551,615");
	ck_assert_str_eq(SIZE(832), "832 B");
	ck_assert_str_eq(SIZE(25088), "24.5 KiB");
	ck_assert_str_eq(SIZE(330 * MIB), "330 MiB");
	ck_assert_str_eq(DURATION(4200000), "4.2 ms");
	ck_assert_str_eq(DURATION(180 * SECOND_NS), "3.0 min");
}
END_TEST

START_TEST(a_written_setting_reads_back)
{
	uint64_t bytes = 1;

	ck_assert_pstr_eq(parse_size(SETTING(sizes[_i].bytes), &bytes), NULL);
	ck_assert_uint_eq(bytes, sizes[_i].bytes);
}
END_TEST

START_TEST(only_well_formed_utf8_decodes)
{
	static const char *const malformed[] = {
		"\x80", "\xc0\xaf", "\xe2\x82", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xff",
	};
	uint32_t character;

	ck_assert_uint_eq(utf8_decode("\xe2\x82\xac", &character), 3);
	ck_assert_uint_eq(character, 0x20ac);
	for (size_t i = 0; i < ARRAY_LENGTH(malformed); i++)
		ck_assert_uint_eq(utf8_decode(malformed[i], &character), 0);
}
END_TEST

START_TEST(text_for_a_terminal_spells_out_what_could_drive_it)
{
	struct strbuf out = { 0 };

	utf8_append_printable(&out, "\xc3\xa9\x1b[2J\xff\xc2\x9b");
	ck_assert_str_eq(strbuf_text(&out), "\xc3\xa9\\x1b[2J\\xff\\xc2\\x9b");
	ck_assert_uint_eq(utf8_columns("\xc3\xa9\xe6\x97\xa5x", 6), 4);
	strbuf_release(&out);
}
END_TEST

static uint64_t tens(const void *item)
{
	return *(const unsigned *)item / 10;
}

START_TEST(a_long_list_sorts_largest_first)
{
	unsigned items[1009];

	for (unsigned i = 0; i < ARRAY_LENGTH(items); i++)
		items[i] = i * 389 % 1009 * 10;
	sort_by_rank(items, ARRAY_LENGTH(items), sizeof items[0], tens);
	for (size_t i = 0; i < ARRAY_LENGTH(items); i++)
		ck_assert_uint_eq(items[i], (1008 - i) * 10);
}
END_TEST

START_TEST(a_short_list_keeps_the_order_of_equal_items)
{
	unsigned items[] = { 13, 25, 11, 21, 12 };
	const unsigned sorted[] = { 25, 21, 13, 11, 12 };

	sort_by_rank(items, ARRAY_LENGTH(items), sizeof items[0], tens);
	ck_assert_mem_eq(items, sorted, sizeof items);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, sizes_read_as_people_type_them, 0, ARRAY_LENGTH(sizes));
	tcase_add_loop_test(tests, a_bad_size_names_the_cause_and_leaves_the_value, 0,
	                    ARRAY_LENGTH(bad_sizes));
	tcase_add_test(tests, counts_may_be_split_into_thousands_only);
	tcase_add_test(tests, switches_take_words_in_either_case);
	tcase_add_test(tests, figures_are_written_for_people);
	tcase_add_loop_test(tests, a_written_setting_reads_back, 0, ARRAY_LENGTH(sizes));
	tcase_add_test(tests, only_well_formed_utf8_decodes);
	tcase_add_test(tests, text_for_a_terminal_spells_out_what_could_drive_it);
	tcase_add_test(tests, a_long_list_sorts_largest_first);
	tcase_add_test(tests, a_short_list_keeps_the_order_of_equal_items);
}
