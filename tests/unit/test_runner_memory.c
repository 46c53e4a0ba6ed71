/* What a runner measures of a job's memory, and how the kernel is to rank the job. */
#include <signal.h>

#include "tests/support/runner_rig.h"

/* The job has `count` processes arrive at gate `a`, and stays there until it was measured. */
static int64_t peak_mib(const char *script, int count)
{
    struct probe *probe = rig_open();
    pid_t runner = rig_runner_pid(probe);
    const char *wakes = textf("awk '/^voluntary_ctxt/ { print $2 }' /proc/%d/status", runner);

    rig_start(probe, .script = script);
    gate_await("a", count);
    sh_until(textf("[ $(%s) -ge $((3 + %s)) ]", wakes, sh(wakes)->out));
    gate_open("a");
    return rig_finish(probe)->peak_memory_kb >> 10;
}

RIG_TEST(the_peak_is_that_of_all_processes_together)
{
    assert_in_range(
        peak_mib("hold() { dd if=/dev/zero bs=100M count=1 | { head -c 1; gate a; }; }\n"
                 "hold & hold & (hold &); hold; wait",
                 4),
        400, 420);
}

RIG_TEST(memory_that_processes_share_counts_once)
{
    assert_in_range(peak_mib("x=$(printf %020000000d 0)\n"
                             "for i in $(seq 16); do (gate a; :) & done; wait",
                             16),
                    19, 120);
}

RIG_TEST(the_page_cache_does_not_count)
{
    assert_in_range(peak_mib("head -c 100M /dev/zero >$SANDBOX/file; gate a", 1), 0, 50);
}

RIG_TEST(the_kernel_takes_a_job_before_its_runner)
{
    const char *own = file_read("/proc/self/oom_score_adj");
    struct probe *probe = rig_open();
    pid_t runner = rig_runner_pid(probe);

    rig_start(probe, .script = "exec gate a");
    pid_t job = gate_await("a", 1);
    sh_until(textf("cat /proc/%d/oom_score_adj", runner), .out = own);
    sh(textf("s=$(cat /proc/%d/oom_score_adj); [ $s = 1000 -o $s = $((500 + %s)) ]", job, own));
    kill(job, SIGKILL);
    assert_int_equal(rig_finish(probe)->signal, SIGKILL);
    assert_int_equal(probe->result.memory_kill, 0);
}

RIG_TEST(without_the_controller_memory_is_only_booked)
{
    struct probe *probe = rig_open();

    assert_false(rig.port.memory_limits.is_on || rig.port.core_limits.is_on);
    assert_non_null(strstr(rig.port.memory_limits.obstacle, "delegated"));
    rig_run(probe, .script = "dd if=/dev/zero of=/dev/null bs=100M count=4",
            .launch = {.memory_bytes = 1 << 20, .cores = 2});
    assert_int_equal(probe->result.exit_code, 0);
}
