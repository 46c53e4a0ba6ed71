/* The methods List, ListBrief and ListCommands. A page is read only when the one before has been
 * sent. */
#include <stdlib.h>

#include "api/methods.h"
#include "api/parameters.h"
#include "api/render.h"

#define ONE_REPLY_JOBS 1000
#define ONE_REPLY_BYTES (4 << 20)

struct list {
    struct listing listing;
    json_t *jobs; /* not sent yet */
    size_t bytes;
};

static void release(struct call *call)
{
    struct list *list = call->state;

    selector_free(&list->listing.selector);
    ARRAY_FOREACH(view, list->listing.page)
        job_view_free(view);
    free(list->listing.page.items);
    free(list->listing.places);
    json_decref(list->jobs);
}

static void on_page(struct call *call);

static void read_page(struct call *call)
{
    struct list *list = call->state;

    call_send(call, &list->listing.request, on_page);
}

static json_t *render(const struct call *call, const struct job_view *view)
{
    if (call->method->lists_commands)
        return render_command(view);
    return call->method->is_brief ? render_brief_job(call, view) : render_job(call->server, view);
}

/* Returns whether the one reply of a call without `more` has overflowed. */
static bool take_page(const struct call *call, struct list *list)
{
    bool overflows = false;

    ARRAY_FOREACH(view, list->listing.page) {
        overflows = !call->more && (json_array_size(list->jobs) >= ONE_REPLY_JOBS ||
                                    list->bytes >= ONE_REPLY_BYTES);
        if (!overflows)
            json_array_append_new(list->jobs, render(call, view));
        list->bytes += view->argv.size + view->context.set_env.size;
        job_view_free(view);
    }
    list->listing.page.count = 0;
    return overflows;
}

static void on_page(struct call *call)
{
    struct list *list = call->state;
    bool is_truncated = take_page(call, list);

    if (list->listing.request.finished || is_truncated) {
        call_reply(call, json_pack("{s:O,s:I,s:b}", "jobs", list->jobs, "omitted",
                                   (json_int_t)list->listing.omitted, "truncated", is_truncated));
        return;
    }
    if (call->more && json_array_size(list->jobs) > 0) {
        call_stream(call, json_pack("{s:o}", "jobs", list->jobs));
        list->jobs = json_array();
    }
    call->resume = read_page;
    connection_wake(call->connection);
}

static bool has_filter(const struct selector *selector)
{
    return !selector_is_checked(selector) || selector->label.size || selector->name.size ||
           selector->since_at_ms || selector->phases != PHASES_ALL;
}

void list_jobs(struct call *call, json_t *parameters)
{
    struct list *list = call_add_state(call, sizeof(*list), release);
    struct listing *listing = &list->listing;
    json_t *select = NULL;
    bool all = false;

    *listing = (struct listing){.request = {.kind = REQUEST_LIST, .is_paged = true}, .limit = -1};
    if (!parameters_read(call, parameters, OBJECT("select", &select), BOOL("all", &all),
                         INTEGER("limit", &listing->limit, 0, INT64_MAX)) ||
        !parameters_selector(call, select, SELECT_TO_READ, &listing->selector))
        return;
    listing->scope = listing->limit >= 0                     ? LIST_LATEST
                     : all || has_filter(&listing->selector) ? LIST_ALL
                                                             : LIST_USUAL;
    listing->wants_commands = call->method->lists_commands;
    list->jobs = json_array();
    read_page(call);
}
