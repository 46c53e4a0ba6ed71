/* How resources, usage, status, top, events and metrics show bookings. */
#include "tests/e2e/screen.h"
#include "tests/support/users.h"

#define MACHINE "cores = 8\nmemory = 16G\ngpus = 0 1 2\nresources = licence=2\n"
#define GROUPS "[group default]\nchildren = 4\n[group far]\nchildren = 1\nremote = true\n"
#define SQUEEZED " | tr -s ' '"

static void start_with_two_jobs(void)
{
    daemon_start("[daemon]\n" MACHINE GROUPS);
    sh("execctl submit --cores 4 --memory 8G --gpus 2 --use licence gate a\n"
       "execctl submit --cores 1 --gpus 0.1 gate b");
    gate_await("a", 1);
    gate_await("b", 1);
}

static void start_with_two_users(void)
{
    users_share_daemon(MACHINE GROUPS);
    sh("alice execctl submit --cores 2 gate secret-a; bob execctl submit --cores 4 gate secret-b");
    gate_await("secret-a", 1);
    gate_await("secret-b", 1);
}

E2E(resources_gives_capacity_bookings_and_devices)
{
    start_with_two_jobs();
    sh("execctl resources --json",
       .json = "{'resources':[{'name':'cores','capacity':8,'booked':5,'free':3,"
               "'users':[{'booked':5,'jobs':'1-2'}]},"
               "{'name':'memory','capacity':17179869184,'booked':8589934592},"
               "{'name':'gpus','capacity':3,'booked':2.1,'free':0.9},"
               "{'kind':'named','name':'licence','capacity':2,'booked':1}],"
               "'gpus':[{'name':'0','booked':1},{'name':'1','booked':1},"
               "{'name':'2','booked':0.1,'users':[{'jobs':'2'}]}]}");
    sh("execctl resources" SQUEEZED " | sed \"s/$(id -un)/me/\" >text");
    sh("cat text", .out_has = "\ncores 8 5 3 booked only me 5 (jobs 1-2)\n"
                              "memory 16.0 GiB 8.0 GiB 8.0 GiB booked only me 8.0 GiB (job 1)\n");
    sh("cat text", .out_has = "\n2 0.9 me 0.1 (job 2)\n");
    sh("cat text", .out_has = "Memory is not enforced: no cgroup v2 is delegated");
}

static void start_with_driver(void)
{
    sh("mkdir gpus; : >gpus/processes; ln -s fake-nvidia-smi $SANDBOX/bin/nvidia-smi\n"
       "echo '0, GPU-aaaa, NVIDIA A100, 40960, 0' >gpus/devices");
    daemon_start(ONE_CHILD);
    sh_until("execctl resources" SQUEEZED, .out_has = "\n0 GPU-aaaa NVIDIA A100 0 B/40.0 GiB 1\n");
}

E2E(resources_asks_the_driver_anew_and_says_why_a_gpu_is_passed_over)
{
    start_with_driver();
    sh("echo '0, GPU-aaaa, NVIDIA A100, 40960, 20480' >gpus/devices");
    sh_until("execctl resources", .out_has = "GPU 0 is passed over: other processes hold");
    sh("execctl resources --json",
       .json = "{'resources':[{},{},{'capacity':1,'booked':0,'free':0}],'gpu_trouble':null,"
               "'gpus':[{'index':0,'capacity':1,'free':0,'used_memory':21474836480}]}");
}

E2E(resources_names_a_driver_that_fails_or_hangs)
{
    start_with_driver();
    sh("echo 'echo Driver mismatch; exit 18' >gpus/before");
    sh_until("execctl resources | grep 'GPUs cannot be checked: nvidia-smi.*mismatch'");
    sh("rm gpus/before");
    sh_until("execctl resources", .out_lacks = "nvidia-smi");
    sh("echo 'gate driver' >gpus/before");
    sh_until("execctl resources", .out_has = "nvidia-smi has not answered");
}

E2E(what_a_reload_takes_away_is_shown_until_it_is_given_back)
{
    start_with_two_jobs();
    daemon_configure("[daemon]\ncores = 2\nmemory = 16G\ngpus = none\n" GROUPS);
    sh("execctl reload; execctl resources --json",
       .json = "{'resources':[{'capacity':2,'booked':5,'free':0},{},{'capacity':0,'booked':2.1},"
               "{'name':'licence','capacity':0,'booked':1}]}");
    sh("execctl cancel --wait 1-2");
    sh_until("execctl resources --json",
             .json = "{'resources':[{'booked':0,'users':[]},{},{}],'gpus':[]}");
}

