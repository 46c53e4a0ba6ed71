/* Every kind of state looks the same after an upgrade, and then runs to its right end. */
#include "tests/support/injection.h"
#include "tests/support/users.h"
#include "tests/upgrade/release.h"

/* `job NAME COMMAND...` notes its start and writes to both streams. */
#define JOB_SCRIPT                                                                                 \
    "#!/bin/sh\n"                                                                                  \
    "echo $1 >>ran; printf '%s \\377 out\\n' $1; echo $1 err >&2\n"                                \
    "shift; exec \"$@\"\n"

#define ID(label) "$(cat ids/" label ")"

/* One job. Its label names it, and ID(label) is its id in a shell command. */
struct sample {
    const char *label, *options, *command;
    const char *before, *end; /* its state at the upgrade, and at last */
    int starts;
    const char *user;
    const char *then; /* run after the submission, with the id as $id */
};

static const struct sample resting[] = {
    {"good", "--request-id r1 --env A=1", "true", "succeeded", "succeeded", .starts = 1},
    {"bad", "--retries 1 --retry-delay 0", "sh -c 'exit 3'", "failed", "failed", .starts = 2},
    {"signalled", "", "sh -c 'kill -USR1 $$'", "failed", "failed", .starts = 1},
    {"late", "--timeout 1s", "gate never", "timed-out", "timed-out", .starts = 1},
    {"lost", "", "sh -c 'kill -KILL $PPID; gate never'", "interrupted", "interrupted", .starts = 1},
    {"cancelled", "--hold", "true", "cancelled", "cancelled", .starts = 0,
     .then = "execctl cancel $id"},
    {"skipped", "--after " ID("bad"), "true", "skipped", "skipped", .starts = 0},
    {"mended", "", "test -e mended", "failed", "succeeded", .starts = 2},
    {"revived", "--after " ID("mended"), "true", "skipped", "succeeded", .starts = 1},
    {"large", "", "seq 100000", "succeeded", "succeeded", .starts = 1},
    {"capped", "-g capped", "seq 100000", "succeeded", "succeeded", .starts = 1},
    {"orphan", "-g removed", "true", "succeeded", "succeeded", .starts = 1,
     .then = "execctl wait $id; execctl group remove removed"},
    {"held", "--hold --unique u --priority 7 --timeout 1h", "true", "queued", "succeeded",
     .starts = 1},
    {"later", "--at '2999-01-31 22:00'", "true", "queued", "succeeded", .starts = 1},
    {"delayed", "--delay 1h", "true", "queued", "succeeded", .starts = 1},
    {"backoff", "--retries 1 --retry-delay 1h", "test -e mended", "queued", "succeeded",
     .starts = 2,
     .then = "until execctl show --json $id | grep -q '\"due_at_ms\": *[0-9]'; do :; done"},
    {"child", "--after " ID("held") "," ID("good"), "true", "queued", "succeeded", .starts = 1},
    {"forward", "--hold", "grep -qx behind ran", "queued", "succeeded", .starts = 1},
    {"behind", "--after-any " ID("child") "," ID("bad"), "true", "queued", "succeeded", .starts = 1,
     .then = "execctl edit " ID("forward") " --after $id; execctl release " ID("forward")},
    {"key1", "--key k --hold", "true", "queued", "succeeded", .starts = 1},
    {"key2", "--key k --priority 9", "grep -qx key1 ran", "queued", "succeeded", .starts = 1},
    {"second", "-g paused", "grep -qx first ran", "queued", "succeeded", .starts = 1},
    {"first", "-g paused --priority 1 --slots 2", "true", "queued", "succeeded", .starts = 1},
    {"hashed", "-g hashed --key h", "true", "queued", "succeeded", .starts = 1},
    {"rotated", "-g rotated", "true", "queued", "succeeded", .starts = 1},
    {"stayed", "-g ended --hold", "true", "queued", "succeeded", .starts = 1,
     .then = "execctl shutdown ended --wait"},
    {"alices", "--request-id r1", "id -u", "succeeded", "succeeded", .starts = 1, "alice"},
    {"bobs", "--hold --unique u --key k", "sh -c 'test $(id -u) = 61002'", "queued", "succeeded",
     .starts = 1, "bob"},
    {"pruned", "--request-id gone", "true", NULL, NULL, .starts = 1,
     .then = "execctl wait $id; execctl prune $id"},
    {0},
};

