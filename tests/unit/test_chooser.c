#include "test_lib.h"

#include <stdio.h>

static void rotates_from(uint64_t first)
{
    for (size_t count = 1; count <= 17; count++) {
        struct eg_chooser *chooser = eg_chooser_round_robin_from(first);
        for (uint64_t turn = first; turn < first + 100; turn++)
            assert_int_equal(eg_chooser_choose(chooser, NULL, count, NULL), turn % count);
        eg_chooser_free(chooser);
    }
}

TEST(rotation_survives_the_32_bit_limits)
{
    rotates_from(0);
    rotates_from((UINT64_C(1) << 31) - 50);
    rotates_from((UINT64_C(1) << 32) - 50);
}

struct tally {
    struct eg_chooser *chooser;
    size_t count;
    atomic_int chosen[4];
};

static void *choose_often(void *argument)
{
    struct tally *tally = argument;
    for (int i = 0; i < 60000; i++)
        tally->chosen[eg_chooser_choose(tally->chooser, NULL, tally->count, NULL)]++;
    return NULL;
}

TEST(rotation_is_exact_under_many_threads)
{
    for (size_t count = 3; count <= 4; count++) {
        struct tally tally = {.chooser = eg_chooser_round_robin_from(UINT32_MAX - 100000),
                              .count = count};
        run_threads(choose_often, &tally);
        for (size_t i = 0; i < count; i++)
            assert_int_equal(tally.chosen[i], (size_t)60000 * THREAD_COUNT / count);
        eg_chooser_free(tally.chooser);
    }
}

TEST(no_children_means_none_free)
{
    struct eg_chooser *chooser = eg_chooser_round_robin(NULL);
    assert_int_equal(eg_chooser_choose(chooser, NULL, 0, NULL), -1);
    assert_int_equal(eg_chooser_choose(chooser, NULL, 3, NULL), 0);
    eg_chooser_free(chooser);
}

TEST(next_idle_rotates_past_busy_children)
{
    int live = 0;
    struct eg_group *group = new_fake_group(3, &live);
    fake_at(group, 1)->is_busy = true;
    for (size_t i = 0; i < 4; i++)
        assert_ptr_equal(eg_group_next(group, NULL), eg_group_child(group, i % 2 * 2));
    fake_at(group, 0)->is_busy = fake_at(group, 2)->is_busy = true;
    assert_null(eg_group_next(group, NULL));
    assert_int_equal(eg_group_execute(group, count_task, NULL), -EBUSY);
    fake_at(group, 1)->is_busy = false;
    assert_ptr_equal(eg_group_next(group, NULL), eg_group_child(group, 1));
    fake_at(group, 0)->is_busy = fake_at(group, 2)->is_busy = false;
    eg_group_free(group);
}

TEST(key_hash_never_changes)
{
    struct eg_chooser *chooser = eg_chooser_key_hash(NULL);
    assert_int_equal(eg_chooser_choose(chooser, NULL, 1000003, &(struct eg_hint){"a", 1}), 730486);
    assert_int_equal(eg_chooser_choose(chooser, NULL, 1000003, &(struct eg_hint){"backup", 6}),
                     264280);
    assert_int_equal(eg_chooser_choose(chooser, NULL, 1024, &(struct eg_hint){"\xff\0z", 3}), 815);
    eg_chooser_free(chooser);
}

TEST(key_hash_spreads_similar_keys)
{
    struct eg_chooser *chooser = eg_chooser_key_hash(NULL);
    for (size_t count = 2; count <= 8; count++) {
        int chosen[8] = {0};
        for (size_t i = 0; i < 1000 * count; i++) {
            char key[32];
            struct eg_hint hint = {key, (size_t)snprintf(key, sizeof key, "user-%zu", 8 * i)};
            chosen[eg_chooser_choose(chooser, NULL, count, &hint)]++;
        }
        for (size_t i = 0; i < count; i++)
            assert_in_range(chosen[i], 850, 1150);
    }
    eg_chooser_free(chooser);
}

TEST(key_hash_rotates_without_a_key)
{
    struct eg_chooser *chooser = eg_chooser_key_hash(NULL);
    assert_int_equal(eg_chooser_choose(chooser, NULL, 3, NULL), 0);
    eg_chooser_choose(chooser, NULL, 3, &(struct eg_hint){"key", 3});
    assert_int_equal(eg_chooser_choose(chooser, NULL, 3, &(struct eg_hint){0}), 1);
    assert_int_equal(eg_chooser_choose(chooser, NULL, 3, &(struct eg_hint){"", 0}), 2);
    eg_chooser_free(chooser);
}
