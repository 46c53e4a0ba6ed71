/* The life of the daemon: start, serve, and then leave an outcome or re-execute. */
#include <errno.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sysexits.h>
#include <unistd.h>

#include "config_file.h"
#include "control.h"
#include "kernel_check.h"
#include "log/log.h"
#include "log/log_file.h"
#include "restart_check.h"
#include "runner/recovery/compatibility.h"
#include "scheduler/recovery.h"
#include "store/store.h"

#define AUTO_CONFIGURATION __attribute__((cleanup(configuration_free)))

static int fail(const struct problem *problem)
{
    static const int statuses[] = {
        [PROBLEM_INVALID] = EX_DATAERR,
        [PROBLEM_FORBIDDEN] = EX_NOPERM,
        [PROBLEM_UNAVAILABLE] = EX_TEMPFAIL,
        [PROBLEM_CONFIGURATION] = EX_CONFIG,
    };

    log_message(LOG_ERR, "%s", problem->message);
    return statuses[problem->kind] ? statuses[problem->kind] : EXIT_FAILURE;
}

static void after_round(void *argument)
{
    struct daemon *daemon = argument;

    if (daemon->is_recovering && !daemon->scheduler.store_fails) {
        earlier_runners_forget(daemon->runners);
        daemon->is_recovering = false;
    }
    notifier_note_change(daemon->notifier);
    control_restart_if_due(daemon);
}

/* The environment could ask libevent for a way of waiting that has no edges. */
static struct event_base *new_event_base(void)
{
    struct event_config *config = event_config_new();

    unsetenv("EVENT_SHOW_METHOD"); /* the one variable that the flag does not cover */
    event_config_set_flag(config, EVENT_BASE_FLAG_IGNORE_ENV);
    event_config_require_features(config, EV_FEATURE_ET);
    struct event_base *base = event_base_new_with_config(config);
    event_config_free(config);
    return base;
}

static bool open_loop(struct daemon *daemon, struct problem *problem)
{
    daemon->base = new_event_base();
    daemon->background = daemon->base ? background_new(daemon->base) : NULL;
    int signals = daemon->background
                      ? signalfd(-1, &daemon->process.signals, SFD_NONBLOCK | SFD_CLOEXEC)
                      : -1;

    if (signals < 0)
        return problem_set(problem, PROBLEM_UNAVAILABLE, "cannot set up the event loop: %s",
                           strerror(errno));
    daemon->signals =
        event_new(daemon->base, signals, EV_READ | EV_PERSIST, control_on_signal, daemon);
    event_add(daemon->signals, NULL);
    daemon->runners = runner_host_new(
        &(struct runner_host_options){daemon->base, daemon->lock.state, daemon->process.job_files},
        problem);
    return daemon->runners != NULL;
}

static bool open_scheduler(struct daemon *daemon, struct snapshot *snapshot,
                           struct problem *problem)
{
    struct recovery_report recovered = {0};

    daemon->driver = driver_new(&(struct driver_options){daemon->base, &daemon->scheduler,
                                                         daemon->store, after_round, daemon},
                                problem);
    if (!daemon->driver || !earlier_runners_examine(daemon->runners, &recovered, problem))
        return false;
    daemon->machine = machine_port_open(daemon->base, &daemon->scheduler);
    scheduler_init(&daemon->scheduler,
                   &(struct scheduler_ports){
                       .runners = runner_host_port(daemon->runners),
                       .machine = daemon->machine,
                       .wall_ms = clock_wall_ms,
                       .steady_ms = clock_steady_ms,
                       .wake = driver_wake,
                       .driver = daemon->driver,
                       .socket_path = instance_lock_socket_for_jobs(&daemon->lock),
                   });
    daemon->has_scheduler = daemon->is_recovering = true;
    recovery_restore(&daemon->scheduler,
                     &(struct past){snapshot, recovered.attempts.items, recovered.attempts.count,
                                    recovered.complete, recovered.has_no_runners});
    earlier_runners_end_unknown_jobs(daemon->runners);
    recovery_report_free(&recovered);
    return true;
}

/* Who may submit must be known before the first request. Users' names can follow. */
static void open_server(struct daemon *daemon)
{
    AUTO_BYTES struct bytes allowed = {0};
    AUTO_RANGES struct ranges users = {0};

    control_list_allowed(&daemon->scheduler, &allowed);
    user_names_ask_list(&daemon->names, &allowed);
    daemon->server = server_new(&(struct server_options){
        .base = daemon->base,
        .scheduler = &daemon->scheduler,
        .background = daemon->background,
        .state_folder = daemon->lock.state,
        .names = daemon->names,
        .tasks = {control_reload, control_restart, daemon},
    });
    daemon->names = NULL;
    ranges_add(&users, geteuid(), geteuid());
    store_list_users(daemon->store, &users);
    lookups_name_users(&daemon->server->lookups, &users);
}

