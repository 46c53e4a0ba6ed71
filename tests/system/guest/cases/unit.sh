# shellcheck shell=bash disable=SC2016,SC2154 # inner shells expand; helpers.sh sets variables
# What holds for both the system unit and the user unit.

test_start_returns_when_execctl_works() {
    for _ in 1 2 3 4 5; do
        unit restart
        prints "$(property MainPID)" jq .pid <(ctl status --json)
    done
    prints alice ctl run id -un
}

test_unit_file_is_valid() {
    prints '' as "$owner" sh -c "systemd-analyze --$SCOPE verify execgroupd.service 2>&1"
}

test_bad_configuration_fails_the_start_with_file_and_line() {
    unit stop
    configure 'stop_timeout = soon'
    fails unit start
    eventually mentions "$configuration:3: .*soon" \
        journalctl --since "$BEGAN" --identifier execgroupd --priority err
    prints failed property ActiveState
    prints 78 property ExecMainStatus
    prints 0 property NRestarts
}

test_status_line_counts_jobs() {
    hold_job first
    ctl submit --after 1 true
    eventually prints '1 running, 1 queued' property StatusText
    gate_open first
    eventually prints '0 running, 0 queued' property StatusText
}

test_reload_applies_a_good_file_and_refuses_a_bad_one() {
    hold_job first
    configure '[group extra]' 'children = 1'
    unit reload
    prints extra ctl run -g extra printenv EXECGROUP_GROUP
    configure '[group extra]' 'children = many'
    fails unit reload
    eventually mentions "$configuration:4: " journal
    ctl run -g extra true
    finish_job first 1
}

test_watchdog_is_fed_and_replaces_a_stuck_daemon() {
    local fed pid
    fails prints 0 property WatchdogUSec
    override WatchdogSec=6s LimitCORE=0 TimeoutAbortSec=1s
    unit restart
    hold_job first
    pid=$(property MainPID)
    for _ in 1 2 3; do
        fed=$(property WatchdogTimestampMonotonic)
        eventually fails prints "$fed" property WatchdogTimestampMonotonic
    done
    prints "$pid" property MainPID
    replace_daemon STOP
    mentions 'Watchdog timeout' journal
    finish_job first 1
}

test_stop_lets_running_jobs_finish_and_keeps_queued_ones() {
    hold_job first
    ctl submit --after 1 touch /tmp/case/second
    unit stop --no-block
    eventually mentions '^Shutting down' property StatusText
    exits 75 ctl submit true
    gate_open first
    unit stop
    prints success property Result
    fails leftovers
    [[ ! -e /tmp/case/second ]]
    unit start
    finish_job first 1
    ctl wait 2
}

# stop_timeout is the longer one here, so systemd has to be kept waiting.
test_stop_ends_jobs_after_stop_timeout_and_leaves_no_process() {
    configure 'stop_timeout = 4s' 'kill_grace = 200ms'
    override TimeoutStopSec=3s
    unit restart
    ctl submit --shell 'trap "" TERM; setsid gate stubborn & wait'
    gate_reached stubborn
    unit stop
    prints success property Result
    fails leftovers
    exits 1 ctl await
    unit start
    prints interrupted job 1 state
}

test_runner_without_a_daemon_saves_its_result_and_exits() {
    override Restart=no
    ctl submit gate first 7
    gate_reached first
    signal_daemon KILL
    eventually prints failed property ActiveState
    gate_open first
    eventually fails leftovers
    unit start
    exits 7 ctl wait 1
    prints 'first is through' ctl logs 1
    prints 1 gate_starts first
}

test_jobs_never_notice_kill_9() {
    local waiter
    hold_job first
    ctl wait 1 &
    waiter=$!
    eventually has_client
    for _ in 1 2 3 4 5 6; do
        replace_daemon KILL
        prints running job 1 state
    done
    finish_job first 1
    wait "$waiter"
    unit stop
    fails leftovers
}

test_execctl_restart_keeps_the_unit_and_its_jobs() {
    local pid
    pid=$(property MainPID)
    hold_job first
    admin restart
    eventually prints running property SubState
    prints "$pid" property MainPID
    mentions /runner- ctl run cat /proc/self/cgroup
    finish_job first 1
}

test_after_execctl_shutdown_it_stays_down_and_await_answers() {
    hold_job first
    admin shutdown
    eventually mentions '^Shutting down' property StatusText
    prints active property ActiveState
    gate_open first
    ctl await
    eventually prints dead property SubState
    prints success property Result
    prints 0 property NRestarts
    ctl await
    exits 69 ctl status
    fails leftovers
}

