#include "ctl/submit/dry_run.h"

#include <stdio.h>

#include "common/text.h"
#include "common/wire.h"
#include "ctl/view/results.h"

/* The job's own folder and variables go through env(1), so that the line runs as the job would. */
static void add_surroundings(const json_t *own, struct bytes *words)
{
    AUTO_BYTES struct bytes folder = {0};

    if (field_given(own, "cwd") || field_given(own, "env"))
        strings_add(words, "env");
    if (field_given(own, "cwd") && wire_to_bytes(json_object_get(own, "cwd"), &folder))
        bytes_format(words, "-C%c%s%c", '\0', folder.data, '\0');
    if (field_given(own, "env"))
        wire_to_strings(json_object_get(own, "env"), words);
}

static void print_for_shell(const json_t *argv, const json_t *own)
{
    AUTO_BYTES struct bytes words = {0}, line = {0};

    add_surroundings(own, &words);
    wire_to_strings(argv, &words);
    STRINGS_FOREACH(word, &words) {
        bytes_add(&line, " ", line.size > 0);
        text_shell_quote(&line, word);
    }
    if (*field_text(own, "stdin")) {
        bytes_add_text(&line, " <");
        text_shell_quote(&line, field_text(own, "stdin"));
    }
    puts(bytes_text(&line));
}

void dry_run_print(const struct invocation *invocation, json_t *argv, json_t *own)
{
    if (!invocation_flag(invocation, "json")) {
        print_for_shell(argv, own);
        return;
    }
    json_auto_t *job = json_pack("{s:O}", "argv", argv);

    json_object_update_missing(job, own);
    json_object_del(job, "shell");
    results_print_json(job);
}
