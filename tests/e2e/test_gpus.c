/* Finding GPUs and handing them out, with a stand-in for nvidia-smi. */
#include "tests/e2e/workers.h"

#define FOUR_CHILDREN "[group default]\nchildren = 4\n"
#define DEVICES "printenv CUDA_VISIBLE_DEVICES"

static void set_used_memory(int first_mib, int second_mib)
{
    file_write("gpus/new", textf("0, GPU-aaaa, NVIDIA A100, 40960, %d\n"
                                 "1, GPU-bbbb, NVIDIA A100, 40960, %d\n",
                                 first_mib, second_mib));
    sh("mv gpus/new gpus/devices");
}

static void install_driver(int first_mib, int second_mib)
{
    sh("mkdir gpus; : >gpus/processes; ln -s fake-nvidia-smi $SANDBOX/bin/nvidia-smi");
    set_used_memory(first_mib, second_mib);
}

static int calls(void)
{
    return count_lines(file_read("gpus/calls"));
}

E2E(without_nvidia_smi_a_gpu_job_is_refused_from_the_start)
{
    daemon_start_as("mkdir empty; PATH=$PWD/empty exec $PROGRAMS/execgroupd "
                    "--config $SANDBOX/execgroupd.conf --state-dir $SANDBOX/state");
    sh("execctl submit --gpus 1 true", .status = 64, .err_has = "never fit");
}

E2E(jobs_get_uuids_and_others_keep_their_environment)
{
    install_driver(300, 0);
    daemon_start(FOUR_CHILDREN);
    sh("execctl run --gpus 2 " DEVICES, .out = "GPU-aaaa,GPU-bbbb\n");
    sh("execctl submit --gpus 3 true", .status = 64, .err_has = "has 2");
    sh("CUDA_VISIBLE_DEVICES=1 execctl run " DEVICES, .out = "1\n");
    sh("execctl run " DEVICES, .status = 1);
}

E2E(the_driver_is_not_asked_while_no_job_could_get_a_gpu)
{
    install_driver(0, 0);
    daemon_start(FOUR_CHILDREN);
    sh("seq 20 | execctl submit --wait --each - true");
    sh_until("wc -l <gpus/calls", .out = "1\n");
    sh("execctl submit --gpus 2 gate a");
    gate_await("a", 1);
    int before = calls();
    sh("execctl submit --gpus 1 true; seq 20 | execctl submit --wait --each - true");
    expect_job(22, "{'reason':'~0 of 2 free'}");
    assert_int_equal(calls(), before);
    gate_open("a");
    sh("execctl wait 22");
}

E2E(a_device_that_others_use_is_passed_over_until_they_stop)
{
    install_driver(0, 0);
    daemon_start(FOUR_CHILDREN);
    sh("execctl run true");
    set_used_memory(9000, 0);
    sh("execctl run --gpus 1 " DEVICES, .out = "GPU-bbbb\n");
    sh("execctl submit --gpus 2 true");
    await_job(3, "{'state':'queued','reason':'~other processes hold memory'}");
    set_used_memory(200, 0);
    sh("execctl wait 3");
}

E2E(a_reload_changes_the_threshold_and_finds_new_devices)
{
    install_driver(9000, 9000);
    daemon_start(FOUR_CHILDREN);
    sh("execctl submit --gpus 1 true");
    await_job(1, "{'reason':'~2 passed over'}");
    daemon_configure("[daemon]\ngpu_busy_memory = 10G\n");
    sh("execctl reload; execctl wait 1");
    sh("echo '2, GPU-cccc, NVIDIA GB10, [N/A], [N/A]' >>gpus/devices; execctl reload");
    sh_until("execctl run --gpus 3 " DEVICES, .out = "GPU-aaaa,GPU-bbbb,GPU-cccc\n");
}

E2E(on_a_shared_device_only_the_memory_of_others_counts)
{
    install_driver(0, 9000);
    daemon_start(FOUR_CHILDREN);
    sh("execctl submit --gpus 0.25 sh -c 'gate a; true'");
    pid_t ours = gate_await("a", 1);
    set_used_memory(20000, 9000);
    file_write("gpus/processes", textf("GPU-aaaa, %d, 10000\nGPU-aaaa, 99999999, 10000\n", ours));
    sh("execctl run --gpus 0.25 " DEVICES, .out = "GPU-aaaa\n");
    file_write("gpus/processes", textf("GPU-aaaa, %d, 10000\n", getpid()));
    sh("execctl run true; execctl submit --gpus 0.25 true");
    await_job(4, "{'state':'queued','reason':'~2 passed over'}");
    gate_open("a");
}

