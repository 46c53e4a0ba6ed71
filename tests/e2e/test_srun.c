/* The launcher execgroup-srun, with a stand-in for srun. tests/system has the real one. */
#include "tests/support/e2e.h"

#define FIRST "--quiet --export=ALL --job-name=execgroup-"
#define LAST " --nodes=1 --ntasks=1\n"

/* It notes its options and, as srun does, takes a lone ":" for the end of a command. */
static void install_launcher(void)
{
    file_write(sandbox_path("bin/srun"), "#!/bin/bash\n"
                                         "for word; do [[ $word != : ]] || exit 99; done\n"
                                         "while [[ $1 == -* ]]; do options+=(\"$1\"); shift; done\n"
                                         "echo \"${options[*]}\" >>$SANDBOX/work/asked\n"
                                         "exec \"$@\"\n");
    sh("chmod +x $SANDBOX/bin/srun; cp $SOURCE/etc/execgroup-srun $SANDBOX/bin");
}

static void start_cluster(const char *options)
{
    install_launcher();
    daemon_start(textf("[daemon]\ncores = 1\nmemory = 1G\ngpus = none\n"
                       "[group default]\nremote = true\nlauncher = execgroup-srun %s\n",
                       options));
}

E2E(a_request_too_big_for_this_machine_becomes_options_of_srun)
{
    start_cluster("");
    sh("execctl run --cores 8 --memory 40G --gpus 2 --timeout 6h true; cat asked",
       .out = FIRST "1 --cpus-per-task=8 --mem=40960M --gpus=2 --time=360" LAST);
}

E2E(amounts_are_rounded_up)
{
    start_cluster("");
    sh("execctl run --memory 1025K --gpus 0.5 --timeout 61s true; cat asked",
       .out = FIRST "1 --mem=2M --gpus=1 --time=2" LAST);
}

E2E(what_is_not_asked_for_is_left_to_slurm)
{
    start_cluster("");
    sh("EXECGROUP_CORES=3 EXECGROUP_TIMEOUT=9 execctl run true; cat asked", .out = FIRST "1" LAST);
}

E2E(the_groups_options_come_before_the_request)
{
    start_cluster("--partition=gpu --mem=1G --");
    sh("execctl run --memory 2G echo -- x; cat asked",
       .out = "-- x\n" FIRST "1 --partition=gpu --mem=1G --mem=2048M" LAST);
}

E2E(words_output_and_exit_code_pass_through_once)
{
    start_cluster("");
    sh("execctl run printf '<%s>' : '' + '$HOME' '*' -- 'a  b' \"'\"",
       .out = "<:><><+><$HOME><*><--><a  b><'>", .err = "");
    sh("echo in | execctl run sh -c 'cat; echo err >&2; exit 7'", .status = 7, .out = "in\n",
       .err_has = "err\n");
    assert_int_equal(count_lines(file_read("asked")), 2);
}

E2E(cancel_reaches_srun)
{
    start_cluster("");
    sh("execctl submit gate a");
    gate_await("a", 1);
    sh("execctl cancel --wait 1");
    expect_job(1, "{'state':'cancelled','signal':15}");
}

E2E(bad_use_is_refused_before_slurm_is_asked)
{
    install_launcher();
    sh("execgroup-srun", .status = 64, .err_has = "usage");
    sh("execgroup-srun --partition=a true", .status = 64, .err_has = "must end with --");
    sh("EXECGROUP_CORES=many execgroup-srun true", .status = 64,
       .err_has = "EXECGROUP_CORES is not a number");
    assert_string_equal(file_read("asked"), "");
}
