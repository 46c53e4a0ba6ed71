#include "ctl/top/screen.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "ctl/client/field.h"
#include "ctl/top/job_text.h"
#include "ctl/top/pane.h"
#include "ctl/view/batches.h"
#include "ctl/view/bookings.h"
#include "ctl/view/describe.h"
#include "ctl/view/similar_texts.h"

enum {
    SIDE_BY_SIDE_COLUMNS = 140,
    GROUP_FIGURE_COLUMNS = 61, /* of a group's line, without its name and the bar's marks */
    STATE_COLUMNS = 11,
    TIME_COLUMNS = 6,
    BATCH_BAR_COLUMNS = 10,
};

/* What the rows of jobs have in common. */
struct columns {
    int id_width, name_width, reason_width;
    struct bytes text;
    const char **commands; /* one for each row, in `text` */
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

/* Takes a line from the top of `rest`, if anything is booked. */
static void draw_booked(const struct model *model, struct pane *rest)
{
    AUTO_BYTES struct bytes text = {0};

    describe_booked_totals(json_object_get(model->status, "resources"), &text);
    struct pane pane = pane_take_top(rest, text.size > 0);

    if (pane_line(&pane, NORMAL))
        pane_print(&pane, PLAIN, "Booked: %s", bytes_text(&text));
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
    int64_t done = model_recently_done(model, group);
    describe_bar(done, done + tally.queued + tally.running, MAX(bar_width, 4), &bar);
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

static void draw_batch(struct pane *pane, const json_t *batch, int ids_width, int done_width)
{
    AUTO_BYTES struct bytes bar = {0}, title = {0};
    int64_t failed = field_number(batch, "failed");

    describe_bar(field_number(batch, "done"), field_number(batch, "total"), BATCH_BAR_COLUMNS,
                 &bar);
    batch_describe(batch, &title);
    pane_print(pane, PLAIN, "  %-*s %s %*s", ids_width, batch_ids(batch).text, bar.data, done_width,
               batch_done(batch).text);
    pane_print(pane, failed ? RED : PLAIN, " %6" PRId64, failed);
    pane_print(pane, PLAIN, " %6s ", batch_time_left(batch).text);
    pane_cell(pane, PLAIN, pane->width - pane->column, bytes_text(&title));
}

/* Takes its lines from the top of `rest`, if there is a batch. */
static void draw_batches(const struct model *model, struct pane *rest)
{
    const json_t *batches = json_object_get(model->status, "batches");
    int count = (int)json_array_size(batches), shown = MIN(count, rest->height / 5);
    int64_t hidden = count - shown + field_number(model->status, "batches_omitted");
    struct pane pane = pane_take_top(rest, shown ? 1 + shown : 0);
    int ids_width = 5, done_width = 4;

    ELEMENTS_FOREACH(batch, batches) {
        ids_width = MAX(ids_width, (int)strlen(batch_ids(batch).text));
        done_width = MAX(done_width, (int)strlen(batch_done(batch).text));
    }
    pane_line(&pane, TITLE);
    pane_print(&pane, PLAIN, "  %-*s %*s FAILED   LEFT COMMAND", ids_width, "BATCH",
               BATCH_BAR_COLUMNS + 3 + done_width, "DONE");
    if (hidden > 0)
        pane_print(&pane, PLAIN, " (%" PRId64 " more not shown)", hidden);
    ELEMENTS_FOREACH(batch, batches)
        if (pane_line(&pane, NORMAL))
            draw_batch(&pane, batch, ids_width, done_width);
}

/* Why a job waits or how it failed, or what a child has booked or waits for. */
static void describe_row(struct row row, struct bytes *text)
{
    const json_t *holders = json_object_get(row.object, "holders");

    if (field_flag(row.object, "suspended")) {
        bytes_add_text(text, "suspended");
    } else if (json_array_size(holders) > 0) {
        bytes_add_text(text, "waits for ");
        describe_holders(holders, text);
    } else if (field_given(row.object, "booked")) {
        describe_child_booking(row.object, text);
    } else if (!field_is(row.object, "state", "succeeded")) {
        describe_reason(row.object, text);
    }
}

static void draw_command(struct pane *pane, const struct model *model,
                         const struct columns *columns, size_t index)
{
    AUTO_BYTES struct bytes command = {0}, reason = {0};
    struct row row = model->rows.items[index];

    if (columns->name_width)
        pane_cell(pane, PLAIN, columns->name_width, field_text(row.job, "name"));
    describe_row(row, &reason);
    int room = pane->width - pane->column;
    int width = reason.size ? room - 1 - MIN(columns->reason_width, room / 2) : room;
    int used = similar_texts_shorten(columns->commands, model->rows.count, index, width, &command);

    pane_print(pane, PLAIN, "%s", bytes_text(&command));
    pane_print(pane, PLAIN, "%*s %s", MAX(width - used, 0), "", bytes_text(&reason));
}

static void draw_without_job(struct pane *pane, const json_t *child)
{
    AUTO_BYTES struct bytes booking = {0}, worker = {0};

    describe_child_booking(child, &booking);
    describe_idle_worker(child, &worker);
    if (worker.size > 0)
        pane_print(pane, PLAIN, "%s%s", worker.data, booking.size > 0 ? " " : "");
    if (booking.size > 0)
        pane_print(pane, PLAIN, "(%s)", booking.data);
    else if (worker.size == 0)
        pane_print(pane, PLAIN, "(%s)", field_flag(child, "busy") ? "another user's job" : "idle");
}

static void draw_state(struct pane *pane, struct row row, bool is_child, int id_width)
{
    AUTO_FREE char *child = xformat("child %" PRId64, field_number(row.object, "index"));
    const char *state = field_text(row.object, "state");

    if (row.id)
        pane_print(pane, PLAIN, "%*" PRId64 " ", id_width, row.id);
    else
        pane_cell(pane, PLAIN, id_width, "");
    if (is_child)
        pane_cell(pane, row.id ? CYAN : PLAIN, STATE_COLUMNS, child);
    else
        pane_cell(pane, describe_color(state), STATE_COLUMNS, state);
    pane_print(pane, PLAIN, "%*s ", TIME_COLUMNS, describe_elapsed(row.object).text);
    if (!row.id)
        draw_without_job(pane, row.object);
}

static void measure_row(struct columns *columns, struct row row, int width)
{
    AUTO_BYTES struct bytes reason = {0};

    describe_row(row, &reason);
    columns->id_width = MAX(columns->id_width, snprintf(NULL, 0, "%" PRId64, row.id));
    columns->name_width =
        MAX(columns->name_width, terminal_fit(field_text(row.job, "name"), width / 4).columns);
    columns->reason_width =
        MAX(columns->reason_width, terminal_fit(bytes_text(&reason), INT_MAX).columns);
    job_text_command(row.job ? row.job : row.object, &columns->text);
    bytes_add(&columns->text, "", 1);
}

static struct columns measure_rows(const struct model *model, int width)
{
    struct columns columns = {.id_width = 3,
                              .commands = xalloc((model->rows.count + 1) * sizeof(char *))};
    size_t count = 0;

    ARRAY_FOREACH(row, model->rows)
        measure_row(&columns, *row, width);
    STRINGS_FOREACH(command, &columns.text)
        columns.commands[count++] = command;
    return columns;
}

static void draw_rows(const struct model *model, struct pane *pane, size_t start, size_t end)
{
    size_t first = start + pane_first_row(pane, end - start, model->cursor - start);
    struct columns columns = measure_rows(model, pane->width);

    for (size_t i = first; i < end && pane_line(pane, i == model->cursor ? SELECTED : NORMAL);
         i++) {
        pane_print(pane, PLAIN, "%s", i == model->cursor ? "> " : "  ");
        draw_state(pane, model->rows.items[i], i < model->child_rows, columns.id_width);
        if (model->rows.items[i].id)
            draw_command(pane, model, &columns, i);
    }
    bytes_free(&columns.text);
    free(columns.commands);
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
    if (model->filter.size)
        pane_print(&pane, PLAIN, "/%s among the next and the latest 1000 jobs; Esc shows all",
                   model->filter.data);
    else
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
    AUTO_FREE char *prompt = xformat("/%s_", bytes_text(&model->typed));

    terminal_wrap(model->is_typing ? prompt : model->notice, rest->width, &lines);
    if (lines.size == 0)
        strings_add(&lines, "Enter log  / filter  Tab group  c cancel  r retry  h hold  p pause  "
                            "+/-  q quit");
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
    draw_booked(model, &rest);
    draw_groups(model, pane_take_top(&rest, 1 + MIN(groups, MAX(third * 2 / 3, 1))));
    draw_batches(model, &rest);
    draw_output(model, rest.width >= SIDE_BY_SIDE_COLUMNS
                           ? pane_take_right(&rest, rest.width * 2 / 5)
                           : pane_take_bottom(&rest, rest.height / 3));
    int queue_height = MIN(1 + (int)(model->rows.count - model->child_rows), (rest.height + 1) / 2);
    draw_children(
        model, pane_take_top(&rest, MIN(1 + (int)model->child_rows, rest.height - queue_height)));
    draw_queue(model, rest);
    panes_show();
}