E2E(a_job_on_several_children_counts_once)
{
    daemon_start("[daemon]\n" MACHINE GROUPS);
    sh("execctl submit --slots 3 --cores 2 gate a");
    gate_await("a", 1);
    sh("execctl resources --json | jq -c '.resources[0] | [.booked, .users[].booked]'",
       .out = "[2,2]\n");
    sh("execctl status | grep -c '2 cores'", .out = "1\n");
}

E2E(users_see_each_others_names_and_amounts_but_no_jobs)
{
    start_with_two_users();
    sh("alice execctl resources", .out_has = "61002 4, 61001 2 (job 1)\n");
    sh("execctl resources", .out_has = "61002 4 (job 2), 61001 2 (job 1)\n");
    sh("alice execctl status" SQUEEZED, .out_has = " busy 4 cores for 61002\n");
    sh("for query in resources usage status metrics; do\n"
       "  alice execctl $query; alice execctl $query --json\n"
       "done",
       .out_has = "61002", .out_lacks = "secret-b");
}

E2E(usage_counts_running_jobs_and_puts_the_least_first)
{
    start_with_two_users();
    sh_until("alice execctl usage --json",
             .json = "{'half_life_ms':604800000,"
                     "'users':[{'uid':61001,'share':0.25},{'uid':61002,'share':0.5}]}");
    sh_until("execctl usage --json | jq -e '.users[0].used_ms > 20'");
    sh("execctl usage | grep -E '^61002 .* 50%$'");
    sh("execctl cancel --wait 1-2; execctl usage --json |\n"
       "  jq -e '.users | length == 2 and all(.share == 0 and .used_ms > 20)'");
}

E2E(usage_of_an_unused_machine_says_so)
{
    daemon_start(ONE_CHILD);
    sh("execctl usage", .out_has = "Nobody");
    sh("execctl usage --json", .json = "{'users':[]}");
}

E2E(status_and_top_show_totals_and_each_jobs_booking)
{
    start_with_two_jobs();
    sh("execctl status",
       .out_has = "Booked: cores 5/8, memory 8.0 GiB/16.0 GiB, gpus 2.1/3, licence 1/2\n");
    sh("execctl status", .out_has = "4 cores, 8.0 GiB, 2 GPUs, licence=1");
    sh("execctl status --json | jq -r '.groups[].children[].booked.devices // empty' | sort",
       .out = "0,1\n2\n");
    open_terminal("execctl top");
    expect_screen("Booked: cores 5/8");
    expect_screen("1 core, 0.1 GPU");
}

E2E(events_say_what_a_job_takes_and_gives_back)
{
    daemon_start("[daemon]\n" MACHINE GROUPS);
    struct process *json = sh_start("exec execctl events --json");
    struct process *text = sh_start("exec execctl events");

    sh_until(textf("cat %s %s | grep -c subscribed", json->out_path, text->out_path), .out = "2\n");
    sh("execctl run --cores 2 --gpus 1 true");
    sh_until(
        textf("jq -c 'select(.id) | [.state, .booked.cores, .booked.devices]' %s", json->out_path),
        .out = "[\"queued\",null,null]\n[\"running\",2,\"0\"]\n[\"succeeded\",2,\"0\"]\n");
    sh_until(textf("grep 'queued -> running.*, takes 2 cores, 1 GPU for ' %s", text->out_path));
    sh_until(textf("grep 'running -> succeeded.*, frees 2 cores, 1 GPU' %s", text->out_path));
}

E2E(metrics_give_capacity_and_each_users_bookings)
{
    start_with_two_users();
    sh("execctl metrics >metrics");
    sh("cat metrics",
       .out_has = "\nexecgroup_resource_capacity{kind=\"named\",name=\"licence\"} 2\n");
    sh("cat metrics", .out_has = "\nexecgroup_resource_booked{kind=\"cores\",name=\"cores\"} 6\n");
    sh("cat metrics", .out_has =
                          "\nexecgroup_resource_booked_by_user{kind=\"cores\",name=\"cores\","
                          "uid=\"61002\",user=\"61002\"} 4\n");
    if (sh("command -v promtool", .status = ANY_STATUS)->status == 0)
        sh("promtool check metrics <metrics");
}

E2E(plain_and_remote_jobs_leave_the_views_as_they_are)
{
    daemon_start("[daemon]\n" MACHINE GROUPS);
    struct process *events = sh_start("exec execctl events --json");

    sh_until(textf("grep subscribed %s", events->out_path));
    sh("execctl submit gate a; execctl submit -g far --cores 64 gate a");
    gate_await("a", 2);
    sh_until(textf("grep -c '\"state\":\"running' %s", events->out_path), .out = "2\n");
    sh(textf("{ execctl status; execctl status --json; execctl metrics; cat %s; } >views\n"
             "! grep -i 'booked\\|cores' views",
             events->out_path));
}
