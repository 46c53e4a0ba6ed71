execgroupd(8) "execgroupd"

# NAME

execgroupd - a durable job queue with named executor groups

# SYNOPSIS

*execgroupd* [_OPTIONS_]

# DESCRIPTION

*execgroupd* stores the commands that *execctl*(1) submits, and runs them on
groups of children. It stays in the foreground unless given *--daemonize*. One
daemon at a time can use a state folder.

# OPTIONS

@built execgroupd.options

# LIMITS

With a delegated cgroup v2, as under its systemd units, the daemon holds jobs to
their *--memory* and *--cores*. Elsewhere those are only booked; *execctl
resources* says which. When memory runs out, the kernel takes a job before the
daemon or a runner.

# SIGNALS

*SIGTERM*, *SIGINT*
	As *execctl shutdown --keep-queued* with the *stop_timeout* of
	*execgroupd.conf*(5) as its *--timeout*, during a drain too. A second one
	ends running jobs now. But a job that is ended this way runs again at the
	next start if it has retries left.

*SIGHUP*
	As *execctl reload*.

# FILES

These are root's defaults, and then those of other users.

_/etc/execgroupd/execgroupd.conf_, _$XDG_CONFIG_HOME/execgroupd/execgroupd.conf_
	The configuration. It may be missing unless *--config* names it.

_/var/lib/execgroupd_, _$XDG_STATE_HOME/execgroupd_
	The state folder: groups, jobs and their output.

_/run/execgroupd/control_, _$XDG_RUNTIME_DIR/execgroupd/control_
	The socket. Without *XDG_RUNTIME_DIR* it is in the default state folder.
	With it, a user's daemon listens on _control_ in its state folder as well,
	which outlasts their login. A socket that is removed is made again.

_daemon.log_
	In the state folder: the log, with *--daemonize*.

_host_
	In the state folder: the host that has it open. Other hosts are refused
	until that daemon has shut down or the file is deleted.

_control.outcome_
	The outcome record, named after the socket and beside it. It tells
	*execctl await* how the daemon terminated. The next daemon withdraws it
	before accepting work.

*XDG_CONFIG_HOME* is _~/.config_ and *XDG_STATE_HOME* is _~/.local/state_ unless
they are set.

# EXIT STATUS

*0*
	After any requested shutdown, clean or not. With *--daemonize*, once requests
	are accepted.

*1*
	A failure that is not listed here. Its cause is logged.

*64*
	Bad usage.

*65*
	The state is damaged or from a newer version.

*71*
	It could not execute the program on disk at *execctl restart*.

*75*
	Not now, such as when another daemon or host has the state folder or the socket.

*77*
	The state folder or the socket is not permitted.

*78*
	A bad configuration, with its file and line in the message, or a kernel that
	lacks a call which the daemon needs.

# SEE ALSO

*execctl*(1), *execgroupd.conf*(5), *execgroupd-protocol*(7)

The page service.md in _share/doc/execgroupd_, for the units and logs.
