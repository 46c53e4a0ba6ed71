#include "promise_private.h"
#include "wait.h"

#include <errno.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/queue.h>

enum {
    MAXIMUM_NESTING = 16
};

enum state {
    PENDING,
    /* Pending, and a thread may be asleep on it. */
    AWAITED,
    DONE,
};

/* Of the call that completes a promise. */
enum phase {
    WAITING,
    /* Too late to cancel. */
    RUNNING,
    REPEATING,
    BETWEEN_RUNS,
    CANCELLED,
};

struct listener {
    eg_listener *function;
    void *argument;
    STAILQ_ENTRY(listener) link;
};

struct eg_promise {
    _Atomic uint32_t state;
    _Atomic enum phase phase;
    atomic_size_t references;
    /* An executor or a group. Only compared, since it may be gone. */
    const void *owner;
    /* Fixed once the state is DONE. */
    int error;
    void *value;

    pthread_mutex_t lock;
    pthread_cond_t settled;
    STAILQ_HEAD(, listener) listeners;
    /* One thread has taken on running the listeners. */
    bool is_notifying;
    struct eg_promise *next_deferred;
    struct eg_holder *holder;
    alignas(max_align_t) char room[];
};

/* In the room of a promise of several promises. */
struct parts {
    atomic_size_t pending;
    atomic_int first_error;
};

static _Thread_local struct {
    unsigned nesting;
    /* Promises whose listeners this thread owes, oldest first, each with a reference. */
    struct eg_promise *first_deferred;
    struct eg_promise *last_deferred;
    struct eg_spinner spinner;
} this_thread;

static struct eg_promise *promise_new(const void *owner, enum phase phase, size_t room)
{
    struct eg_promise *promise = malloc(sizeof *promise + room);
    if (!promise)
        return NULL;
    *promise = (struct eg_promise){
        .phase = phase,
        .references = 1,
        .owner = owner,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .settled = PTHREAD_COND_INITIALIZER,
        .listeners = STAILQ_HEAD_INITIALIZER(promise->listeners),
    };
    return promise;
}

struct eg_promise *eg_promise_new(struct eg_executor *owner)
{
    return promise_new(owner, WAITING, 0);
}

struct eg_promise *eg_promise_new_termination(void *owner)
{
    return promise_new(owner, RUNNING, 0);
}

struct eg_promise *eg_promise_new_with_room(const void *owner, size_t size, void **room)
{
    struct eg_promise *promise = promise_new(owner, WAITING, size);
    *room = promise ? promise->room : NULL;
    return promise;
}

struct eg_promise *eg_promise_ref(struct eg_promise *promise)
{
    atomic_fetch_add_explicit(&promise->references, 1, memory_order_relaxed);
    return promise;
}

static struct listener *take_listener(struct eg_promise *promise)
{
    struct listener *listener = STAILQ_FIRST(&promise->listeners);
    if (listener)
        STAILQ_REMOVE_HEAD(&promise->listeners, link);
    return listener;
}

/* Each part that is pending has a reference to the whole. */
static void count_part(struct eg_promise *whole, int error)
{
    struct parts *parts = (struct parts *)whole->room;
    atomic_compare_exchange_strong(&parts->first_error, &(int){0}, error);
    if (--parts->pending == 0)
        eg_promise_complete(whole, parts->first_error, NULL);
}

static void on_part_done(struct eg_promise *part, void *whole)
{
    count_part(whole, part ? eg_promise_error(part) : -ECANCELED);
    eg_promise_unref(whole);
}

void eg_promise_unref(struct eg_promise *promise)
{
    if (!promise || atomic_fetch_sub(&promise->references, 1) > 1)
        return;
    for (struct listener *listener; (listener = take_listener(promise)); free(listener))
        if (listener->function == on_part_done)
            on_part_done(NULL, listener->argument);
    pthread_cond_destroy(&promise->settled);
    pthread_mutex_destroy(&promise->lock);
    free(promise);
}

static void run_listeners(struct eg_promise *promise)
{
    pthread_mutex_lock(&promise->lock);
    for (struct listener *listener; (listener = take_listener(promise));) {
        pthread_mutex_unlock(&promise->lock);
        listener->function(promise, listener->argument);
        free(listener);
        pthread_mutex_lock(&promise->lock);
    }
    promise->is_notifying = false;
    pthread_cond_broadcast(&promise->settled);
    pthread_mutex_unlock(&promise->lock);
}

