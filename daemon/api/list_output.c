/* The method ListOutput. A page is read only when the one before has been sent. */
#include <stdlib.h>

#include "api/deadlocks.h"
#include "api/message.h"
#include "api/methods.h"
#include "api/parameters.h"
#include "api/render.h"
#include "api/waiters.h"
#include "common/clock.h"
#include "common/wire.h"
#include "model/output_listing.h"

/* Between two looks at jobs that are still ending. A look costs quick jobs a commit. The pause
 * grows to this with the call's age, so that a short batch is not held up by it. */
#define PAUSE_MS 25

struct output_list {
    struct output_listing listing;
    struct event *timer;
    int64_t began_at_ms, looked_at_ms; /* steady */
    bool has_pin;
};

static void clear_page(struct output_listing *listing)
{
    ARRAY_FOREACH(entry, listing->page) {
        bytes_free(&entry->tag);
        bytes_free(&entry->reason);
        bytes_free(&entry->data[STREAM_STDOUT]);
        bytes_free(&entry->data[STREAM_STDERR]);
        bytes_free(&entry->index);
    }
    listing->page.count = 0;
}

static void release(struct call *call)
{
    struct output_list *list = call->state;

    selector_free(&list->listing.selector);
    clear_page(&list->listing);
    free(list->listing.page.items);
    if (list->timer)
        event_free(list->timer);
}

static void set_bytes(json_t *object, const char *name, const struct bytes *bytes)
{
    if (bytes->size > 0)
        render_set(object, name, wire_from_bytes(bytes->data, bytes->size));
}

static json_t *render_entry(const struct listed_output *entry)
{
    json_t *object = json_object();

    render_set(object, "id", json_integer(entry->id));
    render_set(object, "attempt", json_integer(entry->attempt));
    if (entry->state != JOB_SUCCEEDED)
        render_set(object, "state", json_string_nocheck(job_state_name(entry->state)));
    if (entry->reason.size > 0)
        render_set(object, "reason", message_text(entry->reason.data));
    if (entry->has_tag)
        render_set(object, "tag", wire_from_bytes(bytes_text(&entry->tag), entry->tag.size));
    if (entry->is_separate) {
        render_set(object, "separate", json_true());
        return object;
    }
    set_bytes(object, "stdout", &entry->data[STREAM_STDOUT]);
    set_bytes(object, "stderr", &entry->data[STREAM_STDERR]);
    set_bytes(object, "index", &entry->index);
    if (entry->written_at_ms)
        render_set(object, "written_at_ms", json_integer(entry->written_at_ms));
    return object;
}

static json_t *take_page(struct output_listing *listing)
{
    json_t *jobs = json_array();

    ARRAY_FOREACH(entry, listing->page)
        json_array_append_new(jobs, render_entry(entry));
    clear_page(listing);
    return json_pack("{s:o,s:b}", "jobs", jobs, "complete", listing->request.finished);
}

static void on_page(struct call *call);

static void read_page(struct call *call)
{
    struct output_list *list = call->state;

    evtimer_del(list->timer);
    list->looked_at_ms = clock_steady_ms();
    call_send(call, &list->listing.request, on_page);
}

static void read_page_once_sent(struct call *call)
{
    call->resume = read_page;
    connection_wake(call->connection);
}

static void on_pause_over(evutil_socket_t unused, short what, void *call)
{
    (void)unused, (void)what;
    read_page_once_sent(call);
}

static void await_job(struct call *call, struct output_listing *listing)
{
    const struct group_state *group =
        listing->awaited_group ? status_group_by_id(call->server->scheduler, listing->awaited_group)
                               : NULL;

    if (group && status_of_group(call->server->scheduler, group->id).life == LIFE_TERMINATED) {
        wait_fail_terminated(call, group);
        return;
    }
    deadlocks_watch(call, &listing->selector);
    connection_wake(call->connection);
}

