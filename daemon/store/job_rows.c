#include "store/job_rows.h"

#include <stdlib.h>

#include "common/hash.h"
#include "common/shell_command.h"
#include "common/template.h"
#include "store/accounts.h"
#include "store/claimed.h"
#include "store/contexts.h"
#include "store/groups.h"
#include "upgrade/format1_command.h"

/* Delays are stored so that none needs rewriting when the clock is set. */
static int64_t clock_steps_of(const struct store *store, const struct job *job)
{
    return job->due_at_ms && job->flags & JOB_DUE_IS_DELAY ? store->clock_steps_ms : 0;
}

/* Until a job ends the column holds a time too, so that its row keeps its size and its place. */
static int64_t stored_end_of(const struct job *job)
{
    return job->finished_at_ms ? job->finished_at_ms : job->submitted_at_ms;
}

bool job_rows_read(struct store *store, struct rows *rows, struct job *job)
{
    int64_t account_id, phase;

    if (!rows_read(rows, TO(job->id), TO(account_id), TO(phase), TO(job->flags), TO(job->queue),
                   TO(job->priority), TO(job->slots), TO(job->holds_key), TO(job->due_at_ms),
                   TO(job->submitted_at_ms), TO(job->finished_at_ms), TO(job->attempts),
                   TO(job->tries), TO(job->unmet), TO(job->broken), TO(job->limits.timeout_ms),
                   TO(job->limits.retries), TO(job->limits.retry_delay_ms), TO(job->context),
                   TO(job->batch), TO(job->key), TO(job->label), TO(job->resources),
                   TO(job->devices), TO(job->name)))
        return false;
    const struct account *account = accounts_find(store, account_id);
    if (!account || phase < 0 || phase >= PHASE_COUNT) {
        sql_fail_damaged(&store->sql, "a job has no group or no state");
        return false;
    }
    job->group = account->group->state.id;
    job->uid = account->uid;
    job->phase = claimed_phase(store, job->id, (enum phase)phase);
    job->finished_at_ms = phase_in(job->phase, PHASES_FINAL) ? job->finished_at_ms : 0;
    job->flags |= job->id <= store->last_format_1_id ? JOB_FORMAT_1 : 0;
    job->due_at_ms += clock_steps_of(store, job);
    return true;
}

bool job_rows_load(struct store *store, int64_t id, struct job *job)
{
    const struct job *claimed = claimed_find(store, id);

    if (claimed) {
        job_assign(job, claimed);
        return true;
    }
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql, "SELECT " JOB_COLUMNS " FROM jobs WHERE id = ?", INT(id));

    return job_rows_read(store, &rows, job);
}

struct account *job_rows_account(struct store *store, const struct job *job)
{
    return accounts_of(store, groups_find(store, job->group), job->uid);
}

#define SHARED_VALUES 27
#define INSERT_JOBS                                                                                \
    "INSERT OR FAIL INTO jobs (" JOB_STORED_COLUMNS                                                \
    ", shape, unique_name, name, cwd, input, env, argv) "
#define AFTER_ID                                                                                   \
    "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?, ?, ?, ?, ?, ?"
#define FOUR_ROWS(from) "(" #from ", ?), (" #from " + 1, ?), (" #from " + 2, ?), (" #from " + 3, ?)"
#define RUN_ROWS                                                                                   \
    FOUR_ROWS(0)                                                                                   \
    ", " FOUR_ROWS(4) ", " FOUR_ROWS(8) ", " FOUR_ROWS(12) ", " FOUR_ROWS(16) ", " FOUR_ROWS(      \
        20) ", " FOUR_ROWS(24) ", " FOUR_ROWS(28)

