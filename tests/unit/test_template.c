/* Templates, checked against the real bash and dash. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/shell_command.h"
#include "common/template.h"
#include "common/text.h"
#include "tests/support/test.h"

#define SHELL_OPTION "--shell"

/* Of the items. If it has two names, an item's first value is OTHER_VALUE. */
static struct item_form form;
#define OTHER_VALUE "echo other $(echo ran)"
#define TWO_NAMES(list) ((struct item_form){.names = {list, sizeof(list), 0}})

/* `prefix` is the words before the script, or SHELL_OPTION. False if it is refused. */
static bool build(const char *prefix, const char *script, const char *item, struct bytes *argv,
                  struct problem *problem)
{
    AUTO_BYTES struct bytes words = {0};
    AUTO_TEMPLATE struct template template = {.form = form};
    AUTO_BYTES struct bytes values = {0};
    bool shell = strcmp(prefix, SHELL_OPTION) == 0;

    if (form.names.size > 0)
        strings_add(&values, OTHER_VALUE);
    bytes_add_text(&values, item);
    struct item whole = item_read(&form, &values, 7);

    assert_true(shell || text_split_words(prefix, &words));
    if (script)
        strings_add(&words, script);
    if (!template_read(&template, &words, shell, problem) ||
        !template_check(&template, &whole, problem))
        return false;
    template_build(&template, &whole, argv);
    assert_true(argv->size <= template_size_bound(&template, values.size));
    return true;
}

