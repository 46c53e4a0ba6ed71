# shellcheck shell=bash disable=SC2016 # jobs expand their own words
# A remote group on a real Slurm cluster of two nodes, one of which has two stand-in GPUs.

start_slurm() {
    # Slurm resolves no name on a machine whose only address is 127.0.0.1.
    ip address add 127.0.0.2/8 dev lo
    echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf
    echo 'NodeName=b Name=gpu File=/dev/zero,/dev/full' >/etc/slurm/gres.conf
    cat >/etc/slurm/slurm.conf <<END
ClusterName=test
SlurmctldHost=$(hostname)(127.0.0.1)
SlurmUser=root
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd-%n
SlurmdPidFile=/run/slurmd-%n.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=100
GresTypes=gpu
NodeName=DEFAULT CPUs=16 RealMemory=16384
NodeName=a NodeHostname=$(hostname) NodeAddr=127.0.0.1 Port=6901
NodeName=b NodeHostname=$(hostname) NodeAddr=127.0.0.1 Port=6902 Gres=gpu:2
PartitionName=main Nodes=ALL Default=YES
PartitionName=whole Nodes=ALL OverSubscribe=EXCLUSIVE
END
    systemctl start munge
    systemd-run --unit=test-slurmctld slurmctld -D
    systemd-run --unit=test-slurmd-a slurmd -D -N a
    systemd-run --unit=test-slurmd-b slurmd -D -N b
}

set_up() {
    set_up_stopped
    systemctl --quiet is-active test-slurmctld || start_slurm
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

test_slurm_is_asked_for_what_the_job_asks() {
    prints 'b 12 15G 2:00 0,1' ctl run -g cluster --cores 12 --memory 15G --gpus 2 --timeout 90s \
        sh -c 'echo $(squeue -h -j $SLURM_JOB_ID -o "%N %C %m %l") $CUDA_VISIBLE_DEVICES'
    prints 1 ctl run -g cluster --gpus 0.5 printenv SLURM_GPUS_ON_NODE
    mentions 'srun: error' sh -c '! runuser -u alice -- execctl run -g cluster --cores 17 true'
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
    hold_job first -g cluster --cores 16
    hold_job second -g cluster --cores 16
    prints 'a b' sh -c 'squeue --noheader --format %N | sort | xargs'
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