void job_rows_insert(struct store *store, const struct job *job, const struct job_command *command)
{
    static const char one[] = INSERT_JOBS "VALUES (?, " AFTER_ID ", ?)";
    static const char run[] =
        INSERT_JOBS "SELECT ? + column1, " AFTER_ID ", column2 FROM (VALUES " RUN_ROWS ")";
    struct sql_value values[SHARED_VALUES + JOB_RUN_LENGTH] = {
        INT(job->id),
        INT(job_rows_account(store, job)->id),
        INT(job->phase),
        INT(job->flags),
        INT(job->queue),
        INT(job->priority),
        INT(job->slots),
        INT(job->holds_key),
        INT(job->due_at_ms - clock_steps_of(store, job)),
        INT(job->submitted_at_ms),
        INT(stored_end_of(job)),
        INT(job->unmet),
        INT(job->broken),
        INT(job->limits.timeout_ms),
        INT(job->limits.retries),
        INT(job->limits.retry_delay_ms),
        INT(job->context),
        INT(job->batch),
        BLOB(&job->key),
        BLOB(&job->label),
        BLOB(&job->resources),
        INT(job_shape(job)),
        STRING(command->unique),
        STRING(command->name),
        STRING(command->cwd),
        STRING(command->input),
        BLOB(command->env)};
    size_t count = SHARED_VALUES;

    for (int i = 0; i < (command->is_run ? JOB_RUN_LENGTH : 1); i++)
        values[count++] = BLOB(&command->argv[i]);
    rows_only_integer(sql_prepare(&store->sql, command->is_run ? run : one, values, count));
}

void job_rows_update(struct store *store, const struct job *job)
{
    enum phase phase = job->phase == PHASE_CLAIMED ? PHASE_READY : job->phase;

    claimed_note(store, job);
    sql_run(&store->sql,
            "UPDATE OR FAIL jobs SET phase = ?, flags = ?, queue = ?, holds_key = ?, due_at = ?, "
            "finished_at = ?, attempts = ?, tries = ?, unmet = ?, broken = ? WHERE id = ?",
            INT(phase), INT(job->flags), INT(job->queue), INT(job->holds_key),
            INT(job->due_at_ms - clock_steps_of(store, job)), INT(stored_end_of(job)),
            INT(job->attempts), INT(job->tries), INT(job->unmet), INT(job->broken), INT(job->id));
}

void job_rows_update_options(struct store *store, const struct job *job)
{
    sql_run(&store->sql,
            "UPDATE OR FAIL jobs SET account = ?, priority = ?, slots = ?, timeout = ?, "
            "retries = ?, retry_delay = ?, label = ?, resources = ?, shape = ? WHERE id = ?",
            INT(job_rows_account(store, job)->id), INT(job->priority), INT(job->slots),
            INT(job->limits.timeout_ms), INT(job->limits.retries), INT(job->limits.retry_delay_ms),
            BLOB(&job->label), BLOB(&job->resources), INT(job_shape(job)), INT(job->id));
}

void job_rows_update_booking(struct store *store, const struct job *job)
{
    sql_run(&store->sql, "UPDATE OR FAIL jobs SET flags = ?, devices = ? WHERE id = ?",
            INT(job->flags), BLOB(&job->devices), INT(job->id));
}

static uint64_t hash_of(const struct bytes *bytes)
{
    return hash_bytes(bytes->data, bytes->size);
}

void job_rows_unload(struct store *store)
{
    template_free(&store->template.fitted);
    options_free(&store->template.options);
    bytes_free(&store->template.list);
    store->template = (struct batch_template){0};
}

static void load_template(struct store *store, int64_t batch)
{
    if (store->template.batch == batch)
        return;
    job_rows_unload(store);
    if (!rows_first(
            sql_query(&store->sql, "SELECT first_id, form, options FROM batches WHERE id = ?",
                      INT(batch)),
            TO(store->template.first_id), TO(store->template.form), TO(store->template.list))) {
        sql_fail_damaged(&store->sql, "a job's batch is missing");
        return;
    }
    store->template.batch = batch;
    options_read(&store->template.options, store->template.list.data);
    store->template.argv_hash = hash_of(&store->template.options.argv);
    store->template.fitted.form = store->template.options.form;
}

