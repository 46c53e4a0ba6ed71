/* The inputs of a batch. The first byte picks --each, --each -0, --param, --table or --batch. */
#include <sanitizer/allocator_interface.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sysexits.h>
#include <time.h>
#include <unistd.h>

#include <jansson.h>

#include "ctl/submit/batch.h"
#include "ctl/submit/value_list.h"
#include "tests/fuzz/fuzz.h"

/* The readers refuse by exiting. That comes back here, and what they held is then freed. */
static jmp_buf refusal;
static _Thread_local bool is_reading;
static const volatile void *held[1 << 16];
static size_t held_count;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
_Noreturn void __real_exit(int status);
_Noreturn void __wrap_exit(int status);

_Noreturn void __wrap_exit(int status)
{
    if (!is_reading)
        __real_exit(status);
    require(status == EX_USAGE || status == EX_DATAERR);
    is_reading = false;
    longjmp(refusal, 1);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void note_allocation(const volatile void *block, size_t size)
{
    (void)size;
    if (is_reading && held_count < LENGTH(held))
        held[held_count++] = block;
}

static void note_release(const volatile void *block)
{
    for (size_t i = is_reading ? held_count : 0; i-- > 0;)
        if (held[i] == block)
            held[i] = held[--held_count];
}

/* The C library keeps what it allocates for the local zone, so that must come first. */
__attribute__((constructor)) static void watch_allocations(void)
{
    setenv("TZ", "UTC0", 1);
    tzset();
    __sanitizer_install_malloc_and_free_hooks(note_allocation, note_release);
}

/* There are as many rows as the list says, each with a value for every name. */
static void check_rows(struct value_list *list)
{
    require(strings_count(&list->names) == list->width);
    if (list->count > 0)
        value_list_rewind(list);
    for (int64_t row = 0; row < list->count && row < 200; row++) {
        AUTO_BYTES struct bytes values = {0}, place = {0};

        value_list_add_row(list, &values);
        value_list_locate(list, row, &place);
        require(strings_count(&values) == list->width && place.size > 0);
        require(value_list_advance(list) == (row + 1 < list->count));
    }
    value_list_free(list);
}

static void check_batch(const char *path)
{
    AUTO_LIST_FILE struct list_file file = list_file_open(path, '\n');
    AUTO_BYTES struct bytes jobs = {0};

    batch_read(&file, &jobs);
    require((int64_t)strings_count(&jobs) == file.count);
    STRINGS_FOREACH(job, &jobs) {
        json_auto_t *options = json_loads(job, 0, NULL);

        require(json_is_object(options));
    }
}

static void check(uint8_t kind, const char *path, const char *text)
{
    struct value_list list = {0};

    if (kind == 'b') {
        check_batch(path);
        return;
    }
    if (kind == 'p')
        value_list_read_param(&list, text);
    else if (kind == 't')
        value_list_read_table(&list, path, "echo {name} {size}");
    else
        value_list_read_file(&list, path, kind == '0' ? '\0' : '\n');
    check_rows(&list);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    AUTO_CLOSE int file = memfd_create("input", 0);
    AUTO_FREE char *path = xformat("/proc/self/fd/%d", file), *text = fuzz_text(data + 1, size - 1);
    const int readers_file = dup(file);

    require(close(readers_file) == 0 && write(file, data + 1, size - 1) == (ssize_t)size - 1);
    held_count = 0;
    if (setjmp(refusal) == 0) {
        is_reading = true;
        check(data[0], path, text);
        is_reading = false;
        return 0;
    }
    close(readers_file);
    while (held_count > 0)
        free((void *)held[--held_count]);
    return 0;
}
