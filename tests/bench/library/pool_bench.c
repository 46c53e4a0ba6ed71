/* Times one pool on empty and on uneven tasks. The one argument is its variant.
 * Prints "ROW<tab>NANOSECONDS PER TASK" for each measured pass. */
#include <err.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "pool.h"

enum {
    EMPTY_TASKS = 1000000,
    MEASURED_PASSES = 3,
    MAXIMUM_PRODUCERS = 4,
};

struct row {
    const char *name;
    int producers, threads, tasks;
    pool_task *task;
};

static char items[EMPTY_TASKS];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void empty_task(void *item)
{
    (void)item;
}

/* It sleeps, so that the row means the same on any number of cores. */
static void uneven_task(void *item)
{
    bool is_long = ((char *)item - items) % 4 == 0;
    nanosleep(&(struct timespec){.tv_nsec = is_long ? 200000000 : 1000000}, NULL);
}

static void *produce(void *argument)
{
    const struct row *row = argument;
    pool_produce(items, row->tasks / row->producers);
    return NULL;
}

/* From before the pool is made until its last task has run. */
static double time_pass(const char *variant, struct row *row)
{
    pthread_t threads[MAXIMUM_PRODUCERS];
    double start = now();
    pool_open(variant, row->threads, row->producers, row->task);
    for (int i = 0; i < row->producers; i++)
        if (pthread_create(&threads[i], NULL, produce, row) != 0)
            errx(EXIT_FAILURE, "cannot start a producer");
    for (int i = 0; i < row->producers; i++)
        pthread_join(threads[i], NULL);
    pool_close();
    return (now() - start) / row->tasks;
}

int main(int argc, char **argv)
{
    static struct row rows[] = {
        {"empty-1-2", 1, 2, EMPTY_TASKS, empty_task},
        {"empty-4-3", 4, 3, EMPTY_TASKS, empty_task},
        {"uneven", 1, 4, 16, uneven_task},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        time_pass(argv[argc - 1], &rows[i]);
        for (int pass = 0; pass < MEASURED_PASSES; pass++)
            printf("%s\t%.1f\n", rows[i].name, time_pass(argv[argc - 1], &rows[i]));
    }
    return EXIT_SUCCESS;
}
