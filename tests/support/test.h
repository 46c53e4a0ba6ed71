/* cmocka without the boilerplate. A program made of TEST blocks needs no list and no main. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST_WITH(name, setup, teardown)                                                           \
    static void name(void **state);                                                                \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        test_register((struct CMUnitTest)cmocka_unit_test_setup_teardown(name, setup, teardown));  \
    }                                                                                              \
    static void name(__attribute__((unused)) void **state)

#define TEST(name) TEST_WITH(name, NULL, NULL)

/* Where a check was written, so that a helper's failure points at the test. */
struct place {
    const char *file;
    int line;
};

#define HERE ((struct place){__FILE__, __LINE__})

void test_register(struct CMUnitTest test);
int test_run_registered(void);

_Noreturn void test_fail(struct place place, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
_Noreturn void test_skip(const char *reason);
/* Skips the test for an ordinary user; `purpose` completes "needs root to ...". */
void test_require_root(const char *purpose);

/* A repeatable number below `bound`, for property tests. TEST_SEED picks another sequence. */
uint64_t test_random(uint64_t bound);
