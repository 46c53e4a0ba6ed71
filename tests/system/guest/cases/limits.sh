# shellcheck shell=bash disable=SC2016,SC2154 # inner shells expand; helpers.sh sets variables
# What needs the memory and CPU controllers of a real kernel. That is emulated and slow, so each
# test shows several things.

set_up() {
    make_scratch
    forget_jobs
    configure 'cores = 8' 'memory = 800M' 'gpus = none' '[group default]' 'children = 4'
    unit start
}

tear_down() {
    unit kill --signal KILL || true
    unit stop || true
    unit reset-failed 2>/dev/null || true
    eventually fails leftovers
    rm -rf /tmp/case "$drop_ins"
    manager daemon-reload
}

# A script's `hold SIZE GATE` keeps that much memory until the gate opens.
hold='hold() { dd if=/dev/zero bs=$1 count=1 | { head -c 1 >/dev/null; gate $2 >/dev/null; }; }'

cgroup_of() { echo "/sys/fs/cgroup$(sed -n 's/^0:://p' "/proc/$1/cgroup")"; }
cgroup_of_gate() { cgroup_of "$(gate_pid "$1")"; }
runner_of_gate() { ps -o sid= -p "$(gate_pid "$1")" | tr -d ' '; }
cpu_of_gate() { sed -n 's/^usage_usec //p' "$(cgroup_of_gate "$1")/cpu.stat"; }
has_used_cpu() { (($(cpu_of_gate "$1") > $2)); }
is_frozen() { grep -qx 'frozen 1' "$1/cgroup.events"; }

peak_is_within() {
    local kb
    kb=$(ctl show --json "$1" | grep -oP '"peak_memory_kb": *\K[0-9]+' | head -n 1)
    ((kb >= $2 << 10 && kb <= $3 << 10)) || complain "job $1: a peak of $kb kB"
}

# killed_for ID REASON
killed_for() {
    exits 137 ctl wait "$1"
    mentions "$2" ctl show "$1"
}

limit_is_enforced() {
    killed_for "$(ctl submit --memory 30M tail /dev/zero)" 'out of memory: outgrew its limit of 30.0 MiB'
}

test_a_job_that_outgrows_its_memory_is_killed_whole() {
    [[ -e /swap ]] || { fallocate -l 300M /swap && chmod 600 /swap && mkswap /swap; }
    swapon /swap
    trap 'swapoff /swap' EXIT
    [[ $(ctl resources | grep -cE '^(cores|memory) .* enforced') == 2 ]] || complain "$(ctl resources)"
    hold_job bystander --memory 50M
    ctl submit --memory 50M --shell "$hold"'; trap "" TERM; setsid gate detached &
        gate go; hold 30M a & hold 30M b; echo survived'
    gate_reached detached
    gate_open go
    killed_for 2 'out of memory: outgrew its limit of 50.0 MiB'
    is_gone "$(gate_pid detached)"
    fails mentions survived ctl logs 2
    ctl run --memory 50M dd if=/dev/zero of=/tmp/case/cached bs=1M count=100
    peak_is_within 3 0 20
    finish_job bystander 1
    fails mentions 'runner .* died' journal
}

test_the_peak_is_the_whole_jobs() {
    local runner wakes
    ctl submit --memory 500M --shell "$hold"'; hold 100M a & hold 100M b & hold 100M c &
        hold 100M d; wait'
    for name in a b c d; do gate_reached "$name"; done
    runner=$(runner_of_gate a)
    for _ in 1 2; do
        wakes=$(grep ^voluntary "/proc/$runner/status")
        eventually fails grep -qxF "$wakes" "/proc/$runner/status"
    done
    for name in a b c d; do gate_open "$name"; done
    ctl wait 1
    peak_is_within 1 400 420
}

# On one CPU, for as long as the job with one core needs for half a second of it.
test_cores_and_niceness_share_out_a_busy_cpu() {
    local spin='gate "$0"; echo $$ >/tmp/case/$0.started; exec taskset 1 sh -c "while :; do :; done"'
    local name one three nice
    ctl submit --cores 3 sh -c "$spin" three
    ctl submit sh -c "$spin" one
    as alice nice -n 10 execctl submit sh -c "$spin" nice
    for name in three one nice; do
        gate_reached "$name" && gate_open "$name"
        eventually mentions 'mask: 1$' sh -c 'taskset -p "$(cat "/tmp/case/$0.started")"' "$name"
    done
    one=$(cpu_of_gate one) three=$(cpu_of_gate three) nice=$(cpu_of_gate nice)
    eventually has_used_cpu one $((one + 500000))
    one=$(($(cpu_of_gate one) - one)) three=$(($(cpu_of_gate three) - three))
    nice=$(($(cpu_of_gate nice) - nice))
    echo "one $one, three $three, nice $nice"
    ((three > 2 * one && three < 5 * one && 3 * nice < one))
}

