/* Disks under the sandbox's state folder. They are mounted in a namespace of the test program, so
 * none outlives it. A test that asks for one is skipped where it may not mount. */
#pragma once

/* `size` is as for tmpfs: "16m". */
void disk_mount_small(const char *size);
/* The smallest that btrfs makes with data and metadata apart. */
void disk_mount_btrfs(void);
void disk_fill(void);
void disk_make_room(void);

/* An ext4 image that can lose power. */
void disk_mount_image(void);
/* From now on it fails every read and write. */
void disk_break(void);
/* Drops all that was not synced, kills every process of the test, and begins a new boot. */
void disk_cut_power(void);
