/* `list`: a table of jobs. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "ctl/cli/selector.h"
#include "ctl/commands/commands.h"
#include "ctl/view/describe.h"
#include "ctl/view/results.h"
#include "ctl/view/table.h"

static const struct option_row options[] = {
    {"all", NULL, "every match", option_flag, FOR_CALL, "all", .letter = 'a'},
    {"limit", "N", "the last N matches", option_number, FOR_CALL, "limit", .letter = 'n',
     .minimum = 1, .maximum = INT32_MAX},
    {"quiet", NULL, "print only the ids, one to a line", option_flag, .field = "quiet",
     .letter = 'q'},
    {0},
};

static const struct column columns[] = {
    {"ID", .to_right = true},
    {.title = "STATE"},
    {"GROUP", .elastic = true, .may_fold = true},
    {"USER", .elastic = true, .may_fold = true},
    {"NAME", .elastic = true, .may_fold = true},
    {"LABEL", .elastic = true, .may_fold = true},
    {"AT", .to_right = true},
    {"TIME", .to_right = true},
    {"COMMAND", .elastic = true},
    {"REASON", .elastic = true, .is_prose = true, .may_fold = true},
    {0},
};

struct listing {
    struct table table;
    bool json, only_ids;
    int64_t last_id; /* a call that is repeated starts over */
};

/* 09:30 today, 01-31T09:30 on other days of this year, and else the date. Always one word. */
static void add_time(struct table *table, int64_t at_ms)
{
    time_t at = (time_t)(at_ms / 1000), now = time(NULL);
    struct tm then, today;
    char text[32] = "";

    if (at_ms && localtime_r(&at, &then) && localtime_r(&now, &today))
        strftime(text, sizeof(text),
                 then.tm_year != today.tm_year   ? "%F"
                 : then.tm_yday != today.tm_yday ? "%m-%dT%R"
                                                 : "%R",
                 &then);
    table_add(table, text);
}

static void add_row(struct table *table, const json_t *job)
{
    AUTO_BYTES struct bytes command = {0};
    AUTO_BYTES struct bytes reason = {0};
    const char *state = field_text(job, "state");
    bool has_run = field_given(job, "ran_ms");

    describe_job_briefly(job, &command);
    describe_reason(job, &reason);
    table_add_number(table, field_number(job, "id"));
    table_add_colored(table, describe_color(state), state);
    table_add(table, field_text(job, "group"));
    table_add(table, field_text(job, "user"));
    table_add(table, field_text(job, "name"));
    table_add(table, field_text(job, "label"));
    add_time(table, field_number(job, "since_at_ms"));
    table_add(table, has_run ? duration_format(field_number(job, "ran_ms")).text : "");
    table_add(table, bytes_text(&command));
    table_add(table, bytes_text(&reason));
}

static void print_page(const json_t *page, void *context)
{
    struct listing *listing = context;

    ELEMENTS_FOREACH(job, json_object_get(page, "jobs")) {
        if (field_number(job, "id") <= listing->last_id)
            continue;
        listing->last_id = field_number(job, "id");
        if (listing->only_ids)
            printf("%" PRId64 "\n", listing->last_id);
        else if (listing->json)
            results_print_json(job);
        else
            add_row(&listing->table, job);
    }
    table_print(&listing->table);
    results_flush();
}

static int run(struct invocation *invocation)
{
    bool only_ids = invocation_flag(invocation, "quiet");
    struct listing listing = {.table.columns = columns,
                              .json = invocation_flag(invocation, "json") && !only_ids,
                              .only_ids = only_ids};
    json_t *selector = selector_build(invocation);
    struct call call = {.method = listing.json ? "List" : "ListBrief",
                        .parameters = invocation->given[FOR_CALL],
                        .on_page = print_page,
                        .context = &listing};

    /* Whoever names ids wants to see each of them. */
    if (field_given(call.parameters, "limit"))
        json_object_del(call.parameters, "all");
    else if (field_given(selector, "ids"))
        json_object_set_new(call.parameters, "all", json_true());
    json_object_set(call.parameters, "select", selector);
    json_auto_t *last_page = client_demand(&invocation->client, &call);
    int64_t omitted = field_number(last_page, "omitted");

    if (omitted)
        message("%" PRId64 " more job%s not shown; --all lists every one", omitted,
                plural(omitted));
    if (listing.last_id == 0 && !listing.json && !only_ids && isatty(STDERR_FILENO))
        message("no jobs");
    table_free(&listing.table);
    return EXIT_SUCCESS;
}

const struct command list_command = {
    .name = "list",
    .usage = "[JOBS] [--all] [--limit N] [-q]",
    .summary = "List unfinished jobs and the latest finished ones",
    .details =
        JOBS_HELP "\nAT is when the job last started or, while it is queued, was submitted.\n"
                  "--json prints an object per line.",
    .example = "execctl list -g build --state failed --since 1h",
    .options = {options, selector_name_options, selector_options, json_options},
    TAKES_JOBS,
    .run = run,
};
