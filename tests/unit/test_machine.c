/* Reading the machine: its size from made-up /proc and /sys trees, and what nvidia-smi prints. */
#include <sched.h>
#include <sys/ptrace.h>

#include "common/rate.h"
#include "machine/figures.h"
#include "machine/nvidia_csv.h"
#include "machine/nvidia_smi.h"
#include "tests/support/e2e.h"

#define MIB(count) ((int64_t)(count) << 20)
#define GIB(count) ((int64_t)(count) << 30)

static void put(const char *path, const char *text)
{
    sh(textf("mkdir -p $(dirname %s)", path));
    file_write(path, text);
}

E2E(memory_is_the_lowest_limit_less_a_margin)
{
    put("proc/meminfo", "MemTotal:       67108864 kB\nMemFree: 1 kB\nMemAvailable:    2048 kB\n");
    assert_int_equal(machine_memory("."), GIB(60));
    assert_int_equal(machine_free_memory("."), MIB(2));
    put("proc/self/cgroup", "0::/system.slice/a.service/daemon\n");
    put("sys/fs/cgroup/system.slice/a.service/daemon/memory.max", "max\n");
    put("sys/fs/cgroup/system.slice/a.service/memory.max", "34359738368\n");
    put("sys/fs/cgroup/system.slice/memory.max", "17179869184\n");
    assert_int_equal(machine_memory("."), GIB(15));
    put("proc/self/cgroup", "4:memory:/docker/unseen\n1:name=systemd:/\n0::/\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    assert_int_equal(machine_memory("."), GIB(60));
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "2147483648\n");
    assert_int_equal(machine_memory("."), MIB(2048 - 256));
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "268435456\n");
    assert_int_equal(machine_memory("."), MIB(192));
}

E2E(cores_follow_affinity_and_quota)
{
    cpu_set_t set;

    assert_int_equal(sched_getaffinity(0, sizeof(set), &set), 0);
    if (CPU_COUNT(&set) < 2)
        test_skip("needs two CPUs to tell a quota from the affinity");
    put("proc/self/cgroup", "3:cpu,cpuacct:/a\n0::/b/c\n");
    put("sys/fs/cgroup/b/c/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/cpu,cpuacct/a/cpu.cfs_quota_us", "-1\n");
    put("sys/fs/cgroup/cpu,cpuacct/a/cpu.cfs_period_us", "100000\n");
    assert_int_equal(machine_cores("."), CPU_COUNT(&set));
    put("sys/fs/cgroup/b/cpu.max", "150000 100000\n");
    assert_int_equal(machine_cores("."), 2);
    put("sys/fs/cgroup/cpu,cpuacct/a/cpu.cfs_quota_us", "100000\n");
    assert_int_equal(machine_cores("."), 1);
    put("proc/self/cgroup", "0::/b\n");
    put("sys/fs/cgroup/b/cpu.max", "5000 100000\n");
    assert_int_equal(machine_cores("."), 1);
}

E2E(the_load_is_that_of_the_last_minute)
{
    put("proc/loadavg", "3.25 1.00 0.50 2/276 7981\n");
    assert_true(machine_load(".") == 3.25);
}

TEST(rates_are_read_and_written)
{
    static const char *const good[][2] = {
        {"2/s", "2/s"},     {"10/m", "10/m"},   {"10/min", "10/m"},
        {"100/h", "100/h"}, {"1/30s", "1/30s"}, {"5/day", "5/d"},
    };
    static const char *const bad[] = {"2",     "/s",   "2/",  "0/s", "-1/s",
                                      "1.5/s", "2/0s", "2/x", "1/M"};
    struct rate rate;

    for (size_t i = 0; i < LENGTH(good); i++) {
        AUTO_BYTES struct bytes text = {0};

        assert_true(rate_parse(good[i][0], &rate));
        rate_format(rate, &text);
        assert_string_equal(text.data, good[i][1]);
    }
    for (size_t i = 0; i < LENGTH(bad); i++)
        assert_false(rate_parse(bad[i], &rate));
    assert_true(rate_parse("0", &rate) && rate.count == 0);
}

static struct gpu_survey survey;

static void read_devices(const char *text)
{
    free(survey.devices.items);
    survey = (struct gpu_survey){0};
    nvidia_read_devices(text, &survey);
}

