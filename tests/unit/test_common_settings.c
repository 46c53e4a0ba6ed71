#include <sched.h>

#include "common/memory.h"
#include "common/setting_types.h"
#include "tests/support/test.h"

static struct group_settings group;

static int begin(void **state)
{
    (void)state;
    settings_init(group_setting_table, &group);
    return 0;
}

static int end(void **state)
{
    (void)state;
    settings_free(group_setting_table, &group);
    return 0;
}

#define GROUP_TEST(name) TEST_WITH(name, begin, end)

static bool set(const char *key, const char *value)
{
    return settings_set(group_setting_table, &group, key, value, &(struct problem){0});
}

GROUP_TEST(the_defaults_are_the_documented_ones)
{
    struct daemon_settings daemon;

    assert_int_equal(group.chooser, CHOOSER_NEXT_IDLE);
    assert_int_equal(group.retry_delay_ms, 100);
    assert_int_equal(group.max_log_size, 0);
    assert_int_equal(group.keep_finished.count, -1);
    assert_int_equal(group.keep_finished.age_ms, -1);
    settings_init(daemon_setting_table, &daemon);
    assert_int_equal(daemon.stop_timeout_ms, 60000);
    assert_int_equal(daemon.kill_grace_ms, 10000);
    assert_int_equal(daemon.max_running, 0);
    settings_free(daemon_setting_table, &daemon);
}

GROUP_TEST(keys_and_choosers_ignore_letter_case)
{
    assert_true(set("Retry-Delay", "2s") && set("CHOOSER", "Key-Hash"));
    assert_int_equal(group.retry_delay_ms, 2000);
    assert_string_equal(chooser_name(group.chooser), "key-hash");
}

GROUP_TEST(an_empty_value_restores_the_default)
{
    assert_true(set("retry_delay", "2s") && set("nice", "0"));
    assert_true(set("retry_delay", "") && set("nice", ""));
    assert_int_equal(group.retry_delay_ms, 100);
    assert_int_equal(group.nice, NICE_INHERITED);
    assert_int_equal(group.given.size, 0);
}

GROUP_TEST(retention_is_a_count_or_an_age)
{
    assert_true(set("keep_finished", "7"));
    assert_true(group.keep_finished.count == 7 && group.keep_finished.age_ms == -1);
    assert_true(set("keep_finished", "7s"));
    assert_true(group.keep_finished.count == -1 && group.keep_finished.age_ms == 7000);
}

GROUP_TEST(lists_are_split)
{
    cpu_set_t cpus;

    assert_true(set("cpus", "0-2, 6") && set("env", "A=1 'B=two words'"));
    assert_int_equal(group.cpus.size, sizeof(cpus));
    memcpy(&cpus, group.cpus.data, sizeof(cpus));
    assert_true(CPU_COUNT(&cpus) == 4 && CPU_ISSET(2, &cpus) && CPU_ISSET(6, &cpus));
    assert_memory_equal(group.env.data, "A=1\0B=two words", group.env.size);
    assert_int_equal(strings_count(&group.env), 2);
}

GROUP_TEST(a_bad_value_is_named_with_its_key_and_changes_nothing)
{
    static const char *const cases[][2] = {
        {"children", "0"}, {"children", "1025"}, {"children", "many"}, {"chooser", "random"},
        {"nice", "20"},    {"timeout", "soon"},  {"cpus", "3-1"},      {"cpus", "99999"},
        {"env", "NAME"},   {"launcher", "'a"},   {"retries", "-1"},    {"keep_finished", "-2"},
    };

    assert_true(set("children", "3"));
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct problem problem = {0};

        assert_false(settings_set(group_setting_table, &group, cases[i][0], cases[i][1], &problem));
        assert_non_null(strstr(problem.message, cases[i][0]));
        assert_non_null(strstr(problem.message, cases[i][1]));
    }
    assert_false(set("child", "4"));
    assert_int_equal(group.children, 3);
    assert_int_equal(strings_count(&group.given), 1);
}

static void expect_same_values(const struct group_settings *other)
{
    for (const struct setting *row = group_setting_table; row->key; row++) {
        const void *ours = (const char *)&group + row->offset;
        const void *theirs = (const char *)other + row->offset;

        if (row->type->owns_bytes)
            assert_true(bytes_equal(ours, theirs));
        else
            assert_memory_equal(ours, theirs, row->type->size);
    }
}

GROUP_TEST(the_given_list_rebuilds_the_settings_after_any_changes)
{
    static const char *const values[] = {"",    "0",   "3",        "-5", "2h",  "10M",
                                         "0-1", "A=b", "key-hash", "'",  "a b", "\xff"};
    size_t rows = 0;

    while (group_setting_table[rows].key)
        rows++;
    for (int round = 0; round < 5000; round++) {
        struct group_settings copy;

        set(group_setting_table[test_random(rows)].key, values[test_random(LENGTH(values))]);
        settings_init(group_setting_table, &copy);
        assert_true(settings_load(group_setting_table, &copy, &group.given, &(struct problem){0}));
        expect_same_values(&copy);
        settings_free(group_setting_table, &copy);
    }
}

TEST(group_names_follow_the_pattern)
{
    static const char *const refused[] = {"", "-a", ".a", "_a", "a b", "a/b", "é", "a\n"};
    struct problem problem;
    char longest[66] = "";

    assert_true(group_name_check("0A_b.c-d", &problem));
    for (size_t i = 0; i < LENGTH(refused); i++)
        assert_false(group_name_check(refused[i], &problem));
    assert_true(group_name_check(memset(longest, 'a', 64), &problem));
    assert_false(group_name_check(memset(longest, 'a', 65), &problem));
}

TEST(stored_values_keep_their_meaning_though_new_ones_would_be_refused)
{
    AUTO_BYTES struct bytes stored = {0};
    struct group_settings loaded;
    struct problem refusal;

    strings_add(&stored, "keep_finished=6M");
    strings_add(&stored, "on_finish=\"echo x\"");
    settings_init(group_setting_table, &loaded);
    assert_true(settings_load(group_setting_table, &loaded, &stored, &refusal));
    assert_false(settings_set(group_setting_table, &loaded, "keep_finished", "6M", &refusal));
    assert_int_equal(loaded.keep_finished.age_ms, 6 * 60 * 1000);
    assert_string_equal(loaded.on_finish.data, "\"echo x\"");
    settings_free(group_setting_table, &loaded);
}
