/* Has btrfs overwrite a file in place. By default it copies on write, so that even blocks which a
 * file holds in advance are of no use on a full disk. Elsewhere these do nothing. */
#pragma once

/* For a file that is still empty. */
void overwriting_enable(int file);
/* Creates the file if there is none, and replaces any other by a copy if there is room. Nobody may
 * have it open. */
void overwriting_convert(int folder, const char *name);
