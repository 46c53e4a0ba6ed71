/* Shell scripts as jobs, and items in them. tests/unit/test_template.c has every kind of place. */
#include "tests/support/e2e.h"

E2E(the_shell_of_jobs_and_hooks_is_bash_without_its_start_up_file)
{
    daemon_start("[group default]\non_finish = [[ $EXECGROUP_STATE == f* ]] && echo {a,b} >hook\n");
    sh("execctl run --shell 'false &>log'", .status = 1);
    sh_until("cat hook", .out = "a b\n");
    sh("echo 'echo read' >.bashrc\n"
       "execctl run --env HOME=$PWD --env SHLVL=0 --env SSH_CLIENT=x --shell 'echo only'",
       .out = "only\n");
}

E2E(an_item_is_text_in_a_function_and_in_the_script_of_sh)
{
    daemon_start(NULL);
    sh("echo 5 | execctl submit --wait --each - --shell 'say() { echo \"{}: $1\"; }; say go'\n"
       "echo '$(touch x)' | execctl submit --wait --each - sh -c 'echo {}'");
    sh("execctl logs 1; execctl logs 2; ls", .out = "5: go\n$(touch x)\n");
}

E2E(a_refusal_names_the_cause_and_the_line_and_adds_no_job)
{
    daemon_start(NULL);
    sh("{ seq 200000; echo; echo 'a[$(touch x)]'; } >list\n"
       "execctl submit --each list --shell 'echo $(( {} + 1 ))'",
       .status = 65, .err_has = "list, line 200002: {} is 'a[$(touch x)]', but");
    sh("echo 1 | execctl submit --each - --shell 'echo \"{}'", .status = 64,
       .err_has = "a closing \" is missing");
    expect_states("", "");
}

E2E(the_safe_forms_for_a_second_shell_keep_an_item_text)
{
    static const char *const scripts[] = {
        "ssh() { shift; bash -c \"$*\"; }; ssh host \"echo $(printf %q {})\"",
        "f={}; eval 'echo \"$f\"'",
        "sh -c 'echo \"$1\"' sh {}",
        "f={}; trap 'echo \"$f\"' EXIT",
    };

    daemon_start(NULL);
    file_write("list", "$(touch x); '\n");
    for (size_t i = 0; i < LENGTH(scripts); i++) {
        file_write("script", scripts[i]);
        sh("execctl submit --wait --each list --shell \"$(cat script)\" >id; execctl logs last",
           .out = "$(touch x); '\n");
    }
}
