#include "model/job.h"

#include "common/hash.h"

#define RETRY_DELAY_CAP_MS (INT64_C(3600) * 1000)

_Static_assert(PHASE_COUNT - PHASE_RUNNING == JOB_STATE_COUNT - JOB_RUNNING,
               "from running on, phases and states go in step");

void job_free(struct job *job)
{
    bytes_free(&job->key);
    bytes_free(&job->label);
    bytes_free(&job->name);
    bytes_free(&job->resources);
    bytes_free(&job->devices);
}

void job_assign(struct job *job, const struct job *other)
{
    job_free(job);
    *job = *other;
    job->key = bytes_copy(&other->key);
    job->label = bytes_copy(&other->label);
    job->name = bytes_copy(&other->name);
    job->resources = bytes_copy(&other->resources);
    job->devices = bytes_copy(&other->devices);
}

int32_t job_shape(const struct job *job)
{
    uint64_t hash = hash_bytes(job->resources.data, job->resources.size) +
                    ((uint64_t)job->slots << 48) + (uint64_t)job->limits.timeout_ms;

    int32_t base = job->flags & JOB_FIRST ? SHAPE_LOWEST : SHAPE_PLAIN;

    if (job->resources.size == 0 && job->slots == 1 && job->limits.timeout_ms == GROUP_DEFAULT)
        return base;
    return base + 1 + (int32_t)(hash % (JOB_SHAPES - 1));
}

struct context context_copy(const struct context *context)
{
    struct context copy = *context;

    copy.groups = bytes_copy(&context->groups);
    copy.cwd = bytes_copy(&context->cwd);
    copy.env = bytes_copy(&context->env);
    copy.set_env = bytes_copy(&context->set_env);
    copy.limits = bytes_copy(&context->limits);
    return copy;
}

void context_free(struct context *context)
{
    bytes_free(&context->groups);
    bytes_free(&context->cwd);
    bytes_free(&context->env);
    bytes_free(&context->set_env);
    bytes_free(&context->limits);
}

enum job_state phase_state(enum phase phase)
{
    return phase < PHASE_RUNNING ? JOB_QUEUED : JOB_RUNNING + (phase - PHASE_RUNNING);
}

enum phase phase_of_final_state(enum job_state state)
{
    return PHASE_RUNNING + (state - JOB_RUNNING);
}

uint32_t phases_of_state(enum job_state state)
{
    return state == JOB_QUEUED ? PHASES_QUEUED : PHASE_BIT(phase_of_final_state(state));
}

int64_t phases_sum(const int64_t counts[PHASE_COUNT], uint32_t phases)
{
    int64_t sum = 0;

    for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
        sum += phase_in(phase, phases) ? counts[phase] : 0;
    return sum;
}

/* Waiting for anything, or ended without having run. */
#define SET_BACK (PHASES_WAITING | PHASE_BIT(PHASE_CANCELLED) | PHASE_BIT(PHASE_SKIPPED))
#define RETRIED (PHASES_WAITING | PHASE_BIT(PHASE_SKIPPED))

static const uint32_t transitions[PHASE_COUNT] = {
    [PHASE_HELD] = SET_BACK,
    [PHASE_LATER] = SET_BACK,
    [PHASE_BACKOFF] = SET_BACK,
    [PHASE_KEY] = SET_BACK,
    [PHASE_DEPENDENCY] = SET_BACK,
    [PHASE_READY] = SET_BACK | PHASE_BIT(PHASE_CLAIMED),
    [PHASE_CLAIMED] = SET_BACK | PHASE_BIT(PHASE_RUNNING),
    [PHASE_RUNNING] = SET_BACK | PHASES_FINAL,
    [PHASE_SUCCEEDED] = 0,
    [PHASE_FAILED] = RETRIED,
    [PHASE_TIMED_OUT] = RETRIED,
    [PHASE_CANCELLED] = RETRIED,
    [PHASE_SKIPPED] = RETRIED,
    [PHASE_INTERRUPTED] = RETRIED,
};

bool phase_may_follow(enum phase from, enum phase to)
{
    return from == to || phase_in(to, transitions[from]);
}

enum phase job_waiting_phase(const struct job *job)
{
    if (job->flags & JOB_CANCEL_ASKED)
        return PHASE_CANCELLED;
    if (job->broken > 0)
        return PHASE_SKIPPED;
    if (job->flags & JOB_HELD)
        return PHASE_HELD;
    if (job->due_at_ms)
        return job->flags & JOB_BACKS_OFF ? PHASE_BACKOFF : PHASE_LATER;
    if (job->key.size && !job->holds_key)
        return PHASE_KEY;
    return job->unmet > 0 ? PHASE_DEPENDENCY : PHASE_READY;
}

enum verdict dependency_verdict(enum phase dependency, bool must_succeed)
{
    if (phase_in(dependency, PHASES_UNFINISHED))
        return VERDICT_UNMET;
    return dependency == PHASE_SUCCEEDED || !must_succeed ? VERDICT_MET : VERDICT_BROKEN;
}

enum job_state result_state(const struct result *result)
{
    switch (result->stop) {
    case STOP_NONE:
        return result->exit_code == 0 ? JOB_SUCCEEDED : JOB_FAILED;
    case STOP_CANCEL:
        return JOB_CANCELLED;
    case STOP_TIME_LIMIT:
        return JOB_TIMED_OUT;
    default:
        return JOB_INTERRUPTED;
    }
}

int64_t result_retry_delay(const struct result *result, const struct job_limits *limits,
                           int32_t tries)
{
    int64_t delay = limits->retry_delay_ms;

    if (result->stop == STOP_REQUEUE)
        return 0;
    if (result_state(result) == JOB_SUCCEEDED || result->stop == STOP_CANCEL ||
        tries > limits->retries)
        return NO_RETRY;
    for (int32_t try = 1; try < tries && delay > 0 && delay < RETRY_DELAY_CAP_MS; try++)
        delay = delay * 2 < RETRY_DELAY_CAP_MS ? delay * 2 : RETRY_DELAY_CAP_MS;
    return delay;
}

static int64_t or_default(int64_t own, int64_t fallback)
{
    return own == GROUP_DEFAULT ? fallback : own;
}

struct job_limits job_limits_resolve(struct job_limits own, struct job_limits defaults)
{
    return (struct job_limits){
        .timeout_ms = or_default(own.timeout_ms, defaults.timeout_ms),
        .retries = or_default(own.retries, defaults.retries),
        .retry_delay_ms = or_default(own.retry_delay_ms, defaults.retry_delay_ms),
    };
}
