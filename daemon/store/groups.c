#include "store/groups.h"

#include <inttypes.h>
#include <stdlib.h>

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

/* Returns whether its ready jobs are now in the wrong run queues. */
static bool mirror(struct store *store, const struct group_state *state)
{
    struct stored_group *group = groups_find(store, state->id);

    if (!group) {
        group = xalloc(sizeof(*group));
        group->state.id = state->id;
        group->top_priority = INT64_MIN;
        HASH_ADD(hh, store->groups, state.id, sizeof(state->id), group);
    }
    bool reassigns = state->settings.chooser != group->state.settings.chooser ||
                     (!group_state_shares_queue(state) && state->size != group->state.size);

    group_state_free(&group->state);
    group->state = group_state_copy(state);
    return reassigns;
}

static bool load_drain(struct store *store, int64_t group, struct drain_record *drain)
{
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql,
                  "SELECT life, keep_queued, cut_short, quiet, deadline, interrupted "
                  "FROM shutdowns WHERE grp = ?",
                  INT(group));

    if (!rows_next(&rows))
        return false;
    drain->life = (enum life)(rows_integer(&rows) & LIFE_TERMINATED);
    drain->keep_queued = rows_integer(&rows);
    drain->cut_short = rows_integer(&rows);
    drain->quiet_ms = rows_integer(&rows);
    drain->deadline_ms = rows_integer(&rows);
    drain->interrupted = rows_integer(&rows);
    return true;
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

    while (rows_next(&rows)) {
        struct group_state *record = ARRAY_ADD(snapshot->groups);
        AUTO_BYTES struct bytes text = {0};
        struct problem problem;

        *record = (struct group_state){.id = rows_integer(&rows)};
        rows_bytes(&rows, &text);
        record->name = xstrdup(bytes_text(&text));
        rows_bytes(&rows, &text);
        if (!group_state_configure(record, &text, &problem))
            sql_fail_damaged(&store->sql, problem.message);
        record->size = rows_integer(&rows);
        record->from_file = rows_integer(&rows);
        record->paused = rows_integer(&rows);
        record->removed = rows_integer(&rows);
        load_drain(store, record->id, &record->drain);
        if (!*record->name || record->size < 1)
            sql_fail_damaged(&store->sql, "a group has no name or no children");
        mirror(store, record);
        struct stored_group *group = groups_find(store, record->id);
        group->reassign_from = rows_integer(&rows);
        group->hooks = sql_integer(&store->sql, "SELECT count(*) FROM hooks WHERE grp = ?",
                                   INT(group->state.id));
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
    struct stored_group *group = store->groups;

    HASH_CLEAR(hh, store->groups);
    for (struct stored_group *next; group; group = next) {
        next = group->hh.next;
        free_group(group);
    }
}

static void save_group(struct store *store, const struct group_state *record)
{
    bool reassigns = mirror(store, record);
    struct stored_group *group = groups_find(store, record->id);

    if (reassigns)
        group->reassign_from = 1;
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
