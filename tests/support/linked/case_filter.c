/* Linked into every test program: TEST_CASE, a pattern with * and ?, picks the tests to run. */
#include <stdlib.h>

#include "tests/support/test.h"

__attribute__((constructor)) static void filter_cases(void)
{
    const char *pattern = getenv("TEST_CASE");

    if (pattern && pattern[0])
        cmocka_set_test_filter(pattern);
}
