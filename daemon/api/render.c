#include "api/render.h"

#include <inttypes.h>

#include "api/message.h"
#include "api/user_names.h"
#include "common/wire.h"

void render_set(json_t *object, const char *name, json_t *value)
{
    json_object_set_new_nocheck(object, name, value);
}

json_t *render_optional(int64_t number, bool is_set)
{
    return is_set ? json_integer(number) : json_null();
}

static json_t *optional_text(const struct bytes *text)
{
    json_t *string = text->size ? json_stringn(text->data, text->size) : NULL;

    return string ? string : json_null();
}

json_t *render_output_loss(const struct result *result)
{
    AUTO_BYTES struct bytes text = {0};

    attempt_describe_loss(result, &text);
    return optional_text(&text);
}

json_t *render_holders(const struct lingering_processes *holders)
{
    json_t *list = json_array();

    for (int32_t i = 0; i < holders->count && i < LINGERING_MAX; i++) {
        const char *name = holders->list[i].name;

        json_array_append_new(
            list, json_pack("{s:i,s:o}", "pid", holders->list[i].pid, "name",
                            wire_from_bytes(name, strnlen(name, sizeof(holders->list[i].name)))));
    }
    return list;
}

static const struct claim *claim_of(const struct server *server, const struct job *job)
{
    return job->phase == PHASE_RUNNING ? status_running_job(server->scheduler, job->group, job->id)
                                       : NULL;
}

static struct attempt_status status_of(const struct server *server, const struct job *job)
{
    const struct claim *claim = claim_of(server, job);

    return claim ? claim->status : (struct attempt_status){0};
}

static const struct lingering_processes *holders_of(const struct server *server,
                                                    const struct job *job)
{
    const struct claim *claim = claim_of(server, job);

    return claim && claim->holders.count > 0 ? &claim->holders : NULL;
}

static void add_reason(json_t *object, const struct server *server, const struct job_view *view)
{
    const struct job *job = &view->job;
    const struct lingering_processes *holders = holders_of(server, job);
    AUTO_BYTES struct bytes text = {0};

    if (status_of(server, job).is_suspended)
        bytes_format(&text, "suspended on child %" PRId32, view->latest.child);
    else
        job_describe(view, &text);
    if (status_of(server, job).has_unread_item)
        bytes_add_text(&text, "; its worker has not read the item yet");
    else if (job->flags & JOB_WORKER && claim_of(server, job) && view->latest.state == JOB_RUNNING)
        bytes_add_text(&text, "; its worker has not answered on descriptor 3 yet");
    if (holders)
        bytes_format(&text, "; it has exited, but process %" PRId32 " (%.16s)%s still running",
                     holders->list[0].pid, holders->list[0].name,
                     holders->count > 1 ? " and others are" : " is");
    render_set(object, "reason", message_text(bytes_text(&text)));
    if (job->due_at_ms && job->phase != PHASE_HELD && phase_in(job->phase, PHASES_QUEUED))
        render_set(object, "due_at_ms", json_integer(job->due_at_ms));
    if (view->starts_by_ms)
        render_set(object, "starts_by_ms", json_integer(view->starts_by_ms));
}

void render_resources(json_t *object, const struct bytes *text, const struct bytes *devices)
{
    if (text->size == 0)
        return;
    const struct resources resources = resources_decode(text->data);
    int64_t parts = resources.gpu_parts;
    json_t *use = resources.count ? json_array() : NULL;

    if (resources.cores)
        render_set(object, "cores", json_integer(resources.cores));
    if (resources.memory)
        render_set(object, "memory", json_integer(resources.memory));
    if (parts)
        render_set(object, "gpus",
                   parts % GPU_PARTS ? json_real((double)parts / GPU_PARTS)
                                     : json_integer(parts / GPU_PARTS));
    for (int i = 0; i < resources.count; i++)
        json_array_append_new(
            use, json_sprintf("%s=%" PRId64, resources.named[i].name, resources.named[i].amount));
    if (use)
        render_set(object, "use", use);
    if (devices && devices->size > 0)
        render_set(object, "devices", optional_text(devices));
}

static void add_outcome_of(json_t *object, const struct attempt_record *attempt)
{
    const struct result *result = &attempt->result;

    render_set(object, "child", render_optional(attempt->child, attempt->child >= 0));
    render_set(object, "exit_code", render_optional(result->exit_code, result->exit_code >= 0));
    render_set(object, "signal", render_optional(result->signal, result->signal));
}

