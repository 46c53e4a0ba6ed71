/* Preloaded, it makes each sync take SLOW_SYNC_MS more: 15 is a spinning disk. */
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int sync_slowly(long call, int fd)
{
    const char *delay_ms = getenv("SLOW_SYNC_MS");

    /* The usual slack of 50 us would swamp the delay of a fast disk. */
    prctl(PR_SET_TIMERSLACK, 1);
    usleep(delay_ms ? (useconds_t)(strtod(delay_ms, NULL) * 1000) : 0);
    prctl(PR_SET_TIMERSLACK, 0);
    return (int)syscall(call, fd);
}

int fsync(int fd)
{
    return sync_slowly(SYS_fsync, fd);
}

int fdatasync(int fildes)
{
    return sync_slowly(SYS_fdatasync, fildes);
}
