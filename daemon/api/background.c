#include "api/background.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/memory.h"

struct background {
    struct event *event;
    int signal;
    int references; /* the loop and the tasks at work */
    STAILQ_HEAD(, background_task) finished;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct background_task *take_finished(struct background *background)
{
    pthread_mutex_lock(&lock);
    struct background_task *task = STAILQ_FIRST(&background->finished);
    if (task)
        STAILQ_REMOVE_HEAD(&background->finished, link);
    pthread_mutex_unlock(&lock);
    return task;
}

static void on_finished(evutil_socket_t signal, short what, void *background)
{
    (void)what;
    eventfd_read(signal, &(eventfd_t){0});
    for (struct background_task *task; (task = take_finished(background));) {
        task->done(task);
        task->free(task);
    }
}

static void unref_and_unlock(struct background *background)
{
    int references = --background->references;

    pthread_mutex_unlock(&lock);
    if (references > 0)
        return;
    for (struct background_task *task; (task = take_finished(background));)
        task->free(task);
    close(background->signal);
    free(background);
}

static void *perform(void *argument)
{
    struct background_task *task = argument;
    struct background *background = task->background;

    task->work(task);
    pthread_mutex_lock(&lock);
    STAILQ_INSERT_TAIL(&background->finished, task, link);
    eventfd_write(background->signal, 1);
    unref_and_unlock(background);
    return NULL;
}

struct background *background_new(struct event_base *base)
{
    struct background *background = xalloc(sizeof(*background));

    background->signal = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (background->signal < 0) {
        free(background);
        return NULL;
    }
    background->references = 1;
    STAILQ_INIT(&background->finished);
    background->event =
        event_new(base, background->signal, EV_READ | EV_PERSIST, on_finished, background);
    event_add(background->event, NULL);
    return background;
}

void background_run(struct background *background, struct background_task *task)
{
    pthread_t thread;

    task->background = background;
    pthread_mutex_lock(&lock);
    background->references++;
    pthread_mutex_unlock(&lock);
    /* Without a thread the loop waits, but the work gets done. */
    if (pthread_create(&thread, NULL, perform, task) == 0)
        pthread_detach(thread);
    else
        perform(task);
}

void background_free(struct background *background)
{
    if (!background)
        return;
    event_free(background->event);
    pthread_mutex_lock(&lock);
    unref_and_unlock(background);
}