static void start_serving(struct daemon *daemon)
{
    instance_lock_remove_outcome(&daemon->lock);
    daemon->notifier = notifier_new(daemon->base, &daemon->scheduler);
    for (size_t i = 0; i < LISTENERS_MAX; i++)
        daemon->socket_watches[i] = socket_watch_new(&daemon->lock, daemon->server, i);
    if (eg_promise_listen(daemon->scheduler.termination, control_on_terminated, daemon) != 0)
        abort();
    process_report_ready(&daemon->process);
    notifier_ready(daemon->notifier);
    log_message(LOG_INFO, "listening on %s", daemon->arguments.socket);
}

static bool take_lock(struct daemon *daemon, struct problem *problem)
{
    if ((daemon->arguments.daemonize && !process_daemonize(&daemon->process, problem)) ||
        !instance_lock_take(&daemon->lock, problem))
        return false;
    if (daemon->arguments.daemonize || daemon->process.is_detached)
        log_file_open(daemon->arguments.state);
    return true;
}

static bool open_parts(struct daemon *daemon, const struct configuration *configuration,
                       struct problem *problem)
{
    const struct arguments *arguments = &daemon->arguments;
    struct snapshot snapshot;

    instance_lock_init(&daemon->lock, arguments, daemon->process.kept);
    round_init(&snapshot.round);
    bool is_open = take_lock(daemon, problem) &&
                   instance_lock_set_socket_access(&daemon->lock, &configuration->daemon,
                                                   &daemon->names, problem) &&
                   (daemon->store = store_open(daemon->lock.state, arguments->state,
                                               notifier_still_starting, &snapshot, problem)) &&
                   open_loop(daemon, problem) && open_scheduler(daemon, &snapshot, problem);
    round_free(&snapshot.round);
    /* Whoever started it hears why on stderr, and a refused state folder stays as it is. */
    if (!is_open && arguments->daemonize)
        log_file_close();
    return is_open;
}

static void close_store(struct daemon *daemon)
{
    store_close(daemon->store);
    daemon->store = NULL;
}

static void tear_down(struct daemon *daemon)
{
    for (size_t i = 0; i < LISTENERS_MAX; i++)
        socket_watch_free(daemon->socket_watches[i]);
    server_free(daemon->server);
    background_free(daemon->background);
    notifier_free(daemon->notifier);
    if (daemon->has_scheduler)
        scheduler_free(&daemon->scheduler);
    nvidia_smi_free(daemon->machine.self);
    driver_free(daemon->driver);
    if (daemon->runners)
        runner_host_free(daemon->runners);
    close_store(daemon);
    if (daemon->signals) {
        int signals = event_get_fd(daemon->signals);

        event_free(daemon->signals);
        close(signals);
    }
    if (daemon->base)
        event_base_free(daemon->base);
}

static int serve(struct daemon *daemon)
{
    event_base_dispatch(daemon->base);
    if (daemon->restarts) {
        tear_down(daemon);
        process_replace(&daemon->process, &daemon->arguments,
                        instance_lock_descriptors(&daemon->lock));
        return EX_OSERR;
    }
    /* Nobody hears of the end before a new daemon can start. */
    close_store(daemon);
    instance_lock_release(&daemon->lock);
    server_answer_waiters(daemon->server);
    tear_down(daemon);
    return EXIT_SUCCESS;
}

/* Undoes a start that fails half way. */
static bool prepare(struct daemon *daemon, struct problem *problem)
{
    AUTO_CONFIGURATION struct configuration configuration;

    if (!config_file_read(&daemon->arguments, &configuration, &daemon->names, problem))
        return false;
    if (daemon->arguments.check_configuration)
        return !daemon->arguments.check_restart ||
               restart_check_answer(&daemon->arguments, problem);
    if (compatibility_check_program(problem) && open_parts(daemon, &configuration, problem)) {
        admin_apply(&daemon->scheduler, &configuration);
        machine_port_await(&daemon->machine);
        open_server(daemon);
        start_serving(daemon);
        return true;
    }
    tear_down(daemon);
    instance_lock_undo(&daemon->lock);
    return false;
}

static int run(struct daemon *daemon)
{
    struct problem problem = {0};

    if (!kernel_check(&problem) || !prepare(daemon, &problem))
        return fail(&problem);
    return daemon->arguments.check_configuration ? EXIT_SUCCESS : serve(daemon);
}

int main(int count, char **words)
{
    static struct daemon daemon;

    log_open();
    process_prepare(&daemon.process);
    int status = arguments_parse(count, words, &daemon.arguments);
    if (status == ARGUMENTS_CONTINUE)
        status = run(&daemon);
    user_names_forget(&daemon.names);
    arguments_free(&daemon.arguments);
    free(daemon.process.program);
    return status;
}
