libexecgroup(3) "execgroupd"

# NAME

libexecgroup - executor groups, choosers and promises

# SYNOPSIS

*#include <execgroup/group.h>*

Link with *-lexecgroup -pthread*, or ask *pkg-config execgroup*.

# DESCRIPTION

A group is a set of child executors behind a chooser, with one shutdown and one
termination promise. The library needs no daemon. These are its headers; the
first includes the others.

## execgroup/group.h

@file lib/include/execgroup/group.h

## execgroup/chooser.h

@file lib/include/execgroup/chooser.h

## execgroup/executor.h

@file lib/include/execgroup/executor.h

## execgroup/load.h

@file lib/include/execgroup/load.h

## execgroup/promise.h

@file lib/include/execgroup/promise.h

# SEE ALSO

*execgroupd*(8)

The page library.md in _share/doc/execgroupd_.
