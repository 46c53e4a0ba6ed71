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

/* A worker gets its one item from printf(1). */
static void add_item(const json_t *own, struct bytes *line)
{
    AUTO_BYTES struct bytes item = {0};

    wire_to_bytes(json_object_get(own, "item"), &item);
    bytes_format(line, "printf '%%s\\%c' ", field_flag(own, "nul_ended") ? '0' : 'n');
    text_shell_quote(line, bytes_text(&item));
    bytes_add_text(line, " |");
}

static void print_for_shell(const json_t *argv, const json_t *own)
{
    AUTO_BYTES struct bytes words = {0}, line = {0};

    if (field_flag(own, "worker"))
        add_item(own, &line);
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
    bytes_add_text(&line, field_flag(own, "worker") ? " 3>/dev/null" : "");
    puts(bytes_text(&line));
}

void dry_run_print(const struct invocation *invocation, json_t *argv, json_t *own)
{
    static const char *const of_worker[] = {"worker", "nul_ended", "item"};
    const json_t *shared = invocation->given[FOR_JOB];
    json_auto_t *job = json_pack("{s:O}", "argv", argv);

    json_object_update_missing(job, own);
    for (size_t i = 0; i < LENGTH(of_worker); i++)
        if (!field_given(job, of_worker[i]) && field_given(shared, of_worker[i]))
            json_object_set(job, of_worker[i], json_object_get(shared, of_worker[i]));
    if (!invocation_flag(invocation, "json")) {
        print_for_shell(argv, job);
        return;
    }
    json_object_del(job, "shell");
    results_print_json(job);
}