bool job_rows_is_like_its_batch(struct store *store, const struct job *job)
{
    if (!(job->flags & JOB_FROM_ITEM))
        return false;
    load_template(store, job->batch);
    return store->template.form == FORM_ITEMS;
}

/* Also loads its template. */
static struct item item_of(struct store *store, const struct job *job, const struct bytes *stored)
{
    load_template(store, job->batch);
    return item_read(&store->template.options.form, stored, job->id - store->template.first_id + 1);
}

/* The template was accepted at submission. Should it not be now, the job fails with the cause. */
static void fill_template(struct batch_template *shared, bool shell, const struct item *item,
                          struct bytes *argv)
{
    struct problem problem;

    if (template_fit(&shared->fitted, &shared->options.argv, shell, item, &problem)) {
        template_build(&shared->fitted, item, argv);
        return;
    }
    template_free(&shared->fitted);
    shell_command_begin(argv);
    strings_add(argv, "echo \"$0\" >&2; exit 126");
    strings_add(argv, problem.message);
}

static void build_argv(struct store *store, const struct job *job, const struct bytes *stored,
                       struct bytes *argv)
{
    bool has_item = job->flags & JOB_FROM_ITEM, shell = job->flags & JOB_SHELL;
    struct item item = has_item ? item_of(store, job, stored) : (struct item){0};
    const struct bytes *words = has_item ? &store->template.options.argv : stored;

    if (job->flags & JOB_FORMAT_1)
        format1_command_build(words, shell, has_item ? &item : NULL, argv);
    else if (has_item)
        fill_template(&store->template, shell, &item, argv);
    else if (shell)
        shell_command_build(words, argv);
    else
        bytes_add(argv, words->data, words->size);
}

static void build_context(struct store *store, const struct job *job, const struct bytes *cwd,
                          const struct bytes *env, struct context *context)
{
    const struct context *shared = contexts_get(store, job->context);
    const struct bytes *inherited = job->flags & JOB_WORKER
                                        ? &contexts_get_for_workers(store, job->context)->env
                                        : &shared->env;

    *context = (struct context){
        .uid = shared->uid,
        .gid = shared->gid,
        .umask = shared->umask,
        .groups = bytes_copy(&shared->groups),
        .cwd = bytes_copy(cwd->size ? cwd : &shared->cwd),
        .set_env = bytes_copy(&shared->set_env),
        .limits = bytes_copy(&shared->limits),
        .nice = shared->nice,
    };
    if (shared->uid != job->uid)
        sql_fail_damaged(&store->sql, "a job has another user's environment");
    if (!(job->flags & JOB_CLEAN_ENV))
        bytes_add(&context->env, inherited->data, inherited->size);
    bytes_add(job->flags & JOB_FORMAT_1 ? &context->env : &context->set_env, env->data, env->size);
}

static struct stored_input input_of(struct store *store, const struct job *job, const char *part)
{
    char *end;
    int64_t offset = strtoll(part, &end, 10);

    return (struct stored_input){contexts_get(store, job->context)->input.file, offset,
                                 strtoll(end, NULL, 10)};
}

/* `item` may be NULL. */
static void cut_item(struct bytes *argv, struct bytes *item)
{
    const char *end = argv->size > 0 ? memrchr(argv->data, '\0', argv->size - 1) : NULL;

    if (end && item)
        bytes_add_text(item, end + 1);
    if (end)
        argv->size = (size_t)(end + 1 - argv->data);
}

