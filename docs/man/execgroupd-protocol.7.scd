execgroupd-protocol(7) "execgroupd"

# NAME

execgroupd-protocol - the Varlink interface of execgroupd

# DESCRIPTION

*execgroupd*(8) speaks Varlink on a Unix stream socket. Each message is one JSON
object followed by a NUL byte. A call, its answer and an error read:

```
{"method": "io.execgroup.Show", "parameters": {"id": 7}}
{"parameters": {"job": {"id": 7, ...}}}
{"error": "io.execgroup.NoSuchJob", "parameters": {"message": "..."}}
```

A call with *"more": true* may get several answers; all but the last have
*"continues": true*. A call with *"oneway": true* gets none.

Calls may be sent without waiting for answers. Answers keep the order of the
calls, so a pending Wait holds back later ones on its connection. A change is
answered once it is synced to disk.

The daemon also has the interface *org.varlink.service*, whose
GetInterfaceDescription returns the text below.

# INTERFACE

A type with *?* may be left out or null.

@file daemon/api/io.execgroup.varlink

# SEE ALSO

*execctl*(1), *execgroupd*(8)

The pages protocol.md, users.md and limits.md in _share/doc/execgroupd_.
