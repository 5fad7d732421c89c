/* The logs and the launch limits here were recorded on an H200, with driver 580.178. */
#include "suite.h"

#include "kernels/nvidia.h"
#include "kernels/occupancy.h"

#include <stdio.h>
#include <string.h>

static const struct profile_limits hopper = {
	.compute_units = 132, .work_group = 1024, .registers = 65536, .capability = 90
};

static char *read_log(const char *path)
{
	static char text[16384];
	FILE *file = fopen(path, "r");

	ck_assert_ptr_nonnull(file);
	text[fread(text, 1, sizeof text - 1, file)] = '\0';
	fclose(file);
	return text;
}

static const struct {
	const char *log;
	const char *kernel;
	struct compiled_kernel figures;
} recorded[] = {
	{ "data/h200-verbose.log", "h108", { 115, 0, 0, 0 } },
	{ "data/h200-verbose.log", "h300", { 255, 328, 612, 608 } },
	{ "data/h200-verbose.log", "frame", { 40, 1024, 0, 0 } },
	{ "data/h200-verbose.log", "calls", { 30, 256, 0, 0 } },
	{ "data/h200-verbose.log", "reqd", { 8, 0, 0, 0 } },
	{ "data/h200-capped.log", "h300", { 64, 1096, 2140, 2136 } },
	{ "data/h200-ptxas.log", "h300", { 255, 328, 612, 608 } },
	{ "data/h200-ptxas.log", "h60", { 70, 0, 0, 0 } },
};

START_TEST(a_recorded_log_gives_each_kernel_its_own_figures)
{
	struct compiled_kernel found;

	ck_assert(nvidia_read_log(read_log(recorded[_i].log), recorded[_i].kernel, &found));
	ck_assert_mem_eq(&found, &recorded[_i].figures, sizeof found);
}
END_TEST

/* The driver cut this log off before h60. */
static const char *const absent[] = { "h60", "h1", "h3000", "helper", "" };

START_TEST(what_is_no_kernel_of_the_log_gets_nothing)
{
	struct compiled_kernel found;

	ck_assert(!nvidia_read_log(read_log("data/h200-verbose.log"), absent[_i], &found));
}
END_TEST

START_TEST(a_log_cut_anywhere_gives_the_right_figures_or_none)
{
	char *log = read_log(recorded[1].log);
	size_t read = 0;

	for (size_t length = strlen(log); length-- > 0;) {
		struct compiled_kernel found;

		log[length] = '\0';
		if (!nvidia_read_log(log, recorded[1].kernel, &found))
			continue;
		ck_assert(memcmp(&found, &recorded[1].figures, sizeof found) == 0);
		read++;
	}
	ck_assert_uint_gt(read, 0);
}
END_TEST

START_TEST(isolating_a_kernel_keeps_it_and_what_it_may_call)
{
	char ptx[] =
		".version 9.0\n"
		".entry add2(.param .u64 first)\n{\n\t{ // callseq }\n\tret;\n\t}\n\tgone;\n}\n"
		".func helper()\n{\n\tkept;\n}\n"
		"// .entry remark\n"
		".visible .entry add(\n)\n.reqntid 8\n{\n\tmine;\n}\n"
		".visible .entry ad()\n{\n\tgone;\n}\n";

	ck_assert(nvidia_isolate(ptx, "add"));
	ck_assert_ptr_null(strstr(ptx, "gone"));
	ck_assert_ptr_null(strstr(ptx, "add2"));
	ck_assert_ptr_nonnull(strstr(ptx, "\n.func helper()\n{\n\tkept;\n}\n// .entry remark\n"
	                                  ".visible .entry add(\n)\n.reqntid 8\n{\n\tmine;\n}\n"));
	ck_assert(!nvidia_isolate(ptx, "helper"));
}
END_TEST

START_TEST(the_last_register_cap_counts)
{
	ck_assert_uint_eq(nvidia_register_cap("-DX -cl-nv-maxrregcount=64"), 64);
	ck_assert_uint_eq(nvidia_register_cap("-cl-nv-maxrregcount=64 -cl-nv-maxrregcount 32"), 32);
	ck_assert_uint_eq(nvidia_register_cap("-cl-nv-maxrregcount"), 0);
	ck_assert_uint_eq(nvidia_register_cap("-cl-nv-verbose"), 0);
}
END_TEST

/* Found by launching every size from 1 up. */
static const struct {
	uint64_t registers;
	uint64_t largest_group;
} launched[] = { { 10, 1024 }, { 70, 896 },  { 76, 768 },  { 86, 640 },
	         { 99, 512 },  { 115, 512 }, { 147, 384 }, { 255, 256 } };

START_TEST(the_largest_group_is_the_one_that_launched)
{
	uint64_t group = launched[_i].largest_group;

	ck_assert_uint_eq(group_for_registers(&hopper, launched[_i].registers), group);
	ck_assert_uint_ge(registers_for_group(&hopper, group), launched[_i].registers);
	if (group < hopper.work_group)
		ck_assert_uint_lt(registers_for_group(&hopper, group + 1), launched[_i].registers);
}
END_TEST

static const struct {
	struct group_needs needs;
	enum limiter limiter;
	uint64_t groups;
} occupancies[] = {
	{ { 32, 10, 0 }, LIMITER_GROUPS, 32 },          { { 256, 10, 0 }, LIMITER_WORK_ITEMS, 8 },
	{ { 96, 99, 0 }, LIMITER_REGISTERS, 5 },        { { 1024, 115, 0 }, LIMITER_REGISTERS, 0 },
	{ { 64, 12, 40000 }, LIMITER_LOCAL_MEMORY, 5 }, { { 0, 10, 0 }, LIMITER_UNKNOWN, 0 },
};

START_TEST(the_scarcest_resource_limits_a_compute_unit)
{
	struct occupancy occupancy = occupancy_of(&hopper, occupancies[_i].needs);

	ck_assert_int_eq(occupancy.limiter, occupancies[_i].limiter);
	ck_assert_uint_eq(occupancy.groups, occupancies[_i].groups);
}
END_TEST

START_TEST(an_unknown_architecture_gets_no_guess)
{
	struct profile_limits limits = hopper;

	limits.capability = 990;
	ck_assert_uint_eq(resident_groups(&limits, occupancies[0].needs), 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_recorded_log_gives_each_kernel_its_own_figures, 0,
	                    ARRAY_LENGTH(recorded));
	tcase_add_loop_test(tests, what_is_no_kernel_of_the_log_gets_nothing, 0,
	                    ARRAY_LENGTH(absent));
	tcase_add_test(tests, a_log_cut_anywhere_gives_the_right_figures_or_none);
	tcase_add_test(tests, isolating_a_kernel_keeps_it_and_what_it_may_call);
	tcase_add_test(tests, the_last_register_cap_counts);
	tcase_add_loop_test(tests, the_largest_group_is_the_one_that_launched, 0,
	                    ARRAY_LENGTH(launched));
	tcase_add_loop_test(tests, the_scarcest_resource_limits_a_compute_unit, 0,
	                    ARRAY_LENGTH(occupancies));
	tcase_add_test(tests, an_unknown_architecture_gets_no_guess);
}
