#include "control.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include "api/names.h"
#include "config_file.h"
#include "core/log.h"
#include "core/shutdown.h"

bool control_read_configuration(const struct daemon *daemon, struct configuration *configuration,
                                struct problem *problem)
{
    configuration_init(configuration);
    return config_file_read(daemon->arguments.configuration,
                            daemon->arguments.configuration_is_optional, configuration, problem);
}

bool control_reload(void *argument, struct problem *problem)
{
    struct daemon *daemon = argument;
    AUTO_CONFIGURATION struct configuration configuration;

    if (!control_read_configuration(daemon, &configuration, problem) ||
        !premises_admit(&daemon->premises, &configuration.daemon, problem)) {
        log_message(LOG_ERR, "%s; the old configuration stays in force", problem->message);
        return false;
    }
    names_forget(&daemon->server->names);
    admin_apply(&daemon->scheduler, &configuration);
    log_message(LOG_INFO, "reloaded the configuration");
    return true;
}

static void wind_down(struct daemon *daemon)
{
    server_close(daemon->server);
    scheduler_freeze(&daemon->scheduler);
    driver_wind_down(daemon->driver);
}

bool control_restart(void *argument, struct problem *problem)
{
    struct daemon *daemon = argument;
    AUTO_CONFIGURATION struct configuration configuration;

    if (!control_read_configuration(daemon, &configuration, problem))
        return false;
    if (daemon->was_signalled || daemon->scheduler.drain.closing)
        return problem_set(problem, PROBLEM_UNAVAILABLE, "the daemon is stopping");
    if (!process_check_successor(&daemon->process, &daemon->arguments, problem))
        return false;
    log_message(LOG_INFO, "restarting");
    notifier_reloading();
    /* From here on signals stay pending, for the successor. */
    event_del(daemon->signals);
    daemon->restarts = true;
    wind_down(daemon);
    return true;
}

static void stop(struct daemon *daemon)
{
    const struct shutdown_order order = {
        .keep_queued = true,
        .timeout_ms = daemon->was_signalled ? 0 : daemon->scheduler.settings.stop_timeout_ms,
    };

    daemon->was_signalled = true;
    shutdown_request(&daemon->scheduler, NULL, &order);
    notifier_stopping(daemon->notifier);
}

void control_on_signal(evutil_socket_t signals, short what, void *daemon)
{
    struct signalfd_siginfo signal;
    struct problem logged = {0};

    (void)what;
    if (read(signals, &signal, sizeof(signal)) != sizeof(signal))
        return;
    if (signal.ssi_signo == SIGHUP)
        control_reload(daemon, &logged);
    else
        stop(daemon);
}

void control_on_terminated(struct eg_promise *promise, void *argument)
{
    struct daemon *daemon = argument;

    (void)promise;
    daemon->restarts = false;
    premises_record_outcome(&daemon->premises, &daemon->scheduler);
    notifier_stopping(daemon->notifier);
    wind_down(daemon);
}
