#include "store/contexts.h"

#include "common/hash.h"

static bool is_equal(const struct context *first, const struct context *second)
{
    return first->uid == second->uid && first->gid == second->gid &&
           first->umask == second->umask && bytes_equal(&first->groups, &second->groups) &&
           bytes_equal(&first->cwd, &second->cwd) && bytes_equal(&first->env, &second->env) &&
           bytes_equal(&first->set_env, &second->set_env) &&
           bytes_equal(&first->limits, &second->limits) && first->nice == second->nice &&
           first->input.file == second->input.file;
}

static uint64_t hash_of(const struct context *context)
{
    const struct bytes *parts[] = {&context->env, &context->set_env, &context->cwd,
                                   &context->limits};
    uint64_t hash = context->uid + (uint64_t)context->input.file;

    for (size_t i = 0; i < LENGTH(parts); i++)
        hash = 31 * hash + hash_bytes(parts[i]->data, parts[i]->size);
    return hash;
}

const struct context *contexts_get(struct store *store, int64_t id)
{
    struct context *context = &store->context.value;

    if (store->context.id == id)
        return context;
    worker_context_free(&store->context.for_workers);
    if (rows_first(
            sql_query(&store->sql,
                      "SELECT uid, gid, umask, groups, cwd, env, set_env, limits, nice, input "
                      "FROM contexts WHERE id = ?",
                      INT(id)),
            TO(context->uid), TO(context->gid), TO(context->umask), TO(context->groups),
            TO(context->cwd), TO(context->env), TO(context->set_env), TO(context->limits),
            TO(context->nice), TO(context->input.file)))
        store->context.id = id;
    else
        sql_fail_damaged(&store->sql, "a job's environment is missing");
    return context;
}

const struct worker_context *contexts_get_for_workers(struct store *store, int64_t id)
{
    const struct context *context = contexts_get(store, id);

    if (!store->context.for_workers.hash)
        store->context.for_workers = worker_context_of(context);
    return &store->context.for_workers;
}

int64_t contexts_intern(struct store *store, const struct context *context)
{
    if (store->context.id && is_equal(context, &store->context.value))
        return store->context.id;
    uint64_t hash = hash_of(context);
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql, "SELECT id FROM contexts WHERE hash = ?", INT(hash));
    for (int64_t id; rows_read(&rows, TO(id));)
        if (is_equal(context, contexts_get(store, id)))
            return id;
    sql_run(&store->sql, "INSERT INTO contexts VALUES (NULL, ?, 0, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            INT(hash), INT(context->uid), INT(context->gid), INT(context->umask),
            BLOB(&context->groups), BLOB(&context->cwd), BLOB(&context->env),
            BLOB(&context->set_env), BLOB(&context->limits), INT(context->nice),
            INT(context->input.file));
    return sqlite3_last_insert_rowid(store->sql.connection);
}

void contexts_save_uses(struct store *store)
{
    int64_t id = store->unsaved_uses.context, change = store->unsaved_uses.jobs;

    if (change == 0)
        return;
    sql_run(&store->sql, "UPDATE contexts SET jobs = jobs + ? WHERE id = ?", INT(change), INT(id));
    store->unsaved_uses.jobs = 0;
    if (change > 0)
        return;
    /* An environment may hold secrets, so its pages are wiped. */
    sql_script(&store->sql, "PRAGMA secure_delete = ON");
    int64_t input = sql_integer(
        &store->sql, "DELETE FROM contexts WHERE id = ? AND jobs = 0 RETURNING input", INT(id));
    if (input)
        *ARRAY_ADD(store->unused_inputs) = input;
    store->log_has_secrets |= sqlite3_changes(store->sql.connection) > 0;
    sql_script(&store->sql, "PRAGMA secure_delete = FAST");
    store->context.id = 0;
}

void contexts_count_uses(struct store *store, int64_t id, int64_t change)
{
    if (store->unsaved_uses.context != id)
        contexts_save_uses(store);
    store->unsaved_uses.context = id;
    store->unsaved_uses.jobs += change;
}

void contexts_unload(struct store *store)
{
    context_free(&store->context.value);
    worker_context_free(&store->context.for_workers);
    store->context.id = 0;
    store->unsaved_uses.jobs = 0;
}
