#include "runner/recovery/earlier_runners.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>

#include "log/log.h"
#include "runner/client/runner.h"
#include "runner/recovery/compatibility.h"

#define PATIENCE_MS 5000
#define CONTINUE_PAUSE_MS 10

struct recovery {
    struct runner_host *host;
    struct recovery_report *report;
    struct problem *problem;
    int64_t deadline_ms; /* shared by all runners within one step */
    char boot_id[BOOT_ID_SIZE];
};

/* Fails only with the problem set. */
typedef bool recovery_step(struct recovery *recovery, struct runner *runner);

/* The runner may have been stopped by a signal, even more than once. */
static bool await_readable(const struct recovery *recovery, const struct runner *runner,
                           int descriptor)
{
    struct pollfd watched = {.fd = descriptor, .events = POLLIN};

    while (poll(&watched, 1, 0) <= 0) {
        if (clock_steady_ms() >= recovery->deadline_ms)
            return false;
        if (runner->socket >= 0)
            pidfd_signal(runner->pidfd, SIGCONT);
        poll(&watched, 1, CONTINUE_PAUSE_MS);
    }
    return true;
}

static bool fail_to_ask(struct recovery *recovery, const struct runner *runner)
{
    return problem_set(recovery->problem, PROBLEM_UNAVAILABLE, "cannot reach the runner %s: %m",
                       runner->name);
}

static bool list_runners(struct recovery *recovery)
{
    AUTO_BYTES struct bytes names = {0};

    if (!runner_names(recovery->host->state_folder, &names, recovery->problem))
        return false;
    STRINGS_FOREACH(name, &names)
        runner_new(recovery->host, name)->state = RUNNER_INHERITED;
    return true;
}

static bool connect_to(struct recovery *recovery, struct runner *runner)
{
    AUTO_FREE char *path = runner_socket_path(runner);

    runner->socket = socket_connect(path, SOCK_NONBLOCK);
    return runner->socket >= 0 || errno == ECONNREFUSED || errno == ENOENT ||
           fail_to_ask(recovery, runner);
}

/* Leaves `pidfd` at -1 if the process that wrote the journal has exited. */
static bool identify(struct recovery *recovery, struct runner *runner,
                     const struct journal *journal)
{
    cleanup_close(&runner->pidfd);
    if (strcmp(journal->boot_id, recovery->boot_id) != 0)
        return true;
    runner->process =
        (struct process_entry){.pid = journal->pid, .start_ticks = journal->start_ticks};
    runner->pidfd = process_open(&runner->process);
    return runner->pidfd >= 0 || errno == ESRCH || fail_to_ask(recovery, runner);
}

static void record_attempts(struct recovery *recovery, struct runner *runner,
                            const struct journal *journal)
{
    for (int32_t age = journal->count; age-- > 0;) {
        const struct journal_entry *entry = journal_entry(journal, age);

        struct recovered_attempt *attempt = ARRAY_ADD(recovery->report->attempts);

        *attempt = (struct recovered_attempt){
            .ticket = entry->ticket,
            .result = entry->result,
            .submitted_at_ms = entry->submitted_at_ms,
            .runner = age == 0 && journal->state == JOURNAL_BUSY ? runner : NULL,
        };
        attempt->result.short_output = bytes_copy(&entry->result.short_output);
    }
    runner->is_accounted_for = true;
}

static bool accept_hello(struct recovery *recovery, struct runner *runner,
                         const struct journal *journal)
{
    record_attempts(recovery, runner, journal);
    runner->has_worker = journal->has_worker;
    if (journal->state == JOURNAL_BUSY) {
        runner->state = RUNNER_LIVE;
        runner->is_busy = true;
        runner->ticket = journal_entry(journal, 0)->ticket;
    }
    return identify(recovery, runner, journal);
}

/* One without a journal has no known pid, but looks for its socket between writing the journal and
 * starting a job. So once the socket is gone, either the journal is there or no job will start. */
