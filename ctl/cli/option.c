#include "ctl/cli/option.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/duration.h"
#include "common/job_state.h"
#include "common/limits.h"
#include "common/ranges.h"
#include "common/settings.h"
#include "common/text.h"
#include "common/wire.h"
#include "ctl/cli/moment.h"
#include "ctl/cli/suggest.h"
#include "ctl/client/field.h"

static bool put(const struct option_row *row, json_t *object, json_t *value)
{
    return json_object_set_new(object, row->field, value) == 0;
}

void option_join(json_t *object, const char *field, const char *separator, const char *text)
{
    const char *before = field_text(object, field);

    json_object_set_new(object, field,
                        json_sprintf("%s%s%s", before, *before ? separator : "", text));
}

bool option_flag(const struct option_row *row, const char *text, json_t *object,
                 struct problem *problem)
{
    (void)text, (void)problem;
    return put(row, object, json_true());
}

bool option_number(const struct option_row *row, const char *text, json_t *object,
                   struct problem *problem)
{
    int64_t number;

    if (!text_to_integer(text, row->minimum, row->maximum, &number))
        return problem_set(problem, PROBLEM_INVALID,
                           "'%.80s' is not a whole number from %" PRId64 " to %" PRId64, text,
                           row->minimum, row->maximum);
    return put(row, object, json_integer(number));
}

bool option_duration(const struct option_row *row, const char *text, json_t *object,
                     struct problem *problem)
{
    int64_t ms;

    if (!duration_parse(text, &ms))
        return problem_set(problem, PROBLEM_INVALID, "'%.80s' is not " DURATION_EXAMPLES, text);
    return put(row, object, json_integer(ms));
}

bool option_moment(const struct option_row *row, const char *text, json_t *object,
                   struct problem *problem)
{
    int64_t at_ms;

    return moment_parse(text, clock_wall_ms(), &at_ms, problem) &&
           put(row, object, json_integer(at_ms));
}

/* Spans of history are long enough that an M could be months. */
static bool read_span(const struct option_row *row, const char *text, json_t *object,
                      struct problem *problem)
{
    const char *doubt = duration_doubt(text);

    return doubt ? problem_set(problem, PROBLEM_INVALID, "'%.80s' %s", text, doubt)
                 : option_duration(row, text, object, problem);
}

/* The age of what is deleted. Other tools count a bare number in days. */
bool option_age(const struct option_row *row, const char *text, json_t *object,
                struct problem *problem)
{
    if (!read_span(row, text, object, problem))
        return false;
    return field_number(object, row->field) == 0 || text[strspn(text, "0123456789. ")] ||
           problem_set(problem, PROBLEM_INVALID, "'%.80s' is ambiguous: add a unit, such as s or d",
                       text);
}

bool option_ago(const struct option_row *row, const char *text, json_t *object,
                struct problem *problem)
{
    int64_t at_ms;

    if (moment_is_meant(text))
        return moment_parse_past(text, clock_wall_ms(), &at_ms, problem) &&
               put(row, object, json_integer(at_ms));
    if (!read_span(row, text, object, problem))
        return problem_set(problem, PROBLEM_INVALID, "%s%s", problem->message,
                           duration_doubt(text) ? "" : ", nor a time such as 09:00 or today");
    at_ms = clock_wall_ms() - field_number(object, row->field);
    return put(row, object, json_integer(at_ms > 0 ? at_ms : 1));
}

/* An empty value is most often a shell variable that was never set. */
static bool check_given(const char *text, struct problem *problem)
{
    return *text || problem_set(problem, PROBLEM_INVALID, "the value is empty");
}

bool option_text(const struct option_row *row, const char *text, json_t *object,
                 struct problem *problem)
{
    size_t size = strlen(text);

    if (size > LIMIT_TEXT_BYTES || !text_is_utf8(text, size))
        return problem_set(problem, PROBLEM_INVALID, "'%.80s' is not UTF-8 of at most %d bytes",
                           text, LIMIT_TEXT_BYTES);
    return check_given(text, problem) && put(row, object, json_string(text));
}

bool option_group(const struct option_row *row, const char *text, json_t *object,
                  struct problem *problem)
{
    return group_name_check(text, problem) && put(row, object, json_string(text));
}

/* For execctl's own use: the string need not be UTF-8, so it must never be sent. */
bool option_path(const struct option_row *row, const char *text, json_t *object,
                 struct problem *problem)
{
    /* Under one name, so that two options cannot both read it unnoticed. */
    const char *path = strcmp(text, "/dev/stdin") == 0 ? "-" : text;

    return check_given(text, problem) && put(row, object, json_string_nocheck(path));
}

bool option_folder(const struct option_row *row, const char *text, json_t *object,
                   struct problem *problem)
{
    AUTO_BYTES struct bytes path = {0};

    if (!check_given(text, problem))
        return false;
    if (*text != '/') {
        AUTO_FREE char *here = getcwd(NULL, 0);

        if (!here)
            return problem_set(problem, PROBLEM_INVALID, "the current directory is unusable: %s",
                               strerror(errno));
        bytes_add_text(&path, here);
    }
    if (strcmp(text, ".") != 0)
        bytes_format(&path, "%s%s", path.size > 1 ? "/" : "", text);
    return put(row, object, wire_from_bytes(path.data, path.size));
}

bool option_check_gaps(const char *ids, struct problem *problem)
{
    AUTO_FREE char *copy = xstrdup(ids);
    bool is_list = strchr(ids, ',');

    for (char *rest = copy, *part; is_list && (part = strsep(&rest, ","));)
        if (!part[strspn(part, " \t\r\n")])
            return problem_set(problem, PROBLEM_INVALID,
                               "an id is missing from '%.80s', as if a variable were empty", ids);
    return true;
}

bool option_ids(const struct option_row *row, const char *text, json_t *object,
                struct problem *problem)
{
    AUTO_RANGES struct ranges ids = {0};
    const char *before = field_text(object, row->field);
    bool is_repeated = field_given(object, row->field);

    if (!ranges_parse(&ids, text, problem) || !option_check_gaps(text, problem))
        return false;
    text = ids.list.count || ids.wants_last ? text : "";
    if (is_repeated && !*before != !*text)
        return problem_set(problem, PROBLEM_INVALID, "one of its values is empty");
    option_join(object, row->field, ",", text);
    return true;
}

static bool refuse_state(const char *name, struct problem *problem)
{
    AUTO_BYTES struct bytes known = {0};
    struct suggestion suggestion = {.typed = name};

    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++) {
        suggest_consider(&suggestion, job_state_name(state));
        bytes_format(&known, "%s%s", state ? ", " : "; the states are ", job_state_name(state));
    }
    return problem_set(problem, PROBLEM_INVALID, "'%.80s' is not a job state%s", name,
                       suggest_text(&suggestion, "", known.data));
}

bool option_states(const struct option_row *row, const char *text, json_t *object,
                   struct problem *problem)
{
    AUTO_FREE char *copy = xstrdup(text);

    for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
        enum job_state state;

        if (!job_state_parse(name, &state))
            return refuse_state(name, problem);
        field_append(object, row->field, json_string(job_state_name(state)));
    }
    return true;
}

bool option_variable(const struct option_row *row, const char *text, json_t *object,
                     struct problem *problem)
{
    if (*text == '=' || !strchr(text, '='))
        return problem_set(problem, PROBLEM_INVALID, "'%.80s' is not NAME=VALUE", text);
    field_append(object, row->field, wire_from_bytes(text, strlen(text)));
    return true;
}
