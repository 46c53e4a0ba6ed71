/* The library's own threads: named, and with every signal blocked. */
#pragma once

#include <pthread.h>

#include <execgroup/executor.h>

/* Linux's limit, with the terminator. */
#define EG_THREAD_NAME_SIZE 16

/* Starts zeroed. */
struct eg_thread {
    pthread_t id;
    bool is_started;
    /* The thread of an earlier start, which this one joins. */
    pthread_t predecessor;
    bool has_predecessor;
    char name[EG_THREAD_NAME_SIZE];
    eg_task *run;
    void *argument;
};

/* May be called again once the earlier thread's `run` has nothing left to do but return. */
int eg_thread_start(struct eg_thread *thread, const char *name, eg_task *run, void *argument);
/* Does nothing if it never started. */
void eg_thread_join(struct eg_thread *thread);
