/* Lists and batch files, from their bytes to the entries of a submission. */
#include <sys/mman.h>
#include <unistd.h>

#include "common/wire.h"
#include "ctl/submit/batch.h"
#include "ctl/submit/upload.h"
#include "tests/support/test.h"

#define OPEN(literal, separator) open_bytes(literal, sizeof(literal) - 1, separator)

static struct list_file open_bytes(const char *data, size_t size, char separator)
{
    AUTO_CLOSE int file = memfd_create("input", 0);
    AUTO_FREE char *path = xformat("/proc/self/fd/%d", file);

    assert_int_equal(write(file, data, size), size);
    struct list_file input = list_file_open(path, separator);
    input.name = "input";
    return input;
}

static void expect_entry(struct list_file *input, const char *expected)
{
    size_t size;
    const char *entry = list_file_next(input, &size);

    assert_non_null(entry);
    assert_string_equal(entry, expected);
    assert_int_equal(size, strlen(expected));
}

static json_t *entries_of(const struct bytes *part)
{
    AUTO_FREE char *text = xformat("[%s]", part->data);

    return json_loads(text, 0, NULL);
}

TEST(a_list_from_windows_reads_like_a_clean_one)
{
    AUTO_LIST_FILE struct list_file input =
        OPEN("\xef\xbb\xbfone\r\n\r\n \t\r\n two \r\nthree", '\n');

    expect_entry(&input, "one");
    expect_entry(&input, " two ");
    expect_entry(&input, "three");
    assert_null(list_file_next(&input, &(size_t){0}));
    assert_int_equal(list_file_line(&input, 0), 1);
    assert_int_equal(list_file_line(&input, 1), 4);
    assert_int_equal(list_file_line(&input, 2), 5);
}

TEST(items_that_end_with_nul_are_exact)
{
    AUTO_LIST_FILE struct list_file input = OPEN("\xef\xbb\xbfone\r\n\0\0 \0\xff", '\0');

    expect_entry(&input, "\xef\xbb\xbfone\r\n");
    expect_entry(&input, "");
    expect_entry(&input, " ");
    expect_entry(&input, "\xff");
    assert_null(list_file_next(&input, &(size_t){0}));
}

TEST(random_items_survive_reading_and_encoding)
{
    AUTO_BYTES struct bytes items = {0};
    AUTO_BYTES struct bytes decoded = {0};
    AUTO_BYTES struct bytes part = {0};
    size_t size;

    while (items.size < 600000) {
        uint64_t highest = test_random(2) ? 127 : 255;

        for (uint64_t left = test_random(12); left > 0; left--)
            *bytes_extend(&items, 1) = (char)(1 + test_random(highest));
        bytes_add(&items, "", 1);
    }
    AUTO_LIST_FILE struct list_file input = open_bytes(items.data, items.size, '\0');
    for (const char *item; (item = list_file_next(&input, &size));)
        upload_add_value(&part, item);
    json_auto_t *entries = entries_of(&part);
    assert_true(wire_to_strings(entries, &decoded));
    assert_true(bytes_equal(&items, &decoded));
}

TEST(a_batch_turns_names_into_positions_and_options_into_fields)
{
    AUTO_LIST_FILE struct list_file input =
        OPEN("{\"argv\":[\"a\"],\"After\":[\"later\",7,\"9-11\"],\"retry_delay\":1.5}\n\n"
             "{\"argv\":[\"b\"],\"name\":\"later\",\"env\":{\"N\":1},\"hold\":true,\"key\":null}\n"
             "{\"argv\":[\"c\"],\"after-any\":\"later\",\"timeout\":\"2m\",\"priority\":-3}",
             '\n');
    AUTO_BYTES struct bytes jobs = {0}, part = {0};

    batch_read(&input, &jobs);
    STRINGS_FOREACH(job, &jobs)
        upload_add_json(&part, job);
    json_auto_t *entries = entries_of(&part);
    json_auto_t *expected =
        json_pack("[{s:[s],s:[i],s:s,s:i},{s:[s],s:s,s:[s],s:b},{s:[s],s:[i],s:i,s:i}]", "argv",
                  "a", "after_positions", 1, "after", "7,9-11", "retry_delay_ms", 1500, "argv", "b",
                  "name", "later", "env", "N=1", "hold", true, "argv", "c", "after_any_positions",
                  1, "timeout_ms", 120000, "priority", -3);

    assert_true(json_equal(entries, expected));
}
