#include "common/setting_types.h"

#include <sched.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "common/duration.h"
#include "common/memory.h"
#include "common/resources.h"
#include "common/text.h"

static const char *const chooser_names[] = {
    [CHOOSER_NEXT_IDLE] = "next-idle",
    [CHOOSER_ROUND_ROBIN] = "round-robin",
    [CHOOSER_KEY_HASH] = "key-hash",
};

const char *chooser_name(enum chooser_kind kind)
{
    return chooser_names[kind];
}

static bool parse_chooser(const char *text, union setting_value *value)
{
    for (value->chooser = 0; value->chooser < LENGTH(chooser_names); value->chooser++)
        if (strcasecmp(text, chooser_names[value->chooser]) == 0)
            return true;
    return false;
}

static bool parse_leftovers(const char *text, union setting_value *value)
{
    value->flag = strcasecmp(text, "end") == 0;
    return value->flag || strcasecmp(text, "wait") == 0;
}

static bool parse_integer(const char *text, union setting_value *value)
{
    return text_to_integer(text, INT64_MIN, INT64_MAX, &value->number);
}

static bool parse_duration(const char *text, union setting_value *value)
{
    return duration_parse(text, &value->number);
}

static bool parse_size(const char *text, union setting_value *value)
{
    return text_to_size(text, &value->number);
}

static bool parse_load(const char *text, union setting_value *value)
{
    char *end;

    value->real = strtod(text, &end);
    return !*end && !text[strspn(text, "0123456789.")] && value->real <= INT32_MAX;
}

static bool parse_rate(const char *text, union setting_value *value)
{
    return rate_parse(text, &value->rate);
}

static bool parse_retention(const char *text, union setting_value *value)
{
    return text_to_integer(text, 0, INT64_MAX, &value->retention.count) ||
           duration_parse(text, &value->retention.age_ms);
}

static const char *doubt_retention(const char *text)
{
    if (strchr(text, '.') && !text[strspn(text, "0123456789. ")])
        return "is ambiguous: write a whole number of jobs, or an age with its unit, as in 7d";
    return duration_doubt(text);
}

static const char *doubt_command(const char *text)
{
    AUTO_BYTES struct bytes words = {0};

    if (!strchr("\"'", *text) || !text_split_words(text, &words) || strings_count(&words) != 1 ||
        !strpbrk(words.data, " \t") || access(words.data, F_OK) == 0)
        return NULL;
    return "is in quotes, which make all of it one program's name; leave them out, or put env "
           "before them if that is meant";
}

/* As in "A=1 B=2", with the quotes that many put around every value. */
static const char *doubt_assignments(const char *text)
{
    const char *end = *text == '"' ? strchr(text + 1, '"') : NULL;

    for (const char *at = text; end && !end[1] && (at = strchr(at, ' '));) {
        at += strspn(at, " '");
        size_t name = strspn(at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");

        if (name > 0 && at[name] == '=')
            return "is ambiguous: leave the quotes out for several variables, or write "
                   "NAME=\"VALUE\" for one";
    }
    return NULL;
}

static bool parse_text(const char *text, union setting_value *value)
{
    bytes_add_text(&value->bytes, text);
    return true;
}

static bool parse_words(const char *text, union setting_value *value)
{
    return text_split_words(text, &value->bytes);
}

static bool parse_assignments(const char *text, union setting_value *value)
{
    if (!parse_words(text, value))
        return false;
    STRINGS_FOREACH(word, &value->bytes)
        if (word[0] == '=' || !strchr(word, '='))
            return false;
    return true;
}

static bool parse_names(const char *text, union setting_value *value)
{
    AUTO_FREE char *copy = xstrdup(text);

    for (char *rest = copy, *name; (name = strsep(&rest, ", \t"));)
        if (*name)
            strings_add(&value->bytes, name);
    return value->bytes.size > 0;
}

static bool add_cpus(cpu_set_t *set, const char *part)
{
    AUTO_FREE char *copy = xstrdup(part);
    char *end = copy;
    const char *start = strsep(&end, "-");
    int64_t first, last;

    if (!text_to_integer(start, 0, CPU_SETSIZE - 1, &first) ||
        !text_to_integer(end ? end : start, first, CPU_SETSIZE - 1, &last))
        return false;
    for (int64_t cpu = first; cpu <= last; cpu++)
        CPU_SET((size_t)cpu, set);
    return true;
}

static bool parse_cpus(const char *text, union setting_value *value)
{
    union setting_value parts = {.bytes = {0}};
    bool valid = parse_names(text, &parts);
    cpu_set_t set;

    CPU_ZERO(&set);
    STRINGS_FOREACH(part, &parts.bytes)
        valid = valid && add_cpus(&set, part);
    bytes_free(&parts.bytes);
    bytes_add(&value->bytes, &set, sizeof(set));
    return valid;
}

static bool parse_flag(const char *text, union setting_value *value)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};

    for (size_t i = 0; i < LENGTH(words); i++) {
        value->flag = i % 2;
        if (strcasecmp(text, words[i]) == 0)
            return true;
    }
    return false;
}

static bool parse_span(const char *text, union setting_value *value)
{
    return parse_duration(text, value) && value->number > 0;
}