/* A stop waits for these, so they are for the other ways. */
static const struct sample live[] = {
    {"running", "--key r", "sh -c 'gate go; echo more; exit 7'", "running", "failed", .starts = 1},
    {"next", "--key r", "true", "queued", "succeeded", .starts = 1},
    {"after", "--after " ID("running"), "true", "queued", "skipped", .starts = 0},
    {"again", "--retries 1", "sh -c 'gate go; test $EXECGROUP_ATTEMPT = 2'", "running", "succeeded",
     .starts = 2, "alice"},
    {"wide", "--slots 2", "gate go", "running", "succeeded", .starts = 1},
    {"dying", "--retries 3", "sh -c 'trap \"gate go; exit 1\" TERM; gate doomed & wait'", "running",
     "cancelled", .starts = 1,
     .then = "until test -s ../gates/doomed.arrivals; do :; done; execctl cancel $id"},
    {"drains", "-g draining", "gate go", "running", "succeeded", .starts = 1},
    {"drained", "-g draining", "true", "queued", "succeeded", .starts = 1,
     .then = "execctl shutdown draining --timeout 1h"},
    {"hook1", "-g hooked", "true", "succeeded", "succeeded", .starts = 1},
    {"hook2", "-g hooked", "false", "failed", "failed", .starts = 1, "bob"},
    {0},
};

enum {
    AT_THE_GATE = 6 /* five of `live`, and the first hook */
};

static const struct sample none[] = {{0}};

/* Without root, every job is the test's own. */
static bool has_users(void)
{
    return geteuid() == 0;
}

/* Names each `sample`. */
#define SAMPLES_FOREACH(samples)                                                                   \
    for (const struct sample *sample = (samples); sample->label; sample++)                         \
        if (!sample->user || has_users())

static void expect_state(const struct sample *sample, const char *state)
{
    if (state)
        sh_until(textf("execctl show --json $(cat ids/%s)", sample->label),
                 .json = textf("{'state':'%s'}", state));
}

static void submit(const struct sample *samples)
{
    SAMPLES_FOREACH(samples) {
        sh(textf("id=$(%s execctl submit --label %s %s job %s %s); echo $id >ids/%s; %s",
                 sample->user ? sample->user : "", sample->label, sample->options, sample->label,
                 sample->command, sample->label, sample->then ? sample->then : ""));
        expect_state(sample, sample->before);
    }
}

static void prepare(void)
{
    release_start(textf("[daemon]\nkill_grace = 1h\nsocket_group = %d\n"
                        "[group default]\nchildren = 8\n",
                        has_users() ? SOCKET_GID : getegid()));
    if (has_users())
        users_create();
    else
        print_message("skipped: the jobs of other users, which need root\n");
    file_write(sandbox_path("bin/job"), JOB_SCRIPT);
    sh("chmod 755 ../bin/job; mkdir ids; touch ran hooks; chmod 666 ran hooks\n"
       "add() { execctl group add \"$@\"; }\n"
       "add removed; add ended; add capped --max-log-size 1K; add draining --children 1\n"
       "add paused --children 2 --env A=1 --nice 1 --timeout 2h --retries 2 --max-queued 9\n"
       "add hashed --children 3 --chooser key-hash; add rotated --chooser round-robin\n"
       "for group in paused hashed rotated; do execctl pause $group; done\n"
       "add hooked --on-finish 'gate go; echo $EXECGROUP_LABEL $EXECGROUP_STATE >>hooks'");
}

