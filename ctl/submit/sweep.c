#include "ctl/submit/sweep.h"

#include <inttypes.h>
#include <unistd.h>

#include "common/limits.h"
#include "common/template.h"
#include "common/wire.h"
#include "ctl/submit/dry_run.h"
#include "ctl/submit/existing_jobs.h"
#include "ctl/submit/item_options.h"
#include "ctl/submit/stored_input.h"
#include "ctl/view/describe.h"

#define NAME_BYTES_PER_CALL (32 << 10)
/* With more labels than this, one listing of all the user's jobs is likely to be quicker. */
#define LABELS_ASKED_MAX 1000

struct sweep {
    struct invocation *invocation;
    struct bytes words; /* of the command */
    struct template template;
    struct items items;
    struct item_options options;
    struct existing_jobs existing;
    struct ranges *awaited; /* during the one pass that gathers them, else NULL */
    json_t *own;            /* the current job's options; NULL if all have the same */
};

static void sweep_free(struct sweep *sweep)
{
    bytes_free(&sweep->words);
    template_free(&sweep->template);
    items_free(&sweep->items);
    item_options_free(&sweep->options);
    existing_jobs_free(&sweep->existing);
    json_decref(sweep->own);
}

static void read_command(struct sweep *sweep)
{
    const struct invocation *invocation = sweep->invocation;
    const char *marker =
        json_string_value(json_object_get(invocation->given[FOR_EXECCTL], "replace"));

    ARRAY_FOREACH(word, invocation->operands)
        strings_add(&sweep->words, *word);
    if (sweep->words.size == 0)
        strings_add(&sweep->words, marker ? marker : "{}");
    sweep->items.form.marker = marker;
    sweep->items.form.is_for_worker = field_flag(invocation->given[FOR_JOB], "worker");
}

/* All the text in which an input's name may be written. */
static void add_typed_text(const struct sweep *sweep, struct bytes *text)
{
    STRINGS_FOREACH(word, &sweep->words)
        bytes_format(text, " %s", word);
    item_options_add_text(sweep->invocation, text);
}

static void read_input(struct value_list *list, const json_t *input,
                       const struct invocation *invocation, const char *typed)
{
    const json_t *given = invocation->given[FOR_EXECCTL];
    *list = (struct value_list){0};
    if (field_given(input, "each"))
        value_list_read_file(list, field_text(input, "each"),
                             field_flag(invocation->given[FOR_JOB], "nul_ended") ? '\0' : '\n');
    else if (field_given(input, "param"))
        value_list_read_param(list, field_text(input, "param"));
    else
        value_list_read_table(list, field_text(input, "table"), typed);
    AUTO_FREE char *by_name = xformat("{%s}", bytes_text(&list->names));

    if (field_given(given, "max_items") && *bytes_text(&list->names) && strstr(typed, by_name))
        fail(EX_USAGE, "with --max-items, the values of %s are written {}", list->title.data);
}

/* Only on a terminal, as such braces may be meant for awk or the like. */
static void warn_of_unknown_name(const struct item_form *form, const char *typed)
{
    bool has_names = form->names.size > strings_count(&form->names);

    for (const char *at = typed; has_names && !form->marker && (at = strchr(at, '{')); at++) {
        size_t length = variable_name_length(at + 1);

        if (length == 0 || at[1 + length] != '}' || at[-1] == '$' ||
            placeholder_at(form, at, NULL) || !isatty(STDERR_FILENO))
            continue;
        message("%.*s names no parameter or column, so it stays as typed", (int)length + 2, at);
        return;
    }
}

static void read_inputs(struct sweep *sweep)
{
    const json_t *given = sweep->invocation->given[FOR_EXECCTL];
    struct items *items = &sweep->items;
    AUTO_BYTES struct bytes typed = {0};

    add_typed_text(sweep, &typed);
    ELEMENTS_FOREACH(input, json_object_get(given, "inputs"))
        read_input(ARRAY_ADD(items->inputs), input, sweep->invocation,
                   items->form.marker ? "" : typed.data);
    if (!items->form.is_for_worker)
        json_object_del(sweep->invocation->given[FOR_JOB], "nul_ended");
    items->are_linked = field_flag(given, "link");
    items->form.max_items = field_number(given, "max_items");
    items_name_values(items);
    warn_of_unknown_name(&items->form, typed.data);
}

static void read_options(struct sweep *sweep)
{
    struct invocation *invocation = sweep->invocation;
    struct item_options *options = &sweep->options;
    struct items *items = &sweep->items;
    bool has_after = field_given(invocation->given[FOR_EXECCTL], "after_each");

    item_options_take(options, invocation, &items->form);
    items_count(items, has_after || item_options_exist(options) ? LIMIT_SUBMISSION_JOBS
                                                                : LIMIT_SUBMISSION_ITEMS);
    if (has_after)
        item_options_take_after(options, invocation, items->count);
    items->form.omit_item = item_options_deliver_item(options);
}

