#include "scheduler/launch_spec.h"

#include <inttypes.h>

#include "common/shell_command.h"
#include "scheduler/inputs.h"

#define HOOK_TIMEOUT_MS (INT64_C(10) * 60 * 1000)

static const char placeholder[] = "{child}";

static bool has_placeholder(const struct bytes *list)
{
    return list->size > 0 && memmem(list->data, list->size, placeholder, strlen(placeholder));
}

bool launch_spec_needs_child(const struct group *group)
{
    return has_placeholder(&group->state.settings.launcher) ||
           has_placeholder(&group->state.settings.env);
}

/* Appends a string list with {child} replaced by the indexes of the claim's children. */
static void add_expanded(struct bytes *output, const struct bytes *list, const struct claim *claim)
{
    STRINGS_FOREACH(word, list) {
        const char *rest = word;

        for (const char *found; (found = strstr(rest, placeholder));) {
            bytes_format(output, "%.*s%" PRId32, (int)(found - rest), rest, claim->ticket.child);
            ARRAY_FOREACH(range, claim->partners.list)
                for (int64_t partner = range->first; partner <= range->last; partner++)
                    bytes_format(output, ",%" PRId64, partner - 1);
            rest = found + strlen(placeholder);
        }
        strings_add(output, rest);
    }
}

static bool sets_threads(const struct bytes *env)
{
    static const char start[] = "OMP_NUM_THREADS=";

    STRINGS_FOREACH(entry, env)
        if (strncmp(entry, start, strlen(start)) == 0)
            return true;
    return false;
}

/* A launcher must not take what a job has inherited for a request, so a remote one gets them all.
 */
static void add_amount(struct bytes *env, const char *name, double amount, bool is_remote)
{
    if (amount > 0)
        bytes_format(env, "EXECGROUP_%s=%.15g%c", name, amount, '\0');
    else if (is_remote)
        bytes_format(env, "EXECGROUP_%s=%c", name, '\0');
}

static void add_resources(const struct group *group, const struct claim *claim, struct bytes *env)
{
    const struct resources resources = resources_decode(bytes_text(&claim->resources));
    int64_t timeout_s = (claim->limits.timeout_ms + 999) / 1000;
    bool is_remote = group->state.settings.is_remote;

    add_amount(env, "CORES", (double)resources.cores, is_remote);
    add_amount(env, "MEMORY", (double)resources.memory, is_remote);
    if (resources.cores && !sets_threads(env) && !sets_threads(&claim->context.env))
        bytes_format(env, "OMP_NUM_THREADS=%" PRId64 "%c", resources.cores, '\0');
    if (claim->devices.size > 0)
        bytes_format(env, "CUDA_VISIBLE_DEVICES=%s%c", claim->devices.data, '\0');
    if (!is_remote)
        return;
    add_amount(env, "TIMEOUT", claim->worker ? 0 : (double)timeout_s, true);
    add_amount(env, "GPUS", (double)resources.gpu_parts / GPU_PARTS, true);
}

static void add_ticket(const struct claim *claim, struct bytes *env)
{
    if (claim->kind == CLAIM_JOB)
        bytes_format(env, "EXECGROUP_ATTEMPT=%" PRId32 "%c", claim->ticket.attempt, '\0');
    bytes_format(env, "EXECGROUP_JOB_ID=%" PRId64 "%c", claim->job, '\0');
}

static bool awaits_session(const struct group *group, const struct claim *claim)
{
    if (claim->flags & (JOB_ENDS_LEFTOVERS | JOB_FORMAT_1))
        return false;
    return claim->flags & JOB_AWAITS_LEFTOVERS || !group->state.settings.ends_leftovers;
}

static struct input_source input_of(const struct group *group, const struct claim *claim)
{
    const struct input *input =
        claim->flags & JOB_TAKES_INPUT ? inputs_find(group->scheduler, claim->job) : NULL;

    return input ? input->source
                 : (struct input_source){.is_terminal = claim->flags & JOB_TAKES_TERMINAL};
}

void launch_spec_write(struct launch_spec *spec, const struct group *group,
                       const struct claim *claim)
{
    const struct group_settings *settings = &group->state.settings;
    bool is_hook = claim->kind == CLAIM_HOOK;
    struct bytes *argv = &spec->argv, *env = &spec->env;

    *spec = (struct launch_spec){0};
    if (is_hook) {
        shell_command_begin(argv);
        strings_add(argv, bytes_text(&settings->on_finish));
    } else {
        add_expanded(argv, &settings->launcher, claim);
        bytes_add(argv, claim->argv.data, claim->argv.size);
        add_expanded(env, &settings->env, claim);
    }
    bytes_add(env, claim->context.set_env.data, claim->context.set_env.size);
    bytes_add(env, claim->env.data, claim->env.size);
    if (claim->resources.size > 0 || (settings->is_remote && !is_hook))
        add_resources(group, claim, env);
    if (!claim->worker)
        add_ticket(claim, env);
    bytes_format(env, "EXECGROUP_GROUP=%s%cEXECGROUP_SOCKET=%s%c", group->state.name, '\0',
                 group->scheduler->ports.socket_path, '\0');
    spec->launch = (struct launch){
        .ticket = claim->ticket,
        .submitted_at_ms = claim->submitted_at_ms,
        .context = &claim->context,
        .argv = argv,
        .extra_env = env,
        .cpus = &settings->cpus,
        .timeout_ms = is_hook ? HOOK_TIMEOUT_MS : claim->limits.timeout_ms,
        .kill_grace_ms = group_kill_grace(group),
        .max_output_bytes = settings->max_log_size,
        .output_stamp = output_stamp(claim->flags & JOB_FORMAT_1, claim->submitted_at_ms),
        .cores = claim->needs.amounts[CAPACITY_CORES],
        .memory_bytes = claim->needs.amounts[CAPACITY_MEMORY],
        .sets_nice = settings->nice != NICE_INHERITED,
        .nice = settings->nice == NICE_INHERITED ? 0 : (int32_t)settings->nice,
        .discards_output = is_hook,
        .takes_input = claim->flags & JOB_TAKES_INPUT,
        .input = input_of(group, claim),
        .awaits_session = awaits_session(group, claim),
        .worker = claim->worker,
        .item = claim->item,
        .ends_item_with_nul = claim->flags & JOB_NUL_ENDED,
    };
}

void launch_spec_free(struct launch_spec *spec)
{
    bytes_free(&spec->argv);
    bytes_free(&spec->env);
}