/* What a daemon says of itself, and a deadline that it converts between clocks, may change. */
#define STATUS                                                                                     \
    "$ctl status --json | jq -c 'del(.pid, .version, .started_at_ms, "                             \
    ".groups[].children[].started)"                                                                \
    " | (.. | objects | select(.deadline_at_ms).deadline_at_ms) |= true'"

/* As lines of JSON. The release also named a child as the reason of a job that waited for none. */
static json_t *query_everything(const char *client)
{
    return parse_json_lines(
        sh(textf("ctl='%s'; " STATUS "; { $ctl list --all --json\n"
                 "for id in $($ctl list --all --json | jq .id); do $ctl show --json --env $id\n"
                 "  for attempt in 1 2; do $ctl logs --attempt $attempt $id >out 2>err || :\n"
                 "    echo \"[$id, \\\"$(cksum <out) $(grep -av ^execctl: err | cksum)\\\"]\"\n"
                 "  done\n"
                 "done; } >answers; sed -E 's/; waiting for (a free child|[0-9]+ free "
                 "children|child [0-9]+)//' answers\n"
                 "rm -f out err answers",
                 client))
            ->out);
}

/* Objects may gain fields. Returns the number of differences, each of which it prints. */
static int count_changes(const char *path, json_t *before, json_t *after)
{
    const char *name;
    size_t index;
    json_t *part;
    int changes = 0;

    if (json_is_object(before) && json_is_object(after)) {
        json_object_foreach(before, name, part)
            changes +=
                count_changes(textf("%s.%s", path, name), part, json_object_get(after, name));
    } else if (json_is_array(before) && json_is_array(after) &&
               json_array_size(before) == json_array_size(after)) {
        json_array_foreach(before, index, part)
            changes +=
                count_changes(textf("%s.%zu", path, index), part, json_array_get(after, index));
    } else if (!json_equal(before, after)) {
        AUTO_FREE char *was = json_dumps(before, JSON_ENCODE_ANY);
        AUTO_FREE char *is = json_dumps(after, JSON_ENCODE_ANY);

        print_error("%s was %.300s, and is %.300s\n", path, was, is ? is : "missing");
        changes++;
    }
    return changes;
}

static void upgrade_and_compare(enum way way)
{
    json_t *before = query_everything("old-execctl");
    json_t *alices = has_users() ? query_everything("alice old-execctl") : NULL;

    assert_true(json_array_size(before) > 4 * (LENGTH(resting) - 4));
    upgrade(way);
    int changes = count_changes("old-execctl", before, query_everything("old-execctl")) +
                  count_changes("execctl", before, query_everything("execctl"));
    if (alices)
        changes += count_changes("alice", alices, query_everything("alice execctl"));
    assert_int_equal(changes, 0);
}

static void expect_names_to_be_remembered(void)
{
    sh("test $(execctl submit --request-id r1 job twice true) = " ID(
        "good") "\n"
                "test $(execctl submit --request-id gone job twice true) = " ID(
                    "pruned") "\n"
                              "test $(execctl submit --unique u job twice true) = " ID(
                                  "held") "\n"
                                          "test $(execctl submit true) = $(($(sort -n ids/* | tail "
                                          "-n 1) + 1))");
    sh("execctl wait " ID("pruned"), .status = 66);
    sh("execctl submit -g ended true", .status = 75);
    sh("execctl submit -g removed true", .status = 66);
    sh("execctl group add removed; execctl list --json -g removed", .rows = "[{'label':'orphan'}]");
}

static void let_everything_run(void)
{
    gate_open("go");
    sh("touch mended; execctl retry " ID(
        "mended") "; execctl start ended\n"
                  "execctl edit --delay 0 " ID("later") " " ID("delayed") " " ID(
                      "backoff") "\n"
                                 "execctl release $(execctl list --all --json | jq 'select(.held "
                                 "and .state == \"queued\").id')\n"
                                 "for group in paused hashed rotated; do execctl resume $group; "
                                 "done");
}

