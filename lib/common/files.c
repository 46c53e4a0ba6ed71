#include "common/files.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/memory.h"

bool file_read_all(int at, const char *path, struct bytes *contents)
{
    AUTO_CLOSE int file = openat(at, path, O_RDONLY | O_CLOEXEC);
    char block[4096];
    ssize_t count;

    if (file < 0)
        return false;
    while ((count = read(file, block, sizeof(block))) > 0)
        bytes_add(contents, block, (size_t)count);
    return count == 0;
}

bool file_write_text(int at, const char *path, const char *text)
{
    AUTO_CLOSE int file = openat(at, path, O_WRONLY | O_CLOEXEC);

    return file >= 0 && write(file, text, strlen(text)) == (ssize_t)strlen(text);
}

int64_t lines_number(const char *text, const char *key)
{
    for (const char *line = text; *line; line += *line == '\n') {
        if (strncmp(line, key, strlen(key)) == 0)
            return strtoll(line + strlen(key), NULL, 10);
        line = strchrnul(line, '\n');
    }
    return -1;
}

int folder_open(int at, const char *path)
{
    return openat(at, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

bool folder_sync(int at, const char *path)
{
    AUTO_CLOSE int folder = folder_open(at, path);

    return folder >= 0 && fsync(folder) == 0;
}

bool folder_list(int at, const char *path, struct bytes *names)
{
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandirat(at, path, &entries, NULL, NULL);

    for (int i = 0; i < count; i++) {
        if (strcmp(entries[i]->d_name, ".") != 0 && strcmp(entries[i]->d_name, "..") != 0)
            strings_add(names, entries[i]->d_name);
        free(entries[i]);
    }
    return count >= 0;
}
