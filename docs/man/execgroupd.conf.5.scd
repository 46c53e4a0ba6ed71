execgroupd.conf(5) "execgroupd"

# NAME

execgroupd.conf - the configuration of execgroupd

# DESCRIPTION

*execgroupd*(8) reads this file at each start and at *execctl reload*.
*execgroupd --check-config* checks it. A bad file is refused whole, with its
line.

```
[daemon]
stop_timeout = 5m

[group build]
children = 4
env = CC=clang 'CFLAGS=-O2 -g'    # a comment
```

# SYNTAX

Each line is a section's heading or _key_ *=* _value_, and may be indented. A
line that starts with *#* or *;* is a comment, and so is the rest of a line from
a *#* that follows a blank outside quotes. Letter case does not matter in keys,
and *-* reads as *\_*. A byte order mark and CRLF are accepted. An empty value
means the default. Only *env* and *allow* may be set twice, which adds up.

A value may be in quotes, except a whole command: *on_finish* and *launcher*
read quotes as a shell does. So does *env*, where "A=1 B=2" is ambiguous.

_D_ is a duration, as in *execctl*(1). _SIZE_ is bytes, or has *K*, *M* or *G*.
_N|D_ is a number of jobs if it has no unit; *6M* and *1.000* are refused, as they
could mean two things. _K=V_ and _WORDS_ are split at
blanks outside quotes; nothing is expanded. _NAMES_ are split at blanks and
commas. _N/D_ is a count and a unit or duration: *2/s*, *10/m*, *100/h*, *1/30s*.

# THE DAEMON SECTION

Its heading is *[daemon]*.

@settings daemon

# GROUP SECTIONS

Each has the heading *[group* _NAME_*]*. A name has letters, digits, dots, hyphens
and underscores, and starts with a letter or a digit. Its letters are ASCII,
and their case matters. The keys are also the
options of *execctl group add* and *group set*.

@settings group

# SEE ALSO

*execctl*(1), *execgroupd*(8)

The pages groups.md, resources.md and limits.md in _share/doc/execgroupd_.
