#include "control.h"

#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "api/user_names.h"
#include "api/waiters.h"
#include "config_file.h"
#include "log/log.h"
#include "restart_check.h"
#include "scheduler/drain.h"

/* A new reading of the configuration, for a reload or a restart. It takes as long as the file
 * system and the name service like, so it is done in the background, on copies. */
struct reading {
    struct background_task task;
    struct daemon *daemon;
    uint64_t number;
    struct arguments arguments;
    char *program;        /* to check, for a restart */
    struct bytes allowed; /* the names in the groups that exist */

    struct configuration configuration;
    struct user_names *names;
    struct problem problem;
};

void control_list_allowed(const struct scheduler *scheduler, struct bytes *names)
{
    GROUP_STATES_FOREACH(group, scheduler)
        bytes_add(names, group->settings.allow.data, group->settings.allow.size);
}

static void read_for_reload(struct background_task *task)
{
    struct reading *reading = CONTAINER_OF(task, struct reading, task);

    if (config_file_read(&reading->arguments, &reading->configuration, &reading->names,
                         &reading->problem))
        user_names_ask_list(&reading->names, &reading->allowed);
}

/* The configuration is for the new program to judge, which may know more keys. */
static void read_for_restart(struct background_task *task)
{
    struct reading *reading = CONTAINER_OF(task, struct reading, task);

    restart_check_ask(reading->program, &reading->arguments, &reading->problem);
}

static bool apply(struct daemon *daemon, struct reading *reading)
{
    AUTO_RANGES struct ranges users = {0};

    if (reading->number < daemon->applied_reading)
        return true;
    if (!instance_lock_set_socket_access(&daemon->lock, &reading->configuration.daemon,
                                         &reading->names, &reading->problem))
        return false;
    daemon->applied_reading = reading->number;
    user_names_merge(&daemon->server->names, reading->names);
    user_names_list_users(daemon->server->names, &users);
    lookups_name_users(&daemon->server->lookups, &users);
    admin_apply(&daemon->scheduler, &reading->configuration);
    log_message(LOG_INFO, "reloaded the configuration");
    return true;
}

static void finish_reload(struct background_task *task)
{
    struct reading *reading = CONTAINER_OF(task, struct reading, task);
    struct daemon *daemon = reading->daemon;
    struct problem *problem = &reading->problem;

    if (daemon->server->is_closing)
        problem_set(problem, PROBLEM_UNAVAILABLE, "the daemon is stopping");
    if (problem->kind || !apply(daemon, reading))
        log_message(LOG_ERR, "%s; the old configuration stays in force", problem->message);
    lifecycle_answer_task(daemon->server, reading->number, problem);
}

static void wind_down(struct daemon *daemon)
{
    server_close(daemon->server);
    scheduler_stop(&daemon->scheduler);
    driver_wind_down(daemon->driver);
}

static bool may_restart(const struct daemon *daemon, struct problem *problem)
{
    const struct runner_port *runners = &daemon->scheduler.ports.runners;

    if (daemon->was_signalled || daemon->scheduler.drain.closing)
        return problem_set(problem, PROBLEM_UNAVAILABLE, "the daemon is stopping");
    /* A new daemon could not reach them. */
    return scheduler_running(&daemon->scheduler) == 0 || runners->is_intact(runners->host, problem);
}

static void restart(struct daemon *daemon)
{
    log_message(LOG_INFO, "restarting");
    notifier_reloading();
    /* From here on signals stay pending, for the new daemon. */
    event_del(daemon->signals);
    daemon->restarts = true;
    wind_down(daemon);
}

void control_restart_if_due(struct daemon *daemon)
{
    struct server *server = daemon->server;
    struct problem problem = {0};

    if (!server->restart_is_due || (may_restart(daemon, &problem) && server->changes_under_way > 0))
        return;
    server->restart_is_due = false;
    ARRAY_FOREACH(number, daemon->due_restarts.list)
        lifecycle_answer_task(server, (uint64_t)number->first, &problem);
    ranges_free(&daemon->due_restarts);
    if (!problem.kind && !daemon->restarts)
        restart(daemon);
}

/* The new program has answered. Up to here the daemon has served as usual. */
static void finish_restart(struct background_task *task)
{
    struct reading *reading = CONTAINER_OF(task, struct reading, task);
    struct daemon *daemon = reading->daemon;

    if (reading->problem.kind) {
        log_message(LOG_ERR, "not restarting: %s", reading->problem.message);
        lifecycle_answer_task(daemon->server, reading->number, &reading->problem);
        return;
    }
    ranges_add(&daemon->due_restarts, (int64_t)reading->number, (int64_t)reading->number);
    daemon->server->restart_is_due = true;
    control_restart_if_due(daemon);
}

static void reading_free(struct background_task *task)
{
    struct reading *reading = CONTAINER_OF(task, struct reading, task);

    arguments_free(&reading->arguments);
    free(reading->program);
    bytes_free(&reading->allowed);
    configuration_free(&reading->configuration);
    user_names_forget(&reading->names);
    free(reading);
}

static uint64_t begin_reading(struct daemon *daemon, struct background_task task)
{
    struct reading *reading = xalloc(sizeof(*reading));

    *reading = (struct reading){
        .task = task,
        .daemon = daemon,
        .number = ++daemon->last_reading,
        .arguments = daemon->arguments,
        .program = xstrdup(daemon->process.program),
    };
    reading->arguments.configuration = xstrdup(daemon->arguments.configuration);
    reading->arguments.socket = xstrdup(daemon->arguments.socket);
    reading->arguments.state = xstrdup(daemon->arguments.state);
    control_list_allowed(&daemon->scheduler, &reading->allowed);
    background_run(daemon->background, &reading->task);
    return daemon->last_reading;
}

uint64_t control_reload(void *daemon)
{
    return begin_reading(
        daemon, (struct background_task){read_for_reload, finish_reload, .free = reading_free});
}

uint64_t control_restart(void *daemon)
{
    return begin_reading(
        daemon, (struct background_task){read_for_restart, finish_restart, .free = reading_free});
}

static void stop(struct daemon *daemon)
{
    const struct shutdown_order order = {
        .keep_queued = true,
        .timeout_ms = daemon->was_signalled ? 0 : daemon->scheduler.settings.stop_timeout_ms,
    };

    daemon->was_signalled = true;
    drain_request(&daemon->scheduler, 0, &order);
    notifier_stopping(daemon->notifier);
}

void control_on_signal(evutil_socket_t signals, short what, void *daemon)
{
    struct signalfd_siginfo signal;

    (void)what;
    if (read(signals, &signal, sizeof(signal)) != sizeof(signal))
        return;
    if (signal.ssi_signo == SIGHUP)
        control_reload(daemon);
    else
        stop(daemon);
}

static void finish_termination(evutil_socket_t unused, short what, void *argument)
{
    struct daemon *daemon = argument;

    (void)unused, (void)what;
    daemon->restarts = false;
    instance_lock_write_outcome(&daemon->lock, &daemon->scheduler);
    notifier_stopping(daemon->notifier);
    wind_down(daemon);
}

void control_on_terminated(struct eg_promise *promise, void *argument)
{
    struct daemon *daemon = argument;

    (void)promise;
    server_await_readers(daemon->server, finish_termination, daemon);
}
