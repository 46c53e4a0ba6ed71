/* Random jobs that book resources, against the real scheduler and store. The test keeps its own
 * books: nothing is overbooked, nothing starves, and nothing delays the first job. */
#include <inttypes.h>
#include <sys/param.h>

#include "scheduler/status.h"
#include "tests/support/simulated_client.h"
#include "tests/support/test.h"

enum {
    RUNS = 12,
    JOBS = 250,
    GPUS = 2,
    LONGEST_MS = 400,
    WORKER_EXIT_MS = 7,
};

/* The first two are the children of each group. */
enum {
    CORES = 2,
    MEMORY,
    LICENCES,
    THINGS
};

static const int64_t limits[THINGS] = {3, 6, 8, 16, 2};
static const char *const groups[] = {"default", "other"};
#define MACHINE "cores=8 memory=16G 'gpus=0 1' resources=licence=2"

struct load {
    int64_t things[THINGS], gpu_parts[GPUS];
};

static struct test_job {
    struct load asked, load; /* the second has its GPUs once it has started */
    int64_t gpu_parts, lasts_ms, timeout_ms;
    int64_t started_at_ms, promised_ms;
} jobs[JOBS + 1];

static int64_t count, passes, promises, offers_taken, workers_reused, workers_ended;
static bool has_workers;

static int64_t between(int64_t least, int64_t most)
{
    return least + (int64_t)test_random((uint64_t)(most - least + 1));
}

static void submit(uint32_t uid, bool is_quick)
{
    static const int64_t gpu_parts[] = {0, 0, 0, 0, 0, 500, 500, 1000, 2000};
    struct test_job *job = &jobs[++count];
    int64_t group = is_quick && count % 100 < 70 ? 0 : between(0, 1), *things = job->load.things;

    *job =
        (struct test_job){.lasts_ms = between(1, is_quick ? 3 : LONGEST_MS), .promised_ms = NEVER};
    job->timeout_ms = between(0, 5) ? job->lasts_ms + between(0, 50) : 0;
    job->gpu_parts = is_quick && !has_workers ? 0 : gpu_parts[test_random(LENGTH(gpu_parts))];
    things[group] = is_quick || between(0, 9) ? 1 : 2;
    things[CORES] = between(0, is_quick ? 30 : 6) ? between(1, 2) : between(5, 8);
    things[MEMORY] = between(0, 2) ? 0 : between(1, is_quick ? 6 : 12);
    things[LICENCES] = between(0, 7) ? 0 : between(1, 2);
    if (has_workers && count > 1 && between(0, is_quick ? 15 : 3)) {
        *job = (struct test_job){
            .load = job[-1].asked, .gpu_parts = job[-1].gpu_parts, .lasts_ms = job->lasts_ms};
        group = things[0] == 0;
    }
    job->asked = job->load;
    AUTO_FREE char *options =
        xformat("group=%s slots=%" PRId64 " cores=%" PRId64 " memory=%" PRId64
                "G use=licence=%" PRId64 " gpus=%g timeout_ms=%" PRId64 "%s",
                groups[group], things[group], things[CORES], things[MEMORY], things[LICENCES],
                (double)job->gpu_parts / GPU_PARTS, job->timeout_ms,
                has_workers && between(0, is_quick ? 30 : 5) ? " worker=1 item=a" : "");

    assert_int_equal(simulation_submit(uid, options), count);
}

/* Of the idle workers, and the running jobs that their time limits let run past `at_ms`. */
static struct load load_after(int64_t at_ms)
{
    struct load sum = {0};

    ARRAY_FOREACH(runner, simulation.runners) {
        const struct test_job *job = &jobs[(*runner)->ticket.id];

        bool is_busy = (*runner)->is_busy;

        if (is_busy ? job->timeout_ms && job->started_at_ms + job->timeout_ms <= at_ms
                    : !(*runner)->worker)
            continue;
        for (int thing = 0; thing < THINGS; thing++)
            sum.things[thing] +=
                MIN(job->load.things[thing], is_busy || thing >= CORES ? NEVER : 1);
        for (int gpu = 0; gpu < GPUS; gpu++)
            sum.gpu_parts[gpu] += job->load.gpu_parts[gpu];
    }
    return sum;
}

static bool fits_beside(const struct test_job *job, struct load load)
{
    int64_t each = MIN(job->gpu_parts, GPU_PARTS), placed = 0;

    for (int thing = 0; thing < THINGS; thing++)
        if (load.things[thing] + job->load.things[thing] > limits[thing])
            return false;
    for (int gpu = 0; gpu < GPUS; gpu++) {
        assert_in_range(load.gpu_parts[gpu], 0, GPU_PARTS);
        placed += load.gpu_parts[gpu] + each <= GPU_PARTS ? each : 0;
    }
    return placed >= job->gpu_parts;
}

static int64_t oldest_queued(void)
{
    for (int64_t id = 1; id <= count; id++)
        if (!jobs[id].started_at_ms)
            return id;
    return 0;
}

