/* Seeded random requests against a busy daemon. Whatever they are, afterwards every job can end, no
 * attempt ran twice, and the counts in memory match the store. */
#include "tests/support/e2e.h"

static int submitted;

static int below(int bound)
{
    return (int)test_random((uint64_t)bound);
}

static const char *some_group(void)
{
    return textf("g%d", below(3));
}

static const char *some_recent_ids(void)
{
    int last = submitted - below(submitted < 20 ? submitted : 20);

    return textf("%d-%d", last - below(last < 3 ? last : 3), last);
}

static const char *some_option(void)
{
    switch (below(8)) {
    case 0:
        return textf("'priority':%d", below(3));
    case 1:
        return textf("'after':'%s'", some_recent_ids());
    case 2:
        return textf("'after_any':'%s'", some_recent_ids());
    case 3:
        return textf("'delay_ms':%d", below(30));
    case 4:
        return textf("'retries':%d,'retry_delay_ms':%d", below(3), below(10));
    default:
        return textf("'group':'%s'", some_group());
    }
}

static void submit(struct peer *peer, const char *option)
{
    const char *key = below(3) ? "" : textf("'key':'k%d',", below(2));
    const json_t *reply =
        peer_call(peer, "Submit",
                  textf("{'job':{'argv':['/bin/sh','job'],'cwd':'%s',%s%s},'items':['%d','0']}",
                        sandbox_path("work"), key, option, below(4) == 0));

    if (!json_object_get(reply, "error"))
        submitted = (int)number_at(reply, "parameters.last");
}

static void change_group(struct peer *peer)
{
    static const char *const choosers[] = {"next-idle", "round-robin", "key-hash"};
    const char *name = textf("'name':'%s'", some_group());

    peer_call(peer, "SetGroup",
              textf("{%s,'settings':{'children':'%d','chooser':'%s'}}", name, 1 + below(4),
                    choosers[below(3)]));
    peer_call(peer, below(4) ? "Resume" : "Pause", textf("{%s}", name));
}

static void make_some_request(struct peer *peer)
{
    static const char *const changes[] = {"Cancel", "Retry", "Retry", "Hold", "Release", "Release"};
    const char *select = textf("'select':{'ids':'%s'}", some_recent_ids());
    int choice = below(10);

    if (choice < 4)
        submit(peer, some_option());
    else if (choice < 7)
        peer_call(peer, changes[below(LENGTH(changes))], textf("{%s}", select));
    else if (choice < 9)
        peer_call(peer, "Edit", textf("{%s,'set':{%s}}", select, some_option()));
    else
        change_group(peer);
}

E2E(random_requests_leave_every_job_able_to_end_and_counted_once)
{
    daemon_start("[daemon]\nmax_running = 6\n[group g0]\n[group g1]\n[group g2]\n");
    file_write("job", "echo $EXECGROUP_JOB_ID.$EXECGROUP_ATTEMPT >>started; exit $1");
    for (int round = 0; round < 4; round++) {
        struct peer *peer = peer_connect();

        submit(peer, "'priority':0");
        for (int request = 0; request < 300; request++)
            make_some_request(peer);
        if (round % 2 == 0)
            sh("execctl restart");
    }
    sh("for g in g0 g1 g2; do execctl resume $g; done; execctl release --unfinished");
    sh(textf("execctl wait --all --timeout %dms || [ $? = 1 ] || "
             "{ execctl list --unfinished; false; }",
             PATIENCE_MS),
       .limit_ms = 2L * PATIENCE_MS);
    assert_true(count_lines(file_read("started")) > submitted / 4);
    sh("sort started | uniq -d", .out = "");
    sh("execctl list --all --json | jq -r '\"\\(.group) \\(.state)\"' | sort | uniq -c | tr -s ' '",
       .out = sh("execctl status --json | jq -r '.groups[] | .name as $g | .jobs | to_entries[] | "
                 "select(.value > 0) | \" \\(.value) \\($g) \\(.key)\"' | sort -k2")
                  ->out);
    sh("execctl shutdown --wait --json", .json = "{'clean':true,'remaining':0}");
    daemon_await_exit();
}
