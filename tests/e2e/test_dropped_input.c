/* execctl does all that it was asked, or says what it cannot do. */
#include "tests/support/e2e.h"

E2E(waiting_for_a_label_that_no_job_has_is_an_error)
{
    daemon_start("[group other]\n");
    sh("execctl wait --all; execctl wait -g other; execctl run --label nightly true");
    sh("execctl wait --label nightyl", .status = 66, .err_has = "label 'nightyl'");
    sh("execctl wait --label nightyl --unfinished --json", .status = 66, .out = "");
    sh("execctl wait --label nightyl -g default", .status = 66);
    sh("execctl wait --label nightyl --state running", .status = 66);
    sh("execctl wait --label nightly; execctl wait --label nightly --unfinished\n"
       "execctl wait --label nightly -g other; execctl wait --label nightly --state running");
}

E2E(so_is_asking_for_its_logs)
{
    daemon_start(NULL);
    sh("execctl run --label nightly --name first true");
    sh("execctl logs --label nightyl", .status = 66, .err_has = "label 'nightyl'");
    sh("execctl logs -f --name frist --state running", .status = 66, .err_has = "name 'frist'");
    sh("execctl logs --label nightly --state failed; execctl logs -f --name first");
}

E2E(a_second_file_name_or_filter_is_refused_not_dropped)
{
    static const char *const commands[] = {
        "submit -I a -I b --each a true", "submit --batch a --batch b",
        "submit --key a --key b true",    "run --unique a --unique b true",
        "wait --label a --label b",       "cancel -g default --group other",
        "events -g default -g other",     "list --user root --user all",
    };

    daemon_start("[group other]\n");
    sh("seq 2 | tee a >b");
    for (size_t i = 0; i < LENGTH(commands); i++)
        sh(textf("execctl %s", commands[i]), .status = 64, .err_has = "given twice");
    sh("execctl run -g default -g other --priority 1 --priority 2 --label a --label a true");
    expect_job(1, "{'group':'other','priority':2}");
}

E2E(an_empty_variable_among_ids_is_refused)
{
    daemon_start(NULL);
    sh("execctl run true");
    sh("execctl submit --after 1, true", .status = 64, .err_has = "missing");
    sh("execctl submit --after-any ,1 true", .status = 64, .err_has = "missing");
    sh("execctl submit --after 1 --after '' true", .status = 64, .err_has = "empty");
    sh("execctl submit --after '' --after 1 true", .status = 64, .err_has = "empty");
    sh("execctl wait 1,,1", .status = 64, .err_has = "missing");
    sh("execctl submit --after '1, 1' --after 1 true", .out = "2\n");
}

E2E(a_batch_key_in_two_spellings_is_refused)
{
    daemon_start(NULL);
    file_write("jobs", requote("{'argv':['true'],'retry-delay':1,'retry_delay':2}"));
    sh("execctl submit --batch jobs", .status = 65, .err_has = "retry-delay is set twice");
    file_write("jobs", requote("{'argv':['true'],'Argv':['false']}"));
    sh("execctl submit --batch jobs", .status = 65, .err_has = "argv is set twice");
}

E2E(an_age_that_could_mean_two_things_deletes_nothing)
{
    daemon_start(NULL);
    sh("execctl run true");
    sh("execctl prune --older-than 6M", .status = 64, .err_has = "ambiguous");
    sh("execctl prune --older-than 30", .status = 64, .err_has = "ambiguous");
    sh("execctl list --since 1M", .status = 64, .err_has = "ambiguous");
    sh("execctl prune --older-than 30m; execctl list --since 30; execctl show 1");
}