static void note_starts(void)
{
    ARRAY_FOREACH(ticket, simulation.started) {
        struct test_job *job = &jobs[ticket->id];
        int64_t parts = 0;

        assert_int_equal(job->started_at_ms, 0);
        job->started_at_ms = simulation.wall_ms;
        passes += oldest_queued() && oldest_queued() < ticket->id;
        for (int gpu = 0; job->gpu_parts && gpu < GPUS; gpu++)
            if (strchr(status_running_job(&simulation.scheduler, 0, ticket->id)->devices.data,
                       '0' + gpu))
                parts += job->load.gpu_parts[gpu] = MIN(job->gpu_parts, GPU_PARTS);
        assert_int_equal(parts, job->gpu_parts);
    }
    simulation.started.count = 0;
    assert_true(fits_beside(&(struct test_job){0}, load_after(0)));
}

/* With one user the oldest job is the first, so the time limits of running jobs bound its start. */
static void check_first_job(void)
{
    int64_t id = oldest_queued(), now = simulation.wall_ms, before = jobs[id].promised_ms;

    for (int64_t at = now; id && at < MIN(before, now + 2 * (int64_t)LONGEST_MS); at++)
        if (fits_beside(&jobs[id], load_after(at)))
            before = jobs[id].promised_ms = at, promises++;
    /* A prefetched job may wait until its window is withdrawn. */
    if (id && now - PREFETCH_STALL_MS > jobs[id].promised_ms)
        test_fail(HERE, "job %" PRId64 " was due %" PRId64 " ms ago", id,
                  now - jobs[id].promised_ms);
}

static bool end_due_jobs(void)
{
    bool any_ran = false;

    for (size_t i = 0; i < simulation.runners.count; i++) {
        struct runner *runner = simulation.runners.items[i];
        const struct test_job *job = &jobs[runner->ticket.id];

        any_ran |= runner->is_busy;
        if (runner->is_busy && simulation.wall_ms >= job->started_at_ms + job->lasts_ms)
            simulation_end_attempt(runner, 0);
        note_starts();
    }
    return any_ran;
}

static void boot(void)
{
    count = 0;
    simulation_start(NULL, MACHINE);
    simulation.worker_exit_ms = WORKER_EXIT_MS;
    simulation_group("default", "children=3 kill_grace=0");
    simulation_group("other", "children=6 kill_grace=0");
}

static void run_jobs(uint32_t users, bool are_quick)
{
    int64_t idle_ms = 0;

    for (boot(); count < JOBS || oldest_queued(); simulation_pass_time(1)) {
        for (int64_t more = are_quick ? between(0, 5) : !between(0, 40); more > 0 && count < JOBS;
             more--) {
            submit(1000 + (uint32_t)test_random(users), are_quick && between(0, 60));
            note_starts();
        }
        idle_ms = end_due_jobs() || !oldest_queued() ? 0 : idle_ms + 1;
        assert_in_range(idle_ms, 0, PREFETCH_STALL_MS + 1 + has_workers * 2 * WORKER_EXIT_MS);
        if (!between(0, are_quick ? 200 : 3000))
            simulation_crash(false);
        simulation_settle();
        note_starts();
        if (users == 1 && !has_workers)
            check_first_job();
    }
    offers_taken += simulation.offers_taken;
    workers_reused += simulation.workers_reused;
    workers_ended += simulation.workers_ended;
    simulation_stop();
}

TEST(nothing_is_overbooked_and_backfill_never_delays_the_first_job)
{
    for (int run = 0; run < RUNS; run++)
        run_jobs(run % 4 ? 1 : 3, run % 3 == 0);
    assert_in_range(passes, RUNS * 10, NEVER);
    assert_in_range(offers_taken, RUNS, NEVER);
    assert_in_range(promises, RUNS * 10, NEVER);
}

/* Workers stay for 30 s by themselves, and the machine must never be idle for so long. */
TEST(idle_workers_are_booked_and_make_way)
{
    has_workers = true;
    for (int run = 0; run < RUNS / 2; run++)
        run_jobs(run % 3 ? 1 : 3, run % 2);
    has_workers = false;
    assert_in_range(workers_reused, RUNS * 10, NEVER);
    assert_in_range(workers_ended, RUNS * 10, NEVER);
}

/* Narrow jobs of another user keep coming, so the machine is never idle by itself. */
TEST(a_wide_job_does_not_starve)
{
    for (int has_limit = 0; has_limit < 2; has_limit++) {
        int64_t wide = 0;

        for (boot(); !wide || !jobs[wide].started_at_ms; simulation_pass_time(10)) {
            bool is_wide = count == 20;
            struct test_job *job = &jobs[++count];
            AUTO_FREE char *options =
                xformat("group=other cores=%d timeout_ms=%d", is_wide ? 8 : 1, has_limit * 200);

            assert_in_range(count, 1, 80);
            *job = (struct test_job){.lasts_ms = between(100, 200)};
            wide = is_wide ? count : wide;
            simulation_submit(is_wide ? 1001 : 1000, options);
            note_starts();
            end_due_jobs();
            simulation_settle();
            note_starts();
        }
        simulation_stop();
    }
}