E2E(a_booked_device_stays_so_through_a_crash_and_a_restart)
{
    install_driver(0, 0);
    daemon_start(FOUR_CHILDREN);
    sh("execctl submit --gpus 1 gate a");
    gate_await("a", 1);
    daemon_kill();
    daemon_start(NULL);
    sh("execctl run --gpus 1 " DEVICES, .out = "GPU-bbbb\n");
    set_used_memory(30000, 0);
    sh("execctl restart");
    sh("execctl submit --gpus 2 true");
    await_job(3, "{'reason':'~(1 of 2 free)'}");
    set_used_memory(0, 0);
    gate_open("a");
    sh("execctl wait 1 3");
}

E2E(a_device_is_not_booked_again_under_another_name)
{
    install_driver(0, 0);
    daemon_start(FOUR_CHILDREN);
    sh("execctl submit --gpus 1 gate a");
    gate_await("a", 1);
    daemon_configure("[daemon]\ngpus = 0 1\n" FOUR_CHILDREN);
    sh("execctl reload; execctl submit --gpus 1 gate b");
    await_job(2, "{'state':'queued','reason':'~another name'}");
    sh("execctl restart; execctl run true");
    await_job(2, "{'state':'queued','reason':'~another name'}");
    gate_open("a");
    gate_await("b", 1);
    daemon_configure("[daemon]\ngpus = 1\n" FOUR_CHILDREN);
    sh("execctl reload; execctl run --gpus 1 " DEVICES, .out = "1\n");
    gate_open("b");
}

E2E(gpu_jobs_wait_for_a_failing_driver_and_say_why)
{
    install_driver(0, 0);
    file_write("gpus/before", "echo 'Failed to initialize NVML: version mismatch'; exit 18\n");
    daemon_start(FOUR_CHILDREN);
    sh("execctl submit --gpus 1 true; execctl run true");
    await_job(1, "{'state':'queued','reason':'~Failed to initialize NVML'}");
    sh("rm gpus/before; execctl wait 1");
    file_write("gpus/before", "head -c 5000 /dev/urandom; exit 0\n");
    sh("execctl run true; execctl submit --gpus 1 true");
    await_job(4, "{'state':'queued','reason':'~nvidia-smi says'}");
    sh("execctl submit --gpus 3 true", .status = 64);
}

E2E(a_hanging_driver_stalls_nothing_and_is_not_left_behind)
{
    install_driver(0, 0);
    file_write("gpus/before", "gate driver\n");
    daemon_start(FOUR_CHILDREN);
    pid_t hanging = gate_await("driver", 1);
    sh("execctl submit --gpus 1 true; execctl run true; execctl reload");
    expect_job(1, "{'state':'queued','reason':'~nvidia-smi'}");
    assert_int_equal(calls(), 1);
    daemon_stop();
    sh_until(textf("! grep -qs '^State:.[RS]' /proc/%d/status", (int)hanging));
}

E2E(a_list_or_none_never_asks_the_driver)
{
    install_driver(9000, 9000);
    daemon_start("[daemon]\ngpus = 1 3\n");
    sh("execctl run --gpus 2 " DEVICES, .out = "1,3\n");
    daemon_configure("[daemon]\ngpus = none\n");
    sh("execctl reload; execctl submit --gpus 1 true", .status = 64);
    assert_int_equal(calls(), 0);
}

E2E(the_memory_of_an_idle_worker_is_not_foreign)
{
    install_driver(0, 0);
    worker_install();
    daemon_start(FOUR_CHILDREN);
    sh("yes 'gate a' | head -2 | execctl submit --worker --gpus 1 --each - worker");
    gate_await("a", 2);
    gate_open("a");
    sh("execctl wait --all");
    set_used_memory(30000, 30000);
    sh("execctl resources", .out_lacks = "other processes");
    sh("yes 'echo $CUDA_VISIBLE_DEVICES $$' | head -500 | "
       "execctl run --worker --gpus 1 --each - worker | sort -u | cut -d' ' -f1",
       .out = "GPU-aaaa\nGPU-bbbb\n");
    assert_int_equal(worker_starts(), 2);
}
