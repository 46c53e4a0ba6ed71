#include "ctl/top/keys.h"

#include <curses.h>
#include <inttypes.h>
#include <limits.h>

#include "ctl/client/field.h"
#include "ctl/client/jobs.h"
#include "ctl/top/job_text.h"
#include "ctl/top/pager.h"

enum {
    PAGE_ROWS = 10,
    ESCAPE = '\033',
    DELETE = 0x7f,
};

static void change_job(struct model *model, int64_t id, const char *method, const char *done)
{
    AUTO_REPLY struct reply reply = {0};

    if (!id) {
        model_notify(model, "No job is selected");
        return;
    }
    if (model_call(model, method, jobs_select_one(id), &reply))
        model_notify(model, "Job %" PRId64 " %s %s", id,
                     field_number(reply.parameters, "changed") ? "was" : "cannot now be", done);
}

/* Rows move by themselves, so the question names the job and the answer is about that one. */
static void ask_to_cancel(struct model *model)
{
    model->confirming = model_selection(model).id;
    if (model->confirming)
        model_notify(model, "Cancel job %" PRId64 "? y/n", model->confirming);
    else
        model_notify(model, "No job is selected");
}

static void retry(struct model *model)
{
    change_job(model, model_selection(model).id, "Retry", "retried");
}

static void toggle_hold(struct model *model)
{
    struct row row = model_selection(model);
    bool held = field_flag(row.job, "held");

    change_job(model, row.id, held ? "Release" : "Hold", held ? "released" : "held");
}

static void toggle_pause(struct model *model)
{
    AUTO_REPLY struct reply reply = {0};
    bool paused = field_flag(model_group(model), "paused");

    if (model_call(model, paused ? "Resume" : "Pause", json_pack("{s:s}", "name", model->group),
                   &reply))
        model_notify(model, "Group %s was %s", model->group, paused ? "resumed" : "paused");
}

static void resize(struct model *model, int step)
{
    AUTO_REPLY struct reply reply = {0};
    int64_t size = field_number(model_group(model), "size") + step;
    json_t *parameters = json_pack("{s:s,s:{s:o}}", "name", model->group, "settings", "children",
                                   json_sprintf("%" PRId64, size));

    if (model_call(model, "SetGroup", parameters, &reply))
        model_notify(model, "Group %s has children = %" PRId64 "%s", model->group, size,
                     field_flag(reply.parameters, "from_file") ? " until the next reload" : "");
}

static void open_log(struct model *model)
{
    if (model_selection(model).id)
        pager_show_log(model, model_selection(model).id);
    else
        model_notify(model, "No job is selected");
}

static void begin_filter(struct model *model)
{
    bytes_clear(&model->typed);
    model->is_typing = true;
}

static void clear_filter(struct model *model)
{
    bytes_clear(&model->filter);
}

static void erase_character(struct bytes *text)
{
    for (bool is_whole = false; text->size > 0 && !is_whole; text->data[text->size] = '\0')
        is_whole = (text->data[--text->size] & 0xc0) != 0x80;
}

static void type(struct model *model, int key)
{
    if (key == KEY_BACKSPACE || key == DELETE || key == '\b')
        erase_character(&model->typed);
    else if (key >= ' ' && key <= UCHAR_MAX)
        bytes_add(&model->typed, &(char){(char)key}, 1);
    model->is_typing = key != '\n' && key != KEY_ENTER && key != ESCAPE;
    if (model->is_typing || key == ESCAPE)
        return;
    bytes_clear(&model->filter);
    bytes_add_text(&model->filter, bytes_text(&model->typed));
    if (!job_text_matches(model_selection(model).job, bytes_text(&model->filter)))
        model->followed = 0;
}

static const struct binding {
    int keys[3];
    void (*act)(struct model *model);
    void (*adjust)(struct model *model, int step); /* in place of act */
    int step;
} bindings[] = {
    {{KEY_DOWN, 'j'}, .adjust = model_move_cursor, .step = 1},
    {{KEY_UP, 'k'}, .adjust = model_move_cursor, .step = -1},
    {{KEY_NPAGE}, .adjust = model_move_cursor, .step = PAGE_ROWS},
    {{KEY_PPAGE}, .adjust = model_move_cursor, .step = -PAGE_ROWS},
    {{KEY_END, 'G'}, .adjust = model_move_cursor, .step = INT_MAX},
    {{KEY_HOME, 'g'}, .adjust = model_move_cursor, .step = -INT_MAX},
    {{KEY_RIGHT, '\t'}, .adjust = model_move_group, .step = 1},
    {{KEY_LEFT, KEY_BTAB}, .adjust = model_move_group, .step = -1},
    {{'\n', KEY_ENTER}, .act = open_log},
    {{'/'}, .act = begin_filter},
    {{ESCAPE}, .act = clear_filter},
    {{'c'}, .act = ask_to_cancel},
    {{'r'}, .act = retry},
    {{'h'}, .act = toggle_hold},
    {{'p'}, .act = toggle_pause},
    {{'+', '='}, .adjust = resize, .step = 1},
    {{'-'}, .adjust = resize, .step = -1},
};

static const struct binding *find_binding(int key)
{
    for (const struct binding *binding = bindings; binding < bindings + LENGTH(bindings); binding++)
        for (const int *bound = binding->keys; *bound; bound++)
            if (*bound == key)
                return binding;
    return NULL;
}

static void press(struct model *model, int key)
{
    const struct binding *binding = find_binding(key);
    int64_t confirming = model->confirming;

    model->confirming = 0;
    model->notice[0] = '\0';
    if (confirming && key == 'y')
        change_job(model, confirming, "Cancel", "cancelled");
    if (confirming || !binding)
        return;
    if (binding->act)
        binding->act(model);
    else
        binding->adjust(model, binding->step);
}

bool keys_handle(struct model *model)
{
    for (int key; (key = getch()) != ERR;) {
        if (key == 'q' && !model->is_typing)
            return false;
        if (key == KEY_RESIZE)
            continue;
        (model->is_typing ? type : press)(model, key);
        if (model->is_typing)
            continue;
        /* The next key may be waiting already, and must see what this one did. */
        model_refresh(model);
    }
    return true;
}
