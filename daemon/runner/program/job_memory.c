#include "runner/program/job_memory.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/memory.h"
#include "runner/program/descendants.h"
#include "runner/program/job_cgroup.h"

#define SHORTEST_PAUSE_MS 25
#define LONGEST_PAUSE_MS 2000
#define PAUSES_PER_AGE 8
#define PAUSE_PER_COST 50 /* so measuring takes at most 2% of a core */
#define KILL_TO_END_MS 10000
#define OOM_SCORE_MAX 1000
#define OOM_SCORE_RAISE 500 /* as if the job had half of all memory more than it does */

static int score_file = -1;
static char own_score[24], job_score[24];

void job_memory_prepare(void)
{
    score_file = open("/proc/self/oom_score_adj", O_RDWR | O_CLOEXEC);
    if (pread(score_file, own_score, sizeof(own_score) - 1, 0) > 0)
        snprintf(job_score, sizeof(job_score), "%ld",
                 MIN(strtol(own_score, NULL, 10) + OOM_SCORE_RAISE, OOM_SCORE_MAX));
}

/* Inheriting the score is far cheaper than opening a new process's folder in /proc. */
void job_memory_mark_children(bool is_on)
{
    const char *score = is_on ? job_score : own_score;
    int error = errno;

    (void)!pwrite(score_file, score, strlen(score), 0);
    errno = error;
}

/* Anonymous and shared memory, and no page cache. -1 if the file cannot be read. */
static int64_t read_kb(pid_t pid, const char *file, const char *anonymous, const char *shared)
{
    AUTO_FREE char *path = xformat("/proc/%d/%s", pid, file);
    AUTO_BYTES struct bytes text = {0};

    if (!file_read_all(AT_FDCWD, path, &text))
        return -1;
    return MAX(lines_number(bytes_text(&text), anonymous), 0) +
           MAX(lines_number(bytes_text(&text), shared), 0);
}

static int64_t resident_kb(pid_t pid)
{
    int64_t kb = read_kb(pid, "status", "RssAnon:", "RssShmem:");

    return MAX(kb, 0);
}

/* Pages that processes share count in part for each. This walks the page tables. */
static int64_t proportional_kb(pid_t pid)
{
    int64_t kb = read_kb(pid, "smaps_rollup", "Pss_Anon:", "Pss_Shmem:");

    return kb >= 0 ? kb : resident_kb(pid);
}

static int64_t add_up(const struct pids *pids, int64_t (*measure)(pid_t pid))
{
    int64_t sum = 0;

    ARRAY_FOREACH(pid, pids->all)
        sum += measure(*pid);
    return sum;
}

/* Exact only above `known_kb`; below it, it may be too high. */
static int64_t measure_kb(int64_t known_kb)
{
    struct pids pids = descendants_list();
    int64_t kb = add_up(&pids, resident_kb);

    if (kb > known_kb && pids.all.count > 1)
        kb = add_up(&pids, proportional_kb);
    free(pids.all.items);
    return kb;
}

static int64_t count_machine_kills(void)
{
    AUTO_BYTES struct bytes text = {0};

    file_read_all(AT_FDCWD, "/proc/vmstat", &text);
    return lines_number(bytes_text(&text), "oom_kill ");
}

static void note_machine_kills(struct memory_watch *watch)
{
    int64_t kills = count_machine_kills();

    if (watch->has_measured && kills > watch->machine_kills)
        watch->last_kill_at_ms = clock_steady_ms();
    watch->machine_kills = kills;
}

static int64_t own_cpu_us(void)
{
    struct rusage own = {0};

    getrusage(RUSAGE_SELF, &own);
    return usage_cpu_us(&own);
}

static void plan_next(struct memory_watch *watch, int64_t cost_us)
{
    int64_t now_ms = clock_steady_ms();
    int64_t pause_ms = MIN((now_ms - watch->began_at_ms) / PAUSES_PER_AGE, LONGEST_PAUSE_MS);

    pause_ms = MAX(pause_ms, cost_us * PAUSE_PER_COST / 1000);
    watch->due_at_ms = now_ms + MAX(pause_ms, SHORTEST_PAUSE_MS);
    watch->has_measured = true;
}

struct memory_watch job_memory_watch(int64_t now_ms)
{
    return (struct memory_watch){.began_at_ms = now_ms, .due_at_ms = now_ms + SHORTEST_PAUSE_MS};
}

/* A kill takes two measures, as shared pages count too much if a process exits during one. */
bool job_memory_measure(struct memory_watch *watch, struct result *result)
{
    int64_t before_us = own_cpu_us(), limit = job_cgroup_renew_limits(), limit_kb = limit / 1024;
    int64_t kb = measure_kb(limit ? MIN(result->peak_memory_kb, limit_kb) : result->peak_memory_kb);

    result->peak_memory_kb = MAX(result->peak_memory_kb, kb);
    if (!job_cgroup_counts_memory_kills())
        note_machine_kills(watch);
    plan_next(watch, own_cpu_us() - before_us);
    if (!limit || kb <= limit_kb || measure_kb(limit_kb) <= limit_kb)
        return true;
    result->memory_kill = limit;
    return false;
}

/* The machine's count names no victim, so it must have risen just before the job died that way. */
static bool seems_killed_for_memory(struct memory_watch *watch, const struct result *result)
{
    if (result->signal != SIGKILL && result->exit_code != 128 + SIGKILL)
        return false;
    note_machine_kills(watch);
    return watch->last_kill_at_ms && clock_steady_ms() - watch->last_kill_at_ms < KILL_TO_END_MS;
}

static int64_t find_memory_kill(struct memory_watch *watch, const struct result *result)
{
    if (!job_cgroup_counts_memory_kills())
        return seems_killed_for_memory(watch, result) ? MEMORY_SHORTAGE : 0;
    if (!job_cgroup_take_memory_kills())
        return 0;
    int64_t limit = job_cgroup_outgrown_limit();
    if (limit)
        return limit;
    return result->exit_code != 0 ? MEMORY_SHORTAGE : 0;
}

/* A job that outgrew its limit has failed, even if its main process had exited well before. */
void job_memory_explain(struct memory_watch *watch, struct result *result)
{
    if (!result->memory_kill && (watch->has_measured || result->exit_code != 0))
        result->memory_kill = find_memory_kill(watch, result);
    if (result->memory_kill <= 0)
        return;
    result->peak_memory_kb = MAX(result->peak_memory_kb, result->memory_kill / 1024);
    if (result->exit_code == 0) {
        result->exit_code = -1;
        result->signal = SIGKILL;
    }
}
