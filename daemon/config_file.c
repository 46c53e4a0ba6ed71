#include "config_file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <ini_configobj.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

#include "api/names.h"
#include "common/limits.h"

#define FILE_MAX_BYTES (1 << 20)

struct reader {
    struct bytes text;
    struct ini_cfgobj *ini;
    struct configuration *configuration;
    struct names *names;
    struct problem *problem;
    int sections_read;
    uint32_t line; /* of what is being read */
};

struct section {
    const char *title;
    const struct setting *table;
    void *settings;
};

static bool read_text(int file, struct bytes *text)
{
    char buffer[4096];
    ssize_t size = 0;

    while (text->size <= FILE_MAX_BYTES && (size = read(file, buffer, sizeof(buffer))) > 0)
        bytes_add(text, buffer, (size_t)size);
    if (size > 0)
        errno = EFBIG;
    bytes_add_text(text, "\n");
    for (char *at = text->data; (at = strchr(at, '\r')); at++)
        *at = at[1] == '\n' ? '\r' : '\n';
    return size == 0;
}

static const char *line_at(const struct reader *reader)
{
    const char *at = bytes_text(&reader->text);

    for (uint32_t line = 1; line < reader->line && strchr(at, '\n'); line++)
        at = strchr(at, '\n') + 1;
    return at;
}

/* The library's errors read "Error (5) on line 3: Equal sign is missing." */
static bool refuse_syntax(struct reader *reader, int error)
{
    char **errors = NULL;

    ini_config_get_errors(reader->ini, &errors);
    char *place = errors && errors[0] ? strstr(errors[0], "line ") : NULL;
    if (place) {
        reader->line = (uint32_t)strtoul(place + strlen("line "), &place, 10);
        place += strspn(place, ": ");
        problem_set(reader->problem, PROBLEM_INVALID, "cannot read '%.*s': %c%.*s",
                    (int)MIN(strcspn(line_at(reader), "\r\n"), 60), line_at(reader),
                    tolower(*place), (int)strcspn(place + 1, "."), place + 1);
    } else {
        problem_set(reader->problem, PROBLEM_INVALID, "%s", strerror(error));
    }
    ini_config_free_errors(errors);
    return false;
}

static bool parse(struct reader *reader)
{
    struct ini_cfgfile *file = NULL;
    int error = ini_config_create(&reader->ini);

    if (!error)
        error = ini_config_file_from_mem(reader->text.data, (uint32_t)reader->text.size, &file);
    if (!error)
        error = ini_config_parse(file, INI_STOP_ON_ANY, INI_MV1S_ALLOW | INI_MS_ERROR,
                                 INI_PARSE_NOWRAP | INI_PARSE_NO_C_COMMENTS, reader->ini);
    ini_config_file_destroy(file);
    return !error || refuse_syntax(reader, error);
}

/* The library keeps the lines of keys, but not of sections. Keys that come before any heading make
 * a section too, which begins at the first of them. */
static const char *find_section(struct reader *reader, const char *title)
{
    bool is_first = reader->sections_read++ == 0;

    reader->line = 1;
    for (const char *at = bytes_text(&reader->text); *at;
         at = strchrnul(at, '\n'), at += *at != 0) {
        at += strspn(at, " \t\r\xef\xbb\xbf");
        if (*at == '[' ? strncmp(at + 1 + strspn(at + 1, " \t"), title, strlen(title)) == 0
                       : !strchr("#;\n", *at) && is_first)
            return at;
        reader->line++;
    }
    reader->line = 0;
    return "[";
}

static bool check_names(struct reader *reader, const struct section *section)
{
    const struct daemon_settings *daemon = section->settings;
    const struct group_settings *group = section->settings;
    uint32_t gid;

    if (section->table == group_setting_table)
        return names_check_list(&reader->names, &group->allow, reader->problem);
    return daemon->socket_group.size == 0 ||
           names_resolve_group(&reader->names, daemon->socket_group.data, &gid, reader->problem);
}

static struct value_obj *next_value(struct reader *reader, const struct section *section,
                                    const char *key, int mode)
{
    struct value_obj *value = NULL;

    ini_get_config_valueobj(section->title, key, reader->ini, mode, &value);
    if (value)
        value_get_line(value, &reader->line);
    return value;
}

/* The length of a value without a comment: a # after a blank and outside quotes. */
static int length_before_comment(const char *text)
{
    char quote = '\0';
    int length = 0;

    for (const char *at = text; *at; at++) {
        bool follows_blank = at == text || isblank((unsigned char)at[-1]);

        if (*at == '#' && !quote && follows_blank)
            break;
        if (*at == '\\' && at[1] && quote != '\'')
            at++;
        else if (*at == quote)
            quote = '\0';
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        if (!isblank((unsigned char)*at))
            length = (int)(at - text) + 1;
    }
    return length;
}

