#include "ctl/client/jobs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/job_state.h"
#include "common/ranges.h"
#include "ctl/client/field.h"
#include "ctl/view/describe.h"
#include "ctl/view/message.h"
#include "ctl/view/results.h"

enum {
    EXIT_TIMED_OUT = 124,
    EXIT_SIGNALLED = 128,
};

json_t *jobs_peek(const char *socket_path, int64_t id)
{
    return client_peek(socket_path, "Show", json_pack("{s:I}", "id", (json_int_t)id));
}

json_t *jobs_select_one(int64_t id)
{
    return json_pack("{s:{s:o}}", "select", "ids", json_sprintf("%" PRId64, id));
}

int jobs_exit_code(const json_t *job)
{
    int signal = (int)field_number(job, "signal"), code = (int)field_number(job, "exit_code");

    if (field_is(job, "state", "succeeded"))
        return EXIT_SUCCESS;
    if (field_is(job, "state", "timed-out"))
        return EXIT_TIMED_OUT;
    return signal ? EXIT_SIGNALLED + signal : code ? code : EXIT_FAILURE;
}

void jobs_explain_end(int64_t id, const json_t *job)
{
    const char *state = field_text(job, "state"), *reason = field_text(job, "reason");

    if (strncmp(reason, state, strlen(state)) == 0)
        message("job %" PRId64 " was %s", id, reason);
    else
        message("job %" PRId64 " %s: %s", id, state, reason);
}

void jobs_explain_wait(const json_t *job)
{
    AUTO_BYTES struct bytes reason = {0};

    describe_reason(job, &reason);
    message("job %" PRId64 " has not started: %s", field_number(job, "id"), bytes_text(&reason));
}

void jobs_fail_left_behind(const struct client *client)
{
    if (!client->reached)
        client_fail_absent(client);
    fail(EX_TEMPFAIL, "the daemon at %s has shut down; unfinished jobs run at its next start",
         client->socket_path);
}

static void show_progress(const json_t *answer, void *progress)
{
    AUTO_BYTES struct bytes line = {0};

    describe_progress(progress, json_object_get(answer, "jobs"), clock_steady_ms(), &line);
    message_progress(line.data);
}

static int report_one(const json_t *job)
{
    int code = jobs_exit_code(job);

    if (code != EXIT_SUCCESS)
        jobs_explain_end(field_number(job, "id"), job);
    return code;
}

static void add_list_hint(const json_t *selector, const json_t *counts, struct bytes *summary)
{
    const char *separator = " --state ";

    bytes_add_text(summary, "; see 'execctl list");
    describe_selector(selector, clock_wall_ms(), summary);
    for (enum job_state state = JOB_FAILED; state < JOB_STATE_COUNT; state++) {
        if (field_number(counts, job_state_name(state)) == 0)
            continue;
        bytes_format(summary, "%s%s", separator, job_state_name(state));
        separator = ",";
    }
    bytes_add_text(summary, "'");
}

int jobs_report_counts(const json_t *selector, const json_t *counts, bool watched)
{
    AUTO_BYTES struct bytes summary = {0};
    struct tally tally = tally_of(counts);

    describe_counts(counts, &summary);
    if (tally.unsuccessful > 0)
        add_list_hint(selector, counts, &summary);
    if (tally.total == 0)
        message("no job matches");
    else if (tally.succeeded < tally.total || watched)
        message("%s", summary.data);
    return tally.succeeded < tally.total ? EXIT_FAILURE : EXIT_SUCCESS;
}

static void add_ids(const json_t *page, void *ids)
{
    ELEMENTS_FOREACH(job, json_object_get(page, "jobs"))
        ranges_add(ids, field_number(job, "id"), field_number(job, "id"));
}

static void list_ids(struct client *client, json_t *parameters, struct ranges *ids)
{
    const struct call call = {"ListBrief", parameters, .on_page = add_ids, .context = ids};

    json_decref(client_demand(client, &call));
}

static void require_known(struct client *client, const json_t *selector, const char *field)
{
    if (!field_given(selector, field))
        return;
    json_auto_t *parameters =
        json_pack("{s:{s:O,s:O*},s:i}", "select", field, json_object_get(selector, field), "user",
                  json_object_get(selector, "user"), "limit", 1);
    AUTO_RANGES struct ranges ids = {0};

    list_ids(client, parameters, &ids);
    if (ids.list.count == 0)
        fail(EX_NOINPUT, "no job has the %s '%s'", field, field_text(selector, field));
}

void jobs_require_known_names(struct client *client, const json_t *selector)
{
    require_known(client, selector, "label");
    require_known(client, selector, "name");
}

void jobs_pin_states(struct client *client, json_t *selector)
{
    json_auto_t *parameters = json_pack("{s:O,s:b}", "select", selector, "all", true);
    AUTO_RANGES struct ranges ids = {0};
    AUTO_BYTES struct bytes text = {0};

    list_ids(client, parameters, &ids);
    ranges_merge(&ids);
    ranges_format(&ids, &text);
    if (text.size == 0) {
        json_array_clear(json_object_get(selector, "states"));
        return;
    }
    json_object_del(selector, "states");
    json_object_set_new(selector, "ids", json_string(text.data));
}

/* To the daemon, a wait for running jobs is also one for those that are queued. */
static void pin_running(struct client *client, json_t *selector)
{
    json_auto_t *only_running = json_pack("[s]", "running");

    if (json_equal(json_object_get(selector, "states"), only_running))
        jobs_pin_states(client, selector);
}

/* Ctrl-C cancels the job of `run`, so some expect it to here. */
static void prepare_for_interrupt(const json_t *selector)
{
    AUTO_BYTES struct bytes words = {0};

    if (!field_given(selector, "ids"))
        return;
    describe_selector(selector, clock_wall_ms(), &words);
    AUTO_FREE char *text =
        xformat("the jobs go on; 'execctl cancel%s' ends them", bytes_text(&words));
    message_on_interrupt(text);
}

int jobs_wait(struct client *client, json_t *selector, int64_t deadline_ms, bool json)
{
    AUTO_REPLY struct reply reply = {0};
    json_auto_t *parameters =
        json_pack("{s:O,s:I}", "select", selector, "began_at_ms", (json_int_t)clock_wall_ms());
    bool filters_by_state = field_given(selector, "states");
    struct progress progress = {0};
    bool watched = terminal_can_redraw(STDERR_FILENO);
    struct call call = {.method = "Wait",
                        .parameters = parameters,
                        .deadline_ms = deadline_ms,
                        .on_page = watched ? show_progress : NULL,
                        .context = &progress};

    if (watched && !filters_by_state)
        prepare_for_interrupt(selector);
    pin_running(client, selector);
    enum call_result result = client_perform(client, &call, &reply);
    message_progress_end();
    if (result == CALL_TERMINATED)
        jobs_fail_left_behind(client);
    if (result == CALL_TIMED_OUT)
        fail(EX_TEMPFAIL, "the time to wait has passed; the jobs carry on");
    if (tally_of(json_object_get(reply.parameters, "jobs")).total == 0)
        jobs_require_known_names(client, selector);
    if (json)
        results_print_json(reply.parameters);
    if (field_given(reply.parameters, "job") && !filters_by_state)
        return report_one(json_object_get(reply.parameters, "job"));
    return jobs_report_counts(selector, json_object_get(reply.parameters, "jobs"), watched);
}
