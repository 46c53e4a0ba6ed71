#include "ctl/client/batch_output.h"

#include <inttypes.h>
#include <sys/epoll.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/wire.h"
#include "ctl/client/field.h"
#include "ctl/client/jobs.h"
#include "ctl/client/output.h"
#include "ctl/client/playback.h"
#include "ctl/view/describe.h"
#include "ctl/view/message.h"

enum {
    MOST_NAMED_FAILURES = 10,
    MOST_TAG_BYTES = 200,
};

/* The counts for a terminal's progress line, which come on a connection of their own. */
struct counter {
    struct connection connection;
    int events; /* an epoll of that and of what the request waits for; -1 without progress */
    int watched;
    bool is_over;
    struct progress progress;
    struct bytes line;
};

struct batch {
    const struct batch_request *request;
    json_t *parameters; /* of the call, should it be repeated */
    struct printer printer;
    struct client files; /* for the output that a page does not hold */
    struct counter counter;
    int64_t jobs, unsuccessful;
    json_t *counts;
    struct bytes failures; /* string list */
};

static void note_failure(struct batch *batch, const json_t *job, const json_t *tag)
{
    const char *state = field_text(job, "state"), *reason = field_text(job, "reason");
    AUTO_BYTES struct bytes name = {0}, line = {0};

    bytes_format(&line, "job %" PRId64, field_number(job, "id"));
    if (tag && wire_to_bytes(tag, &name))
        bytes_format(&line, " (%.*s)", MOST_TAG_BYTES, bytes_text(&name));
    if (strncmp(reason, state, strlen(state)) == 0)
        bytes_format(&line, " was %s", reason);
    else
        bytes_format(&line, " %s: %s", state, reason);
    strings_add(&batch->failures, line.data);
}

/* `job` is a Job or a JobOutput. Cancelled jobs are only counted, as they would hide the cause. */
static void note_end(struct batch *batch, const json_t *job, const json_t *tag)
{
    const char *state = field_text(job, "state");

    if (!*state || strcmp(state, "succeeded") == 0)
        return;
    batch->unsuccessful++;
    field_set_number(batch->counts, state, field_number(batch->counts, state) + 1);
    if (strcmp(state, "cancelled") != 0 && strings_count(&batch->failures) < MOST_NAMED_FAILURES)
        note_failure(batch, job, tag);
}

static struct piece piece_of(const json_t *entry, const char *name, struct bytes *data)
{
    const json_t *value = json_object_get(entry, name);

    if (value)
        wire_to_bytes(value, data);
    return (struct piece){-1, 0, (int64_t)data->size, data->data};
}

static void print_inline(struct batch *batch, const json_t *entry)
{
    AUTO_BYTES struct bytes out = {0}, err = {0}, index = {0};
    struct playback playback = {.index = piece_of(entry, "index", &index),
                                .written_at_ms = field_number(entry, "written_at_ms"),
                                .loss_cause = "",
                                .is_last = true,
                                .tail = batch->request->print.tail};

    for (enum stream_kind kind = 0; kind < STREAM_COUNT; kind++) {
        struct piece piece =
            piece_of(entry, stream_name(kind), kind == STREAM_STDOUT ? &out : &err);

        playback.streams[kind] = (struct stream){piece.end, piece.end, piece.end > 0, {piece}};
    }
    batch->printer.attempt = field_number(entry, "attempt");
    playback_print(&playback, &batch->printer, (int64_t[STREAM_COUNT]){0});
}

/* Gives the Job as it then is if it was followed to its end, else NULL. */
static json_t *print_separate(struct batch *batch, const json_t *entry)
{
    bool is_running = field_is(entry, "state", "running");
    struct output_request request = {
        .id = field_number(entry, "id"),
        .follow = batch->request->mode == BATCH_FOLLOW &&
                  (is_running || field_is(entry, "state", "queued")),
    };

    request.attempt = request.follow && !is_running ? 0 : field_number(entry, "attempt");
    printer_flush(&batch->printer);
    json_auto_t *answer = output_fetch(&batch->files, &request, &batch->printer);
    return request.follow ? json_incref(json_object_get(answer, "job")) : NULL;
}

static void print_entry(struct batch *batch, const json_t *entry)
{
    const json_t *tag = json_object_get(entry, "tag");
    json_auto_t *followed = NULL;

    printer_begin_job(&batch->printer, field_number(entry, "id"), tag);
    if (field_flag(entry, "separate"))
        followed = print_separate(batch, entry);
    else
        print_inline(batch, entry);
    batch->jobs++;
    if (batch->request->mode != BATCH_AS_IT_IS)
        note_end(batch, followed ? followed : entry, tag);
}

static void print_page(const json_t *page, void *context)
{
    struct batch *batch = context;

    ELEMENTS_FOREACH(entry, json_object_get(page, "jobs"))
        print_entry(batch, entry);
    printer_flush(&batch->printer);
    field_set_number(batch->parameters, "after", batch->printer.id);
}

