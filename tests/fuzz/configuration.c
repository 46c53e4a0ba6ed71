/* The configuration file, and through it the value of every setting. */
#include <sys/mman.h>
#include <unistd.h>

#include "config_file.h"
#include "tests/fuzz/fuzz.h"

/* The store keeps what was given, and must be able to read it again. */
static void check_reloads(const struct group_settings *settings)
{
    struct group_settings again;

    settings_init(group_setting_table, &again);
    require(settings_load(group_setting_table, &again, &settings->given, &(struct problem){0}));
    require(bytes_equal(&again.given, &settings->given));
    settings_free(group_setting_table, &again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CLOSE int file = memfd_create("configuration", MFD_CLOEXEC);
    AUTO_FREE char *path = xformat("/proc/self/fd/%d", file);
    struct configuration configuration;
    struct user_names *names = NULL;
    struct problem problem = {0};

    require(write(file, data, size) == (ssize_t)size);
    if (config_file_read(&(struct arguments){.configuration = path}, &configuration, &names,
                         &problem)) {
        ARRAY_FOREACH(group, configuration.groups)
            check_reloads(&group->settings);
    } else {
        require(problem.kind == PROBLEM_CONFIGURATION && strstr(problem.message, path));
    }
    configuration_free(&configuration);
    user_names_forget(&names);
    return 0;
}
