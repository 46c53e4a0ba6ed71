# shellcheck shell=bash
# The local launchers of docs/clusters.md.

use_group() {
    configure_as_documented "$1"
    unit reload
}

test_bubblewrap_gets_the_arguments_exactly() {
    use_group sealed
    passes_arguments sealed
}

test_cancel_reaches_a_job_that_has_left_for_a_scope() {
    ctl submit systemd-run --user --scope --quiet bash -c 'setsid gate first & wait'
    gate_reached first
    ctl cancel 1
    fails ctl wait 1
    is_gone "$(gate_pid first)"
}

test_bubblewrap_seals_a_job() {
    use_group sealed
    prints '' ctl run -g sealed ls -A /tmp
    mentions 'Read-only file system' sh -c 'execctl run -g sealed touch /file; true'
    exits 7 ctl run -g sealed sh -c 'exit 7'
    ctl submit -g sealed sh -c 'echo inside; exec sleep 600'
    eventually prints inside ctl logs last
    ctl cancel last
    fails ctl wait last
    fails pgrep --uid alice --exact sleep
}
