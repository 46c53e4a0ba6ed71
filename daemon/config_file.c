#include "config_file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "common/limits.h"
#include "common/setting_types.h"

#define FILE_MAX_BYTES (1 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define BLANKS " \t\f\v"

#define REFUSE(reader, ...) problem_set((reader)->problem, PROBLEM_INVALID, __VA_ARGS__)

/* A key that the current section has set. */
struct given_key {
    const struct setting *row;
    struct bytes value;
    int line;
};

struct reader {
    struct configuration *configuration;
    struct user_names **names;
    struct problem *problem;
    int line;
    bool has_daemon_section;
    const struct setting *table; /* of the current section; NULL before the first */
    void *settings;
    ARRAY(struct given_key) given;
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
    return size == 0;
}

static char *trim(char *text)
{
    size_t length = strlen(text);

    while (length > 0 && strchr(BLANKS, text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, BLANKS);
}

/* A comment starts at a # after a blank and outside quotes. There a no-break space, as in text from
 * a web page, becomes a blank. */
static char *cut_comment(char *text)
{
    char quote = '\0', *at = text;

    for (; *at && (*at != '#' || quote || (at > text && !isblank((unsigned char)at[-1]))); at++) {
        if (!quote && strncmp(at, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0)
            memset(at, ' ', strlen(NO_BREAK_SPACE));
        else if (*at == '\\' && at[1] && quote != '\'')
            at++;
        else if (*at == quote)
            quote = '\0';
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
    }
    *at = '\0';
    return trim(text);
}

static void enter_section(struct reader *reader, const struct setting *table, void *settings)
{
    ARRAY_FOREACH(given, reader->given)
        bytes_free(&given->value);
    reader->given.count = 0;
    reader->table = table;
    reader->settings = settings;
}

static bool enter_daemon(struct reader *reader)
{
    if (reader->has_daemon_section)
        return REFUSE(reader, "[daemon] is there twice");
    reader->has_daemon_section = true;
    enter_section(reader, daemon_setting_table, &reader->configuration->daemon);
    return true;
}

static bool enter_group(struct reader *reader, const char *name)
{
    struct configuration *configuration = reader->configuration;

    if (!group_name_check(name, reader->problem))
        return false;
    ARRAY_FOREACH(group, configuration->groups)
        if (strcmp(group->name, name) == 0)
            return REFUSE(reader, "group '%s' is there twice", name);
    if (configuration->groups.count >= LIMIT_GROUPS)
        return REFUSE(reader, "over %d groups", LIMIT_GROUPS);
    struct configured_group *group = ARRAY_ADD(configuration->groups);
    group->name = xstrdup(name);
    settings_init(group_setting_table, &group->settings);
    enter_section(reader, group_setting_table, &group->settings);
    return true;
}

static bool read_heading(struct reader *reader, char *line)
{
    char *end = strchr(line, ']');

    if (!end)
        return REFUSE(reader, "cannot read '%.60s': the closing ] is missing", line);
    const char *rest = trim(end + 1);
    if (*rest && !strchr("#;", *rest))
        return REFUSE(reader, "cannot read '%.60s': only a comment may follow a heading", line);
    *end = '\0';
    char *title = trim(line + 1);
    size_t word = strcspn(title, BLANKS);

    if (strcasecmp(title, "daemon") == 0)
        return enter_daemon(reader);
    if (word == strlen("group") && strncasecmp(title, "group", word) == 0)
        return enter_group(reader, trim(title + word));
    return REFUSE(reader, "unknown section [%.100s]; there are [daemon] and [group NAME]", title);
}

static bool check_names(struct reader *reader, const struct setting *row)
{
    const struct daemon_settings *daemon = reader->settings;
    const struct group_settings *group = reader->settings;
    uint32_t gid;

    if (strcmp(row->key, "allow") == 0)
        return user_names_check_list(reader->names, &group->allow, reader->problem);
    return strcmp(row->key, "socket_group") != 0 || daemon->socket_group.size == 0 ||
           user_names_resolve_group(reader->names, daemon->socket_group.data, &gid,
                                    reader->problem);
}

static struct given_key *given_key_of(struct reader *reader, const struct setting *row)
{
    ARRAY_FOREACH(given, reader->given)
        if (given->row == row)
            return given;
    struct given_key *given = ARRAY_ADD(reader->given);

    *given = (struct given_key){.row = row, .line = reader->line};
    return given;
}

/* Quotes around a whole value are dropped, unless they are part of its own syntax. */
static void add_value(struct given_key *given, const char *value)
{
    size_t length = strlen(value);
    bool is_quoted = length >= 2 && strchr("\"'", *value) &&
                     strchr(value + 1, *value) == value + length - 1 &&
                     (length == 2 || !given->row->type->reads_quotes);

    bytes_format(&given->value, "%s%.*s", given->value.size ? " " : "", (int)length - 2 * is_quoted,
                 value + is_quoted);
}

static bool read_key(struct reader *reader, const char *key, const char *value)
{
    const struct setting *row = settings_find(reader->table, key);
    bool is_daemon = reader->table == daemon_setting_table;

    if (!row && settings_find(is_daemon ? group_setting_table : daemon_setting_table, key))
        return REFUSE(reader, "%s belongs in a %s section", key,
                      is_daemon ? "[group NAME]" : "[daemon]");
    if (!row)
        return settings_set(reader->table, reader->settings, key, value, reader->problem);
    struct given_key *given = given_key_of(reader, row);
    if (given->line != reader->line && !row->accumulates)
        return REFUSE(reader, "%s is set twice, here and on line %d", row->key, given->line);
    add_value(given, value);
    return settings_set(reader->table, reader->settings, key, bytes_text(&given->value),
                        reader->problem) &&
           check_names(reader, row);
}

/* A byte order mark can start any line of files that were joined with cat. */
static bool read_line(struct reader *reader, char *line)
{
    bool is_marked = strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0;

    line = cut_comment(line + (is_marked ? strlen(BYTE_ORDER_MARK) : 0));
    if (!*line || *line == ';')
        return true;
    if (*line == '[')
        return read_heading(reader, line);
    char *value = line;
    const char *key = trim(strsep(&value, "="));
    if (!value)
        return REFUSE(reader, "cannot read '%.60s': equal sign is missing", key);
    if (!reader->table)
        return REFUSE(reader, "'%.80s' must be in a [daemon] or [group NAME] section", key);
    return read_key(reader, key, cut_comment(value));
}

/* A line ends with LF, CRLF or CR. */
static bool read_lines(struct reader *reader, struct bytes *text)
{
    for (char *line = text->data; line < text->data + text->size; reader->line++) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : 1);

        if (!*end)
            return REFUSE(reader, "it has a NUL byte; if the file is UTF-16, convert it with "
                                  "'iconv -f UTF-16 -t UTF-8'");
        *end = '\0';
        if (!read_line(reader, line))
            return false;
        line = next;
    }
    return true;
}

bool config_file_read(const struct arguments *arguments, struct configuration *configuration,
                      struct user_names **names, struct problem *problem)
{
    configuration_init(configuration);
    const char *path = arguments->configuration;
    AUTO_CLOSE int file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    AUTO_BYTES struct bytes text = {0};
    struct reader reader = {configuration, names, problem, .line = 1};

    if (!path || (file < 0 && errno == ENOENT && arguments->configuration_is_optional))
        return true;
    if (file < 0 || !read_text(file, &text))
        return problem_set(problem, PROBLEM_CONFIGURATION, "cannot read %s: %s", path,
                           strerror(errno));
    bool is_valid =
        read_lines(&reader, &text) || problem_set(problem, PROBLEM_CONFIGURATION, "%s:%d: %s", path,
                                                  reader.line, problem->message);
    enter_section(&reader, NULL, NULL);
    free(reader.given.items);
    return is_valid;
}
