#include "common/resource_limits.h"

#include <ctype.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>

#include "common/memory.h"

static const char unlimited[] = "unlimited";

/* The names are those of prlimit(1). */
static const struct {
    const char *name;
    int resource;
} resources[] = {
    {"as", RLIMIT_AS},           {"core", RLIMIT_CORE},         {"cpu", RLIMIT_CPU},
    {"data", RLIMIT_DATA},       {"fsize", RLIMIT_FSIZE},       {"locks", RLIMIT_LOCKS},
    {"memlock", RLIMIT_MEMLOCK}, {"msgqueue", RLIMIT_MSGQUEUE}, {"nice", RLIMIT_NICE},
    {"nofile", RLIMIT_NOFILE},   {"nproc", RLIMIT_NPROC},       {"rss", RLIMIT_RSS},
    {"rtprio", RLIMIT_RTPRIO},   {"rttime", RLIMIT_RTTIME},     {"sigpending", RLIMIT_SIGPENDING},
    {"stack", RLIMIT_STACK},
};

struct resource_limits resource_limits_own(void)
{
    struct resource_limits limits = {0};

    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        getrlimit(resource, &limits.of[resource]);
    return limits;
}

static void format_value(const char *prefix, rlim_t value, struct bytes *text)
{
    bytes_add_text(text, prefix);
    if (value == RLIM_INFINITY)
        bytes_add_text(text, unlimited);
    else
        bytes_format(text, "%ju", (uintmax_t)value);
}

void resource_limits_format(const struct resource_limits *limits, struct bytes *text)
{
    for (size_t i = 0; i < LENGTH(resources); i++) {
        bytes_add_text(text, i ? "," : "");
        bytes_add_text(text, resources[i].name);
        format_value("=", limits->of[resources[i].resource].rlim_cur, text);
        format_value(":", limits->of[resources[i].resource].rlim_max, text);
    }
}

/* This and the next two move `*text` past what they have read. */
static bool skip(const char **text, const char *word)
{
    bool is_there = strncmp(*text, word, strlen(word)) == 0;

    *text += is_there ? strlen(word) : 0;
    return is_there;
}

static bool parse_value(const char **text, rlim_t *value)
{
    char *end;

    *value = RLIM_INFINITY;
    if (!isdigit((unsigned char)**text))
        return skip(text, unlimited);
    errno = 0;
    *value = strtoull(*text, &end, 10);
    *text = end;
    return errno == 0;
}

static bool parse_limit(const char **text, struct resource_limits *limits)
{
    for (size_t i = 0; i < LENGTH(resources); i++) {
        struct rlimit *limit = &limits->of[resources[i].resource];

        if (**text == *resources[i].name && skip(text, resources[i].name))
            return skip(text, "=") && parse_value(text, &limit->rlim_cur) && skip(text, ":") &&
                   parse_value(text, &limit->rlim_max) && limit->rlim_cur <= limit->rlim_max;
    }
    return false;
}

bool resource_limits_parse(const char *text, struct resource_limits *limits)
{
    while (*text)
        if (!parse_limit(&text, limits) || (*text && !skip(&text, ",")))
            return false;
    return true;
}
