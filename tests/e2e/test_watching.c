/* Events, metrics and status. */
#include "tests/support/e2e.h"

/* Nothing tells when execctl has subscribed, so this makes events until one shows. */
static struct process *start_reader(const char *options)
{
    struct process *reader = sh_start(textf("exec execctl events %s", options));

    sh_until(textf("execctl pause g; execctl resume g; grep resumed %s", reader->out_path));
    return reader;
}

E2E(events_give_every_change_of_jobs_and_groups_in_order)
{
    daemon_start("[group g]\n");
    struct process *json = start_reader("--json -g g"), *text = start_reader("");

    sh("execctl run true; execctl submit -g g --retries 1 --retry-delay 0 --shell 'gate a; false'\n"
       "execctl submit -g g --after 2 true");
    gate_open("a");
    sh("execctl shutdown g --wait");
    sh_until(textf("jq -r 'select(.id == 2).state' %s | xargs", json->out_path),
             .out = "queued running queued running failed\n");
    sh_until(textf("jq -r 'select(.id != 2).state' %s | xargs", json->out_path),
             .out_has = "terminated");
    sh(textf("jq -r 'select(.id == 1 or .id == 3).state' %s | xargs", json->out_path),
       .out = "queued skipped\n");
    sh(textf("jq -r 'select(.type == \"group\").state' %s | xargs", json->out_path),
       .out_has = "shutdown terminated\n");
    sh_until(textf("cat %s", text->out_path), .out_has = "succeeded");
}

E2E(a_reader_that_falls_behind_is_told_how_much_it_lost)
{
    int64_t seen = 0, lost = 0;

    daemon_start(NULL);
    struct peer *peer = peer_subscribe(peer_connect());

    sh("seq 60000 | execctl submit --hold --each - true; execctl cancel --unfinished");
    while (seen + lost < 120000) {
        const json_t *events = value_at(peer_receive(peer), "parameters.events");

        assert_non_null(events);
        for (size_t i = 0; i < json_array_size(events); i++) {
            const json_t *event = json_array_get(events, i);

            seen += json_is_integer(json_object_get(event, "id"));
            lost += json_integer_value(json_object_get(event, "count"));
        }
    }
    assert_int_equal(seen + lost, 120000);
    assert_true(lost > 0);
}

static void start_with_some_of_everything(void)
{
    daemon_start(ONE_CHILD);
    sh("execctl run true; execctl run false || execctl submit gate a");
    gate_await("a", 1);
    sh("seq 3 | execctl submit --each - true");
}

E2E(metrics_count_the_queue_children_results_and_times)
{
    static const char *const lines[] = {
        "queue.*default.* 3",
        "busy.*default.* 1",
        "_total.*default.*succeeded.* 1",
        "_total.*default.*failed.* 1",
        "wait.*_bucket.*default.*Inf.* [23]",
        "run.*_count.*default.* 2",
    };

    start_with_some_of_everything();
    sh("execctl metrics >metrics");
    for (size_t i = 0; i < LENGTH(lines); i++)
        sh(textf("grep -x 'execgroup.*%s' metrics || { cat metrics; false; }", lines[i]));
}

E2E(promtool_accepts_the_metrics)
{
    if (sh("command -v promtool", .status = ANY_STATUS)->status != 0)
        test_skip("needs promtool, which `make promtool` fetches");
    start_with_some_of_everything();
    sh("execctl metrics >metrics; test -s metrics; promtool check metrics <metrics");
}

E2E(status_shows_a_drain_with_its_deadline)
{
    start_with_some_of_everything();
    sh("execctl shutdown --timeout 90m");
    sh("execctl status", .out_has = "1h");
    sh("execctl status | grep -iE 'shut|drain'");
    struct process *terminal =
        sh_start("TERM=xterm script -qefc 'execctl shutdown --wait' /dev/null");

    sh_until(textf("grep running %s", terminal->out_path), .out_has = "3 queued");
    gate_open("a");
    sh_finish(terminal);
}

E2E(status_shows_how_the_chooser_spread_the_work)
{
    daemon_start(TWO_CHILDREN "chooser = round-robin\n");
    sh("seq 75 | execctl submit --wait --each - true");
    expect_group("default", "{'children':[{'started':38},{'started':37}]}");
    sh("execctl status default | grep -w 38; execctl status default | grep -w 37");
}

E2E(status_stays_short_and_plain_with_a_hundred_groups)
{
    sh("seq -f '[group g%.0f]' 99 | sed 'a children = 64' >$SANDBOX/execgroupd.conf");
    daemon_start(NULL);
    sh("execctl pause g10; execctl submit -g g20 --hold true; execctl run -g g40 true");
    sh("execctl run -g g30 false", .status = 1);
    sh("execctl status | grep -o '^g[0-9]*' | sort | xargs", .out = "g10 g20 g30\n");
    sh("execctl status", .out_has = "97 idle groups", .out_lacks = "\033");
    assert_in_range(count_lines(sh("execctl status --all")->out), 100, 110);
}

E2E(no_color_holds_on_a_terminal)
{
    start_with_some_of_everything();
    sh("TERM=xterm script -qec 'execctl list' /dev/null", .out_has = "\033[");
    sh("TERM=xterm NO_COLOR=1 script -qec 'execctl list; execctl status' /dev/null",
       .out_lacks = "\033[");
}
