/* The standard input of `execctl run`. */
#include <fcntl.h>
#include <unistd.h>

#include "common/socket.h"
#include "tests/support/e2e.h"
#include "tests/support/users.h"

/* A pipe that has a writer for as long as the command runs. */
#define LIVE_PIPE "mkfifo live; exec <>live; echo hello >live; "
#define READS_ON_RETRY(reader) "sh -c 'test $EXECGROUP_ATTEMPT = 2 && " reader "'"

static void await_inputs_closed(void)
{
    AUTO_FREE char *folder = get_current_dir_name();

    sh_until(textf("ls -l /proc/%d/fd", daemon_pid()), .out_lacks = textf("%s/", folder));
}

E2E(run_hands_over_a_pipe_and_a_file)
{
    daemon_start(NULL);
    sh("printf 'b\\na\\n' | execctl run sort", .out = "a\nb\n");
    sh("seq 300000 >in; execctl run gzip <in >out; zcat out | cmp - in");
    sh("seq 300000 | execctl run cat /dev/stdin | cmp - in");
    sh("execctl run cat <<END\nhere\nEND", .out = "here\n");
    sh("echo x | execctl run sh -c 'ls /proc/$$/fd; :'", .out = "0\n1\n2\n");
    sh("echo nested | execctl run execctl run cat", .out = "nested\n");
}

E2E(a_job_takes_no_more_than_it_reads)
{
    daemon_start(NULL);
    sh("seq 3 >list; while read x; do execctl run echo $x; done <list", .out = "1\n2\n3\n");
    sh("seq 3 | while read x; do execctl run echo $x; done", .out = "1\n2\n3\n");
    sh("{ read a; execctl run sh -c 'read b; echo job $b'; cat; } <list", .out = "job 2\n3\n");
    sh("seq 3 | { execctl run sh -c 'read b; echo job $b'; cat; }", .out = "job 1\n2\n3\n");
}

E2E(submit_a_terminal_and_a_closed_input_give_dev_null)
{
    daemon_start(NULL);
    sh("echo x | execctl submit --wait readlink /proc/self/fd/0; execctl logs 1",
       .out = "1\n/dev/null\n");
    sh("execctl run readlink /proc/self/fd/0 <&-", .out = "/dev/null\n");
    sh("execctl run readlink /proc/self/fd/0 <>/dev/ptmx", .out = "/dev/null\n");
}

E2E(the_next_job_on_a_child_does_not_get_the_input)
{
    daemon_start(ONE_CHILD "on_finish = readlink /proc/self/fd/0 >>hooks\n");
    sh("echo x | execctl run true; execctl run readlink /proc/self/fd/0", .out = "/dev/null\n");
    sh_until("cat hooks", .out = "/dev/null\n/dev/null\n");
}

E2E(inputs_reach_their_own_jobs_among_quick_ones)
{
    daemon_start(TWO_CHILDREN);
    sh("seq 600 | execctl submit --each - true\n"
       "for i in $(seq 12); do echo $i | execctl run cat >got.$i & done; wait\n"
       "for i in $(seq 12); do test $(cat got.$i) = $i; done");
}

E2E(the_writer_of_a_pipe_is_let_go_when_the_job_ends)
{
    daemon_start(ONE_CHILD);
    sh("yes | execctl run head -n 1", .out = "y\n");
    sh("yes | execctl run no-such-command", .status = 127);
    sh("yes | execctl run --after 2 cat", .status = 1, .err_has = "skipped");
    struct process *cancelled = sh_start("yes | execctl run --hold cat");

    await_job(4, "{'held':true}");
    sh("execctl cancel 4");
    sh_finish(cancelled, .status = 1);
    sh("yes | execctl run -g nowhere cat", .status = 66);
}

