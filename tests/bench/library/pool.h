/* A thread pool as pool_bench.c uses it. Each pool_NAME file implements it, for one program. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Its argument is never NULL. */
typedef void pool_task(void *argument);

/* `variant` names one of the pool's ways to take tasks. */
void pool_open(const char *variant, int threads, int producers, pool_task *task);
/* Hands over `count` tasks, with `items`, `items + 1` and so on. For each producer's thread. */
void pool_produce(char *items, int count);
/* Returns once all have run. */
void pool_close(void);

#ifdef __cplusplus
}
#endif
