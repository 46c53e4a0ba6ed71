/* The ordeal that strikes at one system call after another. */
#include <sysexits.h>

#include "tests/support/injection.h"
#include "tests/torture/ordeal.h"

#define KILL "signal=KILL"
#define ERROR "error=EIO"

/* The main thread makes a new database, talks to clients and runners, and folds the log into the
 * database at the end. Its calls would hide the store's, so that one starts on a database that is
 * there already. */
static const struct target {
    const char *threads, *call, *fault;
} targets[] = {
    {EVERY_THREAD, "pwrite64", KILL},  {EVERY_THREAD, "pwrite64", ERROR},
    {EVERY_THREAD, "fdatasync", KILL}, {EVERY_THREAD, "fdatasync", ERROR},
    {MAIN_THREAD, "pwrite64", KILL},   {MAIN_THREAD, "pwrite64", ERROR},
    {MAIN_THREAD, "fdatasync", KILL},  {MAIN_THREAD, "fdatasync", ERROR},
    {MAIN_THREAD, "fsync", KILL},      {MAIN_THREAD, "fsync", ERROR},
    {MAIN_THREAD, "write", KILL},      {MAIN_THREAD, "write", ERROR},
    {MAIN_THREAD, "sendmsg", KILL},    {MAIN_THREAD, "unlinkat", KILL},
};

static bool aims_at_store(const struct target *target)
{
    return strcmp(target->threads, EVERY_THREAD) == 0;
}

/* Waits for a client, and stands in a sound daemon once the traced one has ended. */
static void see_through(struct process *client, struct process *traced, bool *is_replaced)
{
    wait_until(!process_is_running(client) || (!*is_replaced && !process_is_running(traced)));
    if (process_is_running(client)) {
        daemon_start(NULL);
        *is_replaced = true;
    }
    sh_finish(client, .status = 0);
}

/* An error may stop a daemon from starting, but never ends one that serves. */
static void check_ending(const struct target *target, const struct process *traced, bool was_asked)
{
    const char *log = file_read(traced->err_path);
    bool is_right = strcmp(target->fault, KILL) == 0
                        ? traced->status == 128 + SIGKILL
                        : traced->status == EX_TEMPFAIL && !strstr(log, "listening on");

    if (!is_right && !(was_asked && traced->status == 0))
        test_fail(HERE, "%s at %s: the daemon exited with %d:\n%s", target->fault, target->call,
                  traced->status, log);
}

/* False if the run made fewer calls than `ordinal`. */
static bool strike(const struct target *target, int ordinal, struct verdict *verdict)
{
    struct workload *workload = workload_plan(1, 4);
    const char *fault = textf("%s:when=%d", target->fault, ordinal);
    bool is_replaced = false;

    if (aims_at_store(target)) {
        daemon_start(NULL);
        daemon_stop();
    }
    struct process *traced = sh_start(injection_command(target->call, fault, target->threads));
    see_through(workload_submit_next(workload), traced, &is_replaced);
    see_through(workload_start_waiter(workload), traced, &is_replaced);
    bool is_asked = process_is_running(traced);
    if (is_asked)
        kill(traced->pid, SIGTERM);
    sh_finish(traced, .status = ANY_STATUS);
    check_ending(target, traced, is_asked);
    if (!is_replaced)
        daemon_start(NULL);
    verdict_add(verdict, workload, POWER_STAYED_ON);
    return traced->status == 128 + SIGKILL || injection_has_struck();
}

static int strike_each(const struct target *target, int stride, struct verdict *verdict)
{
    int strikes = 0;

    for (int ordinal = 1;; ordinal += 1 + (int)test_random(2 * (uint64_t)stride - 1), strikes++) {
        int faults = verdict_faults(verdict);
        bool has_struck = strike(target, ordinal, verdict);

        if (verdict_faults(verdict) > faults)
            print_message("... with %s at %s %d\n", target->fault, target->call, ordinal);
        sandbox_renew();
        if (!has_struck)
            return strikes;
    }
}

struct verdict ordeal_each_call(int stride)
{
    struct verdict verdict = {0};

    for (const struct target *target = targets; target < targets + LENGTH(targets); target++) {
        int strikes = strike_each(target, stride, &verdict);

        print_message("%3d runs with %s at %s of the %s\n", strikes, target->fault, target->call,
                      aims_at_store(target) ? "store" : "main thread");
        assert_true(strikes > 0);
    }
    return verdict;
}
