#include "runner/program/job_cgroup.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/files.h"
#include "common/memory.h"
#include "runner/cgroup.h"
#include "runner/protocol/messages.h"

#define CORE_WEIGHT 100 /* what a new cgroup has */
#define WEIGHT_MAX 10000
#define NICE_STEP 1.25 /* as in the kernel's scheduler */
/* What earlier jobs may have left charged to a cgroup that is used again, such as files in
 * /dev/shm. */
#define LEFTOVER_BYTES(limit) MIN((limit) / 32, 4 << 20)

struct limits {
    int64_t weight, memory; /* no limit on memory is 0 */
};

struct place {
    int cgroup, cpu_file;
    struct limits limits;
    int64_t counted_cpu_us, counted_kills;
};

static struct place shared = {.cgroup = -1, .cpu_file = -1};
static struct place separate = {.cgroup = -1, .cpu_file = -1};
static struct place *current = &shared;
static int unit = -1, own_nice;
static char *separate_name;
static bool controls_memory, controls_cpu, is_frozen;
static int64_t uncounted_limit;

static struct place place_in(int cgroup)
{
    return (struct place){cgroup, cgroup_open_cpu(cgroup), .limits.weight = CORE_WEIGHT};
}

void job_cgroup_prepare(const char *runner_name)
{
    if (fcntl(RUNNER_FD_CGROUP, F_GETFD) < 0 || !cgroup_join(RUNNER_FD_CGROUP))
        return;
    shared = place_in(RUNNER_FD_CGROUP);
    unit = folder_open(shared.cgroup, "..");
    separate_name = xformat(JOB_CGROUP, runner_name);
    controls_memory = cgroup_get(shared.cgroup, "memory.max", "") >= 0;
    controls_cpu = cgroup_get(shared.cgroup, "cpu.weight", "") >= 0;
    own_nice = getpriority(PRIO_PROCESS, 0);
    job_cgroup_take_cpu_us();
}

/* Niceness counts only within a cgroup, so between jobs the weight must stand for it. */
static int64_t choose_weight(int64_t cores, int nice)
{
    double weight = CORE_WEIGHT * (double)MAX(cores, 1);

    for (int step = own_nice; step < nice; step++)
        weight /= NICE_STEP;
    for (int step = own_nice; step > nice; step--)
        weight *= NICE_STEP;
    return (int64_t)MAX(MIN(weight, WEIGHT_MAX), 1);
}

static bool set_memory_limit(int cgroup, int64_t bytes)
{
    cgroup_set(cgroup, "memory.swap.max", 0); /* missing where swap is not counted */
    return cgroup_set(cgroup, "memory.oom.group", 1) && cgroup_set(cgroup, "memory.max", bytes);
}

static void remove_separate(void)
{
    cleanup_close(&separate.cgroup);
    cleanup_close(&separate.cpu_file);
    unlinkat(unit, separate_name, AT_REMOVEDIR);
}

static bool can_reuse_separate(int64_t memory)
{
    int64_t charged = cgroup_get(separate.cgroup, "memory.current", "");

    return charged >= 0 && (memory ? charged <= LEFTOVER_BYTES(memory) : !separate.limits.memory);
}

static struct place *choose_place(struct limits limits)
{
    if (!limits.memory && limits.weight >= CORE_WEIGHT)
        return &shared;
    if (!can_reuse_separate(limits.memory)) {
        remove_separate();
        separate = place_in(cgroup_make(unit, separate_name));
    }
    return separate.cgroup >= 0 ? &separate : &shared;
}

static void set_limits(struct limits limits)
{
    uncounted_limit = 0;
    if (limits.weight != current->limits.weight)
        cgroup_set(current->cgroup, "cpu.weight", limits.weight);
    current->limits.weight = limits.weight;
    if (limits.memory == current->limits.memory)
        return;
    if (current == &separate && set_memory_limit(separate.cgroup, limits.memory))
        separate.limits.memory = limits.memory;
    else
        uncounted_limit = limits.memory;
}

int job_cgroup_begin(const struct launch *launch, int nice)
{
    const struct limits limits = {
        .weight = controls_cpu ? choose_weight(launch->cores, nice) : CORE_WEIGHT,
        .memory = controls_memory ? launch->memory_bytes : 0,
    };

    current = choose_place(limits);
    set_limits(limits);
    return current == &separate ? separate.cgroup : -1;
}

void job_cgroup_end(bool has_succeeded)
{
    job_cgroup_thaw();
    if (current == &separate && !has_succeeded)
        remove_separate();
    current = &shared;
}

int job_cgroup(void)
{
    return current->cgroup;
}

/* The runner leaves a cgroup that it shares for as long as that is frozen. */
bool job_cgroup_freeze(void)
{
    if (current == &shared && !cgroup_join_daemon(unit))
        return false;
    is_frozen = cgroup_freeze(current->cgroup, true);
    if (!is_frozen)
        cgroup_join(shared.cgroup);
    return is_frozen;
}

bool job_cgroup_thaw(void)
{
    if (!is_frozen)
        return false;
    is_frozen = false;
    if (cgroup_freeze(current->cgroup, false) && current == &shared)
        cgroup_join(shared.cgroup);
    return true;
}

int64_t job_cgroup_renew_limits(void)
{
    const struct limits *limits = &current->limits;

    if (limits->weight != CORE_WEIGHT &&
        cgroup_get(current->cgroup, "cpu.weight", "") != limits->weight)
        cgroup_set(current->cgroup, "cpu.weight", limits->weight);
    if (limits->memory && cgroup_get(current->cgroup, "memory.oom.group", "") != 1) {
        uncounted_limit = limits->memory;
        set_memory_limit(current->cgroup, limits->memory);
    }
    return uncounted_limit;
}

bool job_cgroup_counts_memory_kills(void)
{
    return controls_memory;
}

bool job_cgroup_take_memory_kills(void)
{
    int64_t before = current->counted_kills;

    current->counted_kills = cgroup_get(current->cgroup, "memory.events", "oom_kill ");
    /* The count starts anew when the limits are lost. */
    return current->counted_kills > 0 && current->counted_kills != before;
}

int64_t job_cgroup_outgrown_limit(void)
{
    return cgroup_get(current->cgroup, "memory.events", "oom ") > 0 ? current->limits.memory : 0;
}

int64_t usage_cpu_us(const struct rusage *usage)
{
    return ((int64_t)usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * 1000000 +
           usage->ru_utime.tv_usec + usage->ru_stime.tv_usec;
}

int64_t job_cgroup_take_cpu_us(void)
{
    int64_t total_us = cgroup_cpu_us(current->cpu_file), before_us = current->counted_cpu_us;
    struct rusage own = {0};

    if (total_us < 0 || (current == &shared && getrusage(RUSAGE_SELF, &own) < 0))
        return 0;
    current->counted_cpu_us = total_us - usage_cpu_us(&own);
    return current->counted_cpu_us - before_us;
}
