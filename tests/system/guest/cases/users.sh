# shellcheck shell=bash disable=SC2016 # jobs expand their own words
# The system unit with several users: alice and bob are in the group execgroup, and carol is not.

test_each_job_has_its_submitters_identity() {
    local user
    for user in alice bob; do
        prints "$(as "$user" sh -c 'id; pwd')" as "$user" execctl run sh -c 'id; pwd'
    done
    fails as bob execctl run sudo --non-interactive true
}

test_only_members_may_connect() {
    prints 'root execgroup 660' stat -c '%U %G %a' /run/execgroupd/control
    exits 77 as carol execctl status
    fails as alice ls /var/lib/execgroupd
}

test_a_user_cannot_reach_anothers_job() {
    hold_job first
    exits 77 as bob execctl cancel 1
    exits 77 as bob execctl logs 1
    exits 77 as bob execctl shutdown
    finish_job first 1
}

test_jobs_of_both_users_survive_a_crash() {
    hold_job first
    as bob execctl submit gate second
    gate_reached second
    replace_daemon KILL
    finish_job first 1
    gate_open second
    prints 'second is through' as bob execctl logs -f 2
    admin shutdown --wait
    as bob execctl await
}

test_a_users_own_daemon_comes_first() {
    as alice systemctl --user start execgroupd
    prints /home/alice/.local/state/execgroupd/control ctl run printenv EXECGROUP_SOCKET
    prints /run/execgroupd/control as bob execctl run printenv EXECGROUP_SOCKET
}

# journald cannot look up the unit of a process that has already exited.
test_the_cause_of_a_failed_start_keeps_its_unit_when_the_journal_lags() {
    unit stop
    configure 'stop_timeout = soon'
    systemctl kill --signal STOP systemd-journald
    trap 'systemctl kill --signal CONT systemd-journald' EXIT
    fails unit start
    systemctl kill --signal CONT systemd-journald
    eventually mentions 'conf:3: ' journal
}
