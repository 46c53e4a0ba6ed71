/* `status`: the daemon and its groups at a glance. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/text.h"
#include "ctl/commands/commands.h"
#include "ctl/view/batches.h"
#include "ctl/view/bookings.h"
#include "ctl/view/describe.h"
#include "ctl/view/results.h"
#include "ctl/view/table.h"

enum {
    FEW_GROUPS = 16, /* up to here, groups with nothing to report get rows too */
    BUSY_ROWS = 24,  /* without --all or a named group */
    SPELLED_SPREAD = 4,
    MOST_BATCHES = 1000, /* that the daemon gives */
    STALE_MS = 15000,
    DISK_PATIENCE_MS = 2000,
};

static const struct option_row options[] = {
    {"all", NULL, "leave out no group, batch or busy child", option_flag, .field = "all"},
    {0},
};

static void print_drain(const char *subject, const json_t *shutdown, const json_t *groups)
{
    AUTO_BYTES struct bytes text = {0};
    int64_t deadline = field_number(shutdown, "deadline_at_ms"), now = clock_wall_ms();

    describe_drain(shutdown, groups, &text);
    if (deadline > now)
        bytes_format(&text, " (in %s)", duration_format(deadline - now).text);
    printf("Shutting down%s: %s\n", subject, text.data);
}

static void print_group_drains(const json_t *groups)
{
    ELEMENTS_FOREACH(group, groups) {
        if (!field_given(group, "shutdown") || field_is(group, "state", "terminated"))
            continue;
        AUTO_FREE char *subject = xformat(" %s", field_text(group, "name"));
        json_auto_t *alone = json_pack("[O]", group);

        print_drain(subject, json_object_get(group, "shutdown"), alone);
    }
}

static void print_note(const char *title, const char *text)
{
    AUTO_BYTES struct bytes escaped = {0};

    text_escape(&escaped, text, strlen(text));
    if (escaped.size > 0)
        printf("%s: %s\n", title, escaped.data);
}

static void print_hooks(const json_t *group)
{
    const json_t *hooks = json_object_get(group, "on_finish");
    int64_t backlog = field_number(hooks, "backlog"), failed = field_number(hooks, "failed");

    if (backlog == 0 && failed == 0)
        return;
    printf("on_finish of %s: ", field_text(group, "name"));
    if (backlog > 0)
        printf("%" PRId64 " to run%s", backlog, failed > 0 ? ", " : "");
    if (failed > 0)
        printf("%" PRId64 " failed", failed);
    if (field_given(hooks, "last_failed_job"))
        printf(", last for job %" PRId64, field_number(hooks, "last_failed_job"));
    putchar('\n');
}

static void print_disk(const json_t *disk)
{
    int64_t age_ms = clock_wall_ms() - field_number(disk, "measured_at_ms");

    if (!disk)
        return;
    printf("Disk: %s in use, %s of it output files",
           describe_size(field_number(disk, "bytes")).text,
           describe_size(field_number(disk, "output_bytes")).text);
    if (field_given(disk, "free_bytes"))
        printf("; %s free", describe_size(field_number(disk, "free_bytes")).text);
    if (age_ms > STALE_MS)
        printf(" (%s ago)", duration_format(age_ms).text);
    putchar('\n');
}

static void print_daemon(const json_t *status, const char *socket_path)
{
    AUTO_BYTES struct bytes place = {0};
    AUTO_BYTES struct bytes booked = {0};
    const json_t *groups = json_object_get(status, "groups");

    text_escape(&place, socket_path, strlen(socket_path));
    printf("execgroupd %s, pid %" PRId64 ", %s, up %s, at %s\n", field_text(status, "version"),
           field_number(status, "pid"), field_text(status, "state"),
           duration_format(clock_wall_ms() - field_number(status, "started_at_ms")).text,
           bytes_text(&place));
    print_note("Log", field_text(status, "log"));
    print_disk(json_object_get(status, "disk"));
    describe_booked_totals(json_object_get(status, "resources"), &booked);
    print_note("Booked", bytes_text(&booked));
    print_note("Refusing submissions", field_text(status, "storage"));
    if (field_given(status, "shutdown"))
        print_drain("", json_object_get(status, "shutdown"), groups);
    else
        print_group_drains(groups);
    ELEMENTS_FOREACH(group, groups)
        print_hooks(group);
    putchar('\n');
}

