#include "ctl/top/screen.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "ctl/client/field.h"
#include "ctl/top/pane.h"
#include "ctl/view/describe.h"

enum {
    SIDE_BY_SIDE_COLUMNS = 140,
    GROUP_FIGURE_COLUMNS = 61, /* of a group's line, without its name and the bar's marks */
    STATE_COLUMNS = 11,
    TIME_COLUMNS = 6,
    REASON_COLUMNS = 39, /* the longest usual reason, "waiting until ...", and its gap */
};

static void draw_heading(const struct model *model, struct pane pane)
{
    AUTO_BYTES struct bytes drain = {0};
    const json_t *status = model->status, *shutdown = json_object_get(status, "shutdown");

    pane_line(&pane, NORMAL);
    if (!model->watch.queries.open) {
        pane_print(&pane, RED, "The daemon is away; waiting for it at %s", model->socket_path);
        return;
    }
    pane_print(&pane, PLAIN, "execgroupd %s, pid %" PRId64 ", ", field_text(status, "version"),
               field_number(status, "pid"));
    pane_print(&pane, describe_color(field_text(status, "state")), "%s",
               field_text(status, "state"));
    if (json_is_object(shutdown)) {
        describe_drain(shutdown, model_groups(model), &drain);
        pane_print(&pane, PLAIN, ": %s", drain.data);
    }
    if (field_given(status, "storage"))
        pane_print(&pane, RED, "; %s", field_text(status, "storage"));
}

static void draw_group(const struct model *model, struct pane *pane, const json_t *group,
                       int name_width)
{
    AUTO_BYTES struct bytes bar = {0};
    AUTO_FREE char *busy =
        xformat("%" PRId64 "/%" PRId64, tally_busy(group), field_number(group, "size"));
    const char *name = field_text(group, "name"), *state = describe_group_state(group);
    struct tally tally = tally_of(json_object_get(group, "jobs"));
    int bar_width = MIN(pane->width - name_width - GROUP_FIGURE_COLUMNS, 60);

    pane_cell(pane, PLAIN, name_width, name);
    pane_cell(pane, describe_color(state), 13, state);
    pane_print(pane, PLAIN, "%7s %8" PRId64 " %8" PRId64, busy, tally.queued, tally.succeeded);
    pane_print(pane, tally.unsuccessful ? RED : PLAIN, " %7" PRId64, tally.unsuccessful);
    describe_bar(tally.finished, tally.total, MAX(bar_width, 4), &bar);
    pane_print(pane, PLAIN, " %7s %s", describe_rate(throughput_of(&model->throughput, name)).text,
               bar.data);
}

static void draw_groups(const struct model *model, struct pane pane)
{
    const json_t *groups = model_groups(model);
    size_t count = json_array_size(groups), selected = model_group_index(model);
    int name_width = 7;

    ELEMENTS_FOREACH(group, groups)
        name_width = MAX(name_width, MIN((int)strlen(field_text(group, "name")), pane.width / 5));
    pane_line(&pane, TITLE);
    pane_print(&pane, PLAIN, "  %-*s %-13s %7s %8s %8s %7s %7s PROGRESS", name_width, "GROUP",
               "STATE", "BUSY", "QUEUED", "OK", "NOT OK", "RATE");
    for (size_t i = pane_first_row(&pane, count, selected); i < count && pane_line(&pane, NORMAL);
         i++) {
        pane_print(&pane, PLAIN, "%s", i == selected ? "> " : "  ");
        draw_group(model, &pane, json_array_get(groups, i), name_width);
    }
}

static void draw_child(struct pane *pane, struct row row, int id_width)
{
    AUTO_BYTES struct bytes text = {0};
    const json_t *holders = json_object_get(row.object, "holders");
    AUTO_FREE char *child = xformat("child %" PRId64, field_number(row.object, "index"));

    if (row.id)
        pane_print(pane, PLAIN, "%*" PRId64 " ", id_width, row.id);
    else
        pane_cell(pane, PLAIN, id_width, "");
    pane_cell(pane, row.id ? CYAN : PLAIN, STATE_COLUMNS, child);
    pane_print(pane, PLAIN, "%*s ", TIME_COLUMNS, describe_elapsed(row.object).text);
    if (!row.id)
        bytes_add_text(&text, field_flag(row.object, "busy") ? "(another user's job)" : "(idle)");
    describe_command_briefly(json_object_get(row.object, "argv"), &text);
    if (json_array_size(holders) > 0) {
        bytes_add_text(&text, "; waits for ");
        describe_holders(holders, &text);
    }
    pane_cell(pane, PLAIN, pane->width - pane->column, bytes_text(&text));
}

