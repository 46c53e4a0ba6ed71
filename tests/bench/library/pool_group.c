/* libexecgroup. The variants are "round-robin" and "sharing". */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include <execgroup/group.h>

#include "pool.h"

static struct eg_group *group;
static pool_task *the_task;

void pool_open(const char *variant, int threads, int producers, pool_task *task)
{
    (void)producers;
    struct eg_group_options options = {.size = (size_t)threads};
    if (strcmp(variant, "sharing") == 0)
        options.chooser_factory = eg_chooser_shared_queue;
    if (eg_group_new(&options, &group) != 0)
        errx(EXIT_FAILURE, "cannot make a group");
    the_task = task;
}

void pool_produce(char *items, int count)
{
    for (int i = 0; i < count; i++)
        if (eg_group_execute(group, the_task, items + i) != 0)
            errx(EXIT_FAILURE, "a task was rejected");
}

void pool_close(void)
{
    eg_group_free(group);
}
