#include "store/store.h"

#include <stdlib.h>

#include "store/accounts.h"
#include "store/attempts.h"
#include "store/batch_progress.h"
#include "store/claimed.h"
#include "store/claims.h"
#include "store/contexts.h"
#include "store/database.h"
#include "store/deferred_work.h"
#include "store/dependencies.h"
#include "store/firings.h"
#include "store/groups.h"
#include "store/handlers.h"
#include "store/job_ids.h"
#include "store/job_rows.h"
#include "store/outputs.h"
#include "store/reserve.h"
#include "store/stored_inputs.h"
#include "store/trash.h"
#include "store/usage_rows.h"
#include "upgrade/migrations.h"

#define DISK_HALT "the state folder's disk is full or failing"
/* A user's turn also ends with a query that loads this much. */
#define HEAVY_BYTES (256 << 10)

/* What is left of a user's slice in one part of a round. */
struct user_turn {
    uint32_t uid;
    int64_t left_ms;
};

typedef ARRAY(struct user_turn) user_turns;

static void finish(struct store *store, struct request *request)
{
    (void)store;
    request->finished = true;
}

static const struct handler {
    void (*write)(struct store *store, struct request *request);
    void (*read)(struct store *store, struct request *request);
} handlers[REQUEST_KIND_COUNT] = {
    [REQUEST_BARRIER] = {.write = finish},
    [REQUEST_STAGE] = {.write = submissions_stage},
    [REQUEST_SUBMIT] = {submissions_submit, submissions_confirm},
    [REQUEST_DISCARD] = {.write = submissions_discard},
    [REQUEST_CANCEL] = {amendments_apply, amendments_confirm},
    [REQUEST_SUSPEND] = {amendments_apply, amendments_confirm},
    [REQUEST_CONTINUE] = {amendments_apply, amendments_confirm},
    [REQUEST_SIGNAL] = {amendments_apply, amendments_confirm},
    [REQUEST_REQUEUE] = {amendments_apply, amendments_confirm},
    [REQUEST_RETRY] = {amendments_apply, amendments_confirm},
    [REQUEST_HOLD] = {amendments_apply, amendments_confirm},
    [REQUEST_RELEASE] = {amendments_apply, amendments_confirm},
    [REQUEST_EDIT] = {amendments_apply, amendments_confirm},
    [REQUEST_PRUNE] = {prune_apply, prune_confirm},
    [REQUEST_LIST] = {.read = listing_read},
    [REQUEST_SHOW] = {.read = inspection_show},
    [REQUEST_OUTPUT] = {.read = inspection_read_output},
    [REQUEST_LIST_OUTPUT] = {.read = output_listing_read},
    [REQUEST_FIND_UNIQUE] = {.read = unique_lookup_step},
    [REQUEST_COUNT] = {.read = counts_take},
    [REQUEST_STUCK_SEARCH] = {.read = stuck_search_step},
    [REQUEST_SCHEDULE_ADD] = {schedules_add, schedules_show},
    [REQUEST_SCHEDULE_REMOVE] = {.write = schedules_remove},
    [REQUEST_SCHEDULE_PAUSE] = {.write = schedules_pause},
    [REQUEST_SCHEDULE_RESUME] = {.write = schedules_resume},
    [REQUEST_SCHEDULE_RUN] = {.write = schedules_run},
    [REQUEST_SCHEDULE_SHOW] = {.read = schedules_show},
    [REQUEST_SCHEDULE_LIST] = {.read = schedules_list},
};

static void unload(struct store *store)
{
    claimed_unload(store);
    accounts_unload(store);
    groups_unload(store);
    contexts_unload(store);
    store->unsaved_progress = (struct unsaved_progress){0};
    job_rows_unload(store);
}

static void load(struct store *store, struct round *snapshot)
{
    groups_load(store, snapshot);
    accounts_load(store);
    firings_load(store);
    rows_first(sql_query(&store->sql, "SELECT max(last_id, ifnull((SELECT max(id) FROM jobs), 0)), "
                                      "last_format_1_id, clock_steps FROM meta"),
               TO(store->last_id), TO(store->last_format_1_id), TO(store->clock_steps_ms));
    claims_recall(store);
    store->last_parent = sql_integer(&store->sql, "SELECT max(parent) FROM dependencies");
    store->has_pending_dependents = store->has_stopping_batches = store->has_expanding_batches =
        true;
    store->has_dependency_changes = sql_integer(&store->sql, "SELECT 1 FROM dependency_changes");
    store->has_pruned_jobs = store->has_empty_groups = true;
    store->next_due_ms = store->activity.latest_at_ms = 0;
    store->must_sync = true;
    store->is_stale = store->sql.error != 0;
}

