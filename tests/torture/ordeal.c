#include "tests/torture/ordeal.h"

#include <inttypes.h>

#include "tests/support/disk.h"

#define START_UP_US 12000
#define JITTER_US 2000
#define IDLE_MS 100

static const char *daemon_command(const struct ordeal *ordeal)
{
    return ordeal->daemon ? ordeal->daemon : "exec execgroupd";
}

/* Counted in jobs rather than time, so that blows fall among the work on any machine. */
static void await_random_moment(const struct ordeal *ordeal)
{
    int64_t seen = workload_progress(), seen_at_ms = process_now();
    int64_t target = seen + (int64_t)test_random(5 * (uint64_t)ordeal->jobs_per_blow / 2);

    while (seen < target && process_now() - seen_at_ms < IDLE_MS) {
        int64_t progress = workload_progress();

        seen_at_ms = progress > seen ? process_now() : seen_at_ms;
        seen = progress;
        usleep(500);
    }
    usleep(test_random(JITTER_US));
}

static void sabotage(const struct ordeal *ordeal)
{
    if (ordeal->sabotage)
        sh(ordeal->sabotage);
}

/* Jobs that never finish are for the verdict to count. */
static void await_end(const struct workload *workload)
{
    struct process *waiter = workload_start_waiter(workload);

    for (int64_t seen = -1; seen < workload_progress();) {
        seen = workload_progress();
        if (process_wait(waiter, PATIENCE_MS))
            return;
    }
}

static struct verdict conclude(const struct workload *workload, enum hardship hardship)
{
    struct verdict verdict = {0};

    print_message("%" PRId64 " attempts ran before the last blow\n", workload_progress());
    daemon_start(NULL);
    await_end(workload);
    verdict_add(&verdict, workload, hardship);
    return verdict;
}

static void kill_while_starting(const struct ordeal *ordeal)
{
    struct process *daemon =
        sh_start(textf("exec >>$SANDBOX/daemon.log 2>&1; %s", daemon_command(ordeal)));

    usleep(test_random(START_UP_US));
    process_signal(daemon, SIGKILL);
    sh_finish(daemon, .status = 128 + SIGKILL);
}

static void kill_while_working(const struct ordeal *ordeal)
{
    daemon_start_as(daemon_command(ordeal));
    await_random_moment(ordeal);
    daemon_kill();
}

struct verdict ordeal_kills(struct ordeal ordeal)
{
    struct workload *workload = workload_plan(ordeal.blows, ordeal.jobs_per_blow);

    workload_start_listener();
    workload_start_suspender();
    for (int blow = 0; blow < ordeal.blows; blow++) {
        workload_submit_next(workload);
        if (test_random(5) == 0)
            kill_while_starting(&ordeal);
        else
            kill_while_working(&ordeal);
        sabotage(&ordeal);
        /* Jobs get the time to end, and runners to leave, with no daemon there. */
        if (test_random(4) == 0)
            usleep(test_random(30000));
    }
    print_message("%d kills; ", ordeal.blows);
    return conclude(workload, POWER_STAYED_ON);
}

struct verdict ordeal_power_cuts(struct ordeal ordeal)
{
    const int portions_per_blow = 4;
    struct workload *workload =
        workload_plan(ordeal.blows * portions_per_blow, ordeal.jobs_per_blow / portions_per_blow);

    disk_mount_image();
    for (int blow = 0; blow < ordeal.blows; blow++) {
        daemon_start_as(daemon_command(&ordeal));
        workload_start_listener();
        workload_resubmit(workload);
        for (int portion = 1; portion < portions_per_blow; portion++)
            workload_submit_next(workload);
        wait_until(workload_first_id(workload->submitted - 1));
        await_random_moment(&(struct ordeal){.jobs_per_blow = ordeal.jobs_per_blow / 2});
        /* This one races the cut. */
        workload_submit_next(workload);
        usleep(test_random(4 * (uint64_t)JITTER_US));
        disk_cut_power();
        sabotage(&ordeal);
    }
    workload_resubmit(workload);
    print_message("%d power cuts; ", ordeal.blows);
    return conclude(workload, POWER_WAS_CUT);
}
