/* The limits of setrlimit(2) as text, such as "core=0:unlimited,nofile=1024:4096". */
#pragma once

#include <sys/resource.h>

#include "common/bytes.h"

struct resource_limits {
    struct rlimit of[RLIM_NLIMITS];
};

struct resource_limits resource_limits_own(void);
void resource_limits_format(const struct resource_limits *limits, struct bytes *text);
/* Replaces those that the text names. False if it is malformed. */
bool resource_limits_parse(const char *text, struct resource_limits *limits);
