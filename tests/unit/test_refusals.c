#include "suite.h"

#include "findings/findings.h"
#include "kernels/diagnosis.h"
#include "kernels/occupancy.h"

#include <string.h>

#define GPU_LIMITS                                                                  \
	.work_group = 1024, .work_items = { 1024, 1024, 64 }, .local_bytes = 49152, \
	.buffer_bytes = 1000, .global_bytes = 4096
#define NVIDIA .limits = { GPU_LIMITS, .registers = 65536 }, .max_work_group = 256
#define OTHER .limits = { GPU_LIMITS }, .max_work_group = 256
#define LINE(global, local) \
	.dimensions = 1, .global_size = { global }, .local_given = true, .local_size = { local }

static struct arena arena;

static struct profile evaluate(struct profile_refusal *refusals, size_t count)
{
	struct profile profile = { .refusals = refusals, .refusal_count = count };

	findings_evaluate(&profile, &arena);
	return profile;
}

static const struct {
	struct profile_refusal refusal;
	const char *message;
	const char *fix;
} explained[] = {
	{ { NVIDIA, .error = 5, LINE(4096, 1024), .registers = 115 },
	  "115 registers x 1,024 work-items is 117,760, over the 65,536",
	  "local size of 512; or build with -cl-nv-maxrregcount=64" },
	{ { NVIDIA, .error = 5, LINE(1280, 640), .registers = 99 },
	  "63,360, which rounds up",
	  "local size of 320; or build with -cl-nv-maxrregcount=96" },
	{ { NVIDIA, .error = 5, LINE(1024, 512), .registers = 115 }, "cannot be told", "check" },
	{ { NVIDIA, .error = 5, LINE(1024, 1024) }, "cannot be told", "may be short of registers" },
	{ { NVIDIA, .error = 54, LINE(1024, 512) }, "cannot be told", "check" },
	{ { OTHER, .error = 54, LINE(1024, 512) }, "CL_KERNEL_WORK_GROUP_SIZE is 256", "of 256" },
	{ { OTHER, .error = 57, LINE(4096, 4096) }, "cannot be told", "check" },
	{ { OTHER, .error = 54, LINE(1000, 512) },
	  "512 does not divide",
	  "of 250; or round the global size up to 1,024" },
	{ { OTHER, .error = 54, LINE(64, 0) }, "of 0 does not divide", "local size of " },
	{ { NVIDIA, .error = 52, .dimensions = 3, .global_size = { 1, 1, 128 }, .local_given = true,
	    .local_size = { 1, 1, 128 } },
	  "128 in dimension 2, where the device allows 64",
	  "1 x 1 x 64" },
	{ { OTHER, .error = 54, .dimensions = 2, .required_size = { 8, 4, 1 } },
	  "is NULL, and the kernel's reqd_work_group_size is 8 x 4",
	  "of 8 x 4" },
	{ { NVIDIA, .error = 5, LINE(1, 1), .static_local_bytes = 4096,
	    .dynamic_local_bytes = 46000, .local_bytes = 50100 },
	  "50,100 bytes of local memory, and the device has 49,152",
	  "at most 45,052 bytes" },
	{ { OTHER, .error = 5, LINE(1, 1), .static_local_bytes = 50000, .local_bytes = 50000 },
	  "50,000 bytes",
	  "848 bytes less" },
	{ { .error = 52, .unset_arguments = 3, .unset_index = 1, .unset_name = "tile" },
	  "argument 1 (tile) is not set, nor are 2 more",
	  "argument 1" },
	{ { OTHER, .error = 4, LINE(1, 1), .buffer_bytes = 8192 },
	  "take 8.0 KiB, and the device has 4.0 KiB",
	  "parts" },
	{ { OTHER, .call = REFUSED_BUFFER, .error = 61, .buffer_bytes = 1001 },
	  "1,001 bytes, and the device allows 1,000",
	  "split" },
	{ { .call = REFUSED_LATER, .error = 9999, .queue = 2 },
	  "on queue 2 failed after",
	  "clFinish" },
};

START_TEST(a_refusal_is_put_beside_the_limit_that_it_broke)
{
	struct profile_refusal refusal = explained[_i].refusal;
	struct profile profile = evaluate(&refusal, 1);
	const struct profile_finding *finding = profile.findings;

	ck_assert_uint_eq(profile.finding_count, 1);
	ck_assert_str_eq(finding->kind, "launch-refused");
	ck_assert_int_eq(finding->severity, SEVERITY_WARNING);
	ck_assert_msg(strstr(finding->message, explained[_i].message), "%s", finding->message);
	ck_assert_msg(strstr(finding->fix, explained[_i].fix), "%s", finding->fix);
}
END_TEST

START_TEST(one_cause_at_two_sites_is_one_finding)
{
	struct profile_refusal refusals[] = {
		{ OTHER, .name = "a", .error = 54, LINE(2048, 2048), .site.count = 3 },
		{ OTHER, .name = "a", .error = 54, LINE(100, 64), .site.count = 1 },
		{ OTHER, .name = "a", .error = 54, LINE(4096, 4096), .site.count = 4 },
		{ OTHER, .name = "b", .error = 54, LINE(2048, 2048), .site.count = 1 },
	};
	struct profile profile = evaluate(refusals, ARRAY_LENGTH(refusals));

	ck_assert_uint_eq(profile.finding_count, 3);
	ck_assert_uint_eq(profile.findings[0].site_count, 2);
	ck_assert_ptr_nonnull(
		strstr(profile.findings[0].message, "refused 7 launches of a; the first:"));
}
END_TEST

START_TEST(what_a_program_may_mean_to_do_is_a_note)
{
	struct profile_refusal refusals[] = {
		{ .call = REFUSED_BUFFER, .error = 61 },
		{ .call = REFUSED_LATER, .error = 14, .cancelled = true },
	};
	struct profile profile = evaluate(&refusals[_i], 1);

	ck_assert_uint_eq(profile.finding_count, 1);
	ck_assert_int_eq(profile.findings[0].severity, SEVERITY_NOTE);
}
END_TEST

START_TEST(a_suggested_size_keeps_to_every_limit)
{
	static const uint64_t sizes[] = { 0, 1, 7, 64, 97, 1000, 1024, 4096, INT64_MAX };
	const size_t count = ARRAY_LENGTH(sizes);
	struct profile_refusal refusal = { NVIDIA, .dimensions = 3, .registers = 86 };

	for (size_t i = 0; i < count * count * count; i++) {
		uint64_t size[3];

		for (size_t d = 0, rest = i; d < 3; d++, rest /= count) {
			refusal.local_size[d] = sizes[rest % count];
			refusal.global_size[d] = sizes[(rest + d + _i) % count];
		}
		fitting_size(&refusal, size);
		ck_assert_uint_le(size_product(size, 3), 640);
		for (size_t d = 0; d < 3; d++)
			ck_assert(size[d] && size[d] <= refusal.limits.work_items[d] &&
			          refusal.global_size[d] % size[d] == 0);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_refusal_is_put_beside_the_limit_that_it_broke, 0,
	                    ARRAY_LENGTH(explained));
	tcase_add_test(tests, one_cause_at_two_sites_is_one_finding);
	tcase_add_loop_test(tests, what_a_program_may_mean_to_do_is_a_note, 0, 2);
	tcase_add_loop_test(tests, a_suggested_size_keeps_to_every_limit, 0, 9);
}
