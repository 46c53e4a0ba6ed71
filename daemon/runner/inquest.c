/* Learns at start-up what the runners of earlier daemons did: from the live ones by their hello,
 * and from the others by their books. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "log/log.h"
#include "runner/compatibility.h"
#include "runner/runner.h"

#define PATIENCE_MS 5000
#define CONTINUE_PAUSE_MS 10

struct hearing {
    struct runner_host *host;
    struct inquest *inquest;
    struct problem *problem;
    int64_t deadline_ms; /* shared by all runners within one step */
    char boot_id[BOOT_ID_SIZE];
};

/* Fails only with the hearing's problem set. */
typedef bool hearing_step(struct hearing *hearing, struct runner *runner);

/* The runner may have been stopped by a signal, even more than once. */
static bool await_readable(const struct hearing *hearing, const struct runner *runner,
                           int descriptor)
{
    struct pollfd watched = {.fd = descriptor, .events = POLLIN};

    while (poll(&watched, 1, 0) <= 0) {
        if (clock_steady_ms() >= hearing->deadline_ms)
            return false;
        if (runner->socket >= 0)
            pidfd_signal(runner->pidfd, SIGCONT);
        poll(&watched, 1, CONTINUE_PAUSE_MS);
    }
    return true;
}

static bool fail_to_ask(struct hearing *hearing, const struct runner *runner)
{
    return problem_set(hearing->problem, PROBLEM_UNAVAILABLE, "cannot reach the runner %s: %m",
                       runner->name);
}

static bool list_runners(struct hearing *hearing)
{
    AUTO_BYTES struct bytes names = {0};

    if (!runner_names(hearing->host->state_folder, &names, hearing->problem))
        return false;
    STRINGS_FOREACH(name, &names)
        runner_new(hearing->host, name)->state = RUNNER_INHERITED;
    return true;
}

static bool summon(struct hearing *hearing, struct runner *runner)
{
    runner->socket = runner_connect(runner);
    return runner->socket >= 0 || errno == ECONNREFUSED || errno == ENOENT ||
           fail_to_ask(hearing, runner);
}

/* Leaves `pidfd` at -1 if the process that wrote the book has exited. */
static bool identify(struct hearing *hearing, struct runner *runner, const struct book *book)
{
    cleanup_close(&runner->pidfd);
    if (strcmp(book->boot_id, hearing->boot_id) != 0)
        return true;
    runner->process = (struct process_entry){.pid = book->pid, .start_ticks = book->start_ticks};
    runner->pidfd = process_open(&runner->process);
    return runner->pidfd >= 0 || errno == ESRCH || fail_to_ask(hearing, runner);
}

static void take_testimony(struct hearing *hearing, struct runner *runner, const struct book *book)
{
    for (size_t age = book_count(book); age-- > 0;) {
        const struct book_entry *entry = book_entry(book, age);

        *ARRAY_ADD(hearing->inquest->recovered) = (struct recovered_attempt){
            .ticket = entry->ticket,
            .result = entry->result,
            .submitted_at_ms = entry->submitted_at_ms,
            .runner = age == 0 && book->state == BOOK_BUSY ? runner : NULL,
        };
    }
    runner->has_testified = true;
}

static bool accept_hello(struct hearing *hearing, struct runner *runner, const struct book *book)
{
    take_testimony(hearing, runner, book);
    if (book->state == BOOK_BUSY) {
        runner->state = RUNNER_LIVE;
        runner->is_busy = true;
        runner->ticket = book_entry(book, 0)->ticket;
    }
    return identify(hearing, runner, book);
}

/* One without a book has no known pid, but looks for its socket between writing the book and
 * starting a job. So once the socket is gone, either the book is there or no job will start. */
static bool put_down(struct hearing *hearing, struct runner *runner)
{
    int folder = hearing->host->state_folder;
    struct book book;

    log_message(LOG_WARNING, "the runner %s does not answer; killing it", runner->name);
    if (book_read(folder, runner->name, &book) == BOOK_MISSING)
        runner_remove_file(runner, RUNNER_FILE_SOCKET);
    if (book_read(folder, runner->name, &book) != BOOK_VALID)
        return true;
    if (!identify(hearing, runner, &book))
        return false;
    runner->was_killed = pidfd_signal(runner->pidfd, SIGKILL);
    return true;
}

static bool hear(struct hearing *hearing, struct runner *runner)
{
    enum frame_status status;
    union message_body body;
    struct frame frame;
    struct book book;

    if (runner->socket < 0)
        return true;
    if (book_read(hearing->host->state_folder, runner->name, &book) == BOOK_VALID &&
        !identify(hearing, runner, &book))
        return false;
    while ((status = inbox_take(&runner->inbox, &frame)) == FRAME_PARTIAL &&
           await_readable(hearing, runner, runner->socket))
        if (runner_receive(runner) <= 0)
            return true;
    if (status == FRAME_READY)
        runner->version = frame.header.version;
    if (!compatibility_check_protocol(runner->name, runner->version, hearing->problem))
        return false;
    if (status == FRAME_READY && frame.header.message == MESSAGE_HELLO &&
        runner_decode(runner, &frame, &body) &&
        book_decode(body.hello.data, body.hello.size, &book) == BOOK_VALID)
        return accept_hello(hearing, runner, &book);
    return put_down(hearing, runner);
}

