/* Sizes, rates, a job's resources, and the answers of nvidia-smi. */
#include "common/rate.h"
#include "common/resources.h"
#include "common/text.h"
#include "machine/nvidia_csv.h"
#include "tests/fuzz/fuzz.h"

static void check_rate(const char *text)
{
    AUTO_BYTES struct bytes written = {0};
    struct rate rate, again;

    if (!rate_parse(text, &rate) || rate.count == 0)
        return;
    require(rate.count > 0 && rate.period_ms > 0);
    rate_format(rate, &written);
    require(rate_parse(written.data, &again) && again.count == rate.count);
}

/* What is stored reads back as what was asked for. */
static void check_resources(const char *what, const char *text)
{
    AUTO_BYTES struct bytes stored = {0}, stored_again = {0};
    struct resources asked = {0};
    struct problem problem = {0};

    if (!resources_set(&asked, what, text, &problem)) {
        require(problem.message[0]);
        return;
    }
    require(asked.cores >= 0 && asked.memory >= 0 && asked.gpu_parts >= 0);
    resources_encode(&asked, &stored);
    const struct resources read = resources_decode(bytes_text(&stored));

    resources_encode(&read, &stored_again);
    require(read.cores == asked.cores && read.memory == asked.memory);
    require(read.gpu_parts == asked.gpu_parts && bytes_equal(&stored, &stored_again));
}

static bool is_foreign(void *self, pid_t pid)
{
    (void)self;
    return pid % 2;
}

static void check_survey(const char *text)
{
    struct gpu_survey survey = {0};

    nvidia_read_devices(text, &survey);
    nvidia_read_processes(text, &survey, is_foreign, NULL);
    ARRAY_FOREACH(gpu, survey.devices) {
        require(gpu->index >= 0 && gpu->uuid[0] && memchr(gpu->uuid, 0, sizeof(gpu->uuid)));
        require(gpu->memory >= -1 && gpu->used_memory >= -1 && gpu->foreign_memory >= -1);
    }
    free(survey.devices.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const kinds[] = {"cores", "memory", "gpus", "use"};
    AUTO_FREE char *text = fuzz_text(data, size);
    int64_t bytes;

    require(!text_to_size(text, &bytes) || bytes >= 0);
    check_rate(text);
    for (size_t i = 0; i < LENGTH(kinds); i++)
        check_resources(kinds[i], text);
    check_survey(text);
    return 0;
}
