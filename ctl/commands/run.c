/* `run`: submits one job, follows its output and exits with its code. */
#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/clock.h"
#include "ctl/cli/job_rows.h"
#include "ctl/client/jobs.h"
#include "ctl/client/output.h"
#include "ctl/commands/commands.h"
#include "ctl/submit/request.h"
#include "ctl/submit/standard_input.h"
#include "ctl/submit/upload.h"

enum {
    /* timeout(1) and others send one signal twice, which is not a second Ctrl-C. */
    SECOND_INTERRUPT_MS = 500
};

static volatile sig_atomic_t signalled;
static int signal_event;

struct running_job {
    const char *socket_path;
    int64_t id;
    bool cancelled, was_slow;
};

static void on_signal(int number)
{
    static int64_t first_ms;
    int saved = errno;

    if (!signalled)
        first_ms = clock_steady_ms();
    else if (number == SIGINT && clock_steady_ms() - first_ms > SECOND_INTERRUPT_MS)
        _exit(128 + SIGINT);
    signalled = true;
    eventfd_write(signal_event, 1);
    errno = saved;
}

/* Without SA_RESTART, so that a write to a stalled reader gives way. */
static void catch_signals(void)
{
    struct sigaction action = {.sa_handler = on_signal}, hangup;

    signal_event = descriptor_past_standard(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    if (signal_event < 0)
        fail(EX_OSERR, "cannot watch for signals: %s", strerror(errno));
    sigfillset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* nohup */
        sigaction(SIGHUP, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
}

/* On a connection of its own, as the waiting one answers in order. */
static void cancel(void *context)
{
    struct running_job *job = context;
    AUTO_CLIENT struct client client = {.socket_path = job->socket_path, .reached = true};
    AUTO_REPLY struct reply reply = {0};
    json_auto_t *parameters = jobs_select_one(job->id);

    job->cancelled = true;
    client_perform(&client, &(struct call){.method = "Cancel", .parameters = parameters}, &reply);
}

static int cancel_if_signalled(void *context)
{
    struct running_job *job = context;

    if (signalled && !job->cancelled)
        cancel(job);
    return job->cancelled ? -1 : signal_event;
}

static void explain_delay(void *context)
{
    struct running_job *job = context;
    bool is_first = !job->was_slow;

    job->was_slow = true;
    if (!is_first || job->cancelled || !isatty(STDERR_FILENO))
        return;
    json_auto_t *answer = jobs_peek(job->socket_path, job->id);
    const json_t *shown = json_object_get(answer, "job");

    if (field_is(shown, "state", "queued") && field_number(shown, "attempts") == 0)
        jobs_explain_wait(shown);
}

/* A daemon that restarts loses the input, and one that already knew the job has not taken it. */
static void keep_giving_input(struct client *client, json_t *parameters, bool is_due)
{
    client->on_connect = standard_input_give;
    client->connect_context = parameters;
    if (is_due)
        standard_input_give(&client->connection, parameters);
}

static int run(struct invocation *invocation)
{
    json_auto_t *input = standard_input_describe();
    struct upload upload = {.request = request_build(invocation)};
    /* Our own request id can match too, after a reconnection. */
    bool names_earlier_job =
        field_given(upload.request, "unique") || field_given(upload.request, "request_id");

    if (input)
        json_object_set(upload.request, "input", input);
    catch_signals();
    json_auto_t *answer = upload_send(&upload, &invocation->client);
    struct running_job job = {.socket_path = invocation->client.socket_path,
                              .id = field_number(answer, "first")};
    bool joined = names_earlier_job && field_flag(answer, "existing");
    struct output_request request = {
        .id = job.id,
        .attempt = joined ? 0 : 1,
        .follow = true,
        .targets = {STDOUT_FILENO, STDERR_FILENO},
        .waiting = {cancel_if_signalled, explain_delay, .context = &job},
        .on_broken_pipe = cancel,
    };
    json_auto_t *input_parameters =
        json_pack("{s:I,s:O*}", "id", (json_int_t)job.id, "input", input);

    if (input && !joined)
        keep_giving_input(&invocation->client, input_parameters, field_flag(answer, "existing"));
    invocation->client.on_deadlock = joined ? NULL : cancel;
    invocation->client.context = &job;
    return output_print(&invocation->client, &request);
}

const struct command run_command = {
    .name = "run",
    .usage = "[OPTIONS] [--] COMMAND...",
    .summary = "Submit a job, stream its output and exit with its code",
    .details = "The job reads execctl's standard input, unless that is a terminal.\n"
               "Ctrl-C cancels the job and waits for its end; a second one stops waiting.\n"
               "As in a pipeline, the job is also cancelled if the reader of its output leaves.",
    .example = "execctl run -g build --timeout 10m make test",
    .derive_options = job_rows_all,
    .options = {request_options},
    .fewest_operands = 1,
    .most_operands = ANY_NUMBER,
    .operands = CANDIDATES_PROGRAMS,
    .options_first = true,
    .run = run,
};
