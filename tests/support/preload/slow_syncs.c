/* Preloaded, it makes each sync take 15 ms more, as on a spinning disk. */
#include <sys/syscall.h>
#include <unistd.h>

#define SYNC_US 15000

int fsync(int fd)
{
    usleep(SYNC_US);
    return (int)syscall(SYS_fsync, fd);
}

int fdatasync(int fildes)
{
    usleep(SYNC_US);
    return (int)syscall(SYS_fdatasync, fildes);
}
