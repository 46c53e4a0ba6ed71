/* `run`: submits one job or a batch, prints the output and exits with the result. */
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/ranges.h"
#include "ctl/cli/job_option_rows.h"
#include "ctl/client/batch_output.h"
#include "ctl/client/jobs.h"
#include "ctl/client/output.h"
#include "ctl/commands/commands.h"
#include "ctl/submit/job_terminal.h"
#include "ctl/submit/request.h"
#include "ctl/submit/standard_input.h"
#include "ctl/submit/submission.h"

enum {
    /* timeout(1) and others send one signal twice, which is not a second Ctrl-C. */
    SECOND_INTERRUPT_MS = 500
};

static const struct option_row options[] = {
    {"tag", NULL, "put the job's item, name or id and a tab before each line", option_flag,
     .field = "tag"},
    {"tty", NULL, "give the job a terminal, as for a shell", option_flag, .field = "tty"},
    {0},
};

static atomic_bool signalled;
static int signal_event;

struct running_jobs {
    const char *socket_path;
    struct range ids;
    bool cancelled, was_slow;
};

static void on_signal(int number)
{
    static int64_t first_ms;
    int saved = errno;

    job_terminal_restore();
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

static json_t *selector_of(struct range ids)
{
    AUTO_BYTES struct bytes text = {0};

    ranges_format(&(struct ranges){.list = {&ids, 1, 1}}, &text);
    return json_pack("{s:s}", "ids", text.data);
}

/* On a connection of its own, as the waiting one answers in order. */
static void cancel(void *context)
{
    struct running_jobs *jobs = context;
    AUTO_CLIENT struct client client = {.socket_path = jobs->socket_path, .reached = true};
    AUTO_REPLY struct reply reply = {0};
    json_auto_t *parameters = json_pack("{s:o}", "select", selector_of(jobs->ids));

    jobs->cancelled = true;
    client_perform(&client, &(struct call){.method = "Cancel", .parameters = parameters}, &reply);
}

static int cancel_if_signalled(void *context)
{
    struct running_jobs *jobs = context;

    if (signalled && !jobs->cancelled)
        cancel(jobs);
    return jobs->cancelled ? -1 : signal_event;
}

static void explain_delay(void *context)
{
    struct running_jobs *job = context;
    bool is_first = !job->was_slow;

    job->was_slow = true;
    if (!is_first || job->cancelled || !isatty(STDERR_FILENO))
        return;
    json_auto_t *answer = jobs_peek(job->socket_path, job->ids.first);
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

/* Whether a match with an earlier submission may be with someone else's. Our own request id can
 * match too, after a reconnection. */
static bool names_earlier_jobs(const struct invocation *invocation)
{
    const json_t *request = invocation->given[FOR_CALL];

    return field_given(request, "unique") || field_given(request, "request_id");
}

/* Takes charge of the jobs that Submit has answered with. Gives how to print their output. */
static struct print_options attend(struct invocation *invocation, const json_t *answer, bool joined,
                                   struct running_jobs *jobs)
{
    *jobs =
        (struct running_jobs){invocation->client.socket_path,
                              .ids = {field_number(answer, "first"), field_number(answer, "last")}};
    invocation->client.on_deadlock = joined ? NULL : cancel;
    invocation->client.context = jobs;
    return (struct print_options){
        .targets = {STDOUT_FILENO, STDERR_FILENO},
        .tags = invocation_flag(invocation, "tag"),
        .waiting = {cancel_if_signalled, explain_delay, .context = jobs},
        .on_broken_pipe = cancel,
    };
}

/* The job's terminal lasts only as long as execctl, which therefore outwaits any daemon. */
static json_t *choose_input(struct invocation *invocation)
{
    if (field_flag(invocation->given[FOR_JOB], "worker"))
        return NULL;
    if (!invocation_flag(invocation, "tty"))
        return field_given(invocation->given[FOR_JOB], "stdin") ? NULL : standard_input_describe();
    invocation->client.must_stay = job_terminal_is_taken;
    return standard_input_make_terminal();
}

static int run_one(struct invocation *invocation, struct ranges *awaited)
{
    json_auto_t *input = choose_input(invocation);
    bool may_join = names_earlier_jobs(invocation);
    struct running_jobs job;

    if (input)
        json_object_set(invocation->given[FOR_CALL], "input", input);
    json_auto_t *answer = submission_send(invocation, catch_signals, awaited);

    if (!answer)
        return EXIT_SUCCESS;
    bool joined = may_join && field_flag(answer, "existing");
    const struct print_options print = attend(invocation, answer, joined, &job);
    const struct output_request request = {job.ids.first, joined ? 0 : 1, .follow = true};
    json_auto_t *input_parameters =
        json_pack("{s:I,s:O*}", "id", (json_int_t)request.id, "input", input);

    if (input && !joined)
        keep_giving_input(&invocation->client, input_parameters, field_flag(answer, "existing"));
    return output_print(&invocation->client, &request, &print);
}

static int run_batch(struct invocation *invocation, struct ranges *awaited)
{
    bool may_join = names_earlier_jobs(invocation);
    json_auto_t *answer = submission_send(invocation, catch_signals, awaited);
    struct running_jobs jobs;

    if (!answer)
        return EXIT_SUCCESS;
    const struct print_options print =
        attend(invocation, answer, may_join && field_flag(answer, "existing"), &jobs);
    json_auto_t *selector = selector_of(jobs.ids);

    return batch_output_print(&invocation->client,
                              &(struct batch_request){selector, BATCH_AS_THEY_END,
                                                      jobs.ids.last - jobs.ids.first + 1, print});
}

/* They belong to an earlier submission, so a signal ends only the wait. */
static int await_earlier_jobs(struct invocation *invocation, struct ranges *awaited)
{
    static const int caught[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action;

    for (size_t i = 0; i < LENGTH(caught); i++)
        if (sigaction(caught[i], NULL, &action) == 0 && action.sa_handler == on_signal)
            signal(caught[i], SIG_DFL);
    invocation->client.on_deadlock = NULL;
    int code = signalled ? EXIT_FAILURE : submit_await(invocation, awaited);

    return code && submission_is_batch(invocation) ? EXIT_FAILURE : code;
}

static int run(struct invocation *invocation)
{
    AUTO_RANGES struct ranges awaited = {0};
    if (invocation_flag(invocation, "tty") &&
        (submission_is_batch(invocation) || invocation_flag(invocation, "tag") ||
         field_given(invocation->given[FOR_JOB], "stdin")))
        invocation_fail(invocation, "--tty is for one job, without --tag or --stdin");
    int code = submission_is_batch(invocation) ? run_batch(invocation, &awaited)
                                               : run_one(invocation, &awaited);

    return code || awaited.list.count == 0 ? code : await_earlier_jobs(invocation, &awaited);
}

const struct command run_command = {
    .name = "run",
    .usage = "[OPTIONS] [--] COMMAND...",
    .summary = "Submit a job or a batch, print the output and exit with the result",
    .details = "One job's output is streamed, and its exit code passed on. It reads execctl's\n"
               "standard input, unless that is a terminal. Of a batch, made as with submit, each\n"
               "job's output comes whole and in input order, and the exit code is 0 or 1.\n"
               "Ctrl-C cancels the jobs and waits for their end; a second one stops waiting.\n"
               "As in a pipeline, they are also cancelled if the reader of the output leaves.\n"
               "With --tty the job has a terminal, and gets every key once it has started.\n"
               "A job with --worker has only its item as input; see 'execctl submit --help'.",
    .example = "execctl run -g build --timeout 10m make test",
    .derive_options = job_option_rows_all,
    .options = {request_options, submission_options, options},
    .most_operands = ANY_NUMBER,
    .operands = CANDIDATES_PROGRAMS,
    .options_first = true,
    .run = run,
};