struct store *store_open(int folder, const char *folder_path, void (*progress)(const char *line),
                         struct snapshot *snapshot, struct problem *problem)
{
    struct store *store = xalloc(sizeof(*store));
    char boot[BOOT_ID_SIZE];

    store->folder = folder;
    store->database_file = -1;
    store->schedules.up_since_ms = NEVER;
    if (!database_open(&store->sql, folder, folder_path, problem)) {
        store_close(store);
        return NULL;
    }
    reserve_attach(store);
    if (sql_integer(&store->sql, "PRAGMA user_version") < DATABASE_FORMAT) {
        reserve_release(store);
        migrations_run(&store->sql, progress);
    }
    dependencies_register(&store->sql);
    claimed_register(store);
    load(store, &snapshot->round);
    store->last_id_at_start = store->last_id;
    store->trash = trash_open(folder);
    stored_inputs_delete_strays(store);
    accounts_save(store, &snapshot->round);
    claims_load(store, &snapshot->round);
    batch_progress_load(store, &snapshot->round);
    usage_rows_load(store, &snapshot->round);
    snapshot->round.unmade = job_ids_unmade(store);
    clock_boot_id(boot);
    snapshot->same_boot =
        sql_integer(&store->sql, "SELECT boot = CAST(? AS TEXT) FROM meta", STRING(boot));
    if (store->sql.error) {
        database_refuse(&store->sql, folder_path, problem);
        store_close(store);
        return NULL;
    }
    file_check_begin(&store->files, folder, folder_path);
    return store;
}

void store_list_users(struct store *store, struct ranges *uids)
{
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql, "SELECT uid FROM accounts UNION SELECT uid FROM usage "
                               "UNION SELECT uid FROM schedules");

    for (int64_t uid; rows_read(&rows, TO(uid));)
        ranges_add(uids, uid, uid);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    if (store->first_round_is_stored && !store->damage.kind)
        sqlite3_db_config(store->sql.connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    file_check_end(&store->files, &store->sql);
    unload(store);
    sql_close(&store->sql);
    cleanup_close(&store->database_file);
    trash_close(store->trash);
    free(store->accounts.items);
    free(store->accounts_by_id.items);
    free(store->amendments.items);
    free(store->unused_inputs.items);
    free(store);
}