static void run_deferred(void)
{
    this_thread.nesting++;
    for (struct eg_promise *promise; (promise = this_thread.first_deferred);) {
        this_thread.first_deferred = promise->next_deferred;
        run_listeners(promise);
        eg_promise_unref(promise);
    }
    this_thread.nesting--;
}

static void defer(struct eg_promise *promise)
{
    promise->next_deferred = NULL;
    if (this_thread.first_deferred)
        this_thread.last_deferred->next_deferred = promise;
    else
        this_thread.first_deferred = promise;
    this_thread.last_deferred = promise;
}

/* Runs the listeners if they are due and no other call is doing so. */
static void unlock_and_notify(struct eg_promise *promise)
{
    bool is_ours =
        eg_promise_is_done(promise) && !promise->is_notifying && !STAILQ_EMPTY(&promise->listeners);
    if (is_ours) {
        promise->is_notifying = true;
        defer(eg_promise_ref(promise));
    }
    pthread_mutex_unlock(&promise->lock);
    if (is_ours && this_thread.nesting < MAXIMUM_NESTING)
        run_deferred();
}

/* Needs the lock. */
static void set_outcome(struct eg_promise *promise, int error, void *value)
{
    promise->error = error > 0 ? -error : error;
    promise->value = error ? NULL : value;
    if (atomic_exchange(&promise->state, DONE) == AWAITED)
        eg_futex_wake(&promise->state);
}

bool eg_promise_complete(struct eg_promise *promise, int error, void *value)
{
    /* The caller's reference may be borrowed from a waiter, who drops it on waking. */
    eg_promise_ref(promise);
    pthread_mutex_lock(&promise->lock);
    bool is_first = !eg_promise_is_done(promise);
    if (is_first)
        set_outcome(promise, error, value);
    unlock_and_notify(promise);
    eg_promise_unref(promise);
    return is_first;
}

bool eg_promise_reset(struct eg_promise *promise)
{
    pthread_mutex_lock(&promise->lock);
    bool is_unused = eg_promise_is_done(promise) && promise->references == 1;
    if (is_unused)
        promise->state = PENDING;
    pthread_mutex_unlock(&promise->lock);
    return is_unused;
}

/* Returns the phase that it found. Running and cancelled are final. */
static enum phase enter_phase(struct eg_promise *promise, enum phase next)
{
    enum phase phase = promise->phase;
    while (phase != RUNNING && phase != CANCELLED &&
           !atomic_compare_exchange_weak(&promise->phase, &phase, next))
        continue;
    return phase;
}

bool eg_promise_cancel(struct eg_promise *promise)
{
    eg_promise_ref(promise);
    pthread_mutex_lock(&promise->lock);
    enum phase phase = eg_promise_is_done(promise) ? RUNNING : enter_phase(promise, CANCELLED);
    if (phase == WAITING || phase == BETWEEN_RUNS) {
        set_outcome(promise, -ECANCELED, NULL);
        if (promise->holder)
            promise->holder->drop(promise->holder);
        promise->holder = NULL;
    }
    unlock_and_notify(promise);
    eg_promise_unref(promise);
    return phase != RUNNING && phase != CANCELLED;
}

bool eg_promise_begin_call(struct eg_promise *promise, bool repeats)
{
    return enter_phase(promise, repeats ? REPEATING : RUNNING) != CANCELLED;
}

bool eg_promise_pause_call(struct eg_promise *promise)
{
    return enter_phase(promise, BETWEEN_RUNS) != CANCELLED;
}

bool eg_promise_is_paused(const struct eg_promise *promise)
{
    return promise->phase == BETWEEN_RUNS;
}

int eg_promise_attach_holder(struct eg_promise *promise, struct eg_holder *holder)
{
    pthread_mutex_lock(&promise->lock);
    int error = promise->phase == CANCELLED ? -ECANCELED : holder->hold(holder);
    if (!error)
        promise->holder = holder;
    pthread_mutex_unlock(&promise->lock);
    return error;
}

