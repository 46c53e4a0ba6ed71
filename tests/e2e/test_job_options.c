/* Each row of the table of job options, held against the interface, execctl and the daemon. */
#include <inttypes.h>

#include "common/job_options.h"
#include "tests/support/e2e.h"

static const char *const varlink_types[OPTION_TYPE_COUNT] = {
    [OPTION_FLAG] = "bool",        [OPTION_INTEGER] = "int",        [OPTION_DURATION] = "int",
    [OPTION_MOMENT] = "int",       [OPTION_TEXT] = "string",        [OPTION_GROUP] = "string",
    [OPTION_PATH] = "object",      [OPTION_IDS] = "string",         [OPTION_POSITIONS] = "[]int",
    [OPTION_WORDS] = "[]object",   [OPTION_VARIABLES] = "[]object", [OPTION_AMOUNT] = "object",
    [OPTION_AMOUNTS] = "[]string", [OPTION_INPUT] = "object",       [OPTION_ITEM] = "object",
};

/* Writes the description that the daemon serves to the file `interface`. */
static void fetch_interface(void)
{
    struct peer *peer = peer_connect();

    peer_send(peer, "{'method':'org.varlink.service.GetInterfaceDescription',"
                    "'parameters':{'interface':'io.execgroup'}}");
    const char *text = json_string_value(value_at(peer_receive(peer), "parameters.description"));
    assert_non_null(text);
    sh(textf("cat >interface <<'END'\n%s\nEND", text));
}

static void expect_same_words(const char *command, const struct bytes *expected)
{
    sh(textf("{ %s; } | sort >found; printf '%%s\\n' %s | sort | diff - found >&2", command,
             bytes_text(expected)));
}

E2E(the_interface_lists_the_fields_of_the_table_and_those_that_edit_takes)
{
    AUTO_BYTES struct bytes fields = {0};
    AUTO_BYTES struct bytes editable = {0};

    for (const struct job_option *option = job_option_table; option->field; option++) {
        bytes_format(&fields, " '%s:?%s'", option->field, varlink_types[option->type]);
        bytes_format(&editable, " %s", option->editable ? option->field : "");
    }
    daemon_start(NULL);
    fetch_interface();
    expect_same_words("sed -n '/^type Options/,/^)/p' interface | grep '^  [a-z]' | tr -d ' ,'",
                      &fields);
    expect_same_words("grep -B9 '^method Edit' interface | tr -d '#\\n' | "
                      "sed -E 's/.* Takes ([^.]*).*/\\1/; s/,| and//g' | xargs -n1",
                      &editable);
}

E2E(submit_offers_every_named_option_and_edit_the_editable_ones)
{
    for (const struct job_option *option = job_option_table; option->field; option++) {
        if (!option->name)
            continue;
        sh(textf("execctl __complete submit --%s | grep -x -- --%s", option->name, option->name),
           .status = option->is_for_edits);
        sh(textf("execctl edit --help | grep -v 'jobs with this' | grep -- '--%s '", option->name),
           .status = option->editable ? 0 : 1);
    }
}

static void expect_submission(const char *field, int64_t value, const char *pattern)
{
    expect_json(
        peer_call(peer_connect(), "Submit",
                  textf("{'job':{'argv':['true'],'hold':true,'%s':%" PRId64 "}}", field, value)),
        pattern);
}

E2E(the_daemon_holds_every_number_to_the_limits_of_its_row)
{
    daemon_start(NULL);
    for (const struct job_option *option = job_option_table; option->field; option++) {
        const char *refusal = textf("{'parameters':{'message':'~%s must be'}}", option->field);

        if (!job_option_is_number(option) || option->type == OPTION_FLAG)
            continue;
        expect_submission(option->field, option->minimum, "{'parameters':{'first':'*'}}");
        expect_submission(option->field, option->minimum - 1, refusal);
        expect_submission(option->field, option->maximum + 1, refusal);
    }
}