/* Damage is never cleared, so that nothing more is written on top of it. */
static void take_error(struct store *store, struct problem *problem)
{
    bool is_damaged = store->sql.error == SQLITE_CORRUPT || store->sql.error == SQLITE_NOTADB;

    problem_set(problem, PROBLEM_UNAVAILABLE, "the store %s: %s",
                is_damaged ? "is damaged" : "cannot use its disk", store->sql.cause);
    if (is_damaged) {
        store->damage = *problem;
        sqlite3_db_config(store->sql.connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    }
    store->sql.error = 0;
}

static void roll_back(struct store *store)
{
    store->sql.error = 0;
    if (!sqlite3_get_autocommit(store->sql.connection))
        sql_run(&store->sql, "ROLLBACK");
    store->sql.error = 0;
}

static void reload(struct store *store)
{
    struct round unused;

    round_init(&unused);
    unload(store);
    load(store, &unused);
    round_free(&unused);
}

static void force_write(struct store *store)
{
    sql_run(&store->sql, "UPDATE meta SET serial = serial + 1");
}

static void begin(struct store *store)
{
    char boot[BOOT_ID_SIZE];

    if (store->is_stale)
        reload(store);
    sql_run(&store->sql, "BEGIN");
    if (store->must_sync)
        force_write(store);
    if (store->first_round_is_stored)
        return;
    clock_boot_id(boot);
    sql_run(&store->sql, "UPDATE meta SET boot = ifnull(CAST(? AS TEXT), '')", STRING(boot));
    submissions_discard_all(store);
}

static struct user_turn *turn_of(user_turns *turns, uint32_t uid)
{
    ARRAY_FOREACH(turn, *turns)
        if (turn->uid == uid)
            return turn;
    struct user_turn *turn = ARRAY_ADD(*turns);

    *turn = (struct user_turn){uid, SLICE_MS};
    return turn;
}

/* Runs one half of each request. All of a user's share one slice, and the rest are postponed. */
static void run_requests(struct store *store, bool writes)
{
    user_turns turns = {0};
    struct request *request;

    slices_begin(store);
    TAILQ_FOREACH(request, &store->round->requests, link) {
        const struct handler *handler = &handlers[request->kind];
        void (*step)(struct store *, struct request *) = writes ? handler->write : handler->read;

        if (!step || request_is_over(request) || request->is_postponed)
            continue;
        struct user_turn *turn = turn_of(&turns, request->uid);
        int64_t began_at_ms = clock_steady_ms();

        request->is_postponed = turn->left_ms <= 0 && (writes || !handler->write);
        if (request->is_postponed)
            continue;
        store->loaded_bytes = 0;
        slice_begin(store, turn->left_ms);
        step(store, request);
        if (!writes && store->sql.error)
            take_error(store, &request->problem);
        turn->left_ms -=
            store->loaded_bytes > HEAVY_BYTES ? SLICE_MS : clock_steady_ms() - began_at_ms;
    }
    free(turns.items);
}

static void receive_requests(struct store *store)
{
    struct request *request;

    store->amendments.count = 0;
    TAILQ_FOREACH(request, &store->round->requests, link) {
        request->is_postponed = request->waits = false;
        if (request_changes_jobs(request))
            *ARRAY_ADD(store->amendments) = amendment_of(request);
    }
}

static void write_round(struct store *store)
{
    struct round *round = store->round;

    begin(store);
    if (store->sql.error)
        return;
    deferred_work_follow_clock(store);
    groups_save(store);
    groups_attach_plan(store);
    usage_rows_save(store);
    attempts_apply_reports(store);
    run_requests(store, true);
    deferred_work_do(store);
    firings_do(store);
    if (!space_allows_starts(store->space))
        round->plan.halt = DISK_HALT;
    claims_grant(store);
    round->starved |= round->plan.is_held_up && !space_allows_starts(store->space);
    contexts_save_uses(store);
    batch_progress_save(store);
    accounts_save(store, round);
    sql_run(&store->sql, "COMMIT");
    if (!store->sql.error)
        outputs_delete_copies(store);
}

static void undo_round(struct store *store)
{
    struct round *round = store->round;

    round_clear_answer(round);
    if (store->sql.error == SQLITE_FULL || store->sql.error == SQLITE_IOERR)
        reserve_release(store);
    take_error(store, &round->trouble);
    roll_back(store);
    /* A commit whose sync failed is still in the log, where a crash would bring it back. */
    if (!store->damage.kind)
        force_write(store);
    roll_back(store);
    reload(store);
    store->sql.error = 0;
}

static void fail_requests(struct store *store)
{
    struct request *request;

    TAILQ_FOREACH(request, &store->round->requests, link) {
        if (!handlers[request->kind].write && !store->is_stale)
            continue;
        request->is_postponed = false;
        request->finished = request->durable;
        if (!request->durable)
            request->problem = store->round->trouble;
    }
}

void store_run(struct store *store, struct round *round)
{
    store->round = round;
    receive_requests(store);
    round->trouble = store->damage;
    bool may_write =
        !store->damage.kind && file_check_passes(&store->files, &store->sql, &round->trouble);
    if (may_write) {
        reserve_review(store);
        write_round(store);
    }
    if (store->sql.error)
        undo_round(store);
    round->stored = round->trouble.kind == PROBLEM_NONE;
    stored_inputs_delete_unused(store);
    if (round->stored) {
        reserve_checkpoint(store);
        store->first_round_is_stored = true;
        store->must_sync = false;
    } else {
        fail_requests(store);
        round->plan.halt = DISK_HALT;
        groups_attach_plan(store);
    }
    if (may_write)
        file_check_note_writes(&store->files, round->is_last);
    if (round->stored && space_for_submissions(store->space) <= 0)
        problem_set(&round->trouble, PROBLEM_UNAVAILABLE,
                    "the disk of the state folder is full; submissions are refused");
    /* One read transaction spares every statement its own. */
    sql_run(&store->sql, "BEGIN");
    run_requests(store, false);
    roll_back(store);
}
