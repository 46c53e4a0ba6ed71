#include "ctl/top/job_text.h"

#include "common/memory.h"
#include "common/text.h"
#include "ctl/client/field.h"
#include "ctl/view/describe.h"

void job_text_command(const json_t *job, struct bytes *output)
{
    AUTO_BYTES struct bytes command = {0};

    describe_job_briefly(job, &command);
    text_escape(output, bytes_text(&command), command.size);
}

bool job_text_matches(const json_t *job, const char *filter)
{
    AUTO_BYTES struct bytes text = {0};
    AUTO_FREE char *words = xstrdup(filter);
    int64_t id = field_number(job, "id"), number;

    if (!*filter)
        return true;
    bytes_format(&text, "%s %s %s ", field_text(job, "state"), field_text(job, "name"),
                 field_text(job, "label"));
    job_text_command(job, &text);
    for (char *rest = words, *word; (word = strsep(&rest, " "));)
        if (!strcasestr(text.data, word) && !text_to_integer(word, id, id, &number))
            return false;
    return true;
}
