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
        if (!group->removed && strcmp(bytes_text(&group->name), name) == 0)
            return group;
    return NULL;
}

static void replace_chooser(struct stored_group *group)
{
    eg_chooser_free(group->chooser);
    group->chooser = NULL;
    if (group->settings.chooser == CHOOSER_NEXT_IDLE)
        return;
    group->chooser = group->settings.chooser == CHOOSER_KEY_HASH ? eg_chooser_key_hash(NULL)
                                                                 : eg_chooser_round_robin(NULL);
    if (!group->chooser)
        abort();
}

static struct stored_group *find_or_add(struct store *store, const struct group_record *record)
{
    struct stored_group *group = groups_find(store, record->id);

    if (group)
        return group;
    group = xalloc(sizeof(*group));
    group->id = record->id;
    group->name = bytes_copy(&record->name);
    group->top_priority = INT64_MIN;
    HASH_ADD(hh, store->groups, id, sizeof(group->id), group);
    return group;
}

/* Returns whether the queues of its ready jobs are out of date. */
static bool mirror(struct store *store, struct stored_group *group,
                   const struct group_record *record)
{
    enum chooser_kind chooser = group->settings.chooser;
    struct problem problem;

    settings_free(group_setting_table, &group->settings);
    settings_init(group_setting_table, &group->settings);
    if (!settings_load(group_setting_table, &group->settings, &record->given, &problem))
        sql_fail_damaged(&store->sql, problem.message);
    bool reassigns = chooser != group->settings.chooser ||
                     (chooser != CHOOSER_NEXT_IDLE && group->size != record->size);
    if (reassigns)
        replace_chooser(group);
    group->size = record->size;
    group->removed = record->removed;
    group->life = record->drain.life;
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
        struct group_record *record = ARRAY_ADD(snapshot->groups);

        *record = (struct group_record){.id = rows_integer(&rows)};
        rows_bytes(&rows, &record->name);
        rows_bytes(&rows, &record->given);
        record->size = rows_integer(&rows);
        record->from_file = rows_integer(&rows);
        record->paused = rows_integer(&rows);
        record->removed = rows_integer(&rows);
        load_drain(store, record->id, &record->drain);
        if (record->name.size == 0 || record->size < 1)
            sql_fail_damaged(&store->sql, "a group has no name or no children");
        struct stored_group *group = find_or_add(store, record);
        mirror(store, group, record);
        group->reassign_from = rows_integer(&rows);
        group->hooks =
            sql_integer(&store->sql, "SELECT count(*) FROM hooks WHERE grp = ?", INT(group->id));
    }
    snapshot->has_drain = load_drain(store, DAEMON_ROW, &snapshot->drain);
}

static void free_group(struct stored_group *group)
{
    bytes_free(&group->name);
    settings_free(group_setting_table, &group->settings);
    eg_chooser_free(group->chooser);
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

static void save_group(struct store *store, const struct group_record *record)
{
    struct stored_group *group = find_or_add(store, record);

    if (mirror(store, group, record))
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
            INT(record->id), BLOB(&record->name), BLOB(&record->given), INT(record->size),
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

int32_t groups_choose_queue(struct stored_group *group, const struct job *job)
{
    const struct eg_hint hint = {.key = job->key.data, .key_size = job->key.size};
    bool by_key = group->settings.chooser == CHOOSER_KEY_HASH && job->key.size > 0;

    if (!group->chooser)
        return QUEUE_SHARED;
    if (!by_key && job->queue >= 0 && job->queue < group->size)
        return job->queue;
    return (int32_t)eg_chooser_choose(group->chooser, NULL, (size_t)group->size,
                                      by_key ? &hint : NULL);
}

void groups_set_reassign(struct store *store, struct stored_group *group, int64_t from)
{
    group->reassign_from = from;
    sql_run(&store->sql, "UPDATE groups SET reassign_from = ? WHERE id = ?", INT(from),
            INT(group->id));
}

void groups_delete(struct store *store, struct stored_group *group)
{
    sql_run(&store->sql, "DELETE FROM groups WHERE id = ?", INT(group->id));
    *ARRAY_ADD(store->round->deleted_groups) = group->id;
    HASH_DEL(store->groups, group);
    free_group(group);
}
