// GLib's GThreadPool. The variants are "exclusive" and "shared" threads.
#include <cstring>

#include <glib.h>

#include "pool.h"

static GThreadPool *pool;

static void run(gpointer item, gpointer task)
{
    reinterpret_cast<pool_task *>(task)(item);
}

void pool_open(const char *variant, int threads, int, pool_task *task)
{
    bool is_exclusive = std::strcmp(variant, "exclusive") == 0;
    pool = g_thread_pool_new(run, reinterpret_cast<gpointer>(task), threads, is_exclusive, nullptr);
}

void pool_produce(char *items, int count)
{
    for (int i = 0; i < count; i++)
        if (!g_thread_pool_push(pool, items + i, nullptr))
            g_error("a task was rejected");
}

void pool_close()
{
    g_thread_pool_free(pool, FALSE, TRUE);
}
