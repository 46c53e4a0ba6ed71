#include "store/groups.h"

#define DAEMON_ROW 0

struct stored_group *groups_find(const struct store *store, int64_t id)
{
    struct stored_group *group;

    HASH_FIND(hh, store->groups, &id, sizeof(id), group);
    return group;
}

struct stored_group *groups_find_name(const struct store *store, const char *name)
{
    STORED_GROUPS_FOREACH(group, store)
        if (!group->state.removed && strcmp(group->state.name, name) == 0)
            return group;
    return NULL;
}

/* Takes a copy of the state, and notes if the ready jobs are now in the wrong run queues. */
static struct stored_group *copy_state(struct store *store, const struct group_state *state)
{
    struct stored_group *group = groups_find(store, state->id);

    if (!group) {
        group = xalloc(sizeof(*group));
        group->state.id = state->id;
        group->top_priority = INT64_MIN;
        HASH_ADD(hh, store->groups, state.id, sizeof(state->id), group);
    }
    if (state->settings.chooser != group->state.settings.chooser ||
        (!group_state_shares_queue(state) && state->size != group->state.size))
        group->reassign_from = 1;
    group_state_free(&group->state);
    group->state = group_state_copy(state);
    return group;
}

static bool load_drain(struct store *store, int64_t group, struct drain_record *drain)
{
    return rows_first(
        sql_query(&store->sql,
                  "SELECT life & ?, keep_queued, cut_short, quiet, deadline, interrupted "
                  "FROM shutdowns WHERE grp = ?",
                  INT(LIFE_TERMINATED), INT(group)),
        TO(drain->life), TO(drain->keep_queued), TO(drain->cut_short), TO(drain->quiet_ms),
        TO(drain->deadline_ms), TO(drain->interrupted));
}

static void save_drain(struct store *store, int64_t group, const struct drain_record *drain)
{
    if (drain->life == LIFE_RUNNING)
        sql_run(&store->sql, "DELETE FROM shutdowns WHERE grp = ?", INT(group));
    else
        sql_run(&store->sql, "REPLACE INTO shutdowns VALUES (?, ?, ?, ?, ?, ?, ?)", INT(group),
                INT(drain->life), INT(drain->keep_queued), INT(drain->cut_short),
                INT(drain->quiet_ms), INT(drain->deadline_ms), INT(drain->interrupted));
}

void groups_load(struct store *store, struct round *snapshot)
{
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql, "SELECT id, name, settings, size, from_file, paused, removed, "
                               "reassign_from FROM groups ORDER BY id");
    AUTO_BYTES struct bytes name = {0}, settings = {0};
    struct group_state state = {0};
    struct problem problem;

    for (int64_t reassign_from;
         rows_read(&rows, TO(state.id), TO(name), TO(settings), TO(state.size), TO(state.from_file),
                   TO(state.paused), TO(state.removed), TO(reassign_from));) {
        state.name = xstrdup(bytes_text(&name));
        if (!group_state_configure(&state, &settings, &problem))
            sql_fail_damaged(&store->sql, problem.message);
        load_drain(store, state.id, &state.drain);
        if (!*state.name || state.size < 1)
            sql_fail_damaged(&store->sql, "a group has no name or no children");
        struct stored_group *group = copy_state(store, &state);
        group->reassign_from = reassign_from;
        group->hooks =
            sql_integer(&store->sql, "SELECT count(*) FROM hooks WHERE grp = ?", INT(state.id));
        *ARRAY_ADD(snapshot->groups) = state;
        state = (struct group_state){0};
    }
    snapshot->has_drain = load_drain(store, DAEMON_ROW, &snapshot->drain);
}

static void free_group(struct stored_group *group)
{
    group_state_free(&group->state);
    free(group->accounts.items);
    free(group);
}

void groups_unload(struct store *store)
{
    HASH_FREE_ALL(store->groups, free_group);
}

static void save_group(struct store *store, const struct group_state *record)
{
    struct stored_group *group = copy_state(store, record);

    save_drain(store, record->id, record->removed ? &(struct drain_record){0} : &record->drain);
    /* The record may be of a new group, which has taken over the jobs of a removed one. */
    group->counts_changed = true;
    if (record->removed) {
        sql_run(&store->sql, "DELETE FROM hooks WHERE grp = ?", INT(record->id));
        group->hooks = 0;
        store->has_empty_groups = true;
    }
    sql_run(&store->sql, "REPLACE INTO groups VALUES (?, CAST(? AS TEXT), ?, ?, ?, ?, ?, ?)",
            INT(record->id), STRING(record->name), BLOB(&record->settings.given), INT(record->size),
            INT(record->from_file), INT(record->paused), INT(record->removed),
            INT(group->reassign_from));
}

void groups_save(struct store *store)
{
    ARRAY_FOREACH(record, store->round->groups)
        save_group(store, record);
    if (store->round->has_drain)
        save_drain(store, DAEMON_ROW, &store->round->drain);
}

void groups_attach_plan(struct store *store)
{
    STORED_GROUPS_FOREACH(group, store)
        group->planned = NULL;
    ARRAY_FOREACH(planned, store->round->plan.groups) {
        struct stored_group *group = groups_find(store, planned->id);

        if (group)
            group->planned = planned;
    }
}

void groups_set_reassign(struct store *store, struct stored_group *group, int64_t from)
{
    group->reassign_from = from;
    sql_run(&store->sql, "UPDATE groups SET reassign_from = ? WHERE id = ?", INT(from),
            INT(group->state.id));
}

void groups_delete(struct store *store, struct stored_group *group)
{
    sql_run(&store->sql, "DELETE FROM groups WHERE id = ?", INT(group->state.id));
    *ARRAY_ADD(store->round->deleted_groups) = group->state.id;
    HASH_DEL(store->groups, group);
    free_group(group);
}
