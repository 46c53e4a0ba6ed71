/* The method GetOptions, which gives what would submit a stored job again. */
#include <errno.h>
#include <fcntl.h>

#include "api/methods.h"
#include "api/parameters.h"
#include "api/render.h"
#include "common/wire.h"

static void release(struct call *call)
{
    struct inspection *inspection = call->state;

    job_view_free(&inspection->view);
    selector_free(&inspection->selector);
}

static void set_text(json_t *options, const char *name, const struct bytes *text)
{
    if (text->size > 0)
        render_set(options, name, json_stringn(text->data, text->size));
}

static void set_limit(json_t *options, const char *name, int64_t limit)
{
    if (limit != GROUP_DEFAULT)
        render_set(options, name, json_integer(limit));
}

static void add_context(json_t *options, const struct context *context)
{
    render_set(options, "cwd", wire_from_bytes(context->cwd.data, context->cwd.size));
    render_set(options, "env", wire_from_strings(&context->env));
    render_set(options, "set_env", wire_from_strings(&context->set_env));
    render_set(options, "umask", json_integer(context->umask));
    render_set(options, "nice", json_integer(context->nice));
    set_text(options, "limits", &context->limits);
    if (context->input.file)
        render_set(options, "stdin",
                   json_pack("{s:I,s:I}", "offset", (json_int_t)context->input.offset, "size",
                             (json_int_t)context->input.size));
}

static void add_worker(json_t *options, const struct job_view *view)
{
    render_set(options, "worker", json_true());
    render_set(options, "item", wire_from_bytes(bytes_text(&view->item), view->item.size));
    render_set(options, "nul_ended", json_boolean(view->job.flags & JOB_NUL_ENDED));
}

static json_t *options_of(const struct job_view *view)
{
    const struct job *job = &view->job;
    /* The zeros keep a group's defaults from adding resources that the job did not have. */
    json_t *options = json_pack("{s:o,s:i,s:i,s:i,s:i,s:i,s:[]}", "argv",
                                wire_from_strings(&view->argv), "priority", job->priority, "slots",
                                job->slots, "cores", 0, "memory", 0, "gpus", 0, "use");

    set_text(options, "group", &view->group_name);
    set_text(options, "name", &view->name);
    set_text(options, "label", &job->label);
    set_text(options, "key", &job->key);
    set_limit(options, "timeout_ms", job->limits.timeout_ms);
    set_limit(options, "retries", job->limits.retries);
    set_limit(options, "retry_delay_ms", job->limits.retry_delay_ms);
    if (job->flags & (JOB_AWAITS_LEFTOVERS | JOB_ENDS_LEFTOVERS | JOB_FORMAT_1))
        render_set(options, "leftovers",
                   json_string(job->flags & JOB_AWAITS_LEFTOVERS ? "wait" : "end"));
    if (job->flags & JOB_WORKER)
        add_worker(options, view);
    render_resources(options, &job->resources, NULL);
    add_context(options, &view->context);
    return options;
}

static bool attach_input(struct call *call, int64_t number)
{
    struct descriptors *descriptors = &call->connection->descriptors;

    if (!number || call->oneway || call->connection->cannot_write)
        return true;
    int file = openat(call->server->options.state_folder, stored_input_path(number).text,
                      O_RDONLY | O_CLOEXEC);
    if (file >= 0)
        descriptors->items[descriptors->count++] = file;
    return file >= 0;
}

/* The copy is its submitter's, so another user's command and environment would gain root. */
static void on_shown(struct call *call)
{
    const struct job_view *view = &((struct inspection *)call->state)->view;
    const struct job *job = &view->job;

    if (job->uid != call->caller->uid)
        call_refuse(call, PROBLEM_FORBIDDEN,
                    "job %" PRId64 " is another user's, and a copy would run as you; rerun it as "
                    "its owner, or use 'execctl retry'",
                    job->id);
    else if (!attach_input(call, view->context.input.file))
        call_refuse(call, PROBLEM_UNAVAILABLE,
                    "cannot read the stored input of job %" PRId64 ": %s", job->id,
                    strerror(errno));
    else
        call_reply(call,
                   json_pack("{s:o,s:i,s:b,s:b}", "options", options_of(view), "descriptors",
                             view->context.input.file != 0, "was_shell", !!(job->flags & JOB_SHELL),
                             "took_input", !!(job->flags & JOB_TAKES_INPUT)));
}

void job_copy_get_options(struct call *call, json_t *parameters)
{
    struct inspection *inspection = call_add_state(call, sizeof(*inspection), release);
    int64_t id = 0;

    if (!parameters_read(call, parameters, INTEGER("id", &id, 1, JOB_ID_MAX)))
        return;
    inspection->request.kind = REQUEST_SHOW;
    inspection->selector = parameters_one_job(call, id);
    call_send(call, &inspection->request, on_shown);
}
