#include "ctl/cli/selector.h"

#include <ctype.h>

#include "common/ranges.h"

const struct option_row selector_name_options[] = {
    {"group", "GROUP", "jobs in this group", option_group, FOR_SELECTOR, "group", .letter = 'g',
     .candidates = CANDIDATES_GROUPS},
    {"label", "L", "jobs with this label", option_text, FOR_SELECTOR, .field = "label"},
    {0},
};

const struct option_row selector_options[] = {
    {"name", "NAME", "jobs with this name", option_text, FOR_SELECTOR, .field = "name"},
    {"state", "S", "jobs in this state, or one of S,S,...", option_states, FOR_SELECTOR, "states",
     .candidates = CANDIDATES_STATES},
    {"unfinished", NULL, "jobs that are queued or running", option_flag, .field = "unfinished"},
    {"since", "WHEN", "jobs submitted or ended since: 1h, 09:00, today, yesterday", option_ago,
     FOR_SELECTOR, .field = "since_at_ms"},
    {"user", "USER", "jobs of this user, or of 'all' (for root)", option_text, FOR_SELECTOR,
     .field = "user"},
    {0},
};

static void parse_ids(const char *text, struct ranges *ids)
{
    struct problem problem;

    if (!text[strspn(text, ", \t\r\n")])
        fail(EX_USAGE, "'%s' is not a job id; write 7, a range such as 5-8, or last", text);
    if (!ranges_parse(ids, text, &problem) || !option_check_gaps(text, &problem))
        fail(EX_USAGE, "%s", problem.message);
}

static void set_ids(json_t *selector, const struct ranges *ids)
{
    AUTO_BYTES struct bytes text = {0};

    ranges_format(ids, &text);
    json_object_set_new(selector, "ids", json_string(bytes_text(&text)));
}

static void narrow_to_unfinished(json_t *selector)
{
    json_auto_t *named = json_incref(json_object_get(selector, "states"));

    json_object_set_new(selector, "states",
                        named ? json_array() : json_pack("[s,s]", "queued", "running"));
    ELEMENTS_FOREACH(state, named) {
        const char *name = json_string_value(state);

        if (strcmp(name, "queued") == 0 || strcmp(name, "running") == 0)
            field_append(selector, "states", json_incref(state));
    }
    if (json_array_size(json_object_get(selector, "states")) == 0)
        fail(EX_USAGE, "no job is both --unfinished and in that --state; give one of them");
}

json_t *selector_build(struct invocation *invocation)
{
    AUTO_RANGES struct ranges ids = {0};
    json_t *selector = invocation->given[FOR_SELECTOR];

    ARRAY_FOREACH(operand, invocation->operands) {
        if (isalpha((unsigned char)**operand) && strncasecmp(*operand, "last", 4) != 0)
            fail(EX_USAGE, "'%s' is not a job id; write 7, a range such as 5-8, last, or -g GROUP",
                 *operand);
        parse_ids(*operand, &ids);
    }
    if (invocation->operands.count > 0)
        set_ids(selector, &ids);
    if (invocation_flag(invocation, "unfinished"))
        narrow_to_unfinished(selector);
    return selector;
}

void selector_require(const struct invocation *invocation)
{
    if (json_object_size(invocation->given[FOR_SELECTOR]) == 0)
        invocation_fail(invocation, "say which jobs: ids, last, or a filter such as --unfinished");
}

bool selector_has_last(const json_t *selector)
{
    return strstr(field_text(selector, "ids"), "last") != NULL;
}

void selector_pin_last(struct invocation *invocation)
{
    AUTO_RANGES struct ranges ids = {0};
    json_t *selector = invocation->given[FOR_SELECTOR];

    /* Only the daemon knows another user's latest job. */
    if (!selector_has_last(selector) || field_given(selector, "user"))
        return;
    parse_ids(field_text(selector, "ids"), &ids);
    json_auto_t *answer = client_query(&invocation->client, "Show", NULL);

    parse_ids(field_text(json_object_get(answer, "job"), "submission"), &ids);
    ids.wants_last = false;
    set_ids(selector, &ids);
}

int64_t selector_single_id(struct invocation *invocation)
{
    AUTO_RANGES struct ranges ids = {0};
    const char *text = invocation->operands.items[0];

    parse_ids(text, &ids);
    if (ids.list.count == 0) {
        json_auto_t *latest = client_query(&invocation->client, "Show", NULL);

        return field_number(json_object_get(latest, "job"), "id");
    }
    if (ids.wants_last || ids.list.count > 1 || ids.list.items->first != ids.list.items->last)
        fail(EX_USAGE, "'%s' is several jobs, and %s takes one", text, invocation->command->name);
    return ids.list.items->first;
}