static json_t *render_item(const struct job_view *view)
{
    return wire_from_bytes(bytes_text(&view->item), view->item.size);
}

json_t *render_job(struct server *server, const struct job_view *view)
{
    const struct job *job = &view->job;
    int64_t started_at_ms = view->latest.result.started_at_ms;
    json_t *object = json_object();

    render_set(object, "id", json_integer(job->id));
    render_set(object, "group", optional_text(&view->group_name));
    render_set(object, "state", json_string_nocheck(job_state_name(phase_state(job->phase))));
    add_outcome_of(object, &view->latest);
    render_set(object, "attempts", json_integer(job->attempts));
    add_reason(object, server, view);
    render_set(object, "argv", wire_from_strings(&view->argv));
    render_set(object, "item", job->flags & JOB_HAS_ITEM ? render_item(view) : json_null());
    render_set(object, "worker", json_boolean(job->flags & JOB_WORKER));
    if (view->latest.result.worker_fault)
        render_set(object, "worker_fault", json_true());
    render_set(object, "cwd", wire_from_bytes(view->cwd.data, view->cwd.size));
    render_set(object, "uid", json_integer(job->uid));
    render_set(object, "user", json_string_nocheck(user_names_of_user(&server->names, job->uid)));
    render_set(object, "name", optional_text(&view->name));
    render_set(object, "label", optional_text(&job->label));
    render_set(object, "key", optional_text(&job->key));
    render_set(object, "unique", optional_text(&view->unique));
    render_set(object, "priority", json_integer(job->priority));
    render_set(object, "slots", json_integer(job->slots));
    render_resources(object, &job->resources, job->phase >= PHASE_RUNNING ? &job->devices : NULL);
    render_set(object, "held", json_boolean(job->phase == PHASE_HELD));
    render_set(object, "suspended", json_boolean(status_of(server, job).is_suspended));
    render_set(object, "submitted_at_ms", json_integer(job->submitted_at_ms));
    render_set(object, "started_at_ms", render_optional(started_at_ms, started_at_ms));
    render_set(object, "finished_at_ms", render_optional(job->finished_at_ms, job->finished_at_ms));
    return object;
}

json_t *render_command(const struct job_view *view)
{
    const struct context *context = &view->context;
    json_t *object = json_object();

    render_set(object, "id", json_integer(view->job.id));
    if (phase_in(view->job.phase, PHASES_UNFINISHED))
        render_set(object, "unfinished", json_true());
    render_set(object, "label", optional_text(&view->job.label));
    render_set(object, "cwd", wire_from_bytes(context->cwd.data, context->cwd.size));
    render_set(object, "argv", wire_from_strings(&view->argv));
    render_set(object, "item", view->job.flags & JOB_HAS_ITEM ? render_item(view) : json_null());
    render_set(object, "set_env", wire_from_strings(&context->set_env));
    if (context->input.file)
        render_set(object, "stdin",
                   json_pack("{s:o,s:I,s:I}", "file", json_sprintf("%" PRId64, context->input.file),
                             "offset", (json_int_t)context->input.offset, "size",
                             (json_int_t)context->input.size));
    return object;
}

json_t *render_brief_job(const struct call *call, const struct job_view *view)
{
    const struct job *job = &view->job;
    enum job_state state = phase_state(job->phase);
    int64_t started_at_ms = view->latest.result.started_at_ms;
    int64_t until_ms = job->finished_at_ms ? job->finished_at_ms : clock_wall_ms();
    json_t *object = json_object();

    render_set(object, "id", json_integer(job->id));
    render_set(object, "state", json_string_nocheck(job_state_name(state)));
    render_set(object, "group", optional_text(&view->group_name));
    if (job->uid != call->caller->uid)
        render_set(object, "user",
                   json_string_nocheck(user_names_of_user(&call->server->names, job->uid)));
    if (view->name.size)
        render_set(object, "name", optional_text(&view->name));
    if (job->label.size)
        render_set(object, "label", optional_text(&job->label));
    bool has_run = started_at_ms && state != JOB_QUEUED;

    render_set(object, "since_at_ms", json_integer(has_run ? started_at_ms : job->submitted_at_ms));
    if (has_run)
        render_set(object, "ran_ms", json_integer(until_ms - started_at_ms));
    render_set(object, "argv", wire_from_strings(&view->argv));
    if (job->flags & JOB_HAS_ITEM)
        render_set(object, "item", render_item(view));
    if (job->flags & JOB_WORKER)
        render_set(object, "worker", json_true());
    if (state == JOB_RUNNING ? status_of(call->server, job).is_suspended : state != JOB_SUCCEEDED)
        add_reason(object, call->server, view);
    return object;
}

