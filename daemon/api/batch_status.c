#include "api/batch_status.h"

#include <stdlib.h>

#include "api/message.h"
#include "api/render.h"
#include "api/user_names.h"
#include "common/wire.h"
#include "scheduler/open_batches.h"

#define RANKS 4

static struct running_jobs running_in(const struct open_batch *batch,
                                      const struct running_list *jobs)
{
    struct running_jobs running = {0};
    size_t first = 0;

    for (size_t end = jobs->list.count; first < end;) {
        size_t middle = (first + end) / 2;

        if (jobs->list.items[middle].id < batch->progress.ids.first)
            first = middle + 1;
        else
            end = middle;
    }
    for (size_t i = first;
         i < jobs->list.count && jobs->list.items[i].id <= batch->progress.ids.last; i++)
        open_batch_add_running(batch, jobs->list.items[i].elapsed_ms, &running);
    return running;
}

static void add_private(json_t *object, const struct call *call,
                        const struct batch_progress *progress)
{
    render_set(object, "first", json_integer(progress->ids.first));
    render_set(object, "last", json_integer(progress->ids.last));
    render_set(object, "argv", wire_from_strings(&progress->argv));
    if (progress->uid != call->caller->uid)
        render_set(object, "user",
                   message_text(user_names_of_user(&call->server->names, progress->uid)));
    if (progress->label.size)
        render_set(object, "label", message_text(progress->label.data));
    if (progress->name.size)
        render_set(object, "name", message_text(progress->name.data));
}

static json_t *render_batch(const struct call *call, const struct open_batch *batch,
                            const struct running_jobs *running)
{
    const struct batch_progress *progress = &batch->progress;
    const struct group_state *group = status_group_by_id(call->server->scheduler, progress->group);
    int64_t total = progress->ids.last - progress->ids.first + 1;
    int64_t left_ms = open_batch_time_left(batch, running, clock_steady_ms());
    json_t *object = json_object();

    render_set(object, "group", group ? json_string(group->name) : json_null());
    render_set(object, "total", json_integer(total));
    render_set(object, "done", json_integer(total - progress->counts.unfinished));
    render_set(object, "succeeded", json_integer(progress->counts.succeeded));
    render_set(object, "failed", json_integer(progress->counts.failed));
    render_set(object, "running", json_integer(running->count));
    render_set(object, "left_ms", render_optional(left_ms, left_ms >= 0));
    if (call->caller->uid == 0 || call->caller->uid == progress->uid)
        add_private(object, call, progress);
    return object;
}

/* The caller's own come first, and among them those that are under way. */
static int rank_of(const struct call *call, const struct open_batch *batch,
                   const struct running_jobs *running, int64_t now_ms)
{
    bool is_under_way = running->count > 0 || open_batch_time_left(batch, running, now_ms) >= 0;

    return (batch->progress.uid == call->caller->uid ? 0 : 2) + !is_under_way;
}

void batch_status_add(json_t *status, const struct call *call, const struct group_state *only,
                      int64_t limit)
{
    const struct scheduler *scheduler = call->server->scheduler;
    struct running_list jobs = status_list_running(scheduler);
    ARRAY(const struct open_batch *) ranks[RANKS] = {0};
    json_t *list = json_array();
    int64_t count = 0, now_ms = clock_steady_ms();

    for (const struct open_batch *batch = status_of_daemon(scheduler).batches; batch;
         batch = batch->hh.next) {
        const struct running_jobs running = running_in(batch, &jobs);
        int rank = rank_of(call, batch, &running, now_ms);

        if (!only || !batch->progress.group || batch->progress.group == only->id)
            *ARRAY_ADD(ranks[rank]) = batch;
    }
    for (int rank = 0; rank < RANKS; rank++) {
        ARRAY_FOREACH(batch, ranks[rank]) {
            if (count++ >= limit)
                continue;
            const struct running_jobs running = running_in(*batch, &jobs);

            json_array_append_new(list, render_batch(call, *batch, &running));
        }
        free(ranks[rank].items);
    }
    free(jobs.list.items);
    render_set(status, "batches", list);
    render_set(status, "batches_omitted", json_integer(count - (int64_t)json_array_size(list)));
}
