#include "thread.h"

#include <signal.h>
#include <stdio.h>

static void *thread_main(void *argument)
{
    struct eg_thread *thread = argument;
    pthread_setname_np(pthread_self(), thread->name);
    if (thread->has_predecessor)
        pthread_join(thread->predecessor, NULL);
    thread->run(thread->argument);
    return NULL;
}

int eg_thread_start(struct eg_thread *thread, const char *name, eg_task *run, void *argument)
{
    snprintf(thread->name, sizeof thread->name, "%s", name);
    thread->run = run;
    thread->argument = argument;
    thread->predecessor = thread->id;
    thread->has_predecessor = thread->is_started;

    /* The mask is inherited, so no signal can reach the thread before it could block them. */
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int error = pthread_create(&thread->id, NULL, thread_main, thread);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (error)
        thread->id = thread->predecessor;
    else
        thread->is_started = true;
    return -error;
}

void eg_thread_join(struct eg_thread *thread)
{
    if (thread->is_started)
        pthread_join(thread->id, NULL);
    thread->is_started = false;
}