static bool is_request(const char *what, const char *text)
{
    return resources_set(&(struct resources){0}, what, text, &(struct problem){0});
}

static bool parse_memory(const char *text, union setting_value *value)
{
    return is_request("memory", text) && parse_size(text, value) && value->number > 0;
}

static bool parse_job_memory(const char *text, union setting_value *value)
{
    return is_request("memory", text) && parse_text(text, value);
}

static bool parse_job_gpus(const char *text, union setting_value *value)
{
    return is_request("gpus", text) && parse_text(text, value);
}

static bool parse_job_use(const char *text, union setting_value *value)
{
    return is_request("use", text) && parse_text(text, value);
}

/* Words of the form NAME or NAME=N, with no name twice. */
static bool parse_resources(const char *text, union setting_value *value)
{
    struct named_amount named;

    if (!parse_names(text, value))
        return false;
    STRINGS_FOREACH(word, &value->bytes) {
        if (!resources_read_named(word, &named, &(struct problem){0}))
            return false;
        for (const char *other = value->bytes.data; other < word; other += strlen(other) + 1)
            if (strcspn(other, "=") == strlen(named.name) &&
                strncmp(other, word, strlen(named.name)) == 0)
                return false;
    }
    return true;
}

/* 0-3 would be taken for the name of one device. */
static bool parse_devices(const char *text, union setting_value *value)
{
    if (strchr(text, '=') || !parse_resources(text, value))
        return false;
    STRINGS_FOREACH(word, &value->bytes)
        if ((strchr(word, '-') && !word[strspn(word, "0123456789-")]) ||
            (strings_count(&value->bytes) > 1 &&
             (strcasecmp(word, "auto") == 0 || strcasecmp(word, "none") == 0)))
            return false;
    return true;
}

#define NUMBER(when_unset) .size = sizeof(int64_t), .unset.number = (when_unset)
#define BYTES .size = sizeof(struct bytes), .owns_bytes = true, .unset.bytes = {0}

const struct setting_type setting_integer = {"a whole number", NUMBER(0), .parse = parse_integer};
const struct setting_type setting_niceness = {"a whole number", NUMBER(NICE_INHERITED),
                                              .parse = parse_integer};
const struct setting_type setting_duration = {DURATION_EXAMPLES, NUMBER(-1),
                                              .parse = parse_duration};
const struct setting_type setting_size = {"a size such as 500K, 10M or 1G", NUMBER(0),
                                          .parse = parse_size};
const struct setting_type setting_chooser = {"next-idle, round-robin or key-hash",
                                             sizeof(enum chooser_kind), .parse = parse_chooser};
const struct setting_type setting_leftovers = {"wait or end", sizeof(bool),
                                               .parse = parse_leftovers};
const struct setting_type setting_text = {"text", BYTES, .parse = parse_text};
const struct setting_type setting_script = {"text", BYTES, .parse = parse_text,
                                            .doubt = doubt_command, .reads_quotes = true};
const struct setting_type setting_words = {"words, with every quote closed", BYTES,
                                           .parse = parse_words, .doubt = doubt_command,
                                           .reads_quotes = true};
const struct setting_type setting_assignments = {"NAME=VALUE words, quoted if they hold blanks",
                                                 BYTES, .parse = parse_assignments,
                                                 .doubt = doubt_assignments, .reads_quotes = true};
const struct setting_type setting_names = {"a list of users and @groups", BYTES,
                                           .parse = parse_names};
const struct setting_type setting_cpus = {"a list of CPUs such as 0-3,6", BYTES,
                                          .parse = parse_cpus};
const struct setting_type setting_flag = {"true or false", sizeof(bool), .parse = parse_flag};
const struct setting_type setting_span = {"a time such as 12h or 7d", NUMBER(-1),
                                          .parse = parse_span, .doubt = duration_doubt};
const struct setting_type setting_memory = {"a size of 1M or more, such as 60G", NUMBER(0),
                                            .parse = parse_memory};
const struct setting_type setting_devices = {"auto, none, or different devices such as 0 1 3",
                                             BYTES, .parse = parse_devices};
const struct setting_type setting_resources = {"words with different names, such as licence=2 db=1",
                                               BYTES, .parse = parse_resources};
const struct setting_type setting_job_memory = {"a size of 1M or more, such as 4G", BYTES,
                                                .parse = parse_job_memory};
const struct setting_type setting_job_gpus = {"a whole number, or a share of one such as 0.5",
                                              BYTES, .parse = parse_job_gpus};
const struct setting_type setting_job_use = {"up to 8 words such as licence or db=2", BYTES,
                                             .parse = parse_job_use};
const struct setting_type setting_load = {"a load such as 4 or 0.5", sizeof(double),
                                          .unset.real = 0, .parse = parse_load};
const struct setting_type setting_rate = {"a rate such as 2/s, 10/m or 100/h", sizeof(struct rate),
                                          .unset.rate = {0, 0}, .parse = parse_rate};
const struct setting_type setting_retention = {
    "a number of jobs, or an age such as 7d", sizeof(struct retention), .unset.retention = {-1, -1},
    .parse = parse_retention, .doubt = doubt_retention};
