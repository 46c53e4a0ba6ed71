/* The release left its files to copy on write, which is of no use on a full btrfs. */
#include "tests/support/disk.h"
#include "tests/upgrade/release.h"

#define COUNT_NO_COW "cd $SANDBOX/state; lsattr -l jobs.db jobs.db-wal reserve | grep -c No_COW"

UPGRADE(the_releases_files_are_overwritten_in_place_afterwards)
{
    disk_mount_btrfs();
    release_start(NULL);
    sh("execctl submit --hold true");
    sh(COUNT_NO_COW, .status = 1, .out = "0\n");
    upgrade(way);
    sh("execctl release 1; execctl wait 1");
    sh(COUNT_NO_COW, .out = "3\n");
}