static bool read_key(struct reader *reader, const struct section *section, const char *key)
{
    const struct setting *row = settings_find(section->table, key);
    AUTO_BYTES struct bytes joined = {0};
    bool is_daemon = section->table == daemon_setting_table;
    int count = 0;

    for (struct value_obj *value;
         (value =
              next_value(reader, section, key, count ? INI_GET_NEXT_VALUE : INI_GET_FIRST_VALUE));
         count++) {
        const char *text = ini_get_const_string_config_value(value, NULL);

        if (!row && settings_find(is_daemon ? group_setting_table : daemon_setting_table, key))
            return problem_set(reader->problem, PROBLEM_INVALID, "%s belongs in a %s section", key,
                               is_daemon ? "[group NAME]" : "[daemon]");
        if (count > 0 && row && !row->accumulates)
            return problem_set(reader->problem, PROBLEM_INVALID, "%s is set twice", row->key);
        text = text ? text : "";
        bytes_format(&joined, "%s%.*s", joined.size ? " " : "", length_before_comment(text), text);
        if (!settings_set(section->table, section->settings, key, bytes_text(&joined),
                          reader->problem) ||
            !check_names(reader, section))
            return false;
    }
    return true;
}

static bool add_group(struct reader *reader, const char *name, struct section *section)
{
    struct configuration *configuration = reader->configuration;

    if (!group_name_check(name, reader->problem))
        return false;
    ARRAY_FOREACH(group, configuration->groups)
        if (strcmp(group->name, name) == 0)
            return problem_set(reader->problem, PROBLEM_INVALID, "group '%s' is there twice", name);
    if (configuration->groups.count >= LIMIT_GROUPS)
        return problem_set(reader->problem, PROBLEM_INVALID, "over %d groups", LIMIT_GROUPS);
    struct configured_group *group = ARRAY_ADD(configuration->groups);
    group->name = xstrdup(name);
    settings_init(group_setting_table, &group->settings);
    section->table = group_setting_table;
    section->settings = &group->settings;
    return true;
}

static bool open_section(struct reader *reader, struct section *section)
{
    const char *title = section->title;
    size_t word = strcspn(title, " \t");
    const char *start = find_section(reader, title);

    if (strcasecmp(title, "daemon") == 0)
        return true;
    if (word == strlen("group") && strncasecmp(title, "group", word) == 0)
        return add_group(reader, title + word + strspn(title + word, " \t"), section);
    if (*start != '[')
        return problem_set(reader->problem, PROBLEM_INVALID,
                           "'%.*s' must be in a [daemon] or [group NAME] section",
                           (int)strcspn(start, " \t=\r\n"), start);
    return problem_set(reader->problem, PROBLEM_INVALID,
                       "unknown section [%.100s]; there are [daemon] and [group NAME]", title);
}

static bool read_section(struct reader *reader, const char *title)
{
    struct section section = {title, daemon_setting_table, &reader->configuration->daemon};
    int count = 0, error;
    char **keys = ini_get_attribute_list(reader->ini, title, &count, &error);
    bool is_valid = open_section(reader, &section);

    for (int i = 0; is_valid && i < count; i++)
        is_valid = read_key(reader, &section, keys[i]);
    ini_free_attribute_list(keys);
    return is_valid;
}

static bool read_sections(struct reader *reader)
{
    int count = 0, error;
    char **titles = ini_get_section_list(reader->ini, &count, &error);
    bool is_valid = true;

    for (int i = 0; is_valid && i < count; i++)
        is_valid = read_section(reader, titles[i]);
    ini_free_section_list(titles);
    return is_valid;
}

bool config_file_read(const char *path, bool is_optional, struct configuration *configuration,
                      struct problem *problem)
{
    AUTO_CLOSE int file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    struct reader reader = {.configuration = configuration, .problem = problem};
    bool is_valid = false;

    if (!path || (file < 0 && errno == ENOENT && is_optional))
        return true;
    if (file < 0 || !read_text(file, &reader.text))
        problem_set(problem, PROBLEM_CONFIGURATION, "cannot read %s: %s", path, strerror(errno));
    else if (parse(&reader) && read_sections(&reader))
        is_valid = true;
    else if (reader.line)
        problem_set(problem, PROBLEM_CONFIGURATION, "%s:%" PRIu32 ": %s", path, reader.line,
                    problem->message);
    else
        problem_set(problem, PROBLEM_CONFIGURATION, "%s: %s", path, problem->message);
    ini_config_destroy(reader.ini);
    names_forget(&reader.names);
    bytes_free(&reader.text);
    return is_valid;
}