TEST(devices_are_read_beside_lines_of_trouble)
{
    read_devices("0, GPU-d8831f06-82ba-317d-a482-0ce4d49650ba, NVIDIA H100 80GB HBM3, 81559, 4\r\n"
                 "Unable to determine the device handle for GPU 0000:0B:00.0: Unknown Error\n"
                 "2, GPU-b, Odd, name\033, [N/A], [Not Supported]\n"
                 "3, GPU-b, twice, 1, 1\n");
    assert_int_equal(survey.devices.count, 2);
    assert_false(survey.has_failed);
    assert_non_null(strstr(survey.trouble, "Unable to determine"));
    assert_string_equal(survey.devices.items[0].uuid, "GPU-d8831f06-82ba-317d-a482-0ce4d49650ba");
    assert_int_equal(survey.devices.items[0].memory, MIB(81559));
    assert_int_equal(survey.devices.items[0].used_memory, MIB(4));
    assert_string_equal(survey.devices.items[1].model, "Odd, name?");
    assert_int_equal(survey.devices.items[1].used_memory, -1);
}

TEST(garbage_is_a_failure_and_no_devices_is_an_answer)
{
    static const char *const garbage[] = {
        "",
        "\n",
        ",,,,",
        "0",
        "0, GPU-a",
        "0, GPU-a, 1, 2",
        "0, GPU a, x, 1, 2",
        "\xff\xfe",
        "0, GPU-a, x, 1, lots",
        "0, [N/A], x, 1, 2",
        "0, GPU-a, x, 1, 99999999999999999999",
    };

    for (size_t i = 0; i < LENGTH(garbage); i++) {
        read_devices(garbage[i]);
        assert_true(survey.has_failed && survey.devices.count == 0);
        assert_non_null(strstr(survey.trouble, "nvidia-smi"));
    }
    read_devices("No devices were found");
    assert_false(survey.has_failed);
}

static void keep_answer(void *self, struct gpu_survey *answer)
{
    (void)self;
    free(survey.devices.items);
    survey = *answer;
}

E2E(a_hanging_nvidia_smi_is_killed_at_its_time_limit)
{
    struct event_base *base = event_base_new();
    struct nvidia_smi *smi =
        nvidia_smi_new(&(struct nvidia_smi_options){base, 1, .answered = keep_answer});

    sh("cd $SANDBOX/bin; printf '#!/bin/sh\\ngate driver\\n' >nvidia-smi; chmod +x nvidia-smi");
    nvidia_smi_ask(smi, false);
    pid_t hanging = gate_await("driver", 1);
    event_base_dispatch(base);
    assert_true(survey.has_failed);
    assert_string_equal(survey.trouble, "nvidia-smi hangs: it gave no answer within 1s");
    sh_until(textf("! grep -qs '^State:.[RS]' /proc/%d/status", (int)hanging));
    nvidia_smi_free(smi);
    event_base_free(base);
}

/* A tracer holds a process at its exit, as a sick driver does, though it has been killed. */
E2E(no_second_nvidia_smi_is_run_beside_one_that_cannot_be_killed)
{
    struct event_base *base = event_base_new();
    struct nvidia_smi *smi =
        nvidia_smi_new(&(struct nvidia_smi_options){base, 1, .answered = keep_answer});

    sh("cd $SANDBOX/bin; printf '#!/bin/sh\\nexec gate driver\\n' >nvidia-smi; chmod +x "
       "nvidia-smi");
    nvidia_smi_ask(smi, false);
    pid_t stuck = gate_await("driver", 1);
    bool is_traced = ptrace(PTRACE_SEIZE, stuck, 0, PTRACE_O_TRACEEXIT) == 0;
    event_base_dispatch(base);
    sh("cd $SANDBOX/bin; printf '#!/bin/sh\\necho 0, GPU-a, A100, 1, 0\\n' >nvidia-smi");
    nvidia_smi_ask(smi, false);
    event_base_dispatch(base);
    bool has_failed = survey.has_failed;
    sh_until(textf("! grep -qs '^State:.[RS]' /proc/%d/status", (int)stuck));
    ptrace(PTRACE_DETACH, stuck, 0, 0);
    sh_until(textf("! grep -qs '^State:.[RSDt]' /proc/%d/status", (int)stuck));
    nvidia_smi_ask(smi, false);
    nvidia_smi_await(smi, 60000);
    nvidia_smi_free(smi);
    event_base_free(base);
    if (!is_traced)
        test_skip("needs ptrace to keep a killed process alive");
    assert_true(has_failed);
    assert_int_equal(survey.devices.count, 1);
}
