/* The disk never fills here, and reserving space for that would take most of the test's time. */
#include <sys/types.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __wrap_fallocate64(int file, int mode, off_t offset, off_t length);
int __wrap_posix_fallocate64(int file, off_t offset, off_t length);

int __wrap_fallocate64(int file, int mode, off_t offset, off_t length)
{
    (void)file, (void)mode, (void)offset, (void)length;
    return 0;
}

int __wrap_posix_fallocate64(int file, off_t offset, off_t length)
{
    return __wrap_fallocate64(file, 0, offset, length);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
