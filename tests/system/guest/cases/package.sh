# shellcheck shell=bash disable=SC2154 # helpers.sh sets variables
# The Debian package, from a machine that does not have it.

set_up() {
    make_scratch
    dpkg --purge execgroupd
    install_package
}

go_back_to_the_release() {
    dpkg --purge execgroupd
    dpkg --install /srv/released.deb
    mentions '^execgroupd 0\.1\.0,' ctl status
}

# upgrade [COMMAND...]: to the same files under a higher version, once COMMAND has changed them.
upgrade() {
    dpkg-deb --raw-extract /srv/execgroupd.deb /tmp/case/next
    sed -i 's/^Version: .*/&+next/' /tmp/case/next/DEBIAN/control
    "$@"
    dpkg-deb -Znone --build /tmp/case/next /tmp/case/next.deb
    dpkg --install /tmp/case/next.deb
}

test_installing_starts_the_system_unit_alone() {
    prints enabled unit is-enabled
    prints bob as bob execctl run id -un
    (($(getent group execgroup | cut -d: -f3) < 1000))
    exits 1 as alice systemctl --user is-enabled execgroupd
}

test_lintian_finds_no_errors_or_warnings() {
    as alice lintian --fail-on error,warning /srv/execgroupd.deb
}

test_no_program_has_a_static_c_library() {
    local program
    for program in $(dpkg --listfiles execgroupd | grep -E '/(bin|libexec)/.*exec[^/]*$'); do
        [[ -d $program || $program == */execgroup-srun ]] || mentions 'libc\.so' ldd "$program"
    done
    [[ $program ]]
}

test_man_pages_are_found() {
    local page
    for page in execgroupd.8 execctl.1 execgroup-srun.1 execgroupd{.conf.5,-protocol.7} libexecgroup.3; do
        mentions '^NAME' man "$page"
    done
}

test_every_line_of_the_commented_configuration_is_valid() {
    sed -Ei 's/^#([a-z[])/\1/' "$configuration"
    mentions '^launcher' cat "$configuration"
    execgroupd --check-config
}

test_the_dashboard_is_found() {
    on_terminal 'execctl top' default
}

test_upgrade_reexecutes_the_daemon_and_keeps_jobs_running() {
    local pid
    configure '[group default]' 'children = 1'
    unit reload
    hold_job first
    ctl submit true
    pid=$(property MainPID)
    mentions '^execgroupd: upgraded' upgrade
    prints "$pid" property MainPID
    [[ /proc/$pid/exe -ef /usr/bin/execgroupd ]]
    mentions '^children = 1' cat "$configuration"
    finish_job first 1
    ctl wait 2
}

test_upgrade_from_the_release_keeps_jobs_and_clients() {
    local pid follower version
    go_back_to_the_release
    configure '[group default]' 'children = 1'
    unit reload
    ctl run echo early
    ctl run sh -c 'echo before; gate first 3' >/tmp/case/followed &
    follower=$!
    gate_reached first
    ctl submit echo queued
    pid=$(property MainPID)
    mentions '^execgroupd: upgraded' dpkg --force-confold --install /srv/execgroupd.deb
    version=$(dpkg-deb --field /srv/execgroupd.deb Version)
    dpkg --compare-versions "$version" gt 0.1.0
    mentions "^execgroupd $version, pid $pid," ctl status
    prints running job 2 state
    gate_open first
    exits 3 wait "$follower"
    prints $'before\nfirst is through' cat /tmp/case/followed
    prints 1 gate_starts first
    ctl wait 3
    prints early ctl logs 1
    prints queued ctl logs 3
    unit restart
    prints later ctl run echo later
}

test_upgrade_with_a_bad_configuration_leaves_the_old_daemon_running() {
    go_back_to_the_release
    hold_job first
    configure 'stop_timeout = soon'
    dpkg --force-confold --install /srv/execgroupd.deb &>/tmp/case/said
    mentions 'not upgraded; the old daemon carries on' cat /tmp/case/said
    mentions 'execgroupd.conf:3: .*soon' cat /tmp/case/said
    mentions '^execgroupd 0\.1\.0,' ctl status
    configure
    admin restart
    finish_job first 1
}

# It passes every check, and then does not start.
break_the_daemon() {
    mv /tmp/case/next/usr/bin/execgroupd{,.real}
    install /dev/stdin /tmp/case/next/usr/bin/execgroupd <<'END'
#!/bin/sh
[ $# -gt 0 ] && [ -z "$EXECGROUPD_HANDOVER" ] || exit 78
exec /usr/bin/execgroupd.real "$@"
END
}

test_upgrade_says_when_no_daemon_is_left() {
    hold_job first
    mentions 'no daemon is running any more' upgrade break_the_daemon
    install_package
    finish_job first 1
}

test_remove_stops_it_and_only_purge_forgets_jobs() {
    ctl run echo kept
    dpkg --remove execgroupd
    fails leftovers
    install_package
    prints kept ctl logs 1
    dpkg --purge execgroupd
    [[ ! -e /var/lib/execgroupd && ! -e /etc/execgroupd && ! -e /run/execgroupd ]]
}