static void watch(const struct counter *counter, int operation, int descriptor)
{
    epoll_ctl(counter->events, operation, descriptor, &(struct epoll_event){.events = EPOLLIN});
}

static void begin_counting(struct batch *batch)
{
    struct counter *counter = &batch->counter;
    json_auto_t *parameters = json_pack("{s:O}", "select", batch->request->selector);

    if (connection_open(&counter->connection, batch->files.socket_path) != 0)
        return;
    connection_send(&counter->connection, "Wait", parameters, true);
    watch(counter, EPOLL_CTL_ADD, counter->connection.socket);
}

static void read_counts(struct counter *counter)
{
    AUTO_REPLY struct reply reply = {0};
    enum receipt receipt;

    while ((receipt = connection_receive(&counter->connection, &reply, 0, -1)) == RECEIPT_REPLY &&
           reply.continues) {
        bytes_clear(&counter->line);
        describe_progress(&counter->progress, json_object_get(reply.parameters, "jobs"),
                          clock_steady_ms(), &counter->line);
    }
    counter->is_over = receipt == RECEIPT_REPLY;
    if (receipt != RECEIPT_TIMED_OUT)
        connection_close(&counter->connection);
}

/* Drawing it would erase a line that a job's output has left unfinished. */
static void show_progress(struct batch *batch)
{
    const bool *is_mid_line = batch->printer.is_mid_line;
    struct counter *counter = &batch->counter;

    if (!counter->connection.open && !counter->is_over)
        begin_counting(batch);
    if (counter->connection.open)
        read_counts(counter);
    if (counter->line.size > 0 && !is_mid_line[STDERR_FILENO] &&
        !(is_mid_line[STDOUT_FILENO] && isatty(STDOUT_FILENO)))
        message_progress(counter->line.data);
}

static int while_waiting(void *context)
{
    struct batch *batch = context;
    struct counter *counter = &batch->counter;
    const struct wait_callbacks *waiting = &batch->request->print.waiting;
    int wanted = waiting->meanwhile ? waiting->meanwhile(waiting->context) : -1;

    if (counter->events < 0)
        return wanted;
    if (wanted != counter->watched) {
        watch(counter, EPOLL_CTL_DEL, counter->watched);
        watch(counter, EPOLL_CTL_ADD, wanted);
        counter->watched = wanted;
    }
    show_progress(batch);
    return counter->events;
}

static void print_all(struct client *client, struct batch *batch)
{
    AUTO_REPLY struct reply reply = {0};
    const struct call call = {.method = "ListOutput",
                              .parameters = batch->parameters,
                              .on_page = print_page,
                              .context = batch,
                              .waiting = {while_waiting, .context = batch}};

    do {
        if (client_perform(client, &call, &reply) != CALL_DONE)
            jobs_fail_left_behind(client);
    } while (!field_flag(reply.parameters, "complete"));
    message_progress_end();
}

static int conclude(struct batch *batch)
{
    const struct batch_request *request = batch->request;
    int64_t pruned = request->expected_jobs - batch->jobs;

    if (batch->unsuccessful > 0 && batch->printer.is_mid_line[STDERR_FILENO])
        fputs("\n", stderr);
    STRINGS_FOREACH(failure, &batch->failures)
        message("%s", failure);
    field_set_number(batch->counts, "succeeded", batch->jobs - batch->unsuccessful);
    if (pruned > 0)
        message("%" PRId64 " of the jobs were pruned before their output could be read", pruned);
    int code = jobs_report_counts(request->selector, batch->counts, false);
    return pruned > 0 || batch->printer.has_missed ? EX_IOERR : code;
}

static void batch_free(struct batch *batch)
{
    json_decref(batch->parameters);
    json_decref(batch->counts);
    printer_free(&batch->printer);
    client_close(&batch->files);
    connection_close(&batch->counter.connection);
    cleanup_close(&batch->counter.events);
    bytes_free(&batch->counter.line);
    bytes_free(&batch->failures);
}

int batch_output_print(struct client *client, const struct batch_request *request)
{
    static const char *const on_unfinished[] = {
        [BATCH_AS_IT_IS] = "include", [BATCH_FOLLOW] = "stop", [BATCH_AS_THEY_END] = "wait"};
    bool shows_progress = request->mode == BATCH_AS_THEY_END && terminal_can_redraw(STDERR_FILENO);
    __attribute__((cleanup(batch_free))) struct batch batch = {
        .request = request,
        .parameters = json_pack("{s:O,s:s,s:b,s:b}", "select", request->selector, "unfinished",
                                on_unfinished[request->mode], "tags", request->print.tags, "times",
                                request->print.timestamps),
        .printer = {.options = &request->print},
        .files = {.socket_path = client->socket_path,
                  .reached = true,
                  .on_deadlock = client->on_deadlock,
                  .context = client->context},
        .counter = {.events = shows_progress
                                  ? descriptor_past_standard(epoll_create1(EPOLL_CLOEXEC))
                                  : -1,
                    .watched = -1},
        .counts = json_object(),
    };

    print_all(client, &batch);
    return conclude(&batch);
}
