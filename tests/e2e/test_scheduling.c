/* Which job starts next: priorities, slots, the daemon's cap, times, and the reasons given. */
#include "tests/support/e2e.h"

#define NOTE "sh -c 'echo $EXECGROUP_JOB_ID >>order'"

E2E(higher_priority_goes_first_then_lower_id)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit gate a");
    gate_await("a", 1);
    sh("for p in -1 0 5 0 0; do execctl submit --priority $p " NOTE "; done");
    sh("execctl edit 6 --priority 9");
    gate_open("a");
    sh("execctl wait --all; xargs <order", .out = "6 4 3 5 2\n");
}

E2E(an_urgent_job_overtakes_a_long_queue)
{
    daemon_start(ONE_CHILD);
    sh("seq 20000 | execctl submit --each - gate a");
    gate_await("a", 1);
    sh("execctl submit --priority 1 true; execctl edit 15000 --priority 2");
    gate_admit("a", 2);
    sh("execctl wait 15000 20001");
}

E2E(edit_changes_only_queued_jobs)
{
    daemon_start(ONE_CHILD "[group other]\n");
    sh("execctl submit gate a; execctl submit --delay 1h printenv EXECGROUP_GROUP");
    gate_await("a", 1);
    sh("execctl edit 1 -g other", .status = ANY_STATUS);
    expect_job(1, "{'group':'default'}");
    sh("execctl edit 2 -g other --timeout 1m --retries 2");
    expect_job(2, "{'group':'other','state':'queued','timeout_ms':60000,'retries':2}");
    sh("execctl edit 2 --delay 0 >/dev/null; execctl logs -f 2", .out = "other\n");
}

E2E(a_big_job_takes_several_children_and_does_not_starve)
{
    daemon_start("[group default]\nchildren = 3\n");
    sh("execctl submit gate small; execctl submit --slots 3 gate big; execctl submit true");
    gate_await("small", 1);
    expect_states("", "running queued queued");
    expect_job(2, "{'reason':'~3'}");
    gate_open("small");
    gate_await("big", 1);
    expect_group("default", "{'children':[{'job':2},{'job':2},{'job':2}],'jobs':{'queued':1}}");
    gate_open("big");
    sh("execctl wait 1-3");
}

E2E(slots_that_can_never_fit_are_refused)
{
    daemon_start(TWO_CHILDREN "[group strict]\nchildren = 4\nchooser = round-robin\n");
    sh("execctl submit --slots 3 true", .status = 64, .err_has = "slots");
    sh("execctl submit --slots 2 -g strict true", .status = 64, .err_has = "next-idle");
    sh("execctl submit --slots 2 --hold true", .out = "1\n");
    sh("execctl edit 1 --slots 3", .status = 64);
}

E2E(a_job_that_no_longer_fits_holds_up_no_others)
{
    daemon_start(NULL);
    sh("execctl group add g --children 2; execctl submit -g g --slots 2 --hold true");
    sh("execctl group set g --children 1", .status = ANY_STATUS);
    sh("execctl release 1; execctl run -g g true; execctl shutdown g --wait");
}

E2E(max_running_caps_all_groups_together_and_takes_them_in_turn)
{
    daemon_start("[daemon]\nmax_running = 1\n[group a]\nchildren = 4\n[group b]\nchildren = 4\n");
    file_write("job", "mkdir lock && printf $EXECGROUP_GROUP >>order && rmdir lock");
    sh("execctl submit gate first");
    gate_await("first", 1);
    sh("for g in a b; do seq 4 | execctl submit -g $g --each - sh job; done");
    expect_job(2, "{'state':'queued','reason':'~max_running'}");
    gate_open("first");
    sh("execctl wait --all; grep -xE 'abababab|babababa' order");
}

E2E(raising_max_running_starts_jobs_at_once)
{
    daemon_start(TWO_CHILDREN "[daemon]\nmax_running = 1\n");
    sh("seq 2 | execctl submit --each - gate a");
    gate_await("a", 1);
    daemon_configure(TWO_CHILDREN);
    sh("execctl reload");
    gate_await("a", 2);
}

E2E(a_job_never_starts_before_its_time)
{
    daemon_start(NULL);
    sh("execctl submit --delay 1h true; execctl run --delay 200ms true");
    const json_t *job = job_show(2);
    assert_true(number_at(job, "started_at_ms") - number_at(job, "submitted_at_ms") >= 199);

    int64_t second = clock_wall_ms() / 1000 + 1;
    sh(textf("execctl run --at $(date -Is -d @%lld) true", (long long)second));
    assert_true(number_at(job_show(3), "started_at_ms") >= second * 1000);
    expect_job(1, "{'state':'queued'}");
}

E2E(times_are_read_in_the_submitters_zone)
{
    daemon_start(NULL);
    sh("execctl submit --at '2090-01-31 22:00' true\n"
       "TZ=EAST-2 execctl submit --at '2090-01-31 22:00' true\n"
       "execctl submit --at 2090-01-31T22:00:00-01:30 true\n"
       "execctl submit --at $(date -d '5 minutes ago' +%H:%M) true");
    expect_job(1, "{'reason':'~22:00'}");
    expect_job(2, "{'reason':'~20:00'}");
    expect_job(3, "{'reason':'~23:30'}");
    sh("execctl run true");
    expect_job(4, "{'state':'queued'}");
}

E2E(a_held_job_waits_for_its_release)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit gate a; execctl submit true; execctl hold 2");
    gate_open("a");
    sh("execctl run true");
    expect_job(2, "{'state':'queued','held':true}");
    sh("execctl release 2; execctl wait 2");
}

E2E(every_queued_job_says_exactly_why)
{
    static const char *const cases[][2] = {
        {"--after 1", "dependency 1"},
        {"--key web", "web"},
        {"--key web", "job "},
        {"--at 2090-01-31T22:00:00Z", "2090-01-31"},
        {"--hold", "held"},
        {"-g paused", "paused"},
        {"", "child"},
        {"", "1 "},
        {"", "2 "},
    };

    daemon_start(ONE_CHILD "[group paused]\n");
    sh("execctl pause paused; execctl submit --key web gate a");
    gate_await("a", 1);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        int id = (int)sh_number(textf("execctl submit %s true", cases[i][0]));
        const char *pattern = textf("{'state':'queued','reason':'~%s'}", cases[i][1]);

        expect_job(id, pattern);
        sh(textf("execctl list --json %d", id), .json = pattern);
        sh(textf("execctl show %d", id), .out_has = cases[i][1]);
        sh(textf("execctl list %d", id), .out_has = cases[i][1]);
    }
}