static bool kill_unresponsive(struct recovery *recovery, struct runner *runner)
{
    int folder = recovery->host->state_folder;
    struct journal journal;

    log_message(LOG_WARNING, "the runner %s does not answer; killing it", runner->name);
    if (journal_read(folder, runner->name, &journal) == JOURNAL_MISSING)
        runner_remove_file(runner, RUNNER_FILE_SOCKET);
    if (journal_read(folder, runner->name, &journal) != JOURNAL_VALID)
        return true;
    if (!identify(recovery, runner, &journal))
        return false;
    runner->was_killed = pidfd_signal(runner->pidfd, SIGKILL);
    return true;
}

static bool read_hello(struct recovery *recovery, struct runner *runner)
{
    enum frame_status status;
    union message_body body;
    struct frame frame;
    struct journal journal;

    if (runner->socket < 0)
        return true;
    if (journal_read(recovery->host->state_folder, runner->name, &journal) == JOURNAL_VALID &&
        !identify(recovery, runner, &journal))
        return false;
    while ((status = inbox_take(&runner->inbox, &frame)) == FRAME_PARTIAL &&
           await_readable(recovery, runner, runner->socket))
        if (runner_receive(runner) <= 0)
            return true;
    if (status == FRAME_READY)
        runner->version = frame.header.version;
    if (!compatibility_check_protocol(runner->name, runner->version, recovery->problem))
        return false;
    if (status == FRAME_READY && frame.header.message == MESSAGE_HELLO &&
        runner_decode(runner, &frame, &body) &&
        journal_decode(body.hello.data, body.hello.size, &journal) == JOURNAL_VALID)
        return accept_hello(recovery, runner, &journal);
    return kill_unresponsive(recovery, runner);
}

static bool read_journal(struct recovery *recovery, struct runner *runner)
{
    AUTO_BYTES struct bytes contents = {0};
    struct journal journal;

    if (runner->is_accounted_for)
        return true;
    enum journal_status status =
        journal_read_whole(recovery->host->state_folder, runner->name, &journal, &contents);
    if (status == JOURNAL_OTHER_VERSION)
        return compatibility_check_protocol(runner->name, journal.version, recovery->problem);
    if (status == JOURNAL_DAMAGED)
        log_message(LOG_WARNING, "the journal of the runner %s is damaged", runner->name);
    runner->is_accounted_for = status == JOURNAL_MISSING;
    if (status != JOURNAL_VALID)
        return true;
    if (journal.state == JOURNAL_SEALED)
        record_attempts(recovery, runner, &journal);
    return identify(recovery, runner, &journal);
}

/* One that lives on with no socket here is not ours to end: this state folder may be a copy. */
static bool await_exit(struct recovery *recovery, struct runner *runner)
{
    if (!runner->is_accounted_for && runner->pidfd >= 0 &&
        !await_readable(recovery, runner, runner->pidfd) && !runner->was_killed) {
        log_message(LOG_WARNING, "runner %d has not exited; leaving it", runner->process.pid);
        runner->process.pid = 0;
        cleanup_close(&runner->pidfd);
    }
    return true;
}

/* An idle worker holds what no ledger knows of, so its runner ends it within two seconds. */
static bool await_worker_end(struct recovery *recovery, struct runner *runner)
{
    struct frame frame;

    while (runner->has_worker) {
        if (inbox_take(&runner->inbox, &frame) == FRAME_READY)
            runner->has_worker = frame.header.message != MESSAGE_WORKER_GONE;
        else if (!await_readable(recovery, runner, runner->socket) || runner_receive(runner) <= 0)
            break;
    }
    if (runner->has_worker)
        runner_kill_lost_job(runner);
    return true;
}

