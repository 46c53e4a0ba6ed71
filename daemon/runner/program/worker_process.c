#include "runner/program/worker_process.h"

static bool is_same_context(const struct context *one, const struct context *other)
{
    return one->uid == other->uid && one->gid == other->gid && one->umask == other->umask &&
           one->nice == other->nice && bytes_equal(&one->groups, &other->groups) &&
           bytes_equal(&one->cwd, &other->cwd) && bytes_equal(&one->env, &other->env) &&
           bytes_equal(&one->limits, &other->limits);
}

bool worker_process_is_same(const struct launch *one, const struct launch *other)
{
    return one->worker == other->worker && one->ends_item_with_nul == other->ends_item_with_nul &&
           one->cores == other->cores && one->memory_bytes == other->memory_bytes &&
           one->sets_nice == other->sets_nice && one->nice == other->nice &&
           bytes_equal(one->argv, other->argv) && bytes_equal(one->extra_env, other->extra_env) &&
           bytes_equal(one->cpus, other->cpus) && is_same_context(one->context, other->context);
}

void worker_process_start(struct attempt *attempt, const struct launch *launch,
                          struct result *result, int input, int answers)
{
    AUTO_BYTES struct bytes env = {0};
    struct context context = *launch->context;
    struct launch process = *launch;

    strings_add(&env, "PYTHONUNBUFFERED=1");
    bytes_add(&env, context.env.data, context.env.size);
    context.env = env;
    context.input = (struct stored_input){0};
    process.context = &context;
    process.input = (struct input_source){.descriptor = input};
    process.takes_input = process.awaits_session = false;
    attempt_start(attempt, &process, result, answers);
}