void job_rows_load_details(struct store *store, const struct job *job, struct job_details details)
{
    AUTO_BYTES struct bytes name = {0}, unique = {0}, cwd = {0}, env = {0}, argv = {0}, input = {0};

    details.name = details.name ? details.name : &name;
    details.unique = details.unique ? details.unique : &unique;
    if (!rows_first(
            sql_query(&store->sql,
                      "SELECT ifnull(name, unique_name), unique_name, cwd, env, argv, input FROM "
                      "jobs WHERE id = ?",
                      INT(job->id)),
            TO(*details.name), TO(*details.unique), TO(cwd), TO(env), TO(argv), TO(input)))
        return;
    if ((job->flags & JOB_HAS_ITEM) == JOB_WORKER)
        cut_item(&argv, details.item);
    if (details.item && job->flags & JOB_FROM_ITEM) {
        struct item item = item_of(store, job, &argv);

        item_describe(&store->template.options.form, &item, details.item);
    }
    if (details.cwd)
        *details.cwd = bytes_copy(cwd.size ? &cwd : &contexts_get(store, job->context)->cwd);
    if (details.argv)
        build_argv(store, job, &argv, details.argv);
    if (details.context)
        build_context(store, job, &cwd, &env, details.context);
    if (details.context && input.size > 0)
        details.context->input = input_of(store, job, input.data);
    store->loaded_bytes +=
        (details.argv ? details.argv->size : 0) +
        (details.context ? details.context->env.size + details.context->set_env.size : 0);
}

/* The items of a batch have no folder or variables of their own. */
static uint64_t hash_command(struct store *store, const struct job *job)
{
    AUTO_BYTES struct bytes argv = {0}, cwd = {0}, env = {0};

    if (job->flags & JOB_FROM_ITEM) {
        load_template(store, job->batch);
        return store->template.argv_hash;
    }
    rows_first(sql_query(&store->sql, "SELECT argv, cwd, env FROM jobs WHERE id = ?", INT(job->id)),
               TO(argv), TO(cwd), TO(env));
    cut_item(&argv, NULL);
    bytes_add(&argv, cwd.data, cwd.size);
    bytes_add(&argv, env.data, env.size);
    return hash_of(&argv);
}

int64_t job_rows_worker(struct store *store, const struct job *job)
{
    if (!(job->flags & JOB_WORKER))
        return 0;
    const uint64_t parts[] = {hash_command(store, job), hash_of(&job->resources),
                              contexts_get_for_workers(store, job->context)->hash,
                              (uint64_t)job->slots << 32 | job->uid,
                              job->flags & (JOB_SHELL | JOB_CLEAN_ENV | JOB_NUL_ENDED)};

    return (int64_t)(hash_numbers(parts, LENGTH(parts)) % INT64_MAX) + 1;
}

int64_t job_rows_first_of_key(struct store *store, const struct job *job, bool holds_key)
{
    return sql_integer(&store->sql,
                       "SELECT id FROM jobs INDEXED BY jobs_by_key WHERE account = ? AND key = ? "
                       "AND holds_key = ? AND " SQL_UNFINISHED " ORDER BY id LIMIT 1",
                       INT(job_rows_account(store, job)->id), BLOB(&job->key), INT(holds_key));
}

int64_t job_rows_with_unique_name(struct store *store, uint32_t uid, const char *name)
{
    return sql_integer(&store->sql,
                       "SELECT jobs.id FROM jobs INDEXED BY jobs_unique CROSS JOIN accounts "
                       "ON accounts.id = account "
                       "WHERE unique_name = ? AND uid = ? AND " SQL_UNFINISHED,
                       STRING(name), INT(uid));
}

bool job_rows_name_is_taken(struct store *store, const struct job *job)
{
    return sql_integer(&store->sql,
                       "SELECT 1 FROM jobs own CROSS JOIN accounts CROSS JOIN jobs other "
                       "INDEXED BY jobs_unique ON other.account = accounts.id "
                       "AND other.unique_name = own.unique_name AND other." SQL_UNFINISHED
                       " WHERE own.id = ? AND own.unique_name IS NOT NULL AND uid = ? "
                       "AND (own.batch = 0 OR other.batch != own.batch)",
                       INT(job->id), INT(job->uid));
}

bool job_rows_batch_has_failed(struct store *store, const struct job *job)
{
    return job->flags & JOB_COUNTS_FAILS &&
           sql_integer(&store->sql, "SELECT fails >= max_fails FROM batches WHERE id = ?",
                       INT(job->batch));
}
