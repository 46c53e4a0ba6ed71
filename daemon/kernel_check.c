#include "kernel_check.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/memory.h"

static bool lacks(const char *what, struct problem *problem)
{
    if (errno == EMFILE || errno == ENFILE || errno == ENOMEM)
        return problem_set(problem, PROBLEM_UNAVAILABLE, "cannot use %s: %m", what);
    return problem_set(problem, PROBLEM_CONFIGURATION,
                       "cannot use %s: %m; execgroupd needs Linux 5.11 or later, with /proc "
                       "mounted and no filter that forbids this",
                       what);
}

bool kernel_check(struct problem *problem)
{
    AUTO_CLOSE int self = (int)syscall(SYS_pidfd_open, getpid(), 0);

    if (self < 0)
        return lacks("pidfd_open", problem);
    if (syscall(SYS_pidfd_send_signal, self, 0, NULL, 0) < 0)
        return lacks("pidfd_send_signal", problem);
    if (close_range(self, self, CLOSE_RANGE_CLOEXEC) < 0)
        return lacks("close_range", problem);
    return access("/proc/self/fd", R_OK) == 0 || lacks("/proc/self", problem);
}