/* Both streams. It runs in /, where a stray pattern has something to match. */
static void run(const struct bytes *argv, struct bytes *output)
{
    char *words[32] = {0}, **next = words, buffer[4096];
    posix_spawn_file_actions_t actions;
    int ends[2];
    pid_t pid;

    STRINGS_FOREACH(word, argv)
        *next++ = (char *)word;
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    posix_spawn_file_actions_addchdir_np(&actions, "/");
    assert_int_equal(posix_spawnp(&pid, words[0], &actions, NULL, words, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    for (ssize_t size; (size = read(ends[0], buffer, sizeof(buffer))) > 0;)
        bytes_add(output, buffer, (size_t)size);
    close(ends[0]);
    assert_int_equal(waitpid(pid, NULL, 0), pid);
}

static void expect_output(const char *prefix, const char *script, const char *item,
                          const char *expected)
{
    AUTO_BYTES struct bytes argv = {0}, output = {0};
    struct problem problem;

    if (!build(prefix, script, item, &argv, &problem))
        test_fail(HERE, "%s %s\nwas refused: %s", prefix, script, problem.message);
    run(&argv, &output);
    if (strcmp(bytes_text(&output), expected) != 0)
        test_fail(HERE, "%s %s\nwith '%s' printed '%s', not '%s'", prefix, script, item,
                  bytes_text(&output), expected);
}

static void expect_refusal(const char *prefix, const char *script, const char *item,
                           const char *cause)
{
    AUTO_BYTES struct bytes argv = {0};
    struct problem problem = {0};

    if (build(prefix, script, item, &argv, &problem) || !strstr(problem.message, cause))
        test_fail(HERE, "%s %s\nwith '%s' was not refused for '%s': %s", prefix, script, item,
                  cause, problem.message);
}

TEST(placeholders_take_parts_of_the_item)
{
    static const char *const cases[][3] = {
        {"x {} {.} {/} {//} {/.} {#}", "a/b.c/d.tar.gz",
         "x a/b.c/d.tar.gz a/b.c/d.tar d.tar.gz a/b.c d.tar 7"},
        {"x {.} {//}", "b.c/d", "x b.c/d b.c"},
        {"x {//} {/}", "d", "x . d"},
        {"x -v", "a b", "x -v 'a b'"},
        {"x {}{}", "{#}", "x '{#}{#}'"},
        {"x {a} {", "i", "x '{a}' '{' i"},
        {"x", "", "x ''"},
        {"sh script.sh -c {}.x", "a b", "sh script.sh -c 'a b.x'"},
        {"grep bash -c {}.log", "a", "grep bash -c a.log"},
        {"ssh host sh -c x{}", "a", "ssh host sh -c xa"},
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        AUTO_BYTES struct bytes argv = {0}, expected = {0};
        struct problem problem;

        assert_true(build(cases[i][0], NULL, cases[i][1], &argv, &problem));
        assert_true(text_split_words(cases[i][2], &expected));
        assert_true(bytes_equal(&argv, &expected));
    }
}

/* Scripts that print the item between < and >. Those from BASH_ONLY on need bash. */
#define BASH_ONLY "printf %s $'<{}>'"
static const char *const printers[] = {
    "printf %s \\<{}\\>",
    "printf %s '<{}>'",
    "printf %s \"<{}>\"",
    "printf '<%s>' \"\"{}''",
    "v={}; printf '<%s>' \"$v\"",
    "for v in {}; do printf '<%s>' \"$v\"; done",
    "printf '<%s>' ${none:-{}}",
    "printf '<%s>' \"${none:-{}}\"",
    "printf '<%s>' \"${none:-\"{}\"}\" ${none+'{}'}",
    "printf '<%s>' ${none-'{}'}",
    "printf '<%s>' \"${none:-${nor:-{}}}\"",
    "v={}x{}; printf '<%s>' \"${v#{}x}\"",
    "v={}x{}; printf '<%s>' \"${v%'x{}'}\"",
    "case {} in {}) printf '<%s>' {};; *) echo other;; esac",
    "printf %s \"$(cat <<E\n<{}>\nE\n)\"",
    "printf %s \"$(cat <<E\n<${none:-{}}>\nE\n)\"",
    "printf %s \"$(cat <<-E\n\t<{}>\n\tE\n)\"",
    "{ read -r v; tail -n +2 | head -c -1; } <<E\n'\n\"\n<{}>\nE\n:",
    "{ read -r v; [ \"$v\" = '$a `b` \\\\' ] && head -c -1; } <<'E'\n$a `b` \\\\\n<{}>\nE\n:",
    "head -c -1 <<\\E\n<{}>\nE\n:",
    ": <<A; head -c -1 << \"B\" # '\n'{}\nA\n<{}>\nB\n:",
    "head -c -1 <<E\n$(printf %s \\<{}\\>)\nE\n:",
    "v=\\\\{}; [ \"$v\" = \"\\{}\" ] && [ \"${}\" = '$'{} ] && printf '<%s>' {}",
    BASH_ONLY,
    "printf %s $\"<{}>\"; : $'\\''",
    "a=(x # '\n {}); printf '<%s>' \"${a[1]}\"",
    "head -c -1 <<< \\<{}\\>",
    "cat <(printf '<%s>' {})",
    "[[ x{} == x{} && x{} =~ ^(x|#){}$ ]] && printf '<%s>' {}",
    "v=a; printf '<%s>' \"${v/a/{}}\"",
    "g() { local v={}; printf '<%s>' \"$v\"; }; export -f g; bash -c g",
    "case a in a) : ;& b) printf '<%s>' {} ;;& c) ;; esac",
};

/* Each is the text before and after a script, which leaves what that prints as it is.
 * A lone : follows each here-document, as inside $(...) bash 5.2 loses the next semicolon. */
static const char *const wrappers[][2] = {
    {"f() { ", "\n}; f other"},
    {"set -- a b; shift; ", ""},
    {"set -eu; IFS=a; ", ""},
    {"# it's a \"comment` $( {}\n", " # and 'another"},
    {": a#b \\' \"'\" '\"' $# ${#} $((1 << 2)); ", ""},
    {": <<X\ndon't \"\nX\n:\n", ""},
    {": <<'Y'\n` $( \\\nY\n:\n", ""},
    {"( ", "\n)"},
    {"if true; then ", "\nfi"},
    {"case a in (b) ;; a | c) ", "\n;; esac"},
    {"printf %s \"$( ", "\n)\""},
    {"printf %s \"$(case a in a) ", "\nesac)\""},
    {"printf %s \"${none:-$( ", "\n)}\""},
    {"w=`", "\n`; printf %s \"$w\""},
    {"printf %s \"`", "\n`\""},
};

static void wrap(struct bytes *script, const char *const wrapper[2])
{
    const char *opener = wrapper[0] + strlen(wrapper[0]) - 2;
    const char *special = opener[1] != '`' ? "" : opener[0] == '"' ? "\\`\"" : "\\`";
    struct bytes wrapped = {0};

    bytes_add_text(&wrapped, wrapper[0]);
    for (const char *at = script->data; *at; at++)
        bytes_format(&wrapped, "%s%c", strchr(special, *at) ? "\\" : "", *at);
    bytes_add_text(&wrapped, wrapper[1]);
    bytes_free(script);
    *script = wrapped;
}

static void make_awkward_item(struct bytes *item)
{
    static const char *const pieces[] = {
        "a",  " ",           "  ", "\t",    "\n",   "'",    "\"",
        "`",  "\\",          "$",  "$1",    "*",    "[",    "]",
        "~",  "&",           ";",  "|",     "(",    ")",    "}",
        "{}", "$(echo ran)", "#",  "-n",    "!",    "%s",   "\r",
        "é",  "\1",          "<",  "\nE\n", "\x7f", "\xff", "a[$(echo ran)]",
    };

    bytes_extend(item, 0);
    for (uint64_t count = test_random(7); count > 0; count--)
        bytes_add_text(item, pieces[test_random(LENGTH(pieces))]);
}

/* Picks a form of items, and writes each {} as a placeholder of that form for the last value. */
static void respell(struct bytes *script)
{
    const struct {
        struct item_form form;
        const char *spelling;
    } choices[] = {
        {{.max_items = 0}, "{}"},
        {{.max_items = 0}, "{1}"},
        {TWO_NAMES("\0"), "{2}"},
        {TWO_NAMES("first\0"), "{}"},
        {TWO_NAMES("\0my name"), "{my name}"},
        {{.marker = "ITEM"}, "ITEM"},
        {{.marker = "@'@"}, "@'@"},
    };
    size_t choice = test_random(LENGTH(choices));
    /* After a dollar sign, a number or a name is the shell's. */
    const char *spelling = choices[choice = strstr(script->data, "${}") ? 0 : choice].spelling;
    struct bytes changed = {0};

    form = choices[choice].form;
    for (const char *at = script->data; *at; at++)
        if (strncmp(at, "{}", 2) == 0 && at++)
            bytes_add_text(&changed, spelling);
        else
            bytes_add(&changed, at, 1);
    bytes_free(script);
    *script = changed;
}

TEST(an_item_arrives_exactly_wherever_its_placeholder_is)
{
    size_t portable = 0;

    while (strcmp(printers[portable], BASH_ONLY) != 0)
        portable++;
    for (size_t round = 0; round < 800; round++) {
        AUTO_BYTES struct bytes script = {0}, item = {0};
        bool is_bash = round % 2;

        bytes_add_text(&script, printers[round / 2 % (is_bash ? LENGTH(printers) : portable)]);
        for (uint64_t depth = test_random(4); depth > 0; depth--)
            wrap(&script, wrappers[test_random(LENGTH(wrappers))]);
        respell(&script);
        make_awkward_item(&item);
        AUTO_FREE char *expected = xformat("<%s>", item.data);
        expect_output(is_bash ? SHELL_OPTION : "dash -c", script.data, item.data, expected);
    }
    form = (struct item_form){0};
}

TEST(several_values_are_arguments_or_one_quoted_text)
{
    static const char *const refused[] = {
        "v={}",     "{} x",      "echo >{}",      "<<< {} cat",  "echo {}.out",
        "echo a{}", "echo v={}", "echo ${v:-{}}", "env >{} cat", "case {} in *) esac"};

    form = TWO_NAMES("\0");
    expect_output(SHELL_OPTION, "printf '<%s>' {}", "a b", "<" OTHER_VALUE "><a b>");
    expect_output(SHELL_OPTION, "printf '<%s>'", "*", "<" OTHER_VALUE "><*>");
    expect_output("dash -c", "printf '<%s>' '{}'", ";", "<" OTHER_VALUE " ;>");
    expect_output(SHELL_OPTION, "a=({}); for v in {}; do echo ${#a[@]}; done", "a b", "2\n2\n");
    expect_output(SHELL_OPTION, "set -- a b; echo ${2} $(({2} + 1))", "5", "b 6\n");
    expect_refusal(SHELL_OPTION, "echo $(({1} + {2}))", "5", "{1} is");
    for (size_t i = 0; i < LENGTH(refused); i++)
        expect_refusal(SHELL_OPTION, refused[i], "a", "several values");
    form = (struct item_form){0};
}

TEST(a_marker_is_the_only_placeholder)
{
    form = (struct item_form){.marker = "n"};
    expect_output(SHELL_OPTION, "echo n {} {#}", "a;", "a; {} {#}\n");
    expect_output(SHELL_OPTION, "echo \\n", "a;", "n a;\n");
    form = (struct item_form){0};
}

TEST(arithmetic_takes_numbers_and_nothing_else)
{
    static const char *const scripts[] = {
        "echo $(( {} + 1 ))",
        "echo \"$(( (\"{}\" + 1) ))\"",
        "echo $[{}+1]",
        "cat <<E\n$(({}+1))\nE",
        "(( v = {} + 1 )); echo $v",
        "for ((v = 0; v <= {}; v++)); do :; done; echo $v",
        "let v={}+1; echo $v",
        "if true; then 2>&1 command 'let' 'v = {} + 1'; fi; echo $v",
        "[[ {} -eq 5 ]] && echo 6",
        "[[ a && ( 4 -lt \"{}\" ) ]] && echo 6",
        "a=(1 2 3 4 5 6); echo ${a[{}]}",
        "a[{}]=6; echo ${a[5]}",
        "a=([{}]=6); echo ${a[5]}",
        "a[5]=1; unset 'a[{}]'; echo ${a[5]-6}",
        "printf -v a[{}] 6; echo ${a[5]}",
        "v=1234567; echo ${v:{}:1}",
        "v=1234567; echo \"${v: -2:{}-4}\"",
        "declare -i v={}+1; echo $v",
        "declare -i v; v={}+1; echo $v",
        "v={}; echo $((v + 1))",
        "f() { local v=\"{}\"; [[ $v -gt 1 ]] && echo 6; }; f",
        "RANDOM={}; echo 6",
        "echo $(( $(echo {}) + 1 ))",
        "echo `echo $(({} + 1))`",
    };
    static const char *const others[] = {"a[$(echo ran)]",      "v", "", "1+1", "010", "5 ", "1.5",
                                         "99999999999999999999"};

    for (size_t i = 0; i < LENGTH(scripts); i++) {
        expect_output(SHELL_OPTION, scripts[i], "5", "6\n");
        for (size_t j = 0; j < LENGTH(others); j++)
            expect_refusal(SHELL_OPTION, scripts[i], others[j], "arithmetic");
    }
    expect_output("dash -c", "echo $(( {} + {#} )) {}", "-9", "-2 -9\n");
    expect_output(SHELL_OPTION, "v={}; echo $((10#{} + 10#$v)) $((0x{}))", "010", "20 16\n");
    expect_refusal(SHELL_OPTION, "echo $((16#{}))", "1+a[1]", "arithmetic");
}

TEST(text_beside_arithmetic_stays_free)
{
    expect_output(SHELL_OPTION, "echo $(( {/.} * 2 )) {}", "a b/21.txt", "42 a b/21.txt\n");
    expect_output(SHELL_OPTION, "v={}; echo $(( ${#v} + $(wc -c <{}) ))", "/dev/null", "9\n");
    expect_output(SHELL_OPTION, "v=$(wc -c <<<{}); [[ $v -gt 1 && {} ]] && echo $v", "a b", "4\n");
    expect_output(SHELL_OPTION, "declare -A m=([a]=1); m[{}]+=2; echo ${m[{}]}", "a", "12\n");
}

TEST(what_the_shell_reads_twice_takes_only_plain_words)
{
    static const char *const scripts[] = {
        "trap 'echo {}' EXIT",      "v=1; [[ -v {} ]] && echo v", "v=1; test -v {} && echo v",
        "read {} <<<v; echo $v",    "printf -v {} v; echo $v",    "declare {}=v; echo $v",
        "declare -a a={}; echo $a", "echo ${none:={}}",
    };

    for (size_t i = 0; i < LENGTH(scripts); i++) {
        expect_output(SHELL_OPTION, scripts[i], "v", "v\n");
        expect_refusal(SHELL_OPTION, scripts[i], "a[$(echo ran)]", "plain word");
    }
    expect_refusal(SHELL_OPTION, "echo >&{}", "$(echo ran)", "plain word");
    expect_refusal("dash -c", "cat <<E\n${v#{}}\nE", "*", "plain word");
}

TEST(without_a_placeholder_the_item_is_the_last_argument)
{
    static const char *const scripts[] = {
        "echo",           "echo # it's",        "echo;",         "echo ;\n\n# end\n",
        "echo <<E\na\nE", "echo <<'E'\n'\nE\n", ": | echo 2>&1", ": \\{\\} ${#}; echo &",
    };

    for (size_t i = 0; i < LENGTH(scripts); i++)
        expect_output(SHELL_OPTION, scripts[i], "a  *;'", "a  *;'\n");
    expect_output(SHELL_OPTION, "echo x # {}", "a\necho ran", "x\n");
    expect_refusal(SHELL_OPTION, "let", "a[$(echo ran)]", "arithmetic");
}

TEST(a_script_in_which_the_item_could_not_arrive_is_refused)
{
    static const char *const cases[][2] = {
        {"for v in a; do echo; done", "write {}"},
        {"(echo) >out", "write {}"},
        {"echo |", "write {}"},
        {"echo; v=1", "write {}"},
        {"# nothing", "write {}"},
        {"echo \\", "backslash"},
        {"echo '{}", "closing '"},
        {"echo $(echo {}", "closing )"},
        {"echo ${a{}}", "name"},
        {"echo \"${a:-'{}'}\"", "single quote"},
        {"echo {1..{}}", "seq"},
        {"echo {{}..9}", "seq"},
        {"cat <<{}\na\n", "plain word"},
        {"cat <<'a b'\n{}\na b", "plain word"},
    };
    AUTO_BYTES struct bytes deep = {0};

    for (size_t i = 0; i < LENGTH(cases); i++)
        expect_refusal(SHELL_OPTION, cases[i][0], "1", cases[i][1]);
    expect_refusal("sh -c", "echo $'{}'", "1", "bash");
    for (int i = 0; i < 20000; i++)
        bytes_add_text(&deep, "<($(");
    expect_refusal(SHELL_OPTION, deep.data, "1", "nested");
}

TEST(the_script_of_a_shell_among_the_words_is_found)
{
    static const char *const prefixes[] = {
        "sh -c",
        "/bin/sh -c",
        "dash -c --",
        "bash -ec",
        "bash -c -e",
        "bash --norc +x -c",
        "env X=1 sh -c",
        "nice -n 1 bash -c",
        "bash -ceo pipefail",
        "bash -O extglob -c",
        "sh -c '\"$@\"' - sh -c",
    };

    for (size_t i = 0; i < LENGTH(prefixes); i++)
        expect_output(prefixes[i], "echo {} $#", "$(echo ran)", "$(echo ran) 0\n");
    expect_output("sh -c 'echo $0 {} {.} $# \"$@\"' name one {/}", NULL, "d/;.x",
                  "name d/;.x d/; 2 one ;.x\n");
    expect_output("sh -c 'echo ${#} \\{} \"$1\"' name", NULL, "a;b", "1 {} a;b\n");
    expect_output(SHELL_OPTION, "echo '${#}' {#}", "a", "${#} 7\n");
    expect_output("sh -c 'echo $0 {}'", NULL, ";", "sh ;\n");
    expect_output("sh -c 'echo \"$1\"' name", NULL, "a;b", "a;b\n");
}

TEST(a_script_that_is_only_the_item_runs_it)
{
    expect_output("sh -c", "{}", "echo a; echo b", "a\nb\n");
    expect_output("sh -c", NULL, "echo a; echo b", "a\nb\n");
    expect_output(SHELL_OPTION, " {} ", "echo {a,b}", "a b\n");
}

TEST(a_command_is_described_by_its_script_and_values)
{
    static const char *const cases[][3] = {
        {SHELL_OPTION, "cp {} \"x/{.}\"", "cp \"$1\" \"x/$2\" # 'a b.c' 'a b'"},
        {SHELL_OPTION, "f $1 {}", "f $1 \"${EXECGROUP_ITEM_1}\" # 'a b.c'"},
        {"env A=1 sh -c", "wc <{}", "env 'A=1' sh -c wc <\"$1\" # 'a b.c'"},
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        AUTO_BYTES struct bytes argv = {0}, text = {0};
        struct problem problem;

        assert_true(build(cases[i][0], cases[i][1], "a b.c", &argv, &problem));
        assert_true(shell_command_describe(&argv, &text));
        assert_string_equal(text.data, cases[i][2]);
    }
}