E2E(a_retry_gets_a_file_whole_and_does_not_move_the_submitter_back)
{
    daemon_start(NULL);
    sh("seq 4 >in; { read a; execctl run --retries 1 \\\n"
       "    sh -c 'read b; echo $b; test $EXECGROUP_ATTEMPT = 2 && cat'; echo rest; cat; } <in",
       .out = "2\n2\n3\n4\nrest\n3\n4\n");
}

E2E(a_retry_after_a_pipe_was_read_cannot_read)
{
    daemon_start(NULL);
    sh("seq 3 | execctl run --retries 1 sh -c 'cat && test $EXECGROUP_ATTEMPT = 2'", .status = 1,
       .out = "1\n2\n3\n", .err_has = "cat: ");
    expect_job(1, "{'attempts':2,'reason':'~standard input was gone'}");
    sh(LIVE_PIPE "execctl run --retries 1 sh -c 'head -c 1 /dev/stdin; exit 1'", .status = 1,
       .out = "h", .err_has = "head: ");
    sh("exec <>live; execctl run --retries 1 " READS_ON_RETRY("echo unread"), .out = "unread\n");
}

E2E(a_retry_gets_a_finished_pipe_that_was_not_read)
{
    daemon_start(NULL);
    sh("mkfifo pipe; echo hello >pipe & exec <pipe; wait\n"
       "execctl run --retries 1 " READS_ON_RETRY("cat"),
       .out = "hello\n");
}

E2E(a_retry_by_hand_cannot_read)
{
    daemon_start(NULL);
    sh("echo hello >in; execctl run sh -c 'cat && test -e ready' <in", .status = 1);
    sh("touch ready; execctl retry 1");
    sh("execctl logs -f 1", .status = 1, .out = "", .err_has = "cat: ");
    sh("execctl run test -e set || execctl run --after 2 cat <in", .status = 1);
    sh("touch set; execctl retry 2");
    sh("execctl logs -f 3", .status = 1, .out = "", .err_has = "cat: ");
}

E2E(a_run_that_joins_an_earlier_job_keeps_its_input)
{
    daemon_start(NULL);
    struct process *first = sh_start("echo first | execctl run --hold --unique u cat");

    await_job(1, "{'held':true}");
    struct process *second = sh_start("echo second | { execctl run --unique u cat; cat; }");
    sh("execctl release 1");
    sh_finish(first, .out = "first\n");
    sh_finish(second, .out_has = "second\n");
    sh("echo a >in; execctl run --request-id r cat <in; echo b >in\n"
       "{ execctl run --request-id r cat; cat; } <in",
       .out = "a\na\nb\n");
    await_inputs_closed();
}

E2E(a_queued_job_gets_its_input_across_a_restart_and_a_crash)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit gate a; echo file >in");
    struct process *piped = sh_start("echo pipe | execctl run cat");

    await_job(2, "{'state':'queued'}");
    struct process *filed = sh_start("execctl run --retries 1 " READS_ON_RETRY("cat") " <in");
    await_job(3, "{'state':'queued'}");
    sh("execctl restart");
    daemon_kill();
    gate_open("a");
    daemon_start(NULL);
    sh_finish(piped, .out = "pipe\n");
    sh_finish(filed, .out = "file\n");
}

E2E(a_job_whose_client_is_gone_has_its_input_until_a_restart)
{
    daemon_start(ONE_CHILD);
    sh("echo hello >in");
    for (int id = 1; id <= 2; id++) {
        struct process *run = sh_start("exec execctl run --hold cat <in");

        await_job(id, "{'held':true}");
        process_signal(run, SIGKILL);
        sh_finish(run, .status = ANY_FAILURE);
    }
    sh("execctl release 1 >&2; execctl logs -f 1", .out = "hello\n");
    sh("execctl restart; execctl release 2");
    sh("execctl logs -f 2", .status = 1, .out = "", .err_has = "cat: ");
}

