# shellcheck shell=bash disable=SC2154 # helpers.sh sets variables
# The Debian package, from a machine that does not have it.

set_up() {
    make_scratch
    dpkg --purge execgroupd
    install_package
}

# The same files under a higher version.
upgrade() {
    dpkg-deb --raw-extract /srv/execgroupd.deb /tmp/case/next
    sed -i 's/^Version: .*/&+next/' /tmp/case/next/DEBIAN/control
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

test_man_pages_are_found() {
    local page
    for page in execgroupd.8 execctl.1 execgroupd.conf.5 execgroupd-protocol.7 libexecgroup.3; do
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
    upgrade
    prints "$pid" property MainPID
    [[ /proc/$pid/exe -ef /usr/bin/execgroupd ]]
    mentions '^children = 1' cat "$configuration"
    finish_job first 1
    ctl wait 2
}

test_upgrade_with_a_bad_configuration_leaves_the_old_daemon_running() {
    hold_job first
    configure 'stop_timeout = soon'
    mentions 'old version is still running' upgrade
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