/* The pin outlasts the call, as the client has yet to fetch the output that is separate. */
static void pin_selection(struct call *call, struct output_list *list)
{
    if (!list->has_pin && selector_is_checked(&list->listing.selector)) {
        connection_pin_selection(call->connection, selector_copy(&list->listing.selector),
                                 list->listing.on_unfinished == UNFINISHED_INCLUDE);
        list->has_pin = true;
    }
}

static void on_page(struct call *call)
{
    struct output_list *list = call->state;
    struct output_listing *listing = &list->listing;

    pin_selection(call, list);
    if (listing->request.finished || listing->has_stopped ||
        (!call->more && listing->page.count > 0)) {
        call_reply(call, take_page(listing));
        return;
    }
    if (listing->page.count > 0)
        call_stream(call, take_page(listing));
    if (listing->awaited_job)
        await_job(call, listing);
    else
        read_page_once_sent(call);
}

static bool read_on_unfinished(struct call *call, const char *word, enum on_unfinished *choice)
{
    static const char *const words[] = {
        [UNFINISHED_INCLUDE] = "include", [UNFINISHED_STOP] = "stop", [UNFINISHED_WAIT] = "wait"};

    for (*choice = 0; *choice < LENGTH(words); ++*choice)
        if (strcmp(word, words[*choice]) == 0)
            return true;
    return parameters_refuse(call, "unfinished");
}

static void begin_following(struct call *call)
{
    call_wait_in(call, &call->server->output_lists);
    call->server->batch_readers += !call->connection->is_batch_reader;
    call->connection->is_batch_reader = true;
}

void list_output(struct call *call, json_t *parameters)
{
    struct output_list *list = call_add_state(call, sizeof(*list), release);
    struct output_listing *listing = &list->listing;
    const char *on_unfinished = "include";
    json_t *select = NULL;

    listing->request = (struct request){.kind = REQUEST_LIST_OUTPUT, .is_paged = true};
    if (!parameters_read(call, parameters, OBJECT("select", &select),
                         INTEGER("after", &listing->cursor, 0, JOB_ID_MAX),
                         TEXT("unfinished", &on_unfinished), BOOL("tags", &listing->wants_tags),
                         BOOL("times", &listing->wants_times)) ||
        !read_on_unfinished(call, on_unfinished, &listing->on_unfinished) ||
        !parameters_selector(call, select, SELECT_TO_READ, &listing->selector))
        return;
    list->began_at_ms = clock_steady_ms();
    list->timer = evtimer_new(call->server->options.base, on_pause_over, call);
    if (listing->on_unfinished != UNFINISHED_INCLUDE)
        begin_following(call);
    read_page(call);
}

/* 0 unless it is idle in a wait. */
static int64_t job_awaited_by(const struct call *call)
{
    const struct output_list *list = call->state;

    return call->is_with_store || call->resume || evtimer_pending(list->timer, NULL)
               ? 0
               : list->listing.awaited_job;
}

static void look_again(struct call *call)
{
    struct output_list *list = call->state;
    int64_t pause_ms = (list->looked_at_ms - list->began_at_ms) / 4;
    int64_t left_ms =
        list->looked_at_ms + (pause_ms < PAUSE_MS ? pause_ms : PAUSE_MS) - clock_steady_ms();

    evtimer_add(list->timer, &(struct timeval){.tv_usec = left_ms > 0 ? left_ms * 1000 : 0});
}

static bool has_changed(const struct round *round, int64_t job)
{
    ARRAY_FOREACH(change, round->changes)
        if (change->after.id == job)
            return true;
    return false;
}

void list_output_note_changes(struct server *server, const struct round *round)
{
    CALLS_FOREACH(call, &server->output_lists) {
        const struct output_list *list = call->state;
        int64_t job = job_awaited_by(call);

        /* A job that is not made yet has no group. */
        if (job && (!round || !list->listing.awaited_group || has_changed(round, job)))
            look_again(call);
    }
}
