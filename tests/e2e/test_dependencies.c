/* Jobs that wait for others. */
#include "tests/support/e2e.h"

E2E(a_job_waits_for_all_of_its_dependencies_in_any_group)
{
    daemon_start(TWO_CHILDREN "[group other]\n");
    sh("execctl submit true; execctl submit -g other gate a; execctl submit --after 1,2 true");
    sh("execctl wait 1; execctl run true");
    expect_job(3, "{'state':'queued','after':'1-2','reason':'~2'}");
    gate_open("a");
    sh("execctl wait 3; execctl run --after last true");
}

E2E(one_failed_dependency_of_two_skips_the_job_and_those_behind_it)
{
    daemon_start(TWO_CHILDREN);
    sh("execctl submit true; execctl submit --hold false\n"
       "execctl submit --after 1 --after 2 touch ran; execctl submit --after 3 touch ran\n"
       "execctl submit --after-any 2-4 true; execctl release 2");
    sh("execctl wait 5; execctl submit --after 2 touch ran");
    sh("execctl wait 6", .status = 1);
    expect_states("", "succeeded failed skipped skipped succeeded skipped");
    expect_job(3, "{'attempts':0,'reason':'~2'}");
    sh("ls", .out = "");
}

E2E(a_dependency_that_will_be_retried_has_not_failed_yet)
{
    daemon_start(NULL);
    sh("execctl submit --retries 1 --shell '[ $EXECGROUP_ATTEMPT = 2 ]'");
    sh("execctl run --after 1 true");
}

E2E(retry_revives_skipped_dependents_in_order)
{
    daemon_start(TWO_CHILDREN);
    file_write("step", "echo $1 >>order; [ $1 != test ] || [ -e fixed ]");
    file_write("jobs", requote("{'name':'deploy','argv':['sh','step','deploy'],'after':['test']}\n"
                               "{'name':'test','argv':['sh','step','test'],'after':['build']}\n"
                               "{'name':'build','argv':['sh','step','build']}\n"));
    sh("execctl submit --wait --batch jobs", .status = 1);
    expect_states("", "skipped failed succeeded");
    sh("touch fixed; execctl retry 2; execctl wait 1-3");
    sh("cat order", .out = "build\ntest\ntest\ndeploy\n");
}

E2E(a_retried_job_keeps_its_dependencies)
{
    daemon_start(TWO_CHILDREN);
    sh("execctl submit gate a; execctl submit --after 1 true; execctl cancel 2; execctl retry 2");
    sh("execctl run true");
    expect_job(2, "{'state':'queued','attempts':0,'after':'1'}");
    sh("execctl cancel 1");
    await_job(2, "{'state':'skipped'}");
    sh("execctl retry 2", .status = ANY_STATUS);
    await_job(2, "{'state':'skipped','attempts':0}");
}

E2E(a_dependent_of_two_failures_runs_only_when_both_are_mended)
{
    daemon_start(NULL);
    sh("execctl submit test -e a; execctl submit test -e b");
    sh("execctl run --after 1-2 true", .status = 1);
    sh("execctl wait 1 2 || touch a b; execctl retry 1; execctl wait 1");
    await_job(3, "{'state':'skipped','attempts':0}");
    sh("execctl retry 2; execctl wait 1-3");
}

E2E(a_cycle_rejects_the_file_and_key_order_counts)
{
    static const char *const files[] = {
        "{'name':'a','argv':['true'],'after':['b']}\n{'name':'b','argv':['true'],'after':['a']}",
        "{'argv':['true'],'key':'k','after':['b']}\n{'name':'b','argv':['true'],'key':'k'}",
    };

    daemon_start(NULL);
    for (size_t i = 0; i < LENGTH(files); i++) {
        file_write("jobs", requote(files[i]));
        sh("execctl submit --batch jobs", .status = 65, .err_has = "cycle");
        sh("execctl submit --batch jobs 2>&1 | grep -E 'jobs(:|, line )[12]:'");
    }
    expect_states("", "");
}

