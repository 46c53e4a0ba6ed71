# shellcheck shell=bash
# Debian trees, and running them under systemd-nspawn or QEMU. The caller sets $cache and $release.

: "${cache:?}" "${release:?}"
container=

# machine_cached NAME RECIPE COMMAND...
# COMMAND fills the folder $tree, unless the cache has a whole tree made from the same RECIPE.
machine_cached() {
    local tree=$cache/$1 recipe=$2
    shift 2
    [[ -f $tree.recipe && $(<"$tree.recipe") == "$recipe" ]] && return
    echo "Making $tree, which later runs reuse"
    machine_remove "$tree" "$tree.recipe"
    "$@" >"$tree.log" 2>&1 || {
        tail -n 30 "$tree.log"
        return 1
    }
    echo "$recipe" >"$tree.recipe"
}

machine_remove() {
    rm -rf --one-file-system "$@"
}

machine_bootstrap() {
    local mirror own
    own=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016 # apt expands it
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $own")
    mirror=${mirror%%$'\n'*}
    [[ $mirror ]] || { echo "apt's sources name no mirror of $own" && return 1; }
    unshare --mount debootstrap --variant=minbase --include="$1" "$release" "$tree" "$mirror" &&
        echo force-unsafe-io >"$tree/etc/dpkg/dpkg.cfg.d/throwaway"
}

own_cgroups() {
    local mount pattern
    for mount in /sys/fs/cgroup{,/unified,/systemd}; do
        [[ -f $mount/cgroup.procs ]] || continue
        [[ -f $mount/cgroup.controllers ]] && pattern=0: || pattern='[0-9]*:name=systemd'
        echo "$mount$(sed -n "s/^$pattern://p" /proc/$$/cgroup)/execgroup-test-$$"
    done
}

# machine_start TREE NSPAWN_ARGUMENT...
# nspawn takes over the cgroup that it starts in and mounts below /run, so it gets its own of each.
machine_start() {
    local cgroup
    (
        for cgroup in $(own_cgroups); do
            mkdir "$cgroup" && echo "$BASHPID" >"$cgroup/cgroup.procs"
        done
        export SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1 SYSTEMD_NSPAWN_LOCK=0
        exec unshare --mount \
            sh -c 'mount --mkdir -t tmpfs none /run/systemd/nspawn && exec "$@"' sh \
            systemd-nspawn --quiet --register=no --keep-unit --link-journal=no --hostname=testbed \
            --directory "$@"
    ) </dev/null &
    container=$!
}

# machine_emulate TREE RESULTS
# Boots the tree's own kernel, for the controllers that a container may lack. The image is TREE.img.
machine_emulate() {
    mkfs.ext4 -q -F -d "$1" "$1.img" 2G
    qemu-system-x86_64 -accel tcg -smp 2 -m 1G -display none -nic none -no-reboot \
        -serial "file:$2/kernel-console.log" -serial "file:$2/progress" \
        -kernel "$1"/boot/vmlinuz-* -initrd "$1"/boot/initrd.img-* \
        -drive "file=$1.img,format=raw,if=virtio,cache=unsafe" \
        -append 'root=/dev/vda rw console=ttyS0 quiet panic=-1 mitigations=off' </dev/null &
    container=$!
}

machine_wait() {
    local status=0 cgroup
    wait "$container" || status=$?
    container=
    for cgroup in $(own_cgroups); do
        [[ ! -e $cgroup ]] || find "$cgroup" -depth -type d -delete
    done
    return "$status"
}

# The end of a container's first process takes all the others with it.
machine_kill() {
    [[ $container ]] || return 0
    pkill -KILL --parent "$container" || kill "$container" 2>/dev/null || true
    machine_wait || true
}

# machine_run TREE [NSPAWN_OPTION...] COMMAND...
# Runs a command in a tree that is not booted, and lets it reach apt's mirror as this machine does.
machine_run() {
    local tree=$1 name proxies=()
    shift
    for name in http_proxy https_proxy no_proxy; do
        [[ -v $name ]] && proxies+=("--setenv=$name")
    done
    apt-config dump Acquire::http::Proxy >"$tree/etc/apt/apt.conf.d/proxy"
    machine_start "$tree" --console=pipe --as-pid2 --resolv-conf=replace-host \
        --bind-ro=/etc/hosts --setenv=DEBIAN_FRONTEND=noninteractive "${proxies[@]}" "$@"
    machine_wait
}
