/* What joins a test_NAME.c to the main that all suites share. */
#pragma once

#include <check.h>

/* Each suite defines this, and calls tcase_add_test in it for each of its tests. */
void add_tests(TCase *tests);
