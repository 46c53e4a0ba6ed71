/* Jobs and settings that the release stored mean what they meant to it. */
#include "tests/support/injection.h"
#include "tests/upgrade/release.h"

/* The release gives the item as $1, which a function's own argument hides. */
#define FUNCTION "say() { echo \"{}: $1\"; }; say go"

static const struct {
    const char *item, *arguments, *output;
} samples[] = {
    {"", "--shell 'echo $0; test /proc/$$/exe -ef /bin/sh'", "/bin/sh\n"},
    {"5", "--each - --shell '" FUNCTION "'", "go: go\n"},
    {"5", "--each - --shell 'cat <<END\nseed={}\nEND'", "seed=\"5\"\n"},
    {"a/b c.d", "--each - --shell 'echo $0 $# {/.} \"{//}\" {#}'", "sh 3 b c a 1\n"},
    {"a b", "--each - --shell 'printf %s,'", "a b,"},
    {"$(echo ran)", "--each - sh -c 'echo {}'", "ran\n"},
    {"{\"argv\": [\"echo $0\"], \"shell\": true}", "--batch -", "/bin/sh\n"},
    {"", "-g env --env K=job printenv K", "group\n"},
    {"x", "-g env --env K=job --each - --shell 'echo $K'", "group x\n"},
    {"", "--shell 'gate never >/dev/null 2>&1 & echo $! >>background'", ""},
    {"{\"argv\": [\"printenv\", \"K\"], \"env\": {\"K\": \"line\"}}", "-g env --batch -",
     "group\n"},
    {"input", "cat", ""},
};

static int64_t submit_sample(size_t i, const char *options)
{
    return sh_number(
        textf("echo '%s' | execctl submit %s %s", samples[i].item, options, samples[i].arguments));
}

static void expect_output(int64_t id, const char *output)
{
    sh(textf("execctl logs -f %d", (int)id), .out = output);
}

/* The release runs each too, which shows that the expectations are its own. */
E2E(stored_jobs_run_as_they_were_submitted)
{
    int64_t held[LENGTH(samples)], cancelled[LENGTH(samples)];

    release_start("[group env]\nenv = K=group\n");
    for (size_t i = 0; i < LENGTH(samples); i++) {
        expect_output(submit_sample(i, ""), samples[i].output);
        held[i] = submit_sample(i, "--hold --label held");
        cancelled[i] = submit_sample(i, "--hold --label cancelled");
    }
    sh("execctl cancel --label cancelled");
    upgrade(BY_RESTART);
    sh("execctl edit --label held --priority 1; execctl release --label held\n"
       "execctl retry --label cancelled --state cancelled; execctl release --label cancelled || :");
    for (size_t i = 0; i < LENGTH(samples); i++) {
        expect_output(held[i], samples[i].output);
        expect_output(cancelled[i], samples[i].output);
        expect_output(sh_number(textf("execctl rerun %d", (int)held[i])), samples[i].output);
    }
    sh("wc -l <background; ! ps -o stat= -p $(paste -sd, background) | grep -v Z", .out = "4\n");
}

/* Kills the release when it has accepted the 60,000 jobs of `submit`, and made only some. */
static void upgrade_under_half_made_batch(const char *submit)
{
    sh("execctl list");
    injection_begin("fdatasync", "delay_exit=100ms", "");
    struct process *client = sh_start(submit);

    await_job(1, "{'state':'queued'}");
    daemon_kill();
    sh("cp ../state/jobs.db* .; sqlite3 jobs.db 'SELECT next_id < last_id FROM batches'",
       .out = "1\n");
    upgrade_install();
    daemon_start(NULL);
    sh_finish(client, .out = "1-60000\n");
    await_group("default", "{'jobs':{'queued':60000}}");
    sh("execctl release 1 60000");
}

E2E(a_half_made_batch_of_items_is_finished_as_it_was_submitted)
{
    release_start("[group default]\nenv = K=group\n");
    upgrade_under_half_made_batch("seq 60000 | old-execctl submit --hold --env K=job --each - "
                                  "--shell 'echo {} $K; " FUNCTION "'");
    expect_output(1, "1 group\ngo: go\n");
    expect_output(60000, "60000 group\ngo: go\n");
}

