#include "store/batches.h"

#include "store/accounts.h"
#include "store/groups.h"
#include "store/job_scan.h"
#include "store/transitions.h"

void batches_make_job(struct store *store, const struct origin *origin, int64_t id,
                      struct options *own, const struct bytes *items, bool is_run)
{
    const struct options *options = own ? own : origin->shared;

    if (own)
        options_inherit(own, origin->shared);
    const struct stored_group *group = groups_find_name(store, options->group);
    if (!group) {
        sql_fail_damaged(&store->sql, "the group of a new job is missing");
        return;
    }
    AUTO_JOB struct job job = {
        .id = id,
        .group = group->state.id,
        .uid = origin->scope.uid,
        .flags = origin->flags,
        .slots = 1,
        .submitted_at_ms = origin->submitted_at_ms,
        .limits = {GROUP_DEFAULT, GROUP_DEFAULT, GROUP_DEFAULT},
        .context = origin->context,
        .batch = origin->batch,
    };
    const struct bytes item = {.data = options->item.data, .size = options->item.size - 1};
    bool is_unique = options->unique && *options->unique;

    AUTO_BYTES struct bytes with_item = {0};

    if (options->item.size > 0 && options->borrows_argv) {
        items = &item;
    } else if (options->item.size > 0) {
        with_item = bytes_copy(&options->argv);
        strings_add(&with_item, item.data);
    }
    job.flags |= items ? JOB_FROM_ITEM : 0;
    if (is_unique && job_rows_with_unique_name(store, job.uid, options->unique))
        job.flags |= JOB_CANCEL_ASKED;
    options_default_resources(&group->state.settings, &job.resources);
    options_apply(options, &job, origin->submitted_at_ms);
    if (options_have_dependencies(origin->shared))
        dependency_changes_apply(store, &job, origin->shared, &origin->scope);
    if (own && options_have_dependencies(own))
        dependency_changes_apply(store, &job, own, &origin->scope);
    if (origin->batch && id > store->last_format_1_id)
        accounts_count_unmade(job_rows_account(store, &job), is_run ? -JOB_RUN_LENGTH : -1);
    transitions_create(store, &job,
                       &(struct job_command){
                           .argv = items            ? items
                                   : with_item.size ? &with_item
                                                    : &options->argv,
                           .is_run = is_run,
                           .env = &options->env,
                           .name = options->name,
                           .cwd = options->cwd,
                           .input = options->input,
                           .unique = is_unique ? options->unique : origin->unique,
                       });
}

struct expansion {
    struct origin origin;
    enum submission_form form;
    int64_t next_id;
    size_t offset; /* into its first part */
    struct bytes unique, options;
};

static void expansion_free(struct expansion *batch)
{
    bytes_free(&batch->unique);
    bytes_free(&batch->options);
}

/* The one with least left to do, so that a small batch does not wait for a huge one. */
static bool next_expanding(struct store *store, struct expansion *batch)
{
    struct origin *origin = &batch->origin;
    bool counts_fails = false;

    store->has_expanding_batches = rows_first(
        sql_query(&store->sql,
                  "SELECT id, uid, first_id, ifnull(first_before, last_before), last_before, "
                  "context, submitted_at, max_fails, form, next_id, part_offset, "
                  "unique_name, options FROM batches INDEXED BY batches_expanding "
                  "WHERE next_id IS NOT NULL ORDER BY last_id - next_id LIMIT 1"),
        TO(origin->batch), TO(origin->scope.uid), TO(origin->scope.first_id),
        TO(origin->scope.last.first), TO(origin->scope.last.last), TO(origin->context),
        TO(origin->submitted_at_ms), TO(counts_fails), TO(batch->form), TO(batch->next_id),
        TO(batch->offset), TO(batch->unique), TO(batch->options));
    origin->flags = counts_fails ? JOB_COUNTS_FAILS : 0;
    origin->unique = bytes_text(&batch->unique);
    return store->has_expanding_batches;
}

static bool are_alike(const struct store *store, const struct options *shared)
{
    const struct stored_group *group = groups_find_name(store, shared->group);

    return group && group_state_shares_queue(&group->state) && !shared->key &&
           !options_have_dependencies(shared);
}

