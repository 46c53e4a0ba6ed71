# shellcheck shell=bash disable=SC2016,SC2154 # inner shells expand; helpers.sh sets variables
# alice, who has sudo, has cloned the source on a bare machine and run `make deps demo`.

set_up() {
    make_scratch
    as alice cp -a checkout copy
}

tear_down() {
    stop_units
    forget_jobs
    rm -rf /tmp/case /home/alice/{copy,.local} /etc/execgroupd
}

without_any_checkout() {
    rm -r /home/alice/copy
    mv /home/alice/{checkout,hidden}
    trap 'mv /home/alice/{hidden,checkout}' EXIT
}

files_in() {
    find "$@" ! -type d | sort
}

# check_example PKG_CONFIG_PATH EXAMPLE
check_example() {
    as alice PKG_CONFIG_PATH="$1" example="$2" sh -ec '
        cd /tmp/case
        cc -Wall -Werror -o shared "$example" $(pkg-config --cflags --libs execgroup) \
            -Wl,-rpath,"$(pkg-config --variable=libdir execgroup)"
        cc -static -o static "$example" $(pkg-config --static --cflags --libs execgroup)'
    mentions 'libexecgroup.so.0 => /' ldd /tmp/case/shared
    prints '78498 primes' /tmp/case/shared
    prints '78498 primes' /tmp/case/static
}

test_an_ordinary_user_runs_deps_and_demo() {
    grep -x drained /srv/demo.log
}

test_a_home_install_gives_a_user_unit_and_the_library() {
    as alice make -C copy install PREFIX='~/.local'
    without_any_checkout
    as alice systemctl --user enable --now execgroupd
    prints alice ctl run id -un
    as alice systemctl --user reload execgroupd
    as alice systemctl --user disable --now execgroupd
    check_example /home/alice/.local/{lib/pkgconfig,share/doc/execgroupd/examples/example.c}
    [[ ! -e /etc/execgroupd ]]
}

test_a_system_install_gives_a_service_and_uninstalls() {
    local before
    before=$(files_in /usr/local)
    as alice sudo make -C copy install
    without_any_checkout
    admit_users
    unit enable --now
    prints bob as bob execctl run id -un
    check_example '' /usr/local/share/doc/execgroupd/examples/example.c
    unit disable --now
    make -C /home/alice/hidden uninstall
    prints "$before" files_in /usr/local
    [[ -f $configuration ]]
}

test_installing_again_keeps_the_configuration_and_running_jobs() {
    as alice sudo make -C copy install
    admit_users
    configure '# mine'
    unit start
    hold_job first
    as alice sudo make -C copy install
    admin restart
    [[ /proc/$(property MainPID)/exe -ef /usr/local/bin/execgroupd ]]
    grep -x '# mine' "$configuration"
    finish_job first 1
    unit stop
    as alice sudo make -C copy uninstall
}

test_destdir_stages_everything_without_root() {
    local stage='/tmp/case/a stage'
    as alice make -C copy install PREFIX=/usr DESTDIR="$stage"
    grep -x 'ExecStart="/usr/bin/execgroupd"' "$stage"/usr/lib/systemd/{system,user}/*.service
    fails grep -rlF "$stage" "$stage"
    as alice make -C copy uninstall PREFIX=/usr DESTDIR="$stage"
    prints "$stage$configuration" files_in "$stage"
}
