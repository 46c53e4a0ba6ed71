/* Counts the primes below a million on a group of four threads.
 *
 *     cc example.c -lexecgroup -pthread
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <execgroup/group.h>

enum {
    SLICE_COUNT = 10,
    SLICE_SIZE = 100000,
};

struct slice {
    unsigned first;
    unsigned primes;
    struct eg_promise *promise;
};

static bool is_prime(unsigned number)
{
    for (unsigned divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return number >= 2;
}

static int count_primes(void *argument, void **value)
{
    struct slice *slice = argument;
    for (unsigned i = 0; i < SLICE_SIZE; i++)
        slice->primes += is_prime(slice->first + i);
    *value = &slice->primes;
    return 0;
}

static void check(int error, const char *action)
{
    if (error) {
        fprintf(stderr, "cannot %s: %s\n", action, strerror(-error));
        exit(EXIT_FAILURE);
    }
}

int main(void)
{
    struct eg_group *group;
    check(eg_group_new(&(struct eg_group_options){.name = "primes", .size = 4}, &group),
          "make the group");

    struct slice slices[SLICE_COUNT] = {0};
    for (unsigned i = 0; i < SLICE_COUNT; i++) {
        slices[i].first = i * SLICE_SIZE;
        check(eg_group_submit(group, count_primes, &slices[i], &slices[i].promise), "submit");
    }

    unsigned total = 0;
    for (unsigned i = 0; i < SLICE_COUNT; i++) {
        check(eg_promise_await(slices[i].promise), "wait");
        check(eg_promise_error(slices[i].promise), "count");
        total += *(unsigned *)eg_promise_value(slices[i].promise);
        eg_promise_unref(slices[i].promise);
    }
    printf("%u primes\n", total);

    check(eg_group_shutdown_gracefully(group, 10 * EG_MILLISECOND, EG_SECOND), "shut down");
    check(eg_group_await(group, EG_FOREVER), "wait for the group");
    eg_group_free(group);
    return EXIT_SUCCESS;
}
