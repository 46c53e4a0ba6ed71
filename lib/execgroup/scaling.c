#include "scaling.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

struct scaler {
    struct eg_chooser base;
    struct eg_scaling_options options;
    struct eg_shared_queue *shared;
    _Atomic uint64_t turn;
    /* A window is open, or about to be. */
    atomic_bool is_watching;

    /* The timekeeper's. */
    int64_t window_start;
    int64_t busy_time;
    /* How many windows in a row were above or below the thresholds. */
    unsigned high_windows;
    unsigned low_windows;
};

static ssize_t choose(struct eg_chooser *chooser, struct eg_executor *const *children, size_t count,
                      const struct eg_hint *hint)
{
    (void)children;
    (void)hint;
    struct scaler *self = (struct scaler *)chooser;
    size_t in_use = self->shared ? eg_shared_queue_in_use(self->shared) : count;
    return (ssize_t)(self->turn++ % MAX(MIN(in_use, count), 1));
}

static size_t grown(const struct scaler *self, size_t count)
{
    size_t size = self->shared->size, step = self->options.grow_step ?: count;
    return count < size && step < size - count ? count + step : size;
}

/* The last child stays until a window has passed without any work. */
static size_t shrunk(const struct scaler *self, size_t count, double utilisation)
{
    size_t least = MAX(self->options.minimum, utilisation > 0 ? 1 : 0);
    return MAX(count - MIN(self->options.shrink_step, count), least);
}

static void scale(struct scaler *self, double busy_children)
{
    size_t count = MAX(eg_shared_queue_in_use(self->shared), 1);
    double utilisation = busy_children / (double)count;
    self->high_windows = utilisation > self->options.grow_above ? self->high_windows + 1 : 0;
    self->low_windows = utilisation < self->options.shrink_below ? self->low_windows + 1 : 0;
    if (MAX(self->high_windows, self->low_windows) < self->options.patience)
        return;
    eg_shared_queue_set_limit(self->shared, self->high_windows ? grown(self, count)
                                                               : shrunk(self, count, utilisation));
    self->high_windows = self->low_windows = 0;
}

/* Returns how many children were busy on average since the last reading. */
static double take_reading(struct scaler *self, bool *is_busy)
{
    int64_t busy_time = eg_shared_queue_busy_time(self->shared, is_busy), now = eg_now();
    double average =
        (double)(busy_time - self->busy_time) / (double)MAX(now - self->window_start, 1);
    self->busy_time = busy_time;
    self->window_start = now;
    return average;
}

static eg_call close_window;

/* On failure, the next child to become busy tries again. */
static void open_window(struct scaler *self)
{
    struct eg_promise *promise;
    if (eg_executor_schedule(self->shared->timekeeper, self->options.window, close_window, self,
                             &promise) != 0)
        self->is_watching = false;
    eg_promise_unref(promise);
}

static void begin_watching(void *argument)
{
    struct scaler *self = argument;
    bool is_busy;
    take_reading(self, &is_busy);
    self->high_windows = self->low_windows = 0;
    if (self->shared->limit == 0)
        eg_shared_queue_set_limit(self->shared, 1);
    open_window(self);
}

static void on_busy(void *argument)
{
    struct scaler *self = argument;
    if (!atomic_exchange(&self->is_watching, true) &&
        eg_executor_execute(self->shared->timekeeper, begin_watching, self) != 0)
        self->is_watching = false;
}

/* A child that became busy just before this has not called for a window, so it looks once more. */
static void stop_watching(struct scaler *self)
{
    bool is_busy;
    atomic_exchange(&self->is_watching, false);
    take_reading(self, &is_busy);
    if (is_busy)
        on_busy(self);
}

static int close_window(void *argument, void **value)
{
    (void)value;
    struct scaler *self = argument;
    bool is_busy;
    double busy_children = take_reading(self, &is_busy);
    scale(self, busy_children);
    if (busy_children > 0 || eg_shared_queue_in_use(self->shared) > self->options.minimum)
        open_window(self);
    else
        stop_watching(self);
    return 0;
}

static void destroy(struct eg_chooser *chooser)
{
    free(chooser);
}

static struct eg_scaling_options with_defaults(struct eg_scaling_options options)
{
    options.window = options.window ?: 100 * EG_MILLISECOND;
    options.grow_above = options.grow_above != 0 ? options.grow_above : 0.75;
    options.shrink_below =
        options.shrink_below != 0 ? options.shrink_below : options.grow_above / 3;
    options.shrink_step = options.shrink_step ?: 1;
    options.patience = options.patience ?: 2;
    return options;
}

struct eg_chooser *eg_chooser_auto_scaling(void *argument)
{
    const struct eg_scaling_options *options = argument;
    struct scaler *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (struct scaler){
        .base = {.choose = choose, .destroy = destroy},
        .options = with_defaults(options ? *options : (struct eg_scaling_options){0}),
    };
    return &self->base;
}

bool eg_chooser_is_auto_scaling(const struct eg_chooser *chooser)
{
    return chooser->choose == choose;
}

size_t eg_scaling_minimum(const struct eg_chooser *chooser)
{
    return eg_chooser_is_auto_scaling(chooser) ? ((const struct scaler *)chooser)->options.minimum
                                               : 0;
}

static bool is_valid(const struct eg_scaling_options *options)
{
    return options->window > 0 && options->shrink_below > 0 &&
           options->shrink_below < options->grow_above && options->grow_above < 1;
}

int eg_scaling_attach(struct eg_chooser *chooser, struct eg_shared_queue *shared)
{
    struct scaler *self = (struct scaler *)chooser;
    if (!is_valid(&self->options))
        return -EINVAL;
    self->shared = shared;
    shared->on_busy = on_busy;
    shared->on_busy_argument = self;
    eg_shared_queue_set_limit(shared, self->options.minimum);
    return 0;
}
