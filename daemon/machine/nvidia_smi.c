#include "machine/nvidia_smi.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/processes.h"
#include "common/subprocess.h"
#include "machine/nvidia_csv.h"

#define ANCESTORS_MAX 256

/* The loop reaps every child, so an answer is judged by its text, not by an exit status. */
struct nvidia_smi {
    struct nvidia_smi_options options;
    struct event *event;
    pid_t pid;
    int pidfd, output; /* the first stays open after a kill, until the process is gone */
    int error;         /* why it could not be run */
    bool is_asking, wants_processes;
    struct gpu_survey survey;
};

static void on_event(evutil_socket_t unused, short what, void *argument);

static bool has_exited(const struct nvidia_smi *smi, int patience_ms)
{
    return smi->pidfd < 0 ||
           poll(&(struct pollfd){.fd = smi->pidfd, .events = POLLIN}, 1, patience_ms) > 0;
}

/* While it is not reaped, its number is nobody else's. */
static void kill_process(const struct nvidia_smi *smi)
{
    if (!has_exited(smi, 0))
        kill(-smi->pid, SIGKILL);
}

static int spawn(struct nvidia_smi *smi, char *query)
{
    if (!has_exited(smi, 0))
        return ETIMEDOUT;
    cleanup_close(&smi->pidfd);
    int error = subprocess_start((char *[]){"nvidia-smi", query, NVIDIA_FORMAT, NULL}, &smi->pid,
                                 &smi->output);
    if (error || (smi->pidfd = (int)syscall(SYS_pidfd_open, smi->pid, 0)) >= 0)
        return error;
    error = errno;
    kill(-smi->pid, SIGKILL);
    return error;
}

static void start(struct nvidia_smi *smi, char *query)
{
    smi->error = spawn(smi, query);
    event_assign(smi->event, smi->options.base, smi->error ? -1 : smi->pidfd,
                 smi->error ? 0 : EV_READ, on_event, smi);
    event_add(smi->event, &(struct timeval){.tv_sec = smi->error ? 0 : smi->options.patience_s});
}

/* In a container the ids may be the host's, so one that is not found proves nothing. */
static bool is_foreign(void *argument, pid_t pid)
{
    const struct nvidia_smi_options *options = argument;
    struct process_entry process = {.parent = pid};

    for (int i = 0; i < ANCESTORS_MAX && process.parent > 0; i++)
        if (!process_read(process.parent, &process) ||
            options->has_booked(options->self, process.pid))
            return false;
    return true;
}

static void note_failure(struct nvidia_smi *smi, int error)
{
    struct gpu_survey *survey = &smi->survey;
    survey->has_failed = error != ENOENT;
    if (error == ETIMEDOUT)
        snprintf(survey->trouble, sizeof(survey->trouble),
                 "nvidia-smi hangs: it gave no answer within %ds", smi->options.patience_s);
    else if (error == ENOENT)
        snprintf(survey->trouble, sizeof(survey->trouble),
                 "nvidia-smi was not found on the daemon's PATH");
    else
        snprintf(survey->trouble, sizeof(survey->trouble), "nvidia-smi cannot be run: %s",
                 strerror(error));
}

static void read_answer(struct nvidia_smi *smi)
{
    AUTO_BYTES struct bytes text = {0};

    if (smi->error || !has_exited(smi, 0)) {
        note_failure(smi, smi->error ? smi->error : ETIMEDOUT);
        kill_process(smi);
        return;
    }
    subprocess_read(smi->output, &text);
    if (smi->survey.devices.count == 0)
        nvidia_read_devices(bytes_text(&text), &smi->survey);
    else
        nvidia_read_processes(bytes_text(&text), &smi->survey, is_foreign, &smi->options);
}

static void on_event(evutil_socket_t unused, short what, void *argument)
{
    struct nvidia_smi *smi = argument;

    (void)unused, (void)what;
    event_del(smi->event);
    read_answer(smi);
    cleanup_close(&smi->output);
    if (smi->wants_processes && smi->survey.devices.count > 0) {
        smi->wants_processes = false;
        start(smi, NVIDIA_PROCESSES_QUERY);
        return;
    }
    struct gpu_survey survey = smi->survey;
    smi->survey = (struct gpu_survey){0};
    smi->is_asking = false;
    smi->options.answered(smi->options.self, &survey);
}

struct nvidia_smi *nvidia_smi_new(const struct nvidia_smi_options *options)
{
    struct nvidia_smi *smi = xalloc(sizeof(*smi));

    *smi = (struct nvidia_smi){.options = *options, .pidfd = -1, .output = -1};
    smi->event = evtimer_new(options->base, on_event, smi);
    return smi;
}

void nvidia_smi_ask(struct nvidia_smi *smi, bool with_processes)
{
    smi->is_asking = true;
    smi->wants_processes = with_processes;
    start(smi, NVIDIA_DEVICES_QUERY);
}

void nvidia_smi_await(struct nvidia_smi *smi, int patience_ms)
{
    if (smi->is_asking && has_exited(smi, patience_ms))
        on_event(-1, 0, smi);
}

void nvidia_smi_free(struct nvidia_smi *smi)
{
    if (!smi)
        return;
    event_free(smi->event);
    kill_process(smi);
    cleanup_close(&smi->pidfd);
    cleanup_close(&smi->output);
    free(smi->survey.devices.items);
    free(smi);
}
