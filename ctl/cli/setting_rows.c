#include "ctl/cli/setting_rows.h"

#include "common/setting_types.h"
#include "common/text.h"

enum {
    NAME_SIZE = 32
};

static bool check_setting(const char *key, const char *value, struct problem *problem)
{
    struct group_settings trial;

    settings_init(group_setting_table, &trial);
    bool valid = settings_set(group_setting_table, &trial, key, value, problem);
    settings_free(group_setting_table, &trial);
    /* The message starts with the key, which the caller names as an option. */
    return valid || problem_set(problem, problem->kind, "%s", problem->message + strlen(key) + 2);
}

static bool read_setting(const struct option_row *row, const char *text, json_t *settings,
                         struct problem *problem)
{
    const struct setting *setting = settings_find(group_setting_table, row->field);
    AUTO_BYTES struct bytes value = {0};

    /* The shell has taken off the quotes that the file's form needs. */
    if (*text && setting->type == &setting_assignments)
        text_shell_quote(&value, text);
    else
        bytes_add_text(&value, text);
    if (!check_setting(row->field, bytes_text(&value), problem))
        return false;
    if (!setting->accumulates)
        json_object_del(settings, row->field);
    option_join(settings, row->field, " ", bytes_text(&value));
    return true;
}

static const char *with_dashes(const char *key, char name[NAME_SIZE])
{
    for (size_t at = 0; key[at] && at + 1 < NAME_SIZE; at++)
        name[at] = (char)(key[at] == '_' ? '-' : key[at]);
    return name;
}

const struct option_row *setting_rows(void)
{
    static struct option_row rows[OPTION_ROWS_MAX];
    static char names[OPTION_ROWS_MAX][NAME_SIZE];

    for (size_t i = 0; group_setting_table[i].key; i++) {
        const struct setting *setting = &group_setting_table[i];

        rows[i] = (struct option_row){
            .name = with_dashes(setting->key, names[i]),
            .value_name = setting->value_name,
            .help = setting->help,
            .read = read_setting,
            .section = FOR_SETTINGS,
            .field = setting->key,
            .candidates = setting->type == &setting_chooser ? CANDIDATES_CHOOSERS : CANDIDATES_NONE,
        };
    }
    return rows;
}
