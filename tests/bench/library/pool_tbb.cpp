// oneTBB, with a task group in an arena. In the variant "run" the producers join the arena and
// spawn their tasks; in "enqueue" they stay outside. The thread that waits helps with the tasks.
#include <cstring>
#include <optional>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include "pool.h"

static std::optional<tbb::global_control> limit;
static std::optional<tbb::task_arena> arena;
static std::optional<tbb::task_group> tasks;
static pool_task *the_task;
static bool enqueues;

void pool_open(const char *variant, int threads, int producers, pool_task *task)
{
    // Without this, it would use fewer threads than the others on a small machine.
    limit.emplace(tbb::global_control::max_allowed_parallelism, threads + 1);
    arena.emplace(threads + producers, producers);
    arena->initialize();
    tasks.emplace();
    the_task = task;
    enqueues = std::strcmp(variant, "enqueue") == 0;
}

void pool_produce(char *items, int count)
{
    if (enqueues) {
        for (char *item = items; item < items + count; item++)
            arena->enqueue(tasks->defer([item] { the_task(item); }));
        return;
    }
    arena->execute([=] {
        for (char *item = items; item < items + count; item++)
            tasks->run([item] { the_task(item); });
    });
}

void pool_close()
{
    arena->execute([] { tasks->wait(); });
    tasks.reset();
    arena.reset();
    limit.reset();
}