static void draw_job(struct pane *pane, struct row row, int id_width)
{
    AUTO_BYTES struct bytes command = {0};
    AUTO_BYTES struct bytes reason = {0};
    const char *state = field_text(row.object, "state");

    pane_print(pane, PLAIN, "%*" PRId64 " ", id_width, row.id);
    pane_cell(pane, describe_color(state), STATE_COLUMNS, state);
    pane_print(pane, PLAIN, "%*s ", TIME_COLUMNS, describe_elapsed(row.object).text);
    describe_command_briefly(json_object_get(row.object, "argv"), &command);
    int room = pane->width - pane->column;
    if (field_is(row.object, "state", "succeeded")) {
        pane_cell(pane, PLAIN, room, bytes_text(&command));
        return;
    }
    pane_cell(pane, PLAIN, MAX(room / 3, MIN(room / 2, room - REASON_COLUMNS)),
              bytes_text(&command));
    describe_reason(row.object, &reason);
    pane_print(pane, PLAIN, " %s", bytes_text(&reason));
}

static int widest_id(const struct model *model)
{
    int64_t highest = 100;

    ARRAY_FOREACH(row, model->rows)
        highest = MAX(highest, row->id);
    return snprintf(NULL, 0, "%" PRId64, highest);
}

static void draw_rows(const struct model *model, struct pane *pane, size_t start, size_t end)
{
    size_t first = start + pane_first_row(pane, end - start, model->cursor - start);
    int id_width = widest_id(model);

    for (size_t i = first; i < end && pane_line(pane, i == model->cursor ? SELECTED : NORMAL);
         i++) {
        pane_print(pane, PLAIN, "%s", i == model->cursor ? "> " : "  ");
        (i < model->child_rows ? draw_child : draw_job)(pane, model->rows.items[i], id_width);
    }
}

static void draw_children(const struct model *model, struct pane pane)
{
    const json_t *group = model_group(model);

    pane_line(&pane, TITLE);
    pane_print(&pane, PLAIN, "Children of %s: %" PRId64 " of %" PRId64 " busy, %s", model->group,
               tally_busy(group), field_number(group, "size"), field_text(group, "chooser"));
    draw_rows(model, &pane, 0, model->child_rows);
}

static void draw_queue(const struct model *model, struct pane pane)
{
    pane_line(&pane, TITLE);
    pane_print(&pane, PLAIN, "Queue: %" PRId64 " waiting, then the latest to finish",
               tally_of(json_object_get(model_group(model), "jobs")).queued);
    draw_rows(model, &pane, model->child_rows, model->rows.count);
}

static void draw_last_lines(struct pane *pane, const struct bytes *lines, int most,
                            enum color color)
{
    int skipped = (int)strings_count(lines) - most;

    STRINGS_FOREACH(line, lines)
        if (skipped-- <= 0 && pane_line(pane, NORMAL))
            pane_print(pane, color, "%s", line);
}

/* The streams are stored apart, so each gets half of the room unless the other needs less. */
static void draw_output(const struct model *model, struct pane pane)
{
    const struct bytes *out = &model->output[STREAM_STDOUT];
    const struct bytes *err = &model->output[STREAM_STDERR];
    int room = pane.height - 1;
    int for_errors = MIN((int)strings_count(err), MAX(room / 2, room - (int)strings_count(out)));
    int64_t id = model_selection(model).id;

    pane_line(&pane, TITLE);
    pane_print(&pane, PLAIN, "Output");
    if (id)
        pane_print(&pane, PLAIN, " of job %" PRId64 "%s", id,
                   for_errors > 0 ? ", stderr last" : "");
    draw_last_lines(&pane, out, room - for_errors, PLAIN);
    draw_last_lines(&pane, err, for_errors, YELLOW);
}

/* Takes its lines from the bottom of `rest`: one for the keys, or as many as a notice needs. */
static void draw_footer(const struct model *model, struct pane *rest)
{
    AUTO_BYTES struct bytes lines = {0};

    terminal_wrap(model->notice, rest->width, &lines);
    if (lines.size == 0)
        strings_add(
            &lines,
            "Up/Down job  Tab group  c cancel  r retry  h hold  p pause  +/- resize  q quit");
    struct pane pane = pane_take_bottom(rest, (int)strings_count(&lines));
    STRINGS_FOREACH(line, &lines)
        if (pane_line(&pane, SELECTED))
            pane_print(&pane, PLAIN, "%s", line);
}

void screen_draw(const struct model *model)
{
    struct pane rest = panes_begin();
    int groups = (int)json_array_size(model_groups(model)), third = rest.height / 3;

    draw_footer(model, &rest);
    draw_heading(model, pane_take_top(&rest, 1));
    draw_groups(model, pane_take_top(&rest, 1 + MIN(groups, MAX(third * 2 / 3, 1))));
    draw_output(model, rest.width >= SIDE_BY_SIDE_COLUMNS
                           ? pane_take_right(&rest, rest.width * 2 / 5)
                           : pane_take_bottom(&rest, rest.height / 3));
    int queue_height = MIN(1 + (int)(model->rows.count - model->child_rows), (rest.height + 1) / 2);
    draw_children(
        model, pane_take_top(&rest, MIN(1 + (int)model->child_rows, rest.height - queue_height)));
    draw_queue(model, rest);
    panes_show();
}
