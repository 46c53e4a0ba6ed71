/* Programs written to the release's library: its example and its own tests. */
#include "tests/upgrade/release.h"

#define TODAYS_HEADERS "$SOURCE/lib/include"
#define RELEASED_HEADERS "$PROGRAMS/release/lib/include"

/* They run on a plain build of today's shared library, under the release's soname. */
static void build_and_run(const char *headers)
{
    sh("cc -std=gnu11 -D_GNU_SOURCE -I" TODAYS_HEADERS " -shared -fPIC -pthread "
       "-o libexecgroup.so.0 $SOURCE/lib/execgroup/*.c");
    const char *compile =
        textf("cc -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror -I%s -I$SOURCE -I$SOURCE/lib "
              "-pthread -Wl,-rpath,$PWD",
              headers);
    sh(textf("%s -o example $PROGRAMS/release/lib/example.c libexecgroup.so.0; ./example", compile),
       .out = "78498 primes\n");
    static const char *const tests[] = {"chooser", "executor", "group", "lib_shutdown", "promise"};
    for (size_t i = 0; i < LENGTH(tests); i++)
        sh(textf("%s -o test $PROGRAMS/release/tests/unit/test_%s.c $SOURCE/tests/support/test.c "
                 "$SOURCE/tests/support/main.c $SOURCE/lib/common/memory.c libexecgroup.so.0 "
                 "-lcmocka; ./test",
                 compile, tests[i]));
}

E2E(they_compile_with_todays_headers_and_pass)
{
    build_and_run(TODAYS_HEADERS);
}

E2E(their_binaries_pass_on_todays_library)
{
    build_and_run(RELEASED_HEADERS);
}