# The job is the smallest process that could be taken.
shortage_takes_a_job() {
    override MemoryMax=150M MemorySwapMax=0 "$@"
    unit restart
    hold_job first
    (($(<"/proc/$(gate_pid first)/oom_score") > $(<"/proc/$(runner_of_gate first)/oom_score")))
    (($(<"/proc/$(gate_pid first)/oom_score") > $(<"/proc/$(property MainPID)/oom_score")))
    killed_for "$(ctl submit tail /dev/zero)" 'out of memory; killed by SIGKILL'
    finish_job first 1
    prints 0 property NRestarts
}

test_a_shortage_takes_a_job_and_says_so() {
    shortage_takes_a_job
    mentions '^cores .* enforced' ctl resources
    mentions '^memory .* enforced' ctl resources
}

test_without_delegation_limits_are_only_booked() {
    shortage_takes_a_job Delegate=no
    mentions 'Memory is not enforced' ctl resources
    ctl run --memory 10M dd if=/dev/zero of=/dev/null bs=50M count=1
}

test_suspend_freezes_a_job_and_not_its_runner() {
    local name
    hold_job plain
    hold_job limited --memory 50M
    ctl suspend 1 2
    for name in plain limited; do
        is_frozen "$(cgroup_of_gate $name)"
        fails is_frozen "$(cgroup_of "$(runner_of_gate $name)")"
    done
    gate_open plain
    replace_daemon KILL
    mentions '"suspended": *true' ctl show --json 1
    is_frozen "$(cgroup_of_gate plain)"
    prints '' ctl logs 1
    ctl continue 1
    finish_job plain 1
    ctl cancel --wait 2
    mentions 'cancelled while running; killed by SIGTERM' ctl show 2
    mentions /runner- ctl run cat /proc/self/cgroup
}

# The kernel forgets what the first job holds, so its runner has to kill it.
test_limits_outlast_a_crash_and_a_restart() {
    local runner
    ctl submit --memory 70M --shell "$hold; hold 40M before & gate grow; hold 40M after"
    ctl submit --memory 30M --cores 2 --shell 'gate late; tail /dev/zero'
    hold_job plain
    gate_reached before
    gate_reached late
    replace_daemon KILL
    eventually prints $((30 << 20)) cat "$(cgroup_of_gate late)/memory.max"
    eventually prints 200 cat "$(cgroup_of_gate late)/cpu.weight"
    gate_open grow
    killed_for 1 'out of memory: outgrew its limit of 70.0 MiB'
    unit reload
    manager daemon-reload
    admin restart
    gate_open late
    killed_for 2 'out of memory: outgrew its limit of 30.0 MiB'
    finish_job plain 3
    limit_is_enforced
    hold_job orphan --memory 30M
    runner=$(runner_of_gate orphan)
    kill -KILL "$runner"
    fails ctl wait 5
    eventually is_gone "$(gate_pid orphan)"
    eventually fails compgen -G "$(cgroup)/job-*"
}

# As dpkg does it, which takes too long here. systemd is not told.
put_in_place() {
    cp -R --remove-destination "/srv/$1"/usr/{bin,libexec} /usr
    cp "$(find "/srv/$1" -path "*/$SCOPE/execgroupd.service")" "$(property FragmentPath)"
}

test_an_upgrade_from_the_release_turns_limits_on() {
    unit stop
    forget_jobs
    trap 'put_in_place execgroupd' EXIT
    put_in_place released
    manager daemon-reload
    configure '[group default]' 'children = 2'
    unit start
    mentions '^execgroupd 0\.1\.0,' ctl status
    hold_job first
    put_in_place execgroupd
    admin restart
    prints '' cat "$(cgroup)/cgroup.subtree_control"
    replace_daemon KILL
    manager daemon-reload
    admin restart
    limit_is_enforced
    replace_daemon KILL
    finish_job first 1
}

test_a_worker_is_frozen_and_held_to_its_memory() {
    local worker=(--worker --memory 50M sh -c
        'while read -r item; do eval "$item"; echo $? >&3; done')
    local pid
    pid=$(ctl run --item 'echo $$' "${worker[@]}")
    ctl submit --item 'gate a' "${worker[@]}"
    gate_reached a
    ctl suspend 2
    is_frozen "$(cgroup_of "$pid")"
    ctl continue 2
    finish_job a 2
    prints "$pid" ctl run --item 'echo $$' "${worker[@]}"
    killed_for "$(ctl submit --item 'tail /dev/zero' "${worker[@]}")" 'outgrew its limit of 50.0 MiB'
    is_gone "$pid"
    prints "$(seq 300)" ctl run --each - "${worker[@]}" < <(seq -f 'echo %g' 300)
}
