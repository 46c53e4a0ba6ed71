execctl(1) "execgroupd"

# NAME

execctl - run commands on the executor groups of an execgroupd

# SYNOPSIS

*execctl* [*--socket* _PATH_] _COMMAND_ ...

# DESCRIPTION

*execctl* submits jobs to *execgroupd*(8), follows them, and manages schedules and
groups. A _job_ is one command. A _schedule_ submits one again and again. A _group_
has _children_, each of which runs one job at a time.

Options may follow operands, except in *submit*, *run* and *schedule add*, where
they end at the job's first word. They cannot be abbreviated. Every command takes *--socket* and
*--help*, and *execctl --version* prints the version. Of an option that is given
twice the last counts, but ids, states, variables and inputs add up, and a second
batch file, name or filter is refused.

A duration _D_ reads *500ms*, *90s*, *1h30m* or *7d*, or is a number of seconds.
Units may be spelt *sec*, *min*, *hour* and *day*, or in the plural.
*--since* and *--older-than* refuse *M*, which could mean months, and
*--older-than* needs a unit.
A _TIME_ is local unless it has an offset; a time of day alone is its next
occurrence.

# COMMANDS

@commands

# JOB OPTIONS

@options job

# BATCHES

*--each*, *--param* and *--table* are the _inputs_ of a batch, and may be
repeated. Each combination of their values is an _item_ and makes a job; the last
input varies fastest. *--link* pairs inputs of one length instead.

The values of *--param* are divided by commas. One of them may be a range of
whole numbers: *1..5*, *08..10* or *0..100..10*.

A table has a header, and commas, semicolons or tabs between its cells. Rows
above the header are taken as a title.

In the command, *{}* stands for the item, *{1}* and *{2}* for the values of each
*--each*, and *{NAME}* for a parameter or column. An item in *--cwd*, *--env* or
*--stdin* is not also appended to the command. A placeholder in *--unique* gives each job
a name of its own, and leaves out those whose name is taken.

# WORKERS

With *--worker*, a child starts the command once and hands it item after item,
from *--item* or a batch. Each item is a job. The worker reads it as a line of
standard input, or up to a NUL with *-0*; tabs join the values of several inputs.
What it prints is that job's output. It flushes that, and ends the job by writing
an exit code and a newline to descriptor 3:

```
while IFS= read -r item; do process "$item"; echo $? >&3; done
```

A worker serves jobs with the same user, command, directory, environment and
resources, and holds those resources while it lives. It gets end of input after
the group's *worker_idle*, when another job wants its child or resources, and at
shutdown. Its command, *--cwd* and *--env* take no placeholders.

# SELECTING JOBS

_JOBS_ is ids and ranges (*3 5-8*, *3,5-8*), *last* for your latest submission
(its last job, in *show*), and the
filters below. A job must match the ids and every filter. A command that changes
jobs needs at least one of them, except *prune*, and its filters and *last*
reach only your own jobs unless root gives *--user*.

@options filter

_WHEN_ is a duration, a _TIME_, *today* or *yesterday*. A time of day alone is
its latest occurrence, and *'yesterday 22:00'* names one too. A job without a
name goes by its *--unique* name.

# OUTPUT

Results go to standard output and messages to standard error. Control characters
in users' text are escaped in tables and logs; a job's own output is passed on
exactly. Colour and progress appear only on a terminal. A job's environment is
printed only by *show --env*.

*run* on a batch prints each job's output whole and in input order, and *logs*
prints jobs in id order. A job's two streams come in the order in which they
arrived, each on its own descriptor.

With *--json*, *list*, *group list*, *schedule list*, *logs* and *events* print an object per line, and
other commands one object. *execgroupd-protocol*(7) describes the fields:

[[ *Command*
:[ *Prints*
|  list, show
:  a Job
|  status
:  the answer of Status, and in *disk* the sizes from DiskUsage
|  metrics
:  the answer of Status
|  resources, usage
:  the answer of Resources or Usage
|  group list, group show
:  a Group
|  schedule list, schedule show
:  a Schedule
|  logs
:  id, attempt, stream and data; with their options, tag and time_at_ms
|  events
:  an Event
|  submit, wait, cancel and the like
:  the answer of the method of that name
|  await
:  an Outcome

# EXIT STATUS

For a single job, *run*, *logs -f* and waiting exit with the job's own code, with
128 plus its signal, or with 124 if it timed out. They never exit 0 unless the
job succeeded. Otherwise:

*0*
	Done; every awaited job succeeded; termination was clean.

*1*
	One of several jobs did not succeed; a job ended with no code; termination
	was not clean; a job named by id could not be changed as asked.

*64*
	Bad usage.

*65*
	A bad input file.

*66*
No such job, group or schedule, or no job with the label or name to wait for.

*69*
	No daemon is reachable, or it went away for good.

*71*
	The system refused a resource.

*72*
	The program behind *top* is missing or cannot be run.

*74*
	The output cannot be written, or some of the job's output that was asked for
	is missing. This goes before the job's own code.

*75*
	Not now: shutting down, a queue or the disk is full, the awaited job is left
	in a terminated group or needs the job that waits for it, or the time given to *wait* or *await* has passed.

*76*
	The answer is not understood: the daemon is older, or is another program.

*77*
	Not permitted.

*78*
	A bad configuration.

# ENVIRONMENT

*EXECGROUP_SOCKET*
	The daemon's socket, unless *--socket* is given. With neither, *execctl* uses
	your own daemon if its socket or outcome record exists, else the system's;
	*execgroupd*(8) has their paths. Yours is found whether or not either program
	has *XDG_RUNTIME_DIR*, which is taken to be _/run/user/UID_ when unset, as under
	cron. It never switches while it runs. The record outlasts your daemon, so to
	go back to the system's, set this variable.

*PAGER*
	Shows the log that Enter opens in *top*. The default is *less*, or *more*.

*NO_COLOR*
	Turns colour off.

# SEE ALSO

*execgroupd*(8), *execgroupd.conf*(5), *execgroupd-protocol*(7)

The pages recipes.md, jobs.md, batches.md, workers.md, schedules.md and others in
_share/doc/execgroupd_.