/* What outlasts the deadline is stuck in the kernel, with the signal pending. */
static bool kill_lost_job(struct recovery *recovery, struct runner *runner)
{
    if (runner->is_accounted_for)
        return true;
    recovery->report->complete = false;
    for (int pause_ms; (pause_ms = runner_kill_lost_job(runner)) > 0;) {
        if (clock_steady_ms() > recovery->deadline_ms) {
            log_message(LOG_WARNING, "a killed job of the runner %s is yet to exit", runner->name);
            break;
        }
        poll(NULL, 0, pause_ms);
    }
    runner_host_reap(recovery->host);
    return true;
}

/* An idle runner that is still there could not seal its journal, so it was kept until now. */
static bool ask_to_exit(struct recovery *recovery, struct runner *runner)
{
    (void)recovery;
    if (runner->socket >= 0)
        runner_send(runner, MESSAGE_CLOSE, NULL);
    return true;
}

/* A cgroup can be removed only once it is empty. */
static bool forget(struct recovery *recovery, struct runner *runner)
{
    if (runner->pidfd >= 0)
        await_readable(recovery, runner, runner->pidfd);
    runner_forget(runner);
    return true;
}

static bool for_each_runner(struct recovery *recovery, recovery_step *step)
{
    recovery->deadline_ms = clock_steady_ms() + PATIENCE_MS;
    for (struct runner *runner = LIST_FIRST(&recovery->host->runners), *next; runner;
         runner = next) {
        next = LIST_NEXT(runner, siblings);
        if (runner->state == RUNNER_INHERITED && !step(recovery, runner))
            return false;
    }
    return true;
}

void recovery_report_free(struct recovery_report *report)
{
    ARRAY_FOREACH(attempt, report->attempts)
        bytes_free(&attempt->result.short_output);
    free(report->attempts.items);
    *report = (struct recovery_report){0};
}

bool earlier_runners_examine(struct runner_host *host, struct recovery_report *report,
                             struct problem *problem)
{
    static recovery_step *const steps[] = {connect_to, read_hello,       read_journal,
                                           await_exit, await_worker_end, kill_lost_job};
    struct recovery recovery = {.host = host, .report = report, .problem = problem};

    *report = (struct recovery_report){.complete = true};
    clock_boot_id(recovery.boot_id);
    bool succeeded = list_runners(&recovery);
    report->has_no_runners = LIST_EMPTY(&host->runners);
    for (size_t i = 0; succeeded && i < LENGTH(steps); i++)
        succeeded = for_each_runner(&recovery, steps[i]);
    if (!succeeded)
        recovery_report_free(report);
    return succeeded;
}

static void cancel_unknown_job(struct runner *runner)
{
    log_message(LOG_WARNING,
                "the runner %s has a job %" PRId64
                " that the database does not list as running; ending it",
                runner->name, runner->ticket.id);
    runner->state = RUNNER_INHERITED;
    runner_send(runner, MESSAGE_STOP, &(struct stop_order){runner->ticket, STOP_CANCEL});
    runner_send(runner, MESSAGE_CLOSE, NULL);
}

static bool await_exit_or_kill(struct recovery *recovery, struct runner *runner)
{
    if (runner->is_busy && !await_readable(recovery, runner, runner->pidfd))
        runner->was_killed = pidfd_signal(runner->pidfd, SIGKILL);
    runner->is_accounted_for = !(runner->is_busy && runner->was_killed);
    return true;
}

/* Nobody could cancel such a job, and it would write to the output of a later one with its id. */
void earlier_runners_end_unknown_jobs(struct runner_host *host)
{
    struct recovery recovery = {.host = host,
                                .report = &(struct recovery_report){.complete = true}};
    struct runner *runner;

    LIST_FOREACH(runner, &host->runners, siblings)
        if (runner->state == RUNNER_LIVE && !runner->events)
            cancel_unknown_job(runner);
    for_each_runner(&recovery, await_exit_or_kill);
    for_each_runner(&recovery, kill_lost_job);
}

void earlier_runners_forget(struct runner_host *host)
{
    struct recovery recovery = {.host = host};

    for_each_runner(&recovery, ask_to_exit);
    for_each_runner(&recovery, forget);
}
