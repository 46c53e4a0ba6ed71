/* Small operations on files. Paths are relative to the folder `at`, which may be AT_FDCWD. */
#pragma once

#include <fcntl.h>
#include <stdint.h>

#include "common/bytes.h"

/* Appends the whole file. */
bool file_read_all(int at, const char *path, struct bytes *contents);
/* To a file that exists, in one write. */
bool file_write_text(int at, const char *path, const char *text);
/* The number after `key` on the first line that starts with it, as in the kernel's files; or -1. */
int64_t lines_number(const char *text, const char *key);
/* A descriptor, or -1. */
int folder_open(int at, const char *path);
bool folder_sync(int at, const char *path);
/* Adds the names in it to a string list, in the kernel's order and without "." and "..". */
bool folder_list(int at, const char *path, struct bytes *names);
