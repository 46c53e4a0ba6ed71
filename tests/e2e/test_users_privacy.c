/* Many users share one root daemon: what each can see and change of the others'. */
#include "tests/support/e2e.h"
#include "tests/support/users.h"

/* Alice has job 1 failed, 2 running, 3 queued and 4 held. All that is hers says "secret". */
static void start_with_alices_jobs(void)
{
    users_share_daemon(ONE_CHILD);
    sh("mkdir -m 777 secret; cd secret; submit='alice execctl submit --label secret'; "
       "$submit sh -c 'echo secret; exit 1'; $submit gate secret; $submit echo secret; "
       "$submit --hold echo secret");
    gate_await("secret", 1);
    await_states("", "failed running queued queued");
}

static void expect_alices_jobs_untouched(void)
{
    sh("alice execctl list --all --json",
       .rows = "[{'state':'failed','attempts':1},{'state':'running'},"
               "{'state':'queued','held':false,'priority':0},{'held':true,'priority':0}]");
}

E2E(another_users_job_cannot_be_named)
{
    static const char *const commands[] = {
        "show 1",
        "logs 1",
        "logs -f 2",
        "logs 1-2",
        "logs -f 1-3",
        "logs --user all",
        "logs -f --attempt 1 2",
        "list 1",
        "wait 1",
        "wait 2-3",
        "cancel 2",
        "retry 1",
        "hold 3",
        "release 4",
        "edit 3 --priority 5",
        "prune 1",
        "submit --after 1 true",
        "submit --after-any 2-3 true",
        "edit 5 --after 2",
        "list --user 61001",
        "list --user all",
        "cancel --user all --unfinished",
        "wait --user 61001 --all",
        "prune --user 61001",
    };

    start_with_alices_jobs();
    sh("bob execctl submit --hold true", .out = "5\n");
    for (size_t i = 0; i < LENGTH(commands); i++)
        sh(textf("bob execctl %s 2>&1", commands[i]), .status = 77, .out_lacks = "secret");
    expect_alices_jobs_untouched();
}

E2E(filters_ranges_and_last_reach_only_ones_own_jobs)
{
    static const char *const commands[] = {
        "retry --label secret",
        "hold -g default",
        "release --state queued",
        "edit --unfinished --priority 5",
        "release 1-9",
        "cancel --label secret",
        "cancel 1-9",
        "prune 1-9",
        "prune --label secret",
        "prune",
    };

    start_with_alices_jobs();
    sh("bob execctl show last", .status = 66);
    sh("bob execctl submit --hold true");
    sh("bob execctl list --json --all 1-9", .rows = "[{'id':5}]");
    sh("bob execctl list --json --all --label secret", .out = "");
    sh("bob execctl logs 1-9 --tag; bob execctl logs -f --label secret", .status = 66, .out = "");
    for (size_t i = 0; i < LENGTH(commands); i++)
        sh(textf("bob execctl %s", commands[i]), .status = ANY_STATUS);
    sh("execctl show 5", .status = 66);
    expect_alices_jobs_untouched();
}

E2E(a_range_of_dependencies_or_a_wait_passes_over_other_users_jobs)
{
    start_with_alices_jobs();
    sh("execctl group add free; bob execctl run -g free true; "
       "bob execctl run -g free --after 1-5 true; bob execctl wait --all; bob execctl wait 1-6");
    expect_job(6, "{'after':'5'}");
}

E2E(the_rest_is_only_counted)
{
    start_with_alices_jobs();
    sh("execctl group set default --env TOKEN=secret --launcher 'env A=secret' "
       "--on-finish 'echo secret'; execctl status --json",
       .out_has = "TOKEN=secret");
    sh("bob execctl status --json", .json = "{'groups':[{'children':[{'job':null,'busy':true}],"
                                            "'jobs':{'queued':2,'running':1,'failed':1}}]}");
    sh("alice execctl status --json", .json = "{'groups':[{'children':[{'job':2}]}]}");
    sh("bob sh -ec 'execctl submit true; for query in status list \"show last\"; do "
       "execctl $query; execctl $query --json; done; execctl metrics' 2>&1",
       .out_lacks = "secret");
}

