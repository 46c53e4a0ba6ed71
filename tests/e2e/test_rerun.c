/* `execctl rerun`. */
#include "tests/support/e2e.h"
#include "tests/support/users.h"

#define RERUN(arguments) "execctl logs -f $(execctl rerun " arguments ")"

E2E(a_copy_keeps_the_options_that_are_not_changed)
{
    daemon_start("[daemon]\ncores = 4\nmemory = 8G\ngpus = 0\nresources = a=4 b=4\n"
                 "[group other]\nchildren = 2\n");
    sh("execctl submit --hold true\n"
       "execctl submit -g other --name n --label l --key k --priority 5 --slots 2 --timeout 1h \\\n"
       "    --retries 3 --cores 2 --memory 1G --gpus 0.5 --use a=2 --use b --after 1 --hold true\n"
       "execctl cancel 2");
    sh("execctl rerun 2 --wait --memory 2G --use b=3 --priority 7", .out = "3\n");
    expect_job(3, "{'group':'other','name':'n','label':'l','key':'k','priority':7,'slots':2,"
                  "'timeout_ms':3600000,'retries':3,'cores':2,'memory':2147483648,'gpus':0.5,"
                  "'use':['b=3','a=2'],'after':null,'state':'succeeded'}");
    sh("execctl rerun --wait 3 --gpus 0 --json", .out_has = "\"first\":4");
    expect_job(4, "{'memory':2147483648}");
    sh("execctl show --json 4", .out_lacks = "gpus");
}

E2E(a_copy_gains_no_resources_from_its_groups_defaults)
{
    daemon_start("[daemon]\ncores = 4\nmemory = 8G\ngpus = 0\nresources = a=4 b=4\n"
                 "[group default]\ncores = 2\nmemory = 1G\ngpus = 1\nuse = a=1\n");
    sh("execctl submit --cores 0 --memory 0 --gpus 0 --use a=0 true");
    sh("execctl rerun 1 --wait", .out = "2\n");
    sh("execctl show --json 2 | jq -c '[.cores, .memory, .gpus, .use]'",
       .out = "[null,null,null,null]\n");
    sh("execctl rerun 1 --wait --cores 1 --use b", .out = "3\n");
    sh("execctl show --json 3 | jq -c '[.cores, .memory, .gpus, .use]'",
       .out = "[1,null,null,[\"b=1\"]]\n");
}

E2E(a_copy_has_the_jobs_surroundings_unless_told_otherwise)
{
    daemon_start(NULL);
    sh("mkdir there; cd there; umask 027; ulimit -n 99\n"
       "A=old execctl submit --env B=set sh -c 'echo ${A-} $B ${C-} ${PWD##*/} $(umask; ulimit "
       "-n)'");
    sh("export A=new; " RERUN("1"), .out = "old set there 0027 99\n");
    sh("export A=new; " RERUN("1 --current-env --env C=c"), .out = "new set c there 0027 99\n");
    sh(RERUN("1 --clean-env --env B=b --cwd ."), .out = "b work 0027 99\n");
}

E2E(an_item_stays_text_and_a_script_a_script)
{
    daemon_start(NULL);
    sh("printf '%s\\n' a '$(id); {}' | execctl submit --each - --shell 'echo {#} {} | cat'");
    sh(RERUN("2"), .out = "2 $(id); {}\n");
    sh("execctl submit --shell 'echo a | tr a b'", .out = "4\n");
    sh(RERUN("4 --shell"), .out = "b\n");
    sh(RERUN("4 -- 'echo c | tr c d'"), .out = "d\n");
    sh(RERUN("4 -- echo '$HOME'"), .out = "$HOME\n");
}

E2E(a_copy_has_its_own_stored_input)
{
    daemon_start(NULL);
    sh("echo a >a; echo b >b; printf '{\"argv\":[\"cat\"],\"stdin\":\"%s\"}\\n' a b |\n"
       "    execctl submit --wait --batch -; rm b\n"
       "execctl rerun 2 --hold; execctl prune 1-2; execctl release 3");
    sh("execctl logs -f 3", .out = "b\n");
    sh(RERUN("3 -- wc -c"), .out = "2\n");
    sh(RERUN("3 --stdin a"), .out = "a\n");
    sh("execctl run cat <a");
    sh("execctl rerun last --wait", .status = 1, .err_has = "not stored");
    sh("execctl rerun last --wait", .status = 1, .err_has = "not stored");
    sh(RERUN("last -- echo reads nothing"), .out = "reads nothing\n");
    sh(RERUN("last --stdin a -- cat"), .out = "a\n");
}

E2E(mistakes_submit_nothing)
{
    daemon_start(NULL);
    sh("execctl submit true; execctl submit true");
    sh("execctl rerun 1 2", .status = 64, .err_has = "--");
    sh("execctl rerun 1-2", .status = 64, .err_has = "several");
    sh("execctl rerun 1 --shell", .status = 64, .err_has = "new command");
    sh("execctl rerun 9", .status = 66);
    sh("execctl rerun 1", .out = "3\n");
}

E2E(only_its_owner_copies_a_job)
{
    users_share_daemon("");
    sh("alice execctl submit id -u");
    sh("bob execctl rerun 1", .status = ANY_FAILURE, .out = "");
    sh("execctl rerun 1", .status = 77, .err_has = "would run as you");
    sh("alice execctl rerun 1", .out = "2\n");
    sh("execctl logs -f 2", .out = textf("%d\n", ALICE));
}