E2E(a_job_of_another_user_opens_its_input_as_that_user_could)
{
    users_share_daemon("");
    sh("alice sh -c 'echo hello | execctl run cat /dev/stdin'", .out = "hello\n");
    sh("echo secret >private; chmod 600 private; alice execctl run cat <private",
       .out = "secret\n");
    sh("alice execctl run cat /dev/stdin <private", .status = 1, .err_has = "denied");
    sh("alice execctl run --retries 1 " READS_ON_RETRY("cat") " <private", .status = 1, .out = "");
    sh("stat -c %u private; chmod 644 private", .out = "0\n");
    sh("alice execctl run --retries 1 " READS_ON_RETRY("cat") " <private", .out = "secret\n");
}

static void send_with(struct peer *peer, const char *message, const char *file)
{
    AUTO_CLOSE int input = open(file, O_RDONLY | O_CLOEXEC);
    struct descriptors along = {.items = {input}, .count = 1};

    assert_int_equal(socket_send(peer->socket, message, strlen(message) + 1, &along),
                     strlen(message) + 1);
}

#define SUBMIT(job)                                                                                \
    "{\"method\":\"io.execgroup.Submit\",\"parameters\":{\"input\":{},\"job\":{" job "}}}"
#define CAT "\"argv\":[\"cat\"]"
#define GIVE(id) "{\"method\":\"io.execgroup.GiveInput\",\"parameters\":{\"id\":" #id "}}"

E2E(a_descriptor_belongs_to_the_message_that_it_came_with)
{
    daemon_start(NULL);
    struct peer *peer = peer_connect();

    sh("for name in stray one two; do echo $name >$name; done");
    daemon_signal(SIGSTOP);
    send_with(peer, SUBMIT("\"nonsense\":1"), "stray");
    peer_write(peer, SUBMIT(CAT), sizeof(SUBMIT(CAT)));
    send_with(peer, SUBMIT(CAT), "one");
    send_with(peer, "{\"method\":\"io.execgroup.Status\"}", "stray");
    peer_write(peer, SUBMIT(CAT), sizeof(SUBMIT(CAT)));
    send_with(peer, SUBMIT(CAT), "two");
    daemon_signal(SIGCONT);
    expect_json(peer_receive(peer), "{'error':'io.execgroup.InvalidRequest'}");
    expect_json(peer_receive(peer), "{'parameters':{'message':'~no descriptor'}}");
    await_states("", "succeeded succeeded");
    sh("execctl logs 1; execctl logs 2", .out = "one\ntwo\n");
    await_inputs_closed();
}

E2E(only_its_owner_gives_a_job_input_and_only_one_that_takes_it)
{
    users_share_daemon("");
    struct peer *alice = users_connect(ALICE), *root = peer_connect();

    file_write("in", "hello\n");
    send_with(alice, SUBMIT(CAT ",\"hold\":true"), "in");
    expect_json(peer_receive(alice), "{'parameters':{'first':1}}");
    sh("execctl submit --hold cat");
    send_with(root, GIVE(1), "in");
    expect_json(peer_receive(root), "{'error':'io.execgroup.InvalidRequest'}");
    send_with(root, GIVE(2), "in");
    expect_json(peer_receive(root), "{'error':'io.execgroup.InvalidRequest'}");
    send_with(alice, GIVE(3), "in");
    expect_json(peer_receive(alice), "{'error':'io.execgroup.NoSuchJob'}");
    sh("execctl cancel 1");
    await_inputs_closed();
}

E2E(a_user_holds_only_so_many_inputs)
{
    daemon_start("[daemon]\nmax_connections_per_user = 4\n");
    struct peer *peer = peer_connect();

    file_write("in", "hello\n");
    for (int id = 1; id <= 4; id++) {
        send_with(peer, SUBMIT(CAT ",\"hold\":true"), "in");
        expect_json(peer_receive(peer), textf("{'parameters':{'first':%d}}", id));
    }
    sh("execctl run cat <in", .status = 75, .err_has = "hold a standard input");
    sh("execctl run true; execctl cancel 1");
    sh("execctl run cat <in", .out = "hello\n");
}