static void expect_right_ends(const struct sample *samples)
{
    SAMPLES_FOREACH(samples) {
        expect_state(sample, sample->end);
        sh(textf("echo %s $(grep -cx %s ran)", sample->label, sample->label),
           .out = textf("%s %d\n", sample->label, sample->starts));
    }
}

static void expect_live_results(void)
{
    sh("execctl logs -f " ID("running"), .status = 7, .out = "running \377 out\nmore\n",
       .err_has = "running err\n");
    sh("execctl await draining --json", .json = "{'clean':true,'remaining':0}");
    sh("execctl shutdown hooked --wait");
    sh("cat hooks", .out = has_users() ? "hook1 succeeded\nhook2 failed\n" : "hook1 succeeded\n");
}

UPGRADE(everything_is_kept_and_runs_once)
{
    const struct sample *running = way == BY_STOP ? none : live;

    prepare();
    submit(resting);
    submit(running);
    if (running == live)
        gate_await("go", has_users() ? AT_THE_GATE : AT_THE_GATE - 1);
    upgrade_and_compare(way);
    expect_names_to_be_remembered();
    let_everything_run();
    expect_right_ends(resting);
    expect_right_ends(running);
    if (running == live)
        expect_live_results();
    sh("cat ran", .out_lacks = "twice");
}

UPGRADE_LIVE(the_daemons_shutdown_goes_on)
{
    release_start(ONE_CHILD);
    sh("execctl submit gate a; execctl submit touch drained; execctl submit --hold true");
    gate_await("a", 1);
    sh("execctl shutdown --timeout 1h");
    upgrade(way);
    sh("execctl submit true", .status = 75);
    gate_open("a");
    sh("old-execctl await --json", .json = "{'clean':true,'interrupted':0,'remaining':1}");
    daemon_await_exit();
    sh("test -e drained");
}

UPGRADE(a_batch_goes_on_counting_its_failures)
{
    release_start(ONE_CHILD);
    sh("seq 5 | execctl submit --hold --each - --max-fails 3 false; execctl release 1-2");
    await_states("1-2", "failed failed");
    upgrade(way);
    sh("execctl release 3");
    await_states("", "failed failed failed cancelled cancelled");
}

E2E(dependents_that_were_partly_skipped_are_all_skipped)
{
    release_start(NULL);
    sh("execctl submit --hold true; seq 40000 | execctl submit --after 1 --each - true");
    await_job(40001, "{'state':'queued'}");
    injection_begin("fdatasync", "delay_exit=100ms", "");
    sh_start("old-execctl cancel 1");
    await_job(2, "{'state':'skipped'}");
    daemon_kill();
    sh("cp ../state/jobs.db* .; sqlite3 jobs.db 'SELECT parent FROM ripples'", .out = "1\n");
    upgrade_install();
    daemon_start(NULL);
    await_group("default", "{'jobs':{'skipped':40000,'queued':0}}");
}

/* Runs an example of the README, after what prepares it and without sudo. */
static void run_readme_example(int number)
{
    sh(textf("awk '/^<!-- before/ {count++} /^(```|-->)/ {on = 0} on && count == %d {print}"
             " /^(<!-- before|```sh run)/ {on = 1}' $SOURCE/README.md |"
             " sed '/^stub sudo/d; s/^sudo //' >example; sh -e example",
             number),
       .out_has = "drained");
}

E2E(the_readmes_example_runs_on_the_state_of_the_release)
{
    release_start(NULL);
    sh("execctl run true");
    daemon_stop();
    upgrade_install();
    run_readme_example(2);
    sh("test -e a.log.gz && test -e b.log.gz");
}

UPGRADE_LIVE(the_readmes_example_runs_on_an_upgraded_daemon)
{
    release_start(NULL);
    sh("execctl run true");
    upgrade(way);
    run_readme_example(1);
    sh("tar tzf notes.tgz notes/a");
}
