/* --stdin, which stores a job's input. */
#include "tests/support/e2e.h"
#include "tests/support/users.h"

#define STORED "find \"$SANDBOX/state\" -path '*/inputs/*' -o -path '*/trash/*'"
#define expect_files(count) sh_until(STORED " | wc -l", .out = #count "\n")

E2E(a_job_reads_what_was_there_at_its_submission)
{
    daemon_start(NULL);
    sh("head -c 5000000 /dev/urandom >in; cp in kept; execctl submit --hold --stdin in cat; rm in\n"
       "printf 'a\\0b' | execctl submit --stdin - cat /dev/stdin");
    sh("execctl release 1; execctl logs -f 1 | cmp - kept");
    sh("execctl logs -f 2 | tr '\\0' 0", .out = "a0b");
    expect_job(1, "{'stdin_bytes':5000000}");
    sh(": >empty; echo piped | execctl run --stdin empty wc -c", .out = "0\n");
    sh("echo x | execctl run --stdin - sh -c 'ls /proc/$$/fd; :'", .out = "0\n1\n2\n");
}

E2E(every_attempt_has_it_whole_and_cannot_change_it)
{
    daemon_start(NULL);
    sh("echo hello | execctl run --stdin - --retries 1 \\\n"
       "    sh -c 'cat; echo x >>/dev/stdin; echo x >&0; exit 1'",
       .status = 1, .out = "hello\nhello\n");
    daemon_kill();
    daemon_start(NULL);
    sh("execctl retry 1");
    sh("execctl logs -f 1", .status = 1, .out_has = "hello\n", .out_lacks = "x");
}

E2E(a_batch_stores_it_once_and_prunes_it_with_its_last_job)
{
    daemon_start(ONE_CHILD "on_finish = cat >>hooks\n");
    sh("seq 1000 >in; seq 70 | execctl submit --wait --each - --stdin in sh -c 'cmp - in # {}'");
    sh("cat $(" STORED ") | cmp - in");
    await_group("default", "{'on_finish':{'backlog':0}}");
    sh("cat hooks", .out = "");
    sh("execctl prune 1-69");
    expect_files(1);
    sh("execctl prune 70");
    expect_files(0);
}

E2E(each_line_of_a_batch_file_has_its_own)
{
    daemon_start(NULL);
    sh("for name in a b shared; do echo $name >$name; done\n"
       "for i in $(seq 9000); do echo '{\"argv\":[\"true\"],\"hold\":true,\"stdin\":\"a\"}'; done "
       ">jobs\n"
       "echo '{\"argv\":[\"cat\"],\"stdin\":\"b\"}\n{\"argv\":[\"cat\"]}' >>jobs\n"
       "execctl submit --batch jobs --stdin shared");
    sh("execctl logs -f 9001; execctl logs -f 9002", .out = "b\nshared\n");
    sh("sort $(" STORED ")", .out = "a\nb\nshared\n");
    sh("rm b; execctl submit --batch jobs", .status = 65, .err_has = "line 9001");
}

E2E(a_placeholder_gives_each_job_its_own_file)
{
    daemon_start(NULL);
    sh("echo one >'a b'; echo two >\"$(printf 'c\\377')\"\n"
       "printf 'a b\\0c\\377\\0a b\\0' | execctl submit --hold -0 --each - --stdin {} cat\n"
       "rm a* c*; execctl release 1-3");
    sh("for id in 1 2 3; do execctl logs -f $id; done", .out = "one\ntwo\none\n");
    sh("cat $(" STORED ")", .out = "one\ntwo\n");
    sh("echo x >1.in; execctl submit --param n=1..2 --stdin {n}.in cat", .status = 65,
       .err_has = "2.in");
    sh("echo y >2.in; execctl submit --param n=1..2 --stdin {n}.in cat", .out = "4-5\n");
    sh("execctl logs -f 5; execctl logs -f $(execctl rerun 4)", .out = "y\nx\n");
}

E2E(what_cannot_be_stored_is_refused)
{
    daemon_start(NULL);
    sh("truncate -s 1T big; execctl submit --stdin big cat", .status = 65, .err_has = "64 MiB");
    sh("yes | execctl submit --stdin - cat", .status = 65, .err_has = "64 MiB");
    sh("execctl submit --stdin missing cat", .status = 65, .err_has = "missing");
    sh("execctl submit --stdin . cat", .status = 65, .err_has = "directory");
    sh("echo a | execctl submit --stdin - --each - cat", .status = 65, .err_has = "both");
    sh("echo a >in; execctl run --stdin in --tty cat", .status = 64, .err_has = "--stdin");
    sh("execctl submit --stdin in --after 99 cat", .status = 66);
    sh("execctl list --all --json", .out = "");
    expect_files(0);
    sh("for i in 1 2; do execctl submit --request-id r --stdin in cat; done", .out = "1\n1\n");
    expect_files(1);
}

E2E(the_limit_itself_is_stored)
{
    daemon_start(NULL);
    sh("truncate -s 64M in; execctl run --stdin in wc -c", .out = "67108864\n");
    sh("execctl prune 1");
    expect_files(0);
}

E2E(a_lost_file_is_an_error_and_a_stray_one_is_deleted)
{
    daemon_start(NULL);
    sh("echo hello | execctl submit --hold --stdin - cat; mv $(" STORED
       ") \"$SANDBOX/state/inputs/7\"");
    sh("execctl restart; execctl release 1");
    sh("execctl logs -f 1", .status = 1, .out = "", .err_has = "cat: ");
    expect_job(1, "{'reason':'~standard input was gone'}");
    sh("execctl rerun 1", .status = 75, .err_has = "stored input");
    expect_files(0);
}

E2E(only_its_job_can_read_it)
{
    users_share_daemon("");
    sh("echo secret | alice execctl run --stdin - cat /dev/stdin", .out = "secret\n");
    sh("bob cat $(" STORED ")", .status = 1, .err_has = "denied");
    sh("stat -c %a $(" STORED ")", .out = "600\n");
    sh("echo secret >private; chmod 600 private; alice execctl run --stdin private cat",
       .status = 65);
}

static void expect_answer(struct peer *peer, const char *parameters, const char *pattern)
{
    const char *message =
        requote(textf("{'method':'io.execgroup.Submit','parameters':%s}", parameters));

    peer_write(peer, message, strlen(message) + 1);
    expect_json(peer_receive(peer), pattern);
}

E2E(a_client_may_send_it_as_text)
{
    daemon_start(NULL);
    struct peer *peer = peer_connect();

    expect_answer(peer,
                  "{'job':{'argv':['cat'],'stdin':'one'},'jobs':[{},{'stdin':{'base64':'dHdv'}}]}",
                  "{'parameters':{'last':2}}");
    sh("execctl logs -f 1; execctl logs -f 2", .out = "onetwo");
    expect_answer(peer, "{'job':{'argv':['cat'],'stdin':{'offset':0,'size':3}}}",
                  "{'parameters':{'message':'~none came'}}");
    expect_answer(peer, "{'job':{'argv':['cat'],'stdin':3}}",
                  "{'parameters':{'message':'~must be bytes'}}");
}
