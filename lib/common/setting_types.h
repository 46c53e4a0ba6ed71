/* The kinds of value that a configuration key can have. */
#pragma once

#include "common/settings.h"

/* Room for a value of any type. */
union setting_value {
    int64_t number;
    double real;
    struct rate rate;
    bool flag;
    enum chooser_kind chooser;
    struct bytes bytes;
    struct retention retention;
};

struct setting_type {
    const char *expected;
    size_t size;
    bool owns_bytes;
    union setting_value unset;
    bool (*parse)(const char *text, union setting_value *value);
    /* Why text that parses is most likely a mistake, to follow it in a message; or NULL. Optional.
     */
    const char *(*doubt)(const char *text);
    bool reads_quotes;
};

/* Integers and niceness are held to their row's minimum and maximum. */
extern const struct setting_type setting_integer, setting_niceness, setting_duration, setting_size,
    setting_chooser, setting_leftovers, setting_text, setting_script, setting_words,
    setting_assignments, setting_names, setting_cpus, setting_retention, setting_flag, setting_span,
    setting_memory, setting_devices, setting_resources, setting_job_memory, setting_job_gpus,
    setting_job_use, setting_load, setting_rate;
