execgroup-srun(1) "execgroupd"

# NAME

execgroup-srun - run a job of execgroupd on Slurm

# SYNOPSIS

*execgroup-srun* [_SRUN_OPTION_... *--*] _COMMAND_...

# DESCRIPTION

The launcher for a group whose jobs run on a Slurm cluster:

```
[group cluster]
remote = true
launcher = execgroup-srun --partition=main --
```

It runs _COMMAND_ through *srun*(1), as one task on one node, with its
arguments unchanged. What the job requests overrides the options.

# ENVIRONMENT

The daemon sets these for the jobs of a remote group. Each is rounded up, and
left out if it is empty.

*EXECGROUP_CORES*
	Becomes *--cpus-per-task*.

*EXECGROUP_MEMORY*
	Bytes. Becomes *--mem*, in MiB.

*EXECGROUP_GPUS*
	Becomes *--gpus*.

*EXECGROUP_TIMEOUT*
	Seconds. Becomes *--time*, in minutes.

# EXIT STATUS

That of *srun*(1), which is the command's own once it has started. 64 for bad
arguments or variables.

# SEE ALSO

*execctl*(1), *execgroupd.conf*(5)

The page clusters.md in _share/doc/execgroupd_.
