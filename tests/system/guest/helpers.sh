# shellcheck shell=bash
# What all suites share. $SCOPE is "system" or "user": the unit under test.

if [[ ${SCOPE:?} == system ]]; then
    owner=root
    configuration=/etc/execgroupd/execgroupd.conf
    drop_ins=/etc/systemd/system/execgroupd.service.d
else
    owner=alice
    configuration=/home/alice/.config/execgroupd/execgroupd.conf
    drop_ins=/home/alice/.config/systemd/user/execgroupd.service.d
fi

report_failure() {
    local depth=0
    ((BASH_SUBSHELL > 0)) || while caller "$depth"; do ((++depth)); done >&2
}
trap report_failure ERR

complain() {
    echo "$*" >&2
    return 1
}

# as USER COMMAND..., in their home folder and with the variables of a login.
as() {
    local user=$1 home=/home/$1
    shift
    [[ $user != root ]] || home=/root
    setpriv --reuid "$user" --regid "$user" --init-groups env --ignore-environment --chdir "$home" \
        HOME="$home" USER="$user" LANG=C.UTF-8 PATH="$home/.local/bin:$PATH" \
        XDG_RUNTIME_DIR="/run/user/$(id -u "$user")" "$@"
}

ctl() { as alice execctl "$@"; }
admin() { as "$owner" execctl "$@"; }
manager() { as "$owner" systemctl "--$SCOPE" "$@"; }
unit() { manager "$@" execgroupd.service; }
property() { unit show --value --property "$1"; }
job() { ctl show --json "$1" | jq -r ".$2"; }
cgroup() { echo "/sys/fs/cgroup$(property ControlGroup)"; }

# The unit's entries since the test began.
journal() {
    local option=--unit
    [[ $SCOPE == system ]] || option=--user-unit
    journalctl --sync
    as "$owner" journalctl --quiet "$option" execgroupd --since "${BEGAN:?}" -o cat "$@"
}

# prints TEXT COMMAND...
prints() {
    local output
    output=$("${@:2}") && [[ $output == "$1" ]] && return
    complain "${*:2}: wanted '$1', got '$output'"
}

# mentions EXPRESSION COMMAND...
mentions() {
    local output
    output=$("${@:2}" 2>&1) && grep -E -- "$1" <<<"$output" && return
    complain "${*:2}: wanted a match for '$1', got '$output'"
}

# exits STATUS COMMAND...
exits() {
    local status=0
    "${@:2}" || status=$?
    ((status == $1)) || complain "${*:2}: wanted exit $1, got $status"
}

fails() { ! "$@"; }

eventually() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.1
    done
}

skip() {
    echo "$1" >/tmp/case/skipped
    exit 77
}

gate_reached() { eventually test -s "/tmp/case/$1.started"; }
gate_open() { touch "/tmp/case/$1.open"; }
gate_pid() { cat "/tmp/case/$1.started"; }
gate_starts() { wc -l <"/tmp/case/$1.started"; }
is_gone() { [[ ! -e /proc/$1 ]]; }

# hold_job NAME [SUBMIT_OPTION...]: returns once the job runs.
hold_job() {
    ctl submit "${@:2}" gate "$1"
    gate_reached "$1"
}

# finish_job NAME ID: it succeeds, and has started only once.
finish_job() {
    gate_open "$1"
    ctl wait "$2"
    prints "$1 is through" ctl logs "$2"
    prints 1 gate_starts "$1"
}

# Whether a client is connected. One that has never reached the daemon waits for no other.
has_client() {
    grep -qE ' 03 +[0-9]+ /run/.*execgroupd/control$' /proc/net/unix
}

signal_daemon() {
    unit kill --kill-whom main --signal "$1"
}

has_new_daemon() {
    fails prints "$1" property MainPID && prints running property SubState
} 2>/dev/null

# replace_daemon SIGNAL: returns once systemd has started another.
replace_daemon() {
    local pid
    pid=$(property MainPID)
    signal_daemon "$1"
    eventually has_new_daemon "$pid"
}

# Whether any process is left in the cgroups of either unit.
leftovers() {
    grep -qsE '/execgroupd\.service(/|$)' /proc/[0-9]*/cgroup
}

terminal() {
    as alice tmux -S /tmp/case/terminal "$@"
}

# on_terminal COMMAND EXPRESSION: runs it until the test ends, and returns once the screen matches.
on_terminal() {
    terminal new-session -d -x 150 "$1"
    trap 'terminal kill-server' EXIT
    eventually mentions "$2" terminal capture-pane -p
}

write_as_owner() {
    as "$owner" mkdir -p "${1%/*}"
    printf '%s\n' "${@:2}" | as "$owner" tee "$1"
}

# configure LINE...: they follow [daemon] and socket_group.
configure() {
    write_as_owner "$configuration" '[daemon]' 'socket_group = execgroup' "$@"
}

# configure_as_documented GROUP: its section of docs/clusters.md.
configure_as_documented() {
    local section
    section=$(sed -n "/^\[group $1\]/,/^\`/{/^\`/!p}" /srv/clusters.md)
    configure "${section:?}"
}

# passes_arguments GROUP: through its launcher, once, unchanged and with nothing added to stderr.
# shellcheck disable=SC2016 # nothing may expand them
passes_arguments() {
    local words=(: '' + '${d}' '$d' '$$' %n %% ';' '*' '~' -- --help 'a  b' "'" '"' "\\" $'\n\t' é :)
    prints "$(printf '<%s>' "${words[@]}")" \
        as alice d=no sh -c 'execctl run -g "$@" 2>&1' sh "$1" -- printf '<%s>' "${words[@]}"
    prints 'yes $' ctl run -g "$1" --shell 'd=yes; [ $$ -gt 0 ] && echo "${d}" $'
    prints kept as alice 'odd.name=kept' execctl run -g "$1" printenv odd.name
    fails ctl run -g "$1" -- --version
}

override() {
    write_as_owner "$drop_ins/test.conf" '[Service]' "$@"
    manager daemon-reload
}

admit_users() {
    gpasswd --members alice,bob execgroup
}

install_package() {
    dpkg --install /srv/execgroupd.deb
    admit_users
}

make_scratch() {
    install -d -m 1777 /tmp/case
}

forget_jobs() {
    rm -rf /{run,var/lib}/execgroupd /run/user/*/execgroupd /home/*/.local/state/execgroupd
}

# The package is installed, and the unit is stopped and has no state.
set_up_stopped() {
    make_scratch
    [[ -x /usr/bin/execgroupd ]] || { install_package && systemctl stop execgroupd; }
    forget_jobs
    configure '[group default]' 'children = 2'
}

set_up() {
    set_up_stopped
    unit start
}

stop_units() {
    local SCOPE owner
    for SCOPE in system:root user:alice; do
        owner=${SCOPE#*:} SCOPE=${SCOPE%:*}
        unit kill --signal KILL 2>/dev/null || true
        unit stop || true
        unit reset-failed 2>/dev/null || true
    done
    eventually fails leftovers
}

tear_down() {
    stop_units
    forget_jobs
    rm -rf /tmp/case /home/alice/.config/execgroupd
    [[ ! -e $drop_ins ]] || { rm -r "$drop_ins" && manager daemon-reload; }
}
