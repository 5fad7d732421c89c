#include "suite.h"

#include <errno.h>

/* Generous, since it is there only to end a hang. */
#define TIMEOUT_S 60

int main(void)
{
	Suite *suite = suite_create(program_invocation_short_name);
	TCase *tests = tcase_create("all");

	tcase_set_timeout(tests, TIMEOUT_S);
	add_tests(tests);
	suite_add_tcase(suite, tests);

	SRunner *runner = srunner_create(suite);

	srunner_run_all(runner, CK_ENV);

	int passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;

	srunner_free(runner);
	return passed ? 0 : 1;
}
