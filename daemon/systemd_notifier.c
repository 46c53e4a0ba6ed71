#include "systemd_notifier.h"

#include <inttypes.h>
#include <stdlib.h>
#include <systemd/sd-daemon.h>

#include "scheduler/status.h"

#define STATUS_DELAY_SECONDS 1
#define START_EXTENSION_SECONDS 300
#define STOP_EXTENSION_SECONDS 30

struct notifier {
    const struct scheduler *scheduler;
    struct event *status, *heartbeat;
    bool is_supervised, is_stopping;
    struct timeval heartbeat_interval;
};

static void send_status(const struct notifier *notifier, const char *prefix)
{
    const struct scheduler *scheduler = notifier->scheduler;
    const struct daemon_status daemon = status_of_daemon(scheduler);
    int64_t running = 0, queued = 0;

    GROUP_STATES_FOREACH(group, scheduler) {
        const struct group_status status = status_of_group(scheduler, group->id);

        running += status.jobs[JOB_RUNNING];
        queued += status.jobs[JOB_QUEUED];
    }
    sd_notifyf(0, "%sSTATUS=%s%" PRId64 " running, %" PRId64 " queued%s%s", prefix,
               daemon.drain.life == LIFE_RUNNING ? "" : "Shutting down: ", running, queued,
               daemon.storage->kind ? "; " : "",
               daemon.storage->kind ? daemon.storage->message : "");
}

static void on_status(evutil_socket_t unused, short what, void *notifier)
{
    (void)unused, (void)what;
    send_status(notifier, "");
}

static void on_heartbeat(evutil_socket_t unused, short what, void *argument)
{
    const struct notifier *notifier = argument;

    (void)unused, (void)what;
    if (notifier->is_stopping)
        sd_notifyf(0, "WATCHDOG=1\nEXTEND_TIMEOUT_USEC=%d000000", STOP_EXTENSION_SECONDS);
    else
        sd_notify(0, "WATCHDOG=1");
}

struct notifier *notifier_new(struct event_base *base, const struct scheduler *scheduler)
{
    struct notifier *notifier = xalloc(sizeof(*notifier));
    uint64_t limit_us;

    notifier->scheduler = scheduler;
    notifier->is_supervised = getenv("NOTIFY_SOCKET") != NULL;
    notifier->status = evtimer_new(base, on_status, notifier);
    notifier->heartbeat = event_new(base, -1, EV_PERSIST, on_heartbeat, notifier);
    if (notifier->is_supervised && sd_watchdog_enabled(0, &limit_us) > 0) {
        notifier->heartbeat_interval = (struct timeval){(time_t)(limit_us / 2 / 1000000),
                                                        (suseconds_t)(limit_us / 2 % 1000000)};
        event_add(notifier->heartbeat, &notifier->heartbeat_interval);
    }
    return notifier;
}

/* The extension covers the watchdog too. WATCHDOG=1 would set that back to its usual time. */
void notifier_still_starting(const char *line)
{
    sd_notifyf(0, "STATUS=%s\nEXTEND_TIMEOUT_USEC=%d000000", line, START_EXTENSION_SECONDS);
}

void notifier_ready(struct notifier *notifier)
{
    if (!notifier->is_stopping)
        send_status(notifier, "READY=1\nWATCHDOG=1\n");
}

void notifier_reloading(void)
{
    sd_notify(0, "RELOADING=1\nWATCHDOG=1");
}

void notifier_note_change(struct notifier *notifier)
{
    if (notifier->is_supervised && !evtimer_pending(notifier->status, NULL))
        evtimer_add(notifier->status, &(struct timeval){.tv_sec = STATUS_DELAY_SECONDS});
}

void notifier_stopping(struct notifier *notifier)
{
    const struct timeval second = {.tv_sec = 1}, *usual = &notifier->heartbeat_interval;

    if (!notifier->is_supervised || notifier->is_stopping)
        return;
    notifier->is_stopping = true;
    send_status(notifier, "STOPPING=1\n");
    on_heartbeat(-1, 0, notifier);
    event_add(notifier->heartbeat, usual->tv_sec == 0 && usual->tv_usec > 0 ? usual : &second);
}

void notifier_free(struct notifier *notifier)
{
    if (!notifier)
        return;
    event_free(notifier->status);
    event_free(notifier->heartbeat);
    free(notifier);
}
