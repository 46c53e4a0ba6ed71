# shellcheck shell=bash disable=SC2016 # jobs expand their own words
# A group whose children run on a real Slurm cluster of one node, with room for two jobs.

start_slurm() {
    # Slurm resolves no name on a machine whose only address is 127.0.0.1.
    ip address add 127.0.0.2/8 dev lo
    echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf
    cat >/etc/slurm/slurm.conf <<END
ClusterName=test
SlurmctldHost=$(hostname)(127.0.0.1)
SlurmUser=root
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
NodeName=$(hostname) NodeAddr=127.0.0.1 CPUs=16 RealMemory=16384
PartitionName=main Nodes=ALL Default=YES
PartitionName=whole Nodes=ALL OverSubscribe=EXCLUSIVE
END
    systemctl start munge
    systemd-run --unit=test-slurmctld slurmctld -D
    systemd-run --unit=test-slurmd slurmd -D
}

set_up() {
    set_up_stopped
    systemctl --quiet is-active test-slurmd || start_slurm
    eventually prints idle sinfo --noheader --partition main --format %T
    configure_as_documented cluster
    unit start
}

slurm_states() {
    squeue --noheader --format %T | sort | xargs
}

test_a_job_runs_on_slurm_as_its_user_with_its_output_apart() {
    as bob execctl submit -g cluster --env WORD='a b' sh -c \
        'echo "$(id -un) $PWD $WORD $SLURM_JOB_PARTITION $EXECGROUP_JOB_ID $0"; echo oh >&2' '$x'
    as bob execctl wait 1
    prints 'bob /home/bob a b main 1 $x' as bob execctl logs --stdout 1
    prints oh as bob sh -c 'execctl logs --stderr 1 2>&1'
}

test_arguments_arrive_exactly() {
    passes_arguments cluster
}

test_a_job_runs_once_on_a_node_of_its_own() {
    prints 16 as alice SLURM_PARTITION=whole \
        execctl run -g cluster printenv SLURM_JOB_CPUS_PER_NODE
}

test_exit_codes_and_signals_come_back() {
    exits 7 ctl run -g cluster sh -c 'exit 7'
    exits 139 ctl run -g cluster sh -c 'kill -SEGV $$'
    exits 127 ctl run -g cluster no-such-command
}

test_cancel_ends_running_and_pending_slurm_jobs() {
    hold_job first -g cluster
    hold_job second -g cluster
    ctl submit -g cluster gate third
    eventually prints 'PENDING RUNNING RUNNING' slurm_states
    ctl cancel 3
    eventually prints 'RUNNING RUNNING' slurm_states
    ctl cancel 1-2
    exits 1 ctl wait 1-3
    prints cancelled job 1 state
    eventually prints '' slurm_states
    is_gone "$(gate_pid first)"
    [[ ! -e /tmp/case/third.started ]]
}

test_a_drain_finishes_every_job_across_a_crash() {
    hold_job first -g cluster
    seq 4 | ctl submit -g cluster --each - touch /tmp/case/made-{}
    admin shutdown
    replace_daemon KILL
    gate_open first
    ctl await
    prints 1 gate_starts first
    ls /tmp/case/made-{1..4}
    eventually prints '' slurm_states
}
