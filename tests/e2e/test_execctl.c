/* What execctl does by itself: completion, tables, local times and its own descriptors. */
#include "tests/support/e2e.h"

E2E(completion_offers_programs_for_the_first_word_of_a_job)
{
    sh("mkdir tools tools/zz-folder; cd tools; touch zz-tool zz-text 'zz-$(odd)'\n"
       "chmod +x zz-tool 'zz-$(odd)'");
    sh("PATH=$PWD/tools:$PATH; execctl __complete submit zz-; execctl __complete run -g a -- zz-",
       .out = "zz-tool\nzz-tool\n");
    /* Without candidates, the shells offer files. */
    sh("PATH=$PWD/tools:$PATH; execctl __complete run cat zz-; execctl __complete run tools/zz-\n"
       "execctl __complete submit --each zz-; execctl __complete run cat --ho",
       .out = "");
}

E2E(completion_follows_commands_of_two_words_and_their_operands)
{
    daemon_start("[group gpu]\n");
    sh("execctl submit --hold true");
    sh("execctl __complete gro; execctl __complete group rem; execctl __complete help group sh",
       .out = "group\nremove\nshow\n");
    sh("execctl __complete group set gp; execctl __complete submit --group=gp",
       .out = "gpu\n--group=gpu\n");
    sh("execctl __complete cancel 5 ''", .out = "1\nlast\n");
    sh("execctl __complete pause gpu ''; execctl __complete help list ''\n"
       "execctl __complete nonsense ''; execctl __complete show 1 ''",
       .out = "");
}

E2E(a_reason_gives_its_time_in_the_zone_of_the_caller)
{
    daemon_start_as("TZ=WEST5 exec execgroupd");
    sh("execctl submit --at 2099-01-01T12:00:00Z true\n"
       "execctl submit --at 2099-01-01T12:00:00Z --hold true; execctl pause default");
    sh("export TZ=EAST-9; { execctl list 1; execctl show 1; execctl logs 1 2>&1; } |\n"
       "grep -c 'waiting until 2099-01-01 21:00:00 EAST$'",
       .out = "3\n");
    sh("execctl list 2", .out_has = "held until it is released\n");
    expect_job(1, "{'due_at_ms':4070952000000}");
}

E2E(a_list_has_the_columns_that_some_job_fills)
{
    daemon_start(ONE_CHILD);
    sh("execctl run true; execctl run --name n --label l false || execctl submit --hold echo 'a "
       "b'");
    sh("execctl list 1 | head -1 | xargs", .out = "ID STATE GROUP AT TIME COMMAND\n");
    sh("execctl list | sed -E 's/ +/ /g; s/^ //; s/ [-0-9T]+:[0-9]+ / A /; s/ [0-9.]+m?s / T /'",
       .out = "ID STATE GROUP NAME LABEL AT TIME COMMAND REASON\n"
              "1 succeeded default A T true\n"
              "2 failed default n l A T false exited with code 1\n"
              "3 queued default A echo 'a b' held until it is released\n");
}

E2E(a_column_that_first_shows_late_in_a_long_list_gets_its_title)
{
    daemon_start(NULL);
    sh("seq 5000 | execctl submit --hold --each - true; execctl submit --hold --label late true");
    sh("execctl list --all | grep STATE | xargs -L1",
       .out = "ID STATE GROUP AT COMMAND REASON\nID STATE GROUP LABEL AT COMMAND REASON\n");
}

E2E(a_batch_refuses_a_variable_whose_name_would_change)
{
    sh("echo '{\"argv\":[\"true\"],\"env\":{\"A=B\":\"c\"}}' | execctl submit --batch -",
       .status = 65, .err_has = "line 1: env: the name 'A=B'");
}

E2E(a_tail_does_not_cut_what_is_written_while_it_follows)
{
    daemon_start(NULL);
    sh("execctl submit --hold printf 'one\\ntwo\\n'");
    struct process *follower = sh_start("exec execctl logs -f -n 0 1");

    /* Asleep with a socket, it has sent its first call. */
    sh_until(textf("cd /proc/%d; ls -l fd | grep socket; grep '(execctl) S' stat", follower->pid));
    sh("execctl show 1; execctl release 1");
    sh_finish(follower, .out = "one\ntwo\n");
    sh("execctl logs -f -n 1 1", .out = "two\n");
}

E2E(run_fails_if_its_stdout_is_closed)
{
    daemon_start(NULL);
    sh("execctl run printf 12345678 >&-", .status = 74, .err_has = "cannot write");
}
