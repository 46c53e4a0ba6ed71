#include "tests/support/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>

#include "tests/support/e2e.h"

/* From the kernel's fs/ext4/ext4.h, which has no public header before Linux 6.4. */
#define EXT4_IOC_SHUTDOWN _IOR('X', 125, uint32_t)
#define EXT4_GOING_FLAGS_NOLOGFLUSH 2

#define BOOT_ID "/proc/sys/kernel/random/boot_id"
/* The long commit interval leaves the journal to those who sync. */
#define MOUNT_IMAGE "mount -o loop,commit=300 $SANDBOX/image $SANDBOX/state"
#define NEW_BOOT "cat /proc/sys/kernel/random/uuid >$SANDBOX/boot_id"

static void mount_privately(const char *command, const char *target)
{
    test_require_root("mount file systems");
    if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
        test_skip(textf("cannot make a mount namespace: %s", strerror(errno)));
    const struct process *mounting = sh(command, .status = ANY_STATUS);
    if (mounting->status != 0)
        test_skip(textf("cannot mount on %s: %s", target, mounting->err));
    sandbox_defer(textf("umount %s", target));
}

void disk_mount_small(const char *size)
{
    mount_privately(
        textf("mkdir $SANDBOX/state; mount -t tmpfs -o size=%s,mode=700 disk $SANDBOX/state", size),
        sandbox_path("state"));
}

void disk_mount_btrfs(void)
{
    if (sh("command -v mkfs.btrfs", .status = ANY_STATUS)->status != 0)
        test_skip("mkfs.btrfs is not installed");
    sh("cd $SANDBOX; mkdir state; truncate -s 128M image; mkfs.btrfs -q -m single image");
    mount_privately("mount -o loop $SANDBOX/image $SANDBOX/state; chmod 700 $SANDBOX/state",
                    sandbox_path("state"));
}

void disk_fill(void)
{
    sh("cat /dev/zero >>$SANDBOX/state/filler", .status = 1, .err_has = "No space left");
}

void disk_make_room(void)
{
    sh("rm $SANDBOX/state/filler");
}

void disk_mount_image(void)
{
    sh("cd $SANDBOX; mkdir state; truncate -s 512M image; mkfs.ext4 -q -b 4096 -i 8192 image");
    mount_privately(MOUNT_IMAGE, sandbox_path("state"));
    mount_privately(NEW_BOOT "; mount --bind $SANDBOX/boot_id " BOOT_ID, BOOT_ID);
    sh("chmod 700 $SANDBOX/state; sync $SANDBOX/state");
}

void disk_break(void)
{
    AUTO_CLOSE int root = open(sandbox_path("state"), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    assert_int_equal(ioctl(root, EXT4_IOC_SHUTDOWN, &(uint32_t){EXT4_GOING_FLAGS_NOLOGFLUSH}), 0);
}

void disk_cut_power(void)
{
    /* A sync that races the shutdown of ext4 can report success for data that is then dropped.
     * No program outlives a real cut to act on that. */
    process_stop_all();
    disk_break();
    process_end_all();
    /* Later processes take the names of the earlier ones' files. */
    assert_int_equal(system("rm $SANDBOX/*.out $SANDBOX/*.err"), 0);
    sh("umount $SANDBOX/state; " MOUNT_IMAGE "; " NEW_BOOT);
}
