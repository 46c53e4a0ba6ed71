/* libexecgroup's half of the comparison; NettyBench.java does the same work the same way.
 * Prints "ROW<tab>NANOSECONDS PER TASK" for each measured pass. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <execgroup/group.h>

enum {
    TASKS = 2000000,
    ROUND_TRIPS = 5000,
    WARM_UP_PASSES = 3,
    MEASURED_PASSES = 3,
    MAXIMUM_PRODUCERS = 4,
};

struct row {
    /* 0 stands for submit-to-result. */
    int producers;
    int children;
};

struct share {
    struct eg_group *group;
    int tasks;
};

static void check(int error)
{
    if (error) {
        fprintf(stderr, "group-bench: %s\n", strerror(abs(error)));
        exit(EXIT_FAILURE);
    }
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void empty_task(void *argument)
{
    (void)argument;
}

static int empty_call(void *argument, void **value)
{
    *value = argument;
    return 0;
}

static void round_trip(struct eg_executor *child)
{
    struct eg_promise *promise;
    check(eg_executor_submit(child, empty_call, NULL, &promise));
    check(eg_promise_await(promise));
    eg_promise_unref(promise);
}

static void *produce(void *argument)
{
    const struct share *share = argument;
    for (int i = 0; i < share->tasks; i++)
        check(eg_group_execute(share->group, empty_task, NULL));
    return NULL;
}

/* From before the first task is handed over until every child has run its last. */
static double time_tasks(struct eg_group *group, int producers)
{
    struct share share = {group, TASKS / producers};
    pthread_t threads[MAXIMUM_PRODUCERS];
    double start = now();
    for (int i = 0; i < producers; i++)
        check(pthread_create(&threads[i], NULL, produce, &share));
    for (int i = 0; i < producers; i++)
        check(pthread_join(threads[i], NULL));
    for (size_t i = 0; i < eg_group_size(group); i++)
        round_trip(eg_group_child(group, i));
    return (now() - start) / TASKS;
}

static double time_round_trips(struct eg_group *group)
{
    double start = now();
    for (int i = 0; i < ROUND_TRIPS; i++)
        round_trip(eg_group_next(group, NULL));
    return (now() - start) / ROUND_TRIPS;
}

static void measure(struct row row)
{
    struct eg_group *group;
    check(eg_group_new(&(struct eg_group_options){.size = (size_t)row.children}, &group));
    for (int pass = 0; pass < WARM_UP_PASSES + MEASURED_PASSES; pass++) {
        double cost = row.producers ? time_tasks(group, row.producers) : time_round_trips(group);
        if (pass >= WARM_UP_PASSES)
            printf("%d-%d\t%.1f\n", row.producers, row.children, cost);
    }
    eg_group_free(group);
}

int main(void)
{
    static const struct row rows[] = {{1, 2}, {1, 3}, {4, 2}, {4, 3}, {0, 2}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        measure(rows[i]);
    return EXIT_SUCCESS;
}
