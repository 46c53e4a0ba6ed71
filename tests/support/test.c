#include "tests/support/test.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/memory.h"

static ARRAY(struct CMUnitTest) registered;

void test_register(struct CMUnitTest test)
{
    *ARRAY_ADD(registered) = test;
}

int test_run_registered(void)
{
    return _cmocka_run_group_tests(program_invocation_short_name, registered.items,
                                   registered.count, NULL, NULL);
}

void test_fail(struct place place, const char *format, ...)
{
    va_list arguments;

    fflush(stdout);
    fprintf(stderr, "%s:%d: ", place.file, place.line);
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    _fail(place.file, place.line);
    abort();
}

void test_skip(const char *reason)
{
    print_message("skipped: %s\n", reason);
    skip();
    abort();
}

void test_require_root(const char *purpose)
{
    char reason[200];

    if (geteuid() == 0)
        return;
    snprintf(reason, sizeof(reason), "needs root to %s", purpose);
    test_skip(reason);
}

/* Before main, because the sandbox clears the environment. */
__attribute__((constructor)) static void seed_random(void)
{
    const char *seed = getenv("TEST_SEED");

    srand48(seed ? strtol(seed, NULL, 10) : 1);
}

uint64_t test_random(uint64_t bound)
{
    uint64_t high = (uint32_t)mrand48();

    return (high << 32 | (uint32_t)mrand48()) % bound;
}