static bool read_book(struct hearing *hearing, struct runner *runner)
{
    struct book book;

    if (runner->has_testified)
        return true;
    enum book_status status = book_read(hearing->host->state_folder, runner->name, &book);
    if (status == BOOK_OTHER_VERSION)
        return compatibility_check_protocol(runner->name, book.version, hearing->problem);
    if (status == BOOK_DAMAGED)
        log_message(LOG_WARNING, "the book of the runner %s is damaged", runner->name);
    runner->has_testified = status == BOOK_MISSING;
    if (status != BOOK_VALID)
        return true;
    if (book.state == BOOK_SEALED)
        take_testimony(hearing, runner, &book);
    return identify(hearing, runner, &book);
}

/* One that lives on with no socket here is not ours to end: this state folder may be a copy. */
static bool see_off(struct hearing *hearing, struct runner *runner)
{
    if (!runner->has_testified && runner->pidfd >= 0 &&
        !await_readable(hearing, runner, runner->pidfd) && !runner->was_killed) {
        log_message(LOG_WARNING, "runner %d has not exited; leaving it", runner->process.pid);
        runner->process.pid = 0;
        cleanup_close(&runner->pidfd);
    }
    return true;
}

/* What outlasts the deadline is stuck in the kernel, with the signal pending. */
static bool clear_up(struct hearing *hearing, struct runner *runner)
{
    if (runner->has_testified)
        return true;
    hearing->inquest->complete = false;
    for (int pause_ms; (pause_ms = runner_sweep(runner)) > 0;) {
        if (clock_steady_ms() > hearing->deadline_ms) {
            log_message(LOG_WARNING, "a killed job of the runner %s is yet to exit", runner->name);
            break;
        }
        poll(NULL, 0, pause_ms);
    }
    return true;
}

/* An idle runner that is still there could not seal its book, so it was kept until now. */
static bool dismiss(struct hearing *hearing, struct runner *runner)
{
    (void)hearing;
    if (runner->socket >= 0)
        runner_send(runner, MESSAGE_CLOSE, NULL);
    return true;
}

/* A cgroup can be removed only once it is empty. */
static bool forget(struct hearing *hearing, struct runner *runner)
{
    if (runner->pidfd >= 0)
        await_readable(hearing, runner, runner->pidfd);
    runner_forget(runner);
    return true;
}

static bool take_step(struct hearing *hearing, hearing_step *step)
{
    hearing->deadline_ms = clock_steady_ms() + PATIENCE_MS;
    for (struct runner *runner = LIST_FIRST(&hearing->host->runners), *next; runner;
         runner = next) {
        next = LIST_NEXT(runner, siblings);
        if (runner->state == RUNNER_INHERITED && !step(hearing, runner))
            return false;
    }
    return true;
}

bool runner_host_inquire(struct runner_host *host, struct inquest *inquest, struct problem *problem)
{
    static hearing_step *const steps[] = {summon, hear, read_book, see_off, clear_up};
    struct hearing hearing = {.host = host, .inquest = inquest, .problem = problem};

    *inquest = (struct inquest){.complete = true};
    clock_boot_id(hearing.boot_id);
    bool succeeded = list_runners(&hearing);
    inquest->has_no_runners = LIST_EMPTY(&host->runners);
    for (size_t i = 0; succeeded && i < LENGTH(steps); i++)
        succeeded = take_step(&hearing, steps[i]);
    if (!succeeded) {
        free(inquest->recovered.items);
        *inquest = (struct inquest){0};
    }
    return succeeded;
}

static void order_stray_to_end(struct runner *runner)
{
    log_message(LOG_WARNING,
                "the runner %s has a job %" PRId64
                " that the database does not list as running; ending it",
                runner->name, runner->ticket.id);
    runner->state = RUNNER_INHERITED;
    runner_send(runner, MESSAGE_STOP, &(struct stop_order){runner->ticket, STOP_CANCEL});
    runner_send(runner, MESSAGE_CLOSE, NULL);
}

static bool see_stray_off(struct hearing *hearing, struct runner *runner)
{
    if (runner->is_busy && !await_readable(hearing, runner, runner->pidfd))
        runner->was_killed = pidfd_signal(runner->pidfd, SIGKILL);
    runner->has_testified = !(runner->is_busy && runner->was_killed);
    return true;
}

/* Nobody could cancel such a job, and it would write to the output of a later one with its id. */
void runner_host_end_strays(struct runner_host *host)
{
    struct hearing hearing = {.host = host, .inquest = &(struct inquest){.complete = true}};
    struct runner *runner;

    LIST_FOREACH(runner, &host->runners, siblings)
        if (runner->state == RUNNER_LIVE && !runner->events)
            order_stray_to_end(runner);
    take_step(&hearing, see_stray_off);
    take_step(&hearing, clear_up);
}

void runner_host_close_inquest(struct runner_host *host)
{
    struct hearing hearing = {.host = host};

    take_step(&hearing, dismiss);
    take_step(&hearing, forget);
}
