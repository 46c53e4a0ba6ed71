/* `rerun`: submits a changed copy of a job. */
#include <inttypes.h>

#include "ctl/cli/job_option_rows.h"
#include "ctl/cli/selector.h"
#include "ctl/commands/commands.h"
#include "ctl/submit/request.h"
#include "ctl/submit/standard_input.h"
#include "ctl/submit/stored_input.h"
#include "ctl/submit/upload.h"

static const struct option_row options[] = {
    {"current-env", NULL, "take today's environment, not the job's", option_flag,
     .field = "current_env"},
    {"wait", NULL, "then wait as 'execctl wait' does", option_flag, .field = "wait"},
    {0},
};

/* Leaves the new command as the operands. `rerun 1 2` must not run the command `2`. */
static int64_t take_id(struct invocation *invocation)
{
    if (invocation->operands.count > 1 && invocation->operands_before_dashes != 1)
        invocation_fail(invocation, "give one job, and put -- before a new command");
    int64_t id = selector_single_id(invocation);

    memmove(invocation->operands.items, invocation->operands.items + 1,
            --invocation->operands.count * sizeof(char *));
    return id;
}

/* The job's own command comes complete with its shell. */
static void choose_shell(const struct invocation *invocation, bool was_shell)
{
    json_t *job = invocation->given[FOR_JOB];
    size_t words = invocation->operands.count;

    if (words == 0 && field_flag(job, "shell") && !was_shell)
        invocation_fail(invocation, "--shell needs a new command, after --");
    if (words == 0)
        json_object_del(job, "shell");
    else if (words == 1 && was_shell)
        json_object_set_new(job, "shell", json_true());
}

/* Reading gives the copy an error, since a quiet end would pass for the whole input. */
static void deny_input(struct invocation *invocation, int64_t id)
{
    message("job %" PRId64 " had the input of its 'execctl run', which was not stored; the copy "
            "can read none without --stdin",
            id);
    json_object_set_new(invocation->given[FOR_CALL], "input", standard_input_make_unreadable());
}

static void copy_input(struct invocation *invocation, int64_t id, const struct reply *reply)
{
    json_t *job = invocation->given[FOR_JOB];
    const json_t *part = json_object_get(json_object_get(reply->parameters, "options"), "stdin");
    struct problem problem;

    if (field_given(job, "stdin"))
        return;
    if (field_flag(reply->parameters, "took_input"))
        deny_input(invocation, id);
    if (part && !stored_input_gather_part(
                    job, reply->descriptors.count ? reply->descriptors.items[0] : -1,
                    field_number(part, "offset"), field_number(part, "size"), &problem))
        fail(EX_IOERR, "job %" PRId64 ": %s", id, problem.message);
}

static bool has_name_of(const json_t *list, const char *entry)
{
    size_t length = strcspn(entry, "=");

    ELEMENTS_FOREACH(other, list)
        if (strcspn(json_string_value(other), "=") == length &&
            strncmp(json_string_value(other), entry, length) == 0)
            return true;
    return false;
}

static void add_original_resources(json_t *job, const json_t *original)
{
    ELEMENTS_FOREACH(entry, json_object_get(original, "use"))
        if (!has_name_of(json_object_get(job, "use"), json_string_value(entry)))
            field_append(job, "use", json_incref(entry));
}

/* The later entry of a name counts. */
static void add_original_variables(json_t *job, const json_t *original)
{
    json_t *list = json_object_get(original, "set_env");

    json_array_extend(list, json_object_get(job, "set_env"));
    json_object_set(job, "set_env", list);
}

static json_t *build_copy(struct invocation *invocation, json_t *original)
{
    json_t *job = invocation->given[FOR_JOB];
    bool keeps_env = !invocation_flag(invocation, "current_env") && !field_flag(job, "clean_env");

    if (!field_given(job, "cwd"))
        json_object_set(job, "cwd", json_object_get(original, "cwd"));
    json_t *request = request_build(invocation);

    if (keeps_env)
        json_object_del(job, "env");
    json_object_del(job, "umask");
    json_object_del(job, "limits");
    json_object_del(job, "nice");
    add_original_variables(job, original);
    add_original_resources(job, original);
    json_object_update_missing(job, original);
    return request;
}

static int run(struct invocation *invocation)
{
    int64_t id = take_id(invocation);
    json_auto_t *parameters = json_pack("{s:I}", "id", (json_int_t)id);
    AUTO_REPLY struct reply reply = {0};

    if (client_perform(&invocation->client,
                       &(struct call){.method = "GetOptions", .parameters = parameters},
                       &reply) != CALL_DONE)
        client_fail_absent(&invocation->client);
    choose_shell(invocation, field_flag(reply.parameters, "was_shell"));
    copy_input(invocation, id, &reply);
    struct upload upload = {
        .request = build_copy(invocation, json_object_get(reply.parameters, "options"))};
    json_auto_t *answer = upload_send(&upload, &invocation->client);

    AUTO_RANGES struct ranges awaited = {0};

    return submit_report(invocation, answer, &awaited);
}

const struct command rerun_command = {
    .name = "rerun",
    .usage = "ID [OPTIONS] [-- COMMAND...]",
    .summary = "Submit a changed copy of a job, and print its id",
    .details = "The copy has the job's command, directory, environment, stored input, resources\n"
               "and other options, but not its dependencies, start time or hold. Each option\n"
               "replaces the job's; --env and --use add to them.",
    .example = "execctl rerun 17 --memory 32G",
    .derive_options = job_option_rows_for_copy,
    .options = {options, request_options, json_options},
    .fewest_operands = 1,
    .most_operands = ANY_NUMBER,
    .operands = CANDIDATES_JOBS,
    .run = run,
};