static json_t *render_attempt(const struct attempt_record *attempt, const struct job_view *view)
{
    const struct result *result = &attempt->result;
    AUTO_BYTES struct bytes reason = {0};
    json_t *object = json_object();

    attempt_describe(attempt, view, &reason);
    render_set(object, "attempt", json_integer(attempt->number));
    render_set(object, "state", json_string_nocheck(job_state_name(attempt->state)));
    add_outcome_of(object, attempt);
    render_set(object, "reason", message_text(bytes_text(&reason)));
    render_set(object, "started_at_ms",
               render_optional(result->started_at_ms, result->started_at_ms));
    render_set(object, "finished_at_ms",
               render_optional(result->finished_at_ms, result->finished_at_ms));
    render_set(object, "cpu_ms", json_integer(result->cpu_ms));
    render_set(object, "peak_memory_kb", json_integer(result->peak_memory_kb));
    render_set(object, "stdout_bytes", json_integer(result->output_bytes[STREAM_STDOUT]));
    render_set(object, "stderr_bytes", json_integer(result->output_bytes[STREAM_STDERR]));
    render_set(object, "leftovers",
               *result->leftovers ? message_text(result->leftovers) : json_null());
    render_set(object, "output_lost", render_output_loss(result));
    return object;
}

static json_t *render_ranges(const struct ranges *ranges)
{
    AUTO_BYTES struct bytes text = {0};

    ranges_format(ranges, &text);
    return optional_text(&text);
}

static json_t *render_hook_failure(const struct job_view *view)
{
    AUTO_BYTES struct bytes reason = {0};

    hook_describe(&view->hook, &view->context, &reason);
    return message_text(bytes_text(&reason));
}

static json_t *render_environment(const struct context *context)
{
    AUTO_BYTES struct bytes entries = bytes_copy(&context->env);

    bytes_add(&entries, context->set_env.data, context->set_env.size);
    return wire_from_strings(&entries);
}

json_t *render_job_in_detail(struct server *server, const struct job_view *view, bool with_env)
{
    const struct group_state *group = status_group_by_id(server->scheduler, view->job.group);
    const struct lingering_processes *holders = holders_of(server, &view->job);
    struct job_limits limits = job_limits_resolve(
        view->job.limits, group ? group_state_limits(group) : (struct job_limits){0});
    json_t *object = render_job(server, view), *history = json_array();
    const struct claim *claim = claim_of(server, &view->job);
    int32_t pid = claim ? claim->status.pid : 0;

    if (view->context.input.file)
        render_set(object, "stdin_bytes", json_integer(view->context.input.size));
    limits.timeout_ms = claim ? claim->limits.timeout_ms : limits.timeout_ms;
    render_set(object, "pid", render_optional(pid, pid));
    if (with_env)
        render_set(object, "env", render_environment(&view->context));
    render_set(object, "timeout_ms", render_optional(limits.timeout_ms, limits.timeout_ms));
    render_set(object, "retries", json_integer(limits.retries));
    render_set(
        object, "submission",
        render_ranges(&(struct ranges){.list = {(struct range[]){view->submission}, .count = 1}}));
    render_set(object, "after", render_ranges(&view->after[AFTER_SUCCESS]));
    render_set(object, "after_any", render_ranges(&view->after[AFTER_ANY]));
    if (holders)
        render_set(object, "holders", render_holders(holders));
    if (view->hook_has_failed)
        render_set(object, "on_finish_failure", render_hook_failure(view));
    ARRAY_FOREACH(attempt, view->history)
        json_array_append_new(history, render_attempt(attempt, view));
    render_set(object, "history", history);
    return object;
}

json_t *render_counts(const int64_t counts[JOB_STATE_COUNT])
{
    json_t *object = json_object();

    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++)
        render_set(object, job_state_name(state), json_integer(counts[state]));
    return object;
}

json_t *render_outcome(struct outcome outcome)
{
    return json_pack("{s:b,s:I,s:I}", "clean", outcome.clean, "interrupted",
                     (json_int_t)outcome.interrupted, "remaining", (json_int_t)outcome.remaining);
}