test_a_crash_does_not_undo_execctl_shutdown() {
    hold_job first
    admin shutdown
    replace_daemon KILL
    exits 75 ctl submit true
    gate_open first
    ctl await
    eventually prints dead property SubState
}

test_ordinary_jobs_work() {
    prints root ctl run sudo id -un
    ctl run touch /tmp/case/made /home/alice/made
    rm /tmp/case/made /home/alice/made
    prints true ctl run luajit -e \
        'for i = 1, 1e5 do end print(require("jit.util").tracemc(1) ~= nil)'
    prints "$(grep -E '^(Seccomp|NoNewPrivs|CapBnd):' /proc/self/status)" \
        ctl run grep -E '^(Seccomp|NoNewPrivs|CapBnd):' /proc/self/status
    prints infinity property TasksMax
    exits 1 ctl run printenv NOTIFY_SOCKET
}

# It prints who and which process it is, after the gate if that is its item.
worker=(sh -c 'while read -r item; do
    [ "$item" = now ] || gate "$item" >/dev/null; echo "$(id -un) $$"; echo 0 >&3; done')

test_a_worker_outlasts_a_reload_and_finishes_its_item_at_a_restart() {
    local before after
    configure '[group default]' 'children = 1' 'worker_idle = 1h'
    unit reload
    before=$(ctl run --worker --item now "${worker[@]}")
    [[ $before == 'alice '* ]]
    unit reload
    printf '%s\n' first now | ctl submit --worker --each - "${worker[@]}"
    gate_reached first
    unit restart --no-block
    eventually mentions '^Shutting down' property StatusText
    gate_open first
    unit start
    prints "$before" ctl logs -f 2
    after=$(ctl logs -f 3)
    [[ $after == 'alice '* && $after != "$before" ]]
    is_gone "${before#* }"
    unit stop
    prints success property Result
    fails leftovers
}

test_a_schedule_fires_as_its_user_after_a_reload_and_a_restart() {
    local action
    ctl schedule add tick --every 200ms --shell 'echo "$(id -un) $PWD" >>/tmp/case/ticks'
    for action in reload restart; do
        unit "$action"
        rm -f /tmp/case/ticks
        eventually prints $'alice /home/alice\nalice /home/alice' head -n 2 /tmp/case/ticks
    done
}

test_one_killed_job_stops_nothing_else() {
    prints continue property OOMPolicy
    hold_job first
    hold_job victim
    kill -KILL "$(gate_pid victim)"
    exits 137 ctl wait 2
    finish_job first 1
}

cgroup_of_gate() {
    echo "/sys/fs/cgroup$(sed -n 's/^0:://p' "/proc/$(gate_pid "$1")/cgroup")"
}

test_each_child_has_a_cgroup_that_goes_with_it() {
    local first second
    admin group add pair --children 2
    hold_job first -g pair
    hold_job second -g pair
    first=$(cgroup_of_gate first) second=$(cgroup_of_gate second)
    [[ $first == "$(cgroup)"/runner-* && $second == "$(cgroup)"/runner-* && $first != "$second" ]]
    admin shutdown pair --timeout 0
    exits 1 ctl await pair
    eventually test ! -e "$first" -a ! -e "$second"
}

# The stranger is no descendant of the job, so only the cgroup links it to it.
test_the_cgroup_ends_and_accounts_for_a_job() {
    local stranger
    hold_job first
    as alice sh -c 'gate go; timeout 60 sh -c "ulimit -t 1; while :; do :; done"; exec gate idle' &
    gate_reached go
    stranger=$(ps -o ppid= -p "$(gate_pid go)")
    echo "$stranger" >"$(cgroup_of_gate first)/cgroup.procs"
    gate_open go
    gate_reached idle
    ctl cancel 1
    fails ctl wait 1
    eventually is_gone "$(gate_pid idle)"
    (($(job 1 'history[0].cpu_ms') >= 500))
}

test_journal_entries_have_priorities_and_fields() {
    exits 3 ctl run sh -c 'exit 3'
    eventually mentions '^job 1: failed' \
        journal EXECGROUP_JOB_ID=1 EXECGROUP_GROUP=default PRIORITY=6
    hold_job first
    admin shutdown --timeout 0
    eventually mentions '^job 2: interrupted' journal EXECGROUP_JOB_ID=2 PRIORITY=4
}

test_in_a_terminal_logs_are_plain_lines() {
    unit stop
    as "$owner" script --quiet --flush --command execgroupd /dev/null >/tmp/case/screen &
    eventually grep -q listening /tmp/case/screen
    admin shutdown --wait
    wait $!
    grep -E '^execgroupd: listening on /run/' /tmp/case/screen
    fails grep -v '^execgroupd: ' /tmp/case/screen
}
