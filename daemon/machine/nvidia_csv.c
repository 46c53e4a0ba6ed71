#include "machine/nvidia_csv.h"

#include <ctype.h>
#include <stdio.h>

#include "common/text.h"

#define MIB_MAX (INT64_C(1) << 30)
#define QUOTED_BYTES 120

static char *trim(char *text)
{
    char *end = text + strlen(text);

    while (end > text && isspace((unsigned char)end[-1]))
        *--end = '\0';
    return text + strspn(text, " ");
}

static const char *cut_first(char **line)
{
    return *line ? trim(strsep(line, ",")) : "";
}

static const char *cut_last(char *line)
{
    char *comma = line ? strrchr(line, ',') : NULL;

    if (comma)
        *comma = '\0';
    return comma ? trim(comma + 1) : "";
}

/* In place of a figure there may be [N/A], [Not Supported] or the like. */
static bool read_memory(const char *field, int64_t *bytes)
{
    int64_t mib;
    bool is_number = text_to_integer(field, 0, MIB_MAX, &mib);

    *bytes = is_number ? mib << 20 : -1;
    return is_number || *field == '[' || strcmp(field, "N/A") == 0;
}

/* Cuts it to fit, and leaves only printable ASCII. */
static void copy_printable(char *copy, size_t size, const char *text)
{
    snprintf(copy, size, "%s", text);
    for (; *copy; copy++)
        *copy = (char)(*copy >= ' ' && *copy <= '~' ? *copy : '?');
}

static struct gpu *find_device(const struct gpu_survey *survey, const char *uuid)
{
    ARRAY_FOREACH(device, survey->devices)
        if (strcmp(device->uuid, uuid) == 0)
            return device;
    return NULL;
}

static bool is_uuid(const char *text)
{
    size_t length = 0;

    while (isalnum((unsigned char)text[length]) || text[length] == '-' || text[length] == '_')
        length++;
    return length > 0 && length < sizeof((struct gpu){0}.uuid) && !text[length];
}

/* The figures are taken from the end, as a model's name may have a comma. */
static bool read_device(const char *line, struct gpu_survey *survey)
{
    AUTO_FREE char *copy = xstrdup(line);
    char *rest = copy;
    const char *index = cut_first(&rest), *uuid = cut_first(&rest);
    struct gpu device = {0};

    if (!text_to_integer(index, 0, INT32_MAX, &device.index) || !is_uuid(uuid) ||
        find_device(survey, uuid) || !read_memory(cut_last(rest), &device.used_memory) ||
        !read_memory(cut_last(rest), &device.memory))
        return false;
    copy_printable(device.uuid, sizeof(device.uuid), uuid);
    copy_printable(device.model, sizeof(device.model), trim(rest));
    *ARRAY_ADD(survey->devices) = device;
    return true;
}

void nvidia_read_devices(const char *text, struct gpu_survey *survey)
{
    AUTO_FREE char *copy = xstrdup(text);
    char other[QUOTED_BYTES] = "";

    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));)
        if (!read_device(line, survey) && !*other)
            copy_printable(other, sizeof(other), trim(line));
    survey->has_failed = survey->devices.count == 0 && strcmp(other, "No devices were found") != 0;
    if (*other)
        snprintf(survey->trouble, sizeof(survey->trouble), "nvidia-smi says '%s'", other);
    else if (survey->has_failed)
        snprintf(survey->trouble, sizeof(survey->trouble), "nvidia-smi ended without an answer");
}

void nvidia_read_processes(const char *text, struct gpu_survey *survey,
                           bool (*is_foreign)(void *self, pid_t pid), void *self)
{
    AUTO_FREE char *copy = xstrdup(text);

    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        struct gpu *device = find_device(survey, cut_first(&line));
        int64_t pid, memory;

        if (device && text_to_integer(cut_first(&line), 1, INT32_MAX, &pid) &&
            read_memory(cut_first(&line), &memory) && memory > 0 && is_foreign(self, (pid_t)pid))
            device->foreign_memory += memory;
    }
}