/* Asks about the batch's own names, as the daemon may have a great many others. */
static void load_unique_names(struct sweep *sweep)
{
    json_auto_t *names = json_array();
    size_t bytes = 0;

    items_rewind(&sweep->items);
    for (bool has_next = true; has_next;) {
        has_next = items_next(&sweep->items);
        json_auto_t *own = has_next ? item_options_fill(&sweep->options, &sweep->items) : NULL;

        json_array_append(names, json_object_get(own, "unique"));
        bytes += strlen(field_text(own, "unique")) + 1;
        if (has_next && bytes < NAME_BYTES_PER_CALL)
            continue;
        existing_jobs_load_unique(&sweep->existing, &sweep->invocation->client, names);
        json_array_clear(names);
        bytes = 0;
    }
}

/* The set of those that a placeholder makes, or just over LABELS_ASKED_MAX of them. */
static json_t *gather_labels(struct sweep *sweep)
{
    json_t *labels = json_object();

    items_rewind(&sweep->items);
    while (json_object_size(labels) <= LABELS_ASKED_MAX && items_next(&sweep->items)) {
        json_auto_t *own = item_options_fill(&sweep->options, &sweep->items);

        if (*field_text(own, "label"))
            json_object_set_new(labels, field_text(own, "label"), json_true());
    }
    return labels;
}

static void load_done_jobs(struct sweep *sweep)
{
    struct client *client = &sweep->invocation->client;
    bool varies = field_given(sweep->options.templates, "label") && sweep->items.count > 0;
    json_auto_t *labels = varies ? gather_labels(sweep) : NULL;
    const char *label =
        json_string_value(json_object_get(sweep->invocation->given[FOR_JOB], "label"));
    json_t *unused;

    if (!invocation_flag(sweep->invocation, "dry_run"))
        existing_jobs_lock(client, sweep->invocation->given[FOR_JOB]);
    if (json_object_size(labels) == 0 || json_object_size(labels) > LABELS_ASKED_MAX)
        existing_jobs_load_done(&sweep->existing, client, label);
    else
        json_object_foreach(labels, label, unused)
            existing_jobs_load_done(&sweep->existing, client, label);
}

static void load_earlier_jobs(struct sweep *sweep)
{
    struct invocation *invocation = sweep->invocation;
    bool skips_done = invocation_flag(invocation, "skip_done");

    sweep->existing.items_count = sweep->items.form.omit_item || sweep->items.form.is_for_worker;
    sweep->existing.variables_count = field_given(sweep->options.templates, "env");
    sweep->existing.input_counts = field_given(sweep->options.templates, "stdin") ||
                                   field_given(invocation->given[FOR_JOB], "stdin");
    if (field_given(sweep->options.templates, "unique"))
        sweep->existing.unique_names = json_object();
    sweep->items.form.numbered = skips_done || sweep->existing.unique_names;
    sweep->template.form = sweep->items.form;
    if (skips_done)
        load_done_jobs(sweep);
    if (sweep->existing.unique_names && sweep->items.count > 0 &&
        !invocation_flag(invocation, "dry_run"))
        load_unique_names(sweep);
}

/* That of the current job, for the caller to own. */
static json_t *build_argv(struct sweep *sweep)
{
    const struct item *item = &sweep->items.item;
    const json_t *job = sweep->invocation->given[FOR_JOB];
    bool shell = field_flag(job, "shell");
    AUTO_BYTES struct bytes argv = {0};
    struct problem problem;

    if (!template_fit(&sweep->template, &sweep->words, shell, item, &problem))
        fail(EX_USAGE, "%s", problem.message);
    if (sweep->items.form.is_for_worker
            ? !item_check_for_worker(item, field_flag(job, "nul_ended"), &problem)
            : !template_check(&sweep->template, item, &problem))
        items_fail(&sweep->items, problem.message);
    template_build(&sweep->template, item, &argv);
    return wire_from_strings(&argv);
}

static void set_item(const struct sweep *sweep, json_t *job)
{
    AUTO_BYTES struct bytes item = {0};

    item_describe(&sweep->items.form, &sweep->items.item, &item);
    json_object_set_new(job, "item", wire_from_bytes(bytes_text(&item), item.size));
}

static bool is_done(struct sweep *sweep)
{
    json_auto_t *job = json_copy(sweep->invocation->given[FOR_JOB]);

    json_object_update(job, sweep->own);
    json_object_set_new(job, "argv", build_argv(sweep));
    set_item(sweep, job);
    return existing_jobs_have_done(&sweep->existing, job, sweep->awaited);
}

static bool is_left_out(struct sweep *sweep)
{
    return (sweep->existing.done && is_done(sweep)) ||
           (sweep->existing.unique_names &&
            !existing_jobs_claim_unique(&sweep->existing, field_text(sweep->own, "unique"),
                                        sweep->items.item.ordinal, sweep->awaited));
}