/* How many attempts each child has started: 5/5/4, or 4-5 each. */
static void add_spread(struct table *table, const json_t *children)
{
    AUTO_BYTES struct bytes each = {0};
    int64_t least = INT64_MAX, most = 0;

    ELEMENTS_FOREACH(child, children) {
        int64_t started = field_number(child, "started");

        least = MIN(least, started);
        most = MAX(most, started);
        bytes_format(&each, "%s%" PRId64, each.size ? "/" : "", started);
    }
    if (most == 0 || json_array_size(children) <= SPELLED_SPREAD)
        table_add(table, most ? each.data : "");
    else if (least == most)
        table_format(table, "%" PRId64 " each", most);
    else
        table_format(table, "%" PRId64 "-%" PRId64 " each", least, most);
}

static void add_group(struct table *table, const json_t *group)
{
    const json_t *counts = json_object_get(group, "jobs");
    const char *state = describe_group_state(group);
    struct tally tally = tally_of(counts);
    int64_t failed = field_number(counts, "failed") + field_number(counts, "timed-out");

    table_add(table, field_text(group, "name"));
    table_add_colored(table, describe_color(state), state);
    table_add(table, field_text(group, "chooser"));
    table_format(table, "%" PRId64 "/%" PRId64, tally_busy(group), field_number(group, "size"));
    table_add_number(table, tally.queued);
    table_add_number(table, tally.succeeded);
    table_add_number(table, failed);
    table_add_number(table, tally.unsuccessful - failed);
    add_spread(table, json_object_get(group, "children"));
}

static bool has_nothing_to_report(const json_t *group)
{
    struct tally tally = tally_of(json_object_get(group, "jobs"));

    return tally.succeeded == tally.total && tally_busy(group) + tally_idle_workers(group) == 0 &&
           strcmp(describe_group_state(group), "running") == 0;
}

static void print_groups(const json_t *groups, bool all)
{
    static const struct column columns[] = {
        {.title = "GROUP"},           {.title = "STATE"},
        {.title = "CHOOSER"},         {"BUSY", .to_right = true},
        {"QUEUED", .to_right = true}, {"SUCCEEDED", .to_right = true},
        {"FAILED", .to_right = true}, {"OTHER", .to_right = true},
        {.title = "SPREAD"},          {0},
    };
    AUTO_TABLE struct table table = {.columns = columns};
    size_t hidden = 0;

    ELEMENTS_FOREACH(group, groups) {
        if (all || json_array_size(groups) <= FEW_GROUPS || !has_nothing_to_report(group))
            add_group(&table, group);
        else
            hidden++;
    }
    table_print(&table);
    if (hidden > 0)
        printf("%zu idle group%s with no failures; 'execctl status --all' shows every group\n",
               hidden, plural((int64_t)hidden));
}

static void add_batch(struct table *table, const json_t *batch)
{
    AUTO_BYTES struct bytes title = {0};

    batch_describe(batch, &title);
    table_add(table, batch_ids(batch).text);
    table_add(table, batch_done(batch).text);
    table_add_number(table, field_number(batch, "failed"));
    table_add_number(table, field_number(batch, "running"));
    table_add(table, batch_time_left(batch).text);
    table_add(table, bytes_text(&title));
}

static void print_batches(const json_t *status, bool all)
{
    static const struct column columns[] = {
        {.title = "BATCH"},
        {"DONE", .to_right = true},
        {"FAILED", .to_right = true},
        {"RUNNING", .to_right = true},
        {"LEFT", .to_right = true},
        {"COMMAND", .elastic = true},
        {0},
    };
    AUTO_TABLE struct table table = {.columns = columns};
    int64_t omitted = field_number(status, "batches_omitted");

    ELEMENTS_FOREACH(batch, json_object_get(status, "batches"))
        add_batch(&table, batch);
    if (table.rows > 0)
        putchar('\n');
    table_print(&table);
    if (omitted > 0)
        printf("... and %" PRId64 " more%s\n", omitted,
               all ? "" : "; 'execctl status --all' shows them");
}

static void add_booking(struct table *table, const json_t *child)
{
    AUTO_BYTES struct bytes text = {0};

    describe_child_booking(child, &text);
    table_add(table, bytes_text(&text));
}

