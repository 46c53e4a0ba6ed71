#include "ctl/top/keys.h"

#include <curses.h>
#include <inttypes.h>
#include <limits.h>

#include "ctl/client/field.h"

enum {
    PAGE_ROWS = 10
};

static void change_job(struct model *model, int64_t id, const char *method, const char *done)
{
    AUTO_REPLY struct reply reply = {0};

    if (!id) {
        model_notify(model, "No job is selected");
        return;
    }
    model->followed = id;
    json_t *parameters = json_pack("{s:{s:o}}", "select", "ids", json_sprintf("%" PRId64, id));
    if (model_call(model, method, parameters, &reply))
        model_notify(model, "Job %" PRId64 " %s %s", id,
                     field_number(reply.parameters, "changed") ? "was" : "cannot now be", done);
}

/* Rows move by themselves, so the question names the job and the answer is about that one. */
static void ask_to_cancel(struct model *model, int unused)
{
    (void)unused;
    model->confirming = model_selection(model).id;
    if (model->confirming)
        model_notify(model, "Cancel job %" PRId64 "? y/n", model->confirming);
    else
        model_notify(model, "No job is selected");
}

static void retry(struct model *model, int unused)
{
    (void)unused;
    change_job(model, model_selection(model).id, "Retry", "retried");
}

static void toggle_hold(struct model *model, int unused)
{
    struct row row = model_selection(model);
    bool held = field_flag(row.object, "held");

    (void)unused;
    change_job(model, row.id, held ? "Release" : "Hold", held ? "released" : "held");
}

static void toggle_pause(struct model *model, int unused)
{
    AUTO_REPLY struct reply reply = {0};
    bool paused = field_flag(model_group(model), "paused");

    (void)unused;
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

static const struct binding {
    int keys[3];
    int argument;
    void (*act)(struct model *model, int argument);
} bindings[] = {
    {{KEY_DOWN, 'j'}, 1, model_move_cursor},
    {{KEY_UP, 'k'}, -1, model_move_cursor},
    {{KEY_NPAGE}, PAGE_ROWS, model_move_cursor},
    {{KEY_PPAGE}, -PAGE_ROWS, model_move_cursor},
    {{KEY_END, 'G'}, INT_MAX, model_move_cursor},
    {{KEY_HOME, 'g'}, -INT_MAX, model_move_cursor},
    {{KEY_RIGHT, '\t'}, 1, model_move_group},
    {{KEY_LEFT, KEY_BTAB}, -1, model_move_group},
    {{'c'}, 0, ask_to_cancel},
    {{'r'}, 0, retry},
    {{'h'}, 0, toggle_hold},
    {{'p'}, 0, toggle_pause},
    {{'+', '='}, 1, resize},
    {{'-'}, -1, resize},
};

static void press(struct model *model, int key)
{
    int64_t confirming = model->confirming;

    model->confirming = 0;
    model->notice[0] = '\0';
    if (confirming) {
        if (key == 'y')
            change_job(model, confirming, "Cancel", "cancelled");
        return;
    }
    for (const struct binding *binding = bindings; binding < bindings + LENGTH(bindings); binding++)
        for (const int *bound = binding->keys; *bound; bound++)
            if (*bound == key)
                binding->act(model, binding->argument);
}

bool keys_handle(struct model *model)
{
    for (int key; (key = getch()) != ERR;) {
        if (key == 'q')
            return false;
        if (key == KEY_RESIZE)
            continue;
        press(model, key);
        /* The next key may be waiting already, and must see what this one did. */
        model_refresh(model);
    }
    return true;
}
