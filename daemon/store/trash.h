/* Deletes big files on a thread of its own, as the kernel takes about a second for some gigabytes.
 * They wait in a folder, so that a crash leaves none for good. */
#pragma once

#include <stdint.h>

struct trash;

/* Starts on what an earlier daemon left. It borrows the state folder. */
struct trash *trash_open(int state);
/* Waits only for the file that is being deleted. Accepts NULL. */
void trash_close(struct trash *trash);

/* Takes a file or folder away from its path. Gives the bytes that it deleted on this thread. */
int64_t trash_put(struct trash *trash, const char *path);
/* The same for a caller that has no time to count: only a small file is deleted on this thread. */
void trash_put_quickly(struct trash *trash, const char *path);
