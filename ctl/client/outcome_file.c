#include "ctl/client/outcome_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/paths.h"
#include "ctl/client/field.h"

bool outcome_file_exists(const char *socket_path)
{
    AUTO_FREE char *path = path_outcome(socket_path);

    return access(path, F_OK) == 0;
}

json_t *outcome_file_read(const char *socket_path)
{
    AUTO_FREE char *path = path_outcome(socket_path);
    AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;

    if (file < 0 || fstat(file, &status) < 0 || (status.st_uid != 0 && status.st_uid != geteuid()))
        return NULL;
    if (TEMP_FAILURE_RETRY(flock(file, LOCK_SH)) < 0)
        return NULL;
    json_auto_t *record = json_loadfd(file, 0, NULL);
    return field_given(record, "outcome") ? json_incref(record) : NULL;
}
