/* The method DiskUsage. It measures on a thread of its own, and answers with the last figures
 * rather than keep a client waiting or the disk busy. */
#pragma once

struct server;

struct disk_watch *disk_watch_new(struct server *server);
/* After the calls have ended. */
void disk_watch_free(struct disk_watch *watch);