static void add_child(struct table *table, const json_t *group, const json_t *child)
{
    AUTO_BYTES struct bytes command = {0};
    AUTO_BYTES struct bytes holders = {0};

    bytes_add_text(&command, field_flag(child, "suspended") ? "(suspended) " : "");
    describe_command_briefly(json_object_get(child, "argv"), &command);
    describe_idle_worker(child, &command);
    describe_holders(json_object_get(child, "holders"), &holders);
    table_add(table, field_text(group, "name"));
    table_add_number(table, field_number(child, "index"));
    table_add_number(table, field_number(child, "started"));
    if (field_given(child, "job"))
        table_add_number(table, field_number(child, "job"));
    else
        table_add(table, field_flag(child, "busy") ? "busy" : "idle");
    table_add(table, describe_elapsed(child).text);
    add_booking(table, child);
    table_add(table, bytes_text(&command));
    table_add(table, bytes_text(&holders));
}

static void print_children(const json_t *groups, bool all)
{
    static const struct column columns[] = {
        {.title = "GROUP"},           {"CHILD", .to_right = true},    {"STARTED", .to_right = true},
        {"JOB", .to_right = true},    {"TIME", .to_right = true},     {"BOOKED", .elastic = true},
        {"COMMAND", .elastic = true}, {"WAITS FOR", .elastic = true}, {0},
    };
    AUTO_TABLE struct table table = {.columns = columns};
    size_t total = 0, rows = 0, hidden = 0;

    ELEMENTS_FOREACH(group, groups)
        total += json_array_size(json_object_get(group, "children"));
    ELEMENTS_FOREACH(group, groups) {
        ELEMENTS_FOREACH(child, json_object_get(group, "children")) {
            bool held_open = json_array_size(json_object_get(child, "holders")) > 0;

            if (total > FEW_CHILDREN && !field_flag(child, "busy") &&
                !field_given(child, "idle_worker"))
                continue;
            if (rows++ < BUSY_ROWS || all || held_open)
                add_child(&table, group, child);
            else
                hidden++;
        }
    }
    if (rows > 0)
        putchar('\n');
    table_print(&table);
    if (hidden > 0)
        printf("... and %zu more busy; 'execctl status --all' shows them\n", hidden);
}

/* A daemon that has not been restarted since an upgrade knows of neither batches nor the disk. */
static json_t *ask(struct invocation *invocation, json_t *parameters)
{
    struct client *client = &invocation->client;
    json_t *status = client_query(client, "Status", json_incref(parameters));
    AUTO_REPLY struct reply reply = {0};

    if (invocation_flag(invocation, "all") && field_number(status, "batches_omitted") > 0) {
        field_set_number(parameters, "batch_limit", MOST_BATCHES);
        json_decref(status);
        status = client_query(client, "Status", json_incref(parameters));
    }
    json_object_update(
        status, connection_ask(&client->connection, "DiskUsage", NULL, DISK_PATIENCE_MS, &reply));
    return status;
}

static int run(struct invocation *invocation)
{
    json_t *parameters = invocation_with_group(invocation, "group");
    json_auto_t *status = ask(invocation, parameters);
    const json_t *groups = json_object_get(status, "groups");
    bool all = invocation_flag(invocation, "all") || field_given(parameters, "group");

    if (invocation_flag(invocation, "json")) {
        /* Scripts compare one status with the next, and these change by themselves. */
        json_object_del(json_object_get(status, "disk"), "free_bytes");
        json_object_del(json_object_get(status, "disk"), "measured_at_ms");
        results_print_json(status);
        return EXIT_SUCCESS;
    }
    print_daemon(status, invocation->client.socket_path);
    print_groups(groups, all);
    print_batches(status, invocation_flag(invocation, "all"));
    print_children(groups, all);
    return EXIT_SUCCESS;
}

const struct command status_command = {
    .name = "status",
    .usage = "[GROUP] [--all]",
    .summary = "Show groups, unfinished batches and what each child is doing",
    .details = "FAILED includes jobs that timed out; OTHER is cancelled, skipped and interrupted.\n"
               "SPREAD and STARTED count the attempts that each child has started.",
    .example = "execctl status build",
    .options = {options, json_options},
    MAY_TAKE_GROUP,
    .run = run,
};