E2E(edit_changes_dependencies_but_makes_no_cycle)
{
    daemon_start(NULL);
    sh("execctl submit --hold --key k true; execctl submit --after 1 true\n"
       "execctl submit --key k true");
    sh("execctl edit 1 --after 2", .status = 64, .err_has = "cycle");
    sh("execctl edit 1 --after 3", .status = 64, .err_has = "cycle");
    sh("execctl edit 2 --after ''; execctl wait 2");
}

/* Job 1 waits at a gate, so that cancelling it skips the others rather than run them. */
static void submit_hundred_thousand(const char *awk_after)
{
    daemon_start(ONE_CHILD);
    file_write(
        "make.awk",
        requote(textf("BEGIN { print '{\\'name\\':\\'j1\\',\\'argv\\':[\\'gate\\',\\'a\\']}'\n"
                      "for (i = 2; i <= 100000; i++) printf '{\\'name\\':\\'j%%d\\',"
                      "\\'argv\\':[\\'gate\\',\\'b\\'],\\'after\\':[\\'j%%d\\']}\\n', i, %s }",
                      awk_after)));
    sh("awk -f make.awk | execctl submit --batch -", .out = "1-100000\n");
    gate_await("a", 1);
}

static void skip_and_revive_all(void)
{
    sh("execctl cancel 1; execctl wait 1-100000", .status = 1);
    await_group("default", "{'jobs':{'cancelled':1,'skipped':99999,'queued':0}}");
    sh("execctl retry 1");
    await_group("default", "{'jobs':{'running':1,'skipped':0,'queued':99999}}");
    gate_open("a");
    gate_admit("b", 3);
    sh("execctl wait 1-4");
}

E2E(a_chain_can_be_a_hundred_thousand_deep)
{
    submit_hundred_thousand("i - 1");
    skip_and_revive_all();
}

E2E(a_hundred_thousand_jobs_can_wait_for_one)
{
    submit_hundred_thousand("1");
    skip_and_revive_all();
}

E2E(one_job_can_wait_for_a_hundred_thousand)
{
    daemon_start(ONE_CHILD);
    sh("seq 100000 | execctl submit --hold --each - true");
    sh("execctl submit --after-any 1-100000 true; execctl submit --after 1-100000 true");
    sh("execctl cancel 1-99999");
    await_states("100000-100002", "queued queued skipped");
    sh("execctl release 100000; execctl wait 100001");
}

E2E(cancel_reaches_the_jobs_that_it_frees_on_its_way)
{
    daemon_start(TWO_CHILDREN);
    sh("execctl submit --key k --hold true; seq 5 | execctl submit --key k --each - true");
    sh("execctl cancel -g default");
    sh("execctl list --state cancelled --json | wc -l", .out = "6\n");
}

E2E(a_revived_job_does_not_overlap_its_unique_name)
{
    daemon_start(TWO_CHILDREN);
    sh("execctl submit test -e ready; execctl submit --after 1 --unique u true; execctl wait 1-2",
       .status = 1);
    sh("execctl submit --unique u gate a", .out = "3\n");
    sh("touch ready; execctl retry 1; execctl wait 1");
    expect_job(2, "{'state':'skipped'}");
}

E2E(a_retry_that_would_make_a_cycle_is_refused)
{
    daemon_start(TWO_CHILDREN);
    sh("execctl submit --hold --key k true; execctl submit --key k true; execctl cancel 2");
    sh("execctl edit 1 --after-any 2");
    sh("execctl retry 2", .status = 64, .err_has = "cycle");
}

E2E(a_retry_revives_a_job_that_comes_before_its_dependency)
{
    daemon_start(TWO_CHILDREN);
    file_write("batch",
               "{\"argv\":[\"true\"],\"after\":[\"b\"]}\n{\"argv\":[\"true\"],\"name\":\"b\"}\n");
    sh("execctl submit --hold --batch batch; execctl cancel 1-2");
    sh("execctl retry 1-2; execctl release 1-2; execctl wait 1-2");
}
