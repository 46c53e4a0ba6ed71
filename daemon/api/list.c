/* List and ListBrief: a page is read only when the one before has been sent. */
#include <stdlib.h>

#include "api/methods.h"
#include "api/parameters.h"
#include "api/render.h"

#define ONE_REPLY_JOBS 1000
#define ONE_REPLY_BYTES (4 << 20)

struct list {
    struct listing listing;
    struct call *call;
    bool is_brief;
    json_t *jobs; /* not sent yet */
    size_t bytes;
};

static void list_free(struct list *list)
{
    selector_free(&list->listing.selector);
    free(list->listing.page.items);
    free(list->listing.places);
    json_decref(list->jobs);
    free(list);
}

static void abandon(struct call *call)
{
    list_free(call->state);
    call_end(call);
}

static void read_page(struct call *call)
{
    struct list *list = call->state;

    call->resume = call->abandon = NULL;
    scheduler_send(call->server->scheduler, &list->listing.request);
}

static json_t *render(const struct list *list, const struct job_view *view)
{
    return list->is_brief ? render_brief_job(list->call, view)
                          : render_job(list->call->server, view);
}

/* Returns whether the one reply of a call without `more` has overflowed. */
static bool take_page(struct list *list)
{
    bool overflows = false;

    ARRAY_FOREACH(view, list->listing.page) {
        overflows = !list->call->more && (json_array_size(list->jobs) >= ONE_REPLY_JOBS ||
                                          list->bytes >= ONE_REPLY_BYTES);
        if (!overflows)
            json_array_append_new(list->jobs, render(list, view));
        list->bytes += view->argv.size;
        job_view_free(view);
    }
    list->listing.page.count = 0;
    return overflows;
}

static void on_page(struct request *request)
{
    struct list *list = CONTAINER_OF(request, struct list, listing.request);
    struct call *call = list->call;
    bool is_truncated = take_page(list);

    if (request->problem.kind) {
        call_fail(call, &request->problem);
    } else if (request->finished || is_truncated) {
        call_reply(call, json_pack("{s:O,s:I,s:b}", "jobs", list->jobs, "omitted",
                                   (json_int_t)list->listing.omitted, "truncated", is_truncated));
    } else {
        if (call->more && json_array_size(list->jobs) > 0) {
            call_stream(call, json_pack("{s:o}", "jobs", list->jobs));
            list->jobs = json_array();
        }
        call->resume = read_page;
        call->abandon = abandon;
        connection_wake(call->connection);
        return;
    }
    list_free(list);
}

static bool has_filter(const struct selector *selector)
{
    return !selector_is_checked(selector) || selector->label.size || selector->since_at_ms ||
           selector->phases != PHASES_ALL;
}

static void begin(struct call *call, json_t *parameters, bool is_brief)
{
    json_t *select = NULL;
    bool all = false;
    int64_t limit = -1;
    struct selector selector;

    if (!parameters_read(call, parameters, OBJECT("select", &select), BOOL("all", &all),
                         INTEGER("limit", &limit, 0, INT64_MAX)) ||
        !parameters_selector(call, select, SELECT_TO_READ, &selector))
        return;
    struct list *list = xalloc(sizeof(*list));
    list->listing = (struct listing){
        .request = {.kind = REQUEST_LIST, .uid = call->caller->uid, .stepped = on_page},
        .selector = selector,
        .scope = limit >= 0                     ? LIST_LATEST
                 : all || has_filter(&selector) ? LIST_ALL
                                                : LIST_USUAL,
        .limit = limit,
    };
    list->call = call;
    list->is_brief = is_brief;
    list->jobs = json_array();
    call->state = list;
    read_page(call);
}

void list_jobs(struct call *call, json_t *parameters)
{
    begin(call, parameters, false);
}

void list_brief_jobs(struct call *call, json_t *parameters)
{
    begin(call, parameters, true);
}