static void rewind_jobs(void *context)
{
    items_rewind(&((struct sweep *)context)->items);
}

static bool next_job(struct sweep *sweep)
{
    bool has_own = item_options_exist(&sweep->options);

    do {
        if (!items_next(&sweep->items))
            return false;
        json_decref(sweep->own);
        sweep->own = has_own ? item_options_fill(&sweep->options, &sweep->items) : NULL;
    } while (is_left_out(sweep));
    return true;
}

static void gather_input(struct sweep *sweep)
{
    struct problem problem;

    if (!stored_input_gather(sweep->own, &problem))
        items_fail(&sweep->items, problem.message);
}

/* They all go to the daemon before the first job. */
static void gather_inputs(struct sweep *sweep)
{
    if (field_given(sweep->options.templates, "stdin"))
        for (rewind_jobs(sweep); next_job(sweep);)
            gather_input(sweep);
}

static bool add_job(void *context, struct bytes *part)
{
    struct sweep *sweep = context;
    AUTO_BYTES struct bytes numbered = {0}, json = {0};
    const struct bytes *strings = &sweep->items.values;

    if (!next_job(sweep))
        return false;
    if (sweep->items.form.numbered) {
        bytes_format(&numbered, "%" PRId64 "%c", sweep->items.item.ordinal, '\0');
        bytes_add(&numbered, strings->data, strings->size);
        strings = &numbered;
    }
    if (!sweep->own) {
        STRINGS_FOREACH(value, strings)
            upload_add_value(part, value);
        return true;
    }
    gather_input(sweep);
    json_object_set_new(sweep->own, "item", wire_from_strings(strings));
    wire_add_json(sweep->own, 0, &json);
    upload_add_json(part, json.data);
    return true;
}

static void locate_job(void *context, int64_t position, struct bytes *place)
{
    struct sweep *sweep = context;

    for (rewind_jobs(sweep); position >= 0 && next_job(sweep);)
        position--;
    items_locate(&sweep->items, sweep->items.item.ordinal, place);
}

/* A plain list adds nothing, so that an older daemon takes it. */
static void describe_form(const struct sweep *sweep, json_t *job)
{
    const struct item_form *form = &sweep->items.form;

    json_object_set_new(job, "argv", wire_from_strings(&sweep->words));
    if (form->names.size > 0)
        json_object_set_new(job, "inputs", wire_from_strings(&form->names));
    if (form->marker)
        json_object_set_new(job, "replace", json_string(form->marker));
    if (form->max_items)
        field_set_number(job, "max_items", form->max_items);
    if (form->numbered)
        json_object_set_new(job, "numbered", json_true());
    if (form->omit_item)
        json_object_set_new(job, "omit_item", json_true());
}

/* Says why, if there are fewer than the inputs make. */
static bool has_jobs(struct sweep *sweep, struct ranges *awaited)
{
    int64_t all = sweep->items.count, left_out = all;

    ARRAY_FOREACH(input, sweep->items.inputs)
        if (input->count == 0) {
            message("%s is empty, so nothing was submitted", input->title.data);
            return false;
        }
    if (!sweep->items.form.numbered)
        return true;
    sweep->awaited = awaited;
    for (rewind_jobs(sweep); next_job(sweep);)
        left_out--;
    sweep->awaited = NULL;
    if (left_out > 0)
        message("%" PRId64 " of %" PRId64 " job%s left out, as %s", left_out, all, plural(all),
                sweep->existing.done ? "succeeded or unfinished" : "another has its unique name");
    return left_out < all;
}

/* The first pass only checks, so that a refusal comes before any line. */
static void print_jobs(struct sweep *sweep)
{
    for (int prints = 0; prints <= 1; prints++)
        for (rewind_jobs(sweep); next_job(sweep);) {
            json_auto_t *argv = build_argv(sweep);

            json_auto_t *own = sweep->own ? json_incref(sweep->own) : json_object();

            if (sweep->items.form.is_for_worker)
                set_item(sweep, own);
            if (prints)
                dry_run_print(sweep->invocation, argv, own);
        }
}

json_t *sweep_send(struct invocation *invocation, struct upload upload, struct ranges *awaited)
{
    __attribute__((cleanup(sweep_free))) struct sweep sweep = {.invocation = invocation};

    read_command(&sweep);
    read_inputs(&sweep);
    read_options(&sweep);
    load_earlier_jobs(&sweep);
    if (!has_jobs(&sweep, invocation_flag(invocation, "dry_run") ? NULL : awaited))
        return NULL;
    if (invocation_flag(invocation, "dry_run")) {
        print_jobs(&sweep);
        return NULL;
    }
    const char *field = item_options_exist(&sweep.options) ? "jobs" : "items";

    upload.entries = (struct upload_entries){field, &sweep, rewind_jobs, add_job, locate_job};

    gather_inputs(&sweep);
    describe_form(&sweep, invocation->given[FOR_JOB]);
    return upload_send(&upload, &invocation->client);
}
