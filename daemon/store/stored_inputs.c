#include "store/stored_inputs.h"

#include <stdlib.h>

#include "common/files.h"
#include "store/trash.h"

void stored_inputs_delete_unused(struct store *store)
{
    ARRAY_FOREACH(file, store->unused_inputs)
        if (store->round->stored)
            trash_put_quickly(store->trash, stored_input_path(*file).text);
    store->unused_inputs.count = 0;
}

void stored_inputs_delete_strays(struct store *store)
{
    AUTO_BYTES struct bytes names = {0};

    folder_list(store->folder, STORED_INPUT_FOLDER, &names);
    STRINGS_FOREACH(name, &names) {
        int64_t file = strtoll(name, NULL, 10);

        if (!sql_integer(&store->sql,
                         "SELECT 1 FROM contexts INDEXED BY contexts_by_input "
                         "WHERE input = ? AND input != 0",
                         INT(file)) &&
            !store->sql.error)
            trash_put_quickly(store->trash, stored_input_path(file).text);
    }
}