E2E(a_half_made_batch_of_jobs_is_finished_as_it_was_submitted)
{
    release_start("[group default]\nenv = K=group\n");
    file_write("line", requote("{name: 'n\\(.)', argv: ['echo \\(.) $0 $K'], shell: true, "
                               "label: 'l\\(.)', priority: 3, retries: 2, after: "
                               "(if . > 1 then ['n1'] else [] end)}"));
    sh("seq 60000 | jq -cf line >batch");
    upgrade_under_half_made_batch("old-execctl submit --hold --env K=job --batch batch");
    expect_output(1, "1 /bin/sh group\n");
    expect_output(60000, "60000 /bin/sh group\n");
    expect_job(60000, "{'name':'n60000','label':'l60000','priority':3,'retries':2,'after':'1'}");
}

UPGRADE(a_batch_that_was_only_staged_leaves_nothing)
{
    release_start(NULL);
    expect_json(peer_call(peer_connect(), "Stage", "{'job':{'argv':['touch']},'items':['ran']}"),
                "{'parameters':{}}");
    upgrade(way);
    sh("execctl submit true; execctl wait 1; ls", .out = "1\n");
}

UPGRADE(stored_settings_still_hold)
{
    release_start(NULL);
    sh("execctl group add minutes --keep-finished 6M --timeout 5M --kill-grace 1M --retry-delay "
       "2M\n"
       "execctl group add removed --keep-finished '1H 6M'; execctl run -g removed true\n"
       "execctl group remove removed\n"
       "execctl group add quoted --env 'A=\"a b\"' --launcher '\"env\" \"B=c d\"' "
       "--on-finish '\"touch\" \"a hook\"'\n"
       "execctl group add whole --on-finish '\"./my hook\"'");
    file_write("my hook", "#!/bin/sh\ntouch 'whole hook'\n");
    const char *probe = "execctl run -g quoted printenv A B", *output = sh(probe)->out;

    sh("chmod +x 'my hook'; until rm 'a hook'; do :; done; execctl run -g minutes true");
    upgrade(way);
    sh(probe, .out = output);
    sh("execctl run -g whole true");
    sh_until("test -e 'a hook' -a -e 'whole hook'");
    sh("execctl group set minutes --children 2; execctl group show minutes --json | "
       "jq -r '.settings | .keep_finished, .timeout' | tr A-Z a-z",
       .out = "6m\n5m\n");
    daemon_restart();
    sh("execctl list --json -g minutes", .rows = "[{'state':'succeeded'}]");
}

E2E(a_stored_hook_with_a_backslash_prints_what_it_did)
{
    release_start(NULL);
    file_write("script", "echo 'é\\tb' >>hook");
    sh("execctl group add g --env A=é --on-finish \"$(cat script)\" --retries 3\n"
       "execctl group add plain --on-finish 'echo x'; execctl run -g g true");
    const char *line = sh_until("grep b hook")->out;

    upgrade(BY_RESTART);
    sh("execctl run -g g printenv A", .out = "é\n");
    sh_until("cat hook", .out = textf("%s%s", line, line));
    expect_job(2, "{'retries':3}");
    sh("execctl group show plain --json", .json = "{'settings':{'on_finish':'echo x'}}");
}

E2E(a_stored_env_in_quotes_is_still_one_variable)
{
    release_start(NULL);
    sh("execctl group add g; execctl group set g --env 'A=1 B=2'");
    expect_json(
        peer_call(peer_connect(), "AddGroup", "{'name':'raw','settings':{'env':'\\'A=1 B=2\\''}}"),
        "{'parameters':{}}");
    const char *probe = "execctl run -g g printenv A; execctl run -g raw printenv A";

    sh(probe, .out = "1 B=2\n1 B=2\n");
    upgrade(BY_RESTART);
    sh(probe, .out = "1 B=2\n1 B=2\n");
    sh("execctl group set g --children 2; execctl group set raw --children 2");
}

E2E(a_configuration_that_is_now_refused_leaves_the_release_in_charge)
{
    release_start("[group old]\nkeep_finished = 6M\n");
    sh("execctl submit -g old gate a");
    gate_await("a", 1);
    upgrade_install();
    sh("execctl restart", .status = 78);
    assert_false(runs_installed(daemon_pid(), "execgroupd"));
    sh("grep 'execgroupd.conf:2.*6M' ../daemon.log; old-execctl run true");
    daemon_configure("[group old]\nkeep_finished = 180d\n");
    sh("execctl restart");
    gate_open("a");
    sh("execctl wait 1");
    expect_group("old", "{'settings':{'keep_finished':'180d'}}");
}