E2E(events_are_about_ones_own_jobs_and_root_gets_all)
{
    users_share_daemon(ONE_CHILD);
    struct peer *bob = peer_subscribe(users_connect(BOB)), *root = peer_subscribe(peer_connect());

    sh("alice execctl run true; bob execctl run true");
    assert_int_equal(number_at(peer_receive(bob), "parameters.events.0.id"), 2);
    assert_int_equal(number_at(peer_receive(root), "parameters.events.0.id"), 1);
}

E2E(root_sees_all_but_its_filters_change_only_its_own_jobs_unless_it_says_so)
{
    start_with_alices_jobs();
    sh("execctl logs 1", .out = "secret\n");
    sh("execctl cancel --unfinished; execctl prune", .status = ANY_STATUS);
    expect_alices_jobs_untouched();
    sh("execctl cancel 4; execctl cancel --user 61001 --unfinished");
    await_states("", "failed cancelled cancelled cancelled");
}

E2E(request_ids_unique_names_and_keys_are_each_users_own)
{
    users_share_daemon(TWO_CHILDREN);
    sh("for user in alice bob alice bob; do "
       "$user execctl submit --request-id r --unique u --key k gate a; done",
       .out = "1\n2\n1\n2\n");
    gate_await("a", 2);
}

E2E(a_waiter_keeps_no_other_users_job_from_being_pruned)
{
    start_with_alices_jobs();
    struct peer *bob = users_connect(BOB);

    sh("bob execctl submit --hold true");
    peer_send(bob, "{'method':'io.execgroup.Wait','more':true,"
                   "'parameters':{'select':{'ids':'1-5'}}}");
    expect_json(peer_receive(bob), "{'continues':true,'parameters':{'jobs':{'queued':1}}}");
    sh("alice execctl prune 1");
    sh("alice execctl show 1", .status = 66);
}

E2E(a_secret_in_the_environment_is_in_no_listing_and_no_file_that_others_can_read)
{
    users_create();
    daemon_configure("[daemon]\nsocket_group = 60100\n" ONE_CHILD);
    daemon_start_as("umask 0; exec execgroupd");
    sh("export TOKEN=hunter2; alice execctl submit sh -c 'echo $TOKEN; exit 1'; "
       "alice execctl submit gate a");
    pid_t job = gate_await("a", 1);

    sh("for user in '' alice bob; do for query in status 'list --all'; do $user execctl $query; "
       "$user execctl $query --json; done; done; alice execctl show 1; execctl show --json 2; "
       "execctl metrics; cat $SANDBOX/daemon.log",
       .out_lacks = "hunter2");
    sh("grep -rlD skip hunter2 $SANDBOX/state");
    sh(textf("bob grep -rlsD skip hunter2 $SANDBOX /proc/%d/environ", job), .status = ANY_STATUS,
       .out = "");
    sh("find $SANDBOX/state -perm /077", .out = "");
    gate_open("a");
}

E2E(the_state_stays_private_when_the_socket_is_in_its_folder)
{
    users_create();
    daemon_configure("[daemon]\nsocket_group = 60100\n");
    sh("ln -s state/control $EXECGROUP_SOCKET");
    daemon_start_as("exec execgroupd --socket $SANDBOX/state/control");
    sh("alice execctl run echo secret", .out = "secret\n");
    sh("bob ls $SANDBOX/state", .status = ANY_FAILURE);
    sh("cd $SANDBOX/state; find . -mindepth 1 -perm /077", .out = "./control\n");
}

E2E(a_state_folder_that_others_could_tamper_with_is_refused)
{
    users_create();
    sh("install -d -o 61001 $SANDBOX/state; execgroupd", .status = 77, .err_has = "another user");
    sh("cd $SANDBOX; chown 0 state; chmod 777 state; : >state/planted; execgroupd", .status = 77,
       .err_has = "write");
}
