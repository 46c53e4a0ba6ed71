/* Answers the requests that add, change, run and show schedules. */
#include "store/contexts.h"
#include "store/firings.h"
#include "store/handlers.h"
#include "store/schedule_rows.h"

#define PAGE_SCHEDULES 100
#define PAGE_BYTES (256 << 10)

static bool find(struct store *store, const struct schedule_request *asked,
                 struct schedule *schedule)
{
    return schedule_rows_first(sql_query(&store->sql, SELECT_SCHEDULES "WHERE uid = ? AND name = ?",
                                         INT(asked->uid), BLOB(&asked->name)),
                               schedule);
}

/* Finishes the request, and refuses it if there is no such schedule. */
static bool load(struct store *store, struct schedule_request *asked, struct schedule *schedule)
{
    asked->request.finished = true;
    return find(store, asked, schedule) ||
           problem_set(&asked->request.problem, PROBLEM_NO_SCHEDULE, "there is no schedule '%s'",
                       asked->name.data);
}

static void announce(struct store *store, const struct schedule *schedule, const char *what)
{
    *ARRAY_ADD(store->round->schedule_events) = schedule_event_new(schedule, what);
}

/* Takes the schedule, and leaves it zeroed. */
static struct schedule_view *add_view(struct store *store, struct schedule_request *asked,
                                      struct schedule *schedule)
{
    struct schedule_view *view = ARRAY_ADD(asked->views);

    *view = (struct schedule_view){.schedule = *schedule,
                                   .cwd = bytes_copy(&contexts_get(store, schedule->context)->cwd)};
    store->loaded_bytes += schedule->options.size;
    *schedule = (struct schedule){0};
    return view;
}

void schedules_show(struct store *store, struct request *request)
{
    struct schedule_request *asked = schedule_request_of(request);
    AUTO_SCHEDULE struct schedule schedule = {0};

    if (!load(store, asked, &schedule))
        return;
    struct schedule_view *view = add_view(store, asked, &schedule);

    view->is_detailed = true;
    view->time_count = timetable_preview(&view->schedule.timetable, view->times);
}

void schedules_list(struct store *store, struct request *request)
{
    struct schedule_request *asked = schedule_request_of(request);
    AUTO_SCHEDULE struct schedule schedule = {0};
    AUTO_BYTES struct bytes after = bytes_copy(&asked->name);

    bytes_add(&after, "", 1);
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql, SELECT_SCHEDULES "WHERE (uid, name) >= (?, ?) ORDER BY uid, name",
                  INT(asked->after_uid), BLOB(&after));

    while (asked->views.count < PAGE_SCHEDULES && store->loaded_bytes < PAGE_BYTES) {
        request->finished = !schedule_rows_read(&rows, &schedule) ||
                            (asked->uid != EVERY_USER && schedule.uid != asked->uid);
        if (request->finished)
            return;
        asked->after_uid = schedule.uid;
        bytes_clear(&asked->name);
        bytes_add_text(&asked->name, schedule.name.data);
        add_view(store, asked, &schedule);
    }
}

static bool check_room(struct store *store, struct schedule_request *asked)
{
    const struct context *context = &asked->context;
    size_t bytes = asked->schedule.options.size + context->env.size + context->set_env.size;

    if (space_for_submissions(store->space) <= (int64_t)bytes)
        return problem_set(&asked->request.problem, PROBLEM_UNAVAILABLE,
                           "the disk of the state folder is full (No space left on device)");
    return sql_integer(&store->sql, "SELECT count(*) FROM schedules WHERE uid = ?",
                       INT(asked->uid)) < SCHEDULES_PER_USER ||
           problem_set(&asked->request.problem, PROBLEM_UNAVAILABLE,
                       "you have %d schedules, the most that a user may", SCHEDULES_PER_USER);
}

static void insert(struct store *store, struct schedule_request *asked)
{
    struct schedule *schedule = &asked->schedule;

    schedule->context = contexts_intern(store, &asked->context);
    contexts_count_uses(store, schedule->context, 1);
    schedule->timetable.created_at_ms = store->round->now_ms;
    schedule_rows_insert(store, schedule);
    announce(store, schedule, "added");
    timetable_stop(&schedule->timetable);
    firings_plan(store, schedule);
}

/* schedules_show gives the answer. */
void schedules_add(struct store *store, struct request *request)
{
    struct schedule_request *asked = schedule_request_of(request);
    const struct bytes *request_id = &asked->schedule.request_id;
    const struct arrival none = {.closed_groups = &asked->closed_groups};
    AUTO_SCHEDULE struct schedule existing = {0};

    if (find(store, asked, &existing)) {
        if (request_id->size == 0 || !bytes_equal(request_id, &existing.request_id))
            problem_set(&request->problem, PROBLEM_INVALID,
                        "the schedule '%s' exists already; to change it, remove it first",
                        asked->name.data);
    } else if (firings_admit(store, &asked->schedule, none, &request->problem) &&
               check_room(store, asked)) {
        insert(store, asked);
    }
}

/* Its rows in scheduled_jobs go with their jobs. Its id is not given out again. */
void schedules_remove(struct store *store, struct request *request)
{
    AUTO_SCHEDULE struct schedule schedule = {0};

    if (!load(store, schedule_request_of(request), &schedule))
        return;
    sql_run(&store->sql, "DELETE FROM schedules WHERE id = ?", INT(schedule.id));
    contexts_count_uses(store, schedule.context, -1);
    store->schedules.first_due_ms = 0;
    store->has_free_pages = true;
    announce(store, &schedule, "removed");
}

void schedules_pause(struct store *store, struct request *request)
{
    AUTO_SCHEDULE struct schedule schedule = {0};

    if (!load(store, schedule_request_of(request), &schedule) || schedule.is_paused)
        return;
    schedule.is_paused = true;
    announce(store, &schedule, "paused");
    timetable_stop(&schedule.timetable);
    schedule_rows_update(store, &schedule);
}

void schedules_resume(struct store *store, struct request *request)
{
    AUTO_SCHEDULE struct schedule schedule = {0};

    if (!load(store, schedule_request_of(request), &schedule) || !schedule.is_paused)
        return;
    schedule.is_paused = false;
    announce(store, &schedule, "resumed");
    firings_plan(store, &schedule);
}

void schedules_run(struct store *store, struct request *request)
{
    struct schedule_request *asked = schedule_request_of(request);
    AUTO_SCHEDULE struct schedule schedule = {0};

    if (!load(store, asked, &schedule))
        return;
    firings_run(store, &schedule, asked);
    request->finished = asked->job != 0;
}