/* This and the next make one job or more, and return the entry that follows. */
static const char *make_from_items(struct store *store, struct expansion *batch, const char *entry,
                                   const char *end)
{
    struct bytes items[JOB_RUN_LENGTH];
    int most = are_alike(store, batch->origin.shared) ? JOB_RUN_LENGTH : 1, count = 0;

    do {
        items[count] = item_cut(&batch->origin.shared->form, entry, end);
        entry += items[count++].size + 1;
    } while (count < most && entry < end);
    count = count == JOB_RUN_LENGTH ? count : 1;
    batches_make_job(store, &batch->origin, batch->next_id, NULL, items, count > 1);
    batch->next_id += count;
    slice_count(store, count - 1);
    return items[count - 1].data + items[count - 1].size + 1;
}

static const char *make_from_options(struct store *store, struct expansion *batch,
                                     const char *entry)
{
    AUTO_OPTIONS struct options own;
    const char *next = options_read(&own, entry);
    batches_make_job(store, &batch->origin, batch->next_id++, &own, NULL, false);
    return next;
}

static void expand_part(struct store *store, struct expansion *batch)
{
    AUTO_BYTES struct bytes entries = {0};
    AUTO_OPTIONS struct options shared;
    int64_t part = 0;

    if (!rows_first(sql_query(&store->sql,
                              "SELECT id, entries FROM parts WHERE batch = ? ORDER BY id",
                              INT(batch->origin.batch)),
                    TO(part), TO(entries)))
        sql_fail_damaged(&store->sql, "a part of a submission is missing");
    options_read(&shared, batch->options.data);
    batch->origin.shared = &shared;
    while (batch->offset < entries.size && !slice_is_over(store)) {
        const char *entry = entries.data + batch->offset, *end = entries.data + entries.size;

        entry = batch->form == FORM_ITEMS ? make_from_items(store, batch, entry, end)
                                          : make_from_options(store, batch, entry);
        batch->offset = (size_t)(entry - entries.data);
    }
    batch->origin.shared = NULL;
    if (batch->offset >= entries.size) {
        sql_run(&store->sql, "DELETE FROM parts WHERE id = ?", INT(part));
        batch->offset = 0;
    }
    sql_run(&store->sql,
            "UPDATE batches SET next_id = nullif(?, last_id + 1), part_offset = ? WHERE id = ?",
            INT(batch->next_id), INT(batch->offset), INT(batch->origin.batch));
}

void batches_expand(struct store *store)
{
    __attribute__((cleanup(expansion_free))) struct expansion batch = {0};

    while (store->has_expanding_batches && space_allows_starts(store->space) &&
           next_expanding(store, &batch) && !slice_is_over(store))
        expand_part(store, &batch);
}

/* Works on the smallest batch that is to be stopped. True if the next can follow at once. */
static bool stop_one(struct store *store)
{
    struct selector jobs = selector_of_user(EVERY_USER);
    struct range ids = {0};
    AUTO_SCAN struct job_scan scan = {store, &jobs, .phases = PHASES_WAITING};
    int64_t batch = 0, is_expanding = 0;

    store->has_stopping_batches =
        rows_first(sql_query(&store->sql, "SELECT id, first_id, last_id, next_id FROM batches "
                                          "INDEXED BY batches_stopping WHERE stopping = 1 "
                                          "ORDER BY next_id IS NOT NULL, last_id - first_id"),
                   TO(batch), TO(ids.first), TO(ids.last), TO(is_expanding));
    jobs.ids = (struct ranges){.list = {&ids, 1, 1}};
    while (batch && job_scan_next(&scan))
        transitions_cancel(store, &scan.job, JOB_BATCH_STOPPED);
    if (!scan.is_complete || is_expanding)
        return false;
    sql_run(&store->sql, "UPDATE batches SET stopping = 0 WHERE id = ?", INT(batch));
    return true;
}

void batches_stop_failing(struct store *store)
{
    while (store->has_stopping_batches && stop_one(store))
        ;
}

bool batches_is_stopping(struct store *store, const struct job *job)
{
    return store->has_stopping_batches && job->flags & JOB_COUNTS_FAILS &&
           sql_integer(&store->sql, "SELECT stopping FROM batches WHERE id = ?", INT(job->batch));
}