void eg_promise_detach_holder(struct eg_promise *promise)
{
    pthread_mutex_lock(&promise->lock);
    promise->holder = NULL;
    pthread_mutex_unlock(&promise->lock);
}

bool eg_promise_succeed(struct eg_promise *promise, void *value)
{
    return eg_promise_complete(promise, 0, value);
}

bool eg_promise_fail(struct eg_promise *promise, int error)
{
    return eg_promise_complete(promise, error ? error : -EINVAL, NULL);
}

bool eg_promise_is_done(const struct eg_promise *promise)
{
    return atomic_load(&promise->state) == DONE;
}

int eg_promise_error(const struct eg_promise *promise)
{
    return eg_promise_is_done(promise) ? promise->error : 0;
}

void *eg_promise_value(const struct eg_promise *promise)
{
    return eg_promise_is_done(promise) ? promise->value : NULL;
}

int eg_promise_listen(struct eg_promise *promise, eg_listener *listener, void *argument)
{
    struct listener *entry = malloc(sizeof *entry);
    if (!entry)
        return -ENOMEM;
    *entry = (struct listener){.function = listener, .argument = argument};
    pthread_mutex_lock(&promise->lock);
    STAILQ_INSERT_TAIL(&promise->listeners, entry, link);
    unlock_and_notify(promise);
    return 0;
}

static int add_part(struct eg_promise *whole, struct eg_promise *part)
{
    int error = eg_promise_listen(part, on_part_done, eg_promise_ref(whole));
    if (error)
        whole->references--;
    return error;
}

int eg_promise_all(struct eg_promise *const *promises, size_t count, struct eg_promise **all)
{
    *all = NULL;
    struct eg_promise *whole = promise_new(NULL, WAITING, sizeof(struct parts));
    if (!whole)
        return -ENOMEM;
    *(struct parts *)whole->room = (struct parts){.pending = count + 1};
    int error = 0;
    for (size_t i = 0; i < count && !error; i++)
        error = promises[i] ? add_part(whole, promises[i]) : -EINVAL;
    count_part(whole, 0);
    if (error)
        eg_promise_unref(whole);
    else
        *all = whole;
    return error;
}

static bool is_owed_by_this_thread(const struct eg_promise *promise)
{
    const struct eg_executor *current = eg_executor_current();
    return current && promise->owner &&
           (promise->owner == current ||
            promise->owner == __atomic_load_n(&current->group, __ATOMIC_RELAXED));
}

static bool is_done(const void *promise)
{
    return eg_promise_is_done(promise);
}

static int sleep_until_done(struct eg_promise *promise, int64_t deadline)
{
    while (!eg_promise_is_done(promise)) {
        atomic_compare_exchange_strong(&promise->state, &(uint32_t){PENDING}, AWAITED);
        if (!eg_futex_wait(&promise->state, AWAITED, deadline))
            return -ETIMEDOUT;
    }
    return 0;
}

int eg_promise_await_for(struct eg_promise *promise, int64_t timeout)
{
    /* A listener that this thread has put off may be the one to complete it. */
    if (!eg_promise_is_done(promise))
        run_deferred();
    if (eg_promise_is_done(promise))
        return 0;
    if (is_owed_by_this_thread(promise))
        return -EDEADLK;
    if (timeout <= 0)
        return -ETIMEDOUT;
    int64_t deadline = eg_deadline_after(timeout);
    if (eg_spin_until(&this_thread.spinner, is_done, promise))
        return 0;
    return sleep_until_done(promise, deadline);
}

int eg_promise_await(struct eg_promise *promise)
{
    return eg_promise_await_for(promise, EG_FOREVER);
}

bool eg_promise_is_settled(struct eg_promise *promise)
{
    pthread_mutex_lock(&promise->lock);
    bool is_settled = eg_promise_is_done(promise) && !promise->is_notifying;
    pthread_mutex_unlock(&promise->lock);
    return is_settled;
}

void eg_promise_await_settled(struct eg_promise *promise)
{
    run_deferred();
    sleep_until_done(promise, EG_FOREVER);
    pthread_mutex_lock(&promise->lock);
    while (promise->is_notifying)
        pthread_cond_wait(&promise->settled, &promise->lock);
    pthread_mutex_unlock(&promise->lock);
}
