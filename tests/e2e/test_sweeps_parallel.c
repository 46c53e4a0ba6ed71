/* The same awkward inputs through GNU parallel and through us must give the same bytes. */
#include "tests/support/e2e.h"

#define SHOW "printf '<%s>' "
#define THEIR_SHOW "-q " SHOW

static void compare(const char *theirs, const char *ours)
{
    sh(textf("LC_ALL=C parallel --will-cite -k -j2 %s >theirs; test -s theirs\n"
             "execctl run %s >ours; diff -a theirs ours >&2",
             theirs, ours));
}

static void prepare(void)
{
    daemon_start(NULL);
    file_write("l", "a  b.tar.gz\nd.e/it's \"q\"\n$(touch x);*\n-n\n/é\\t/.rc\n\xff\t{}.c\n~/x/\n");
    file_write("s", "1 2\nd/`e`.f\n");
}

E2E(placeholders_give_the_same_parts)
{
    prepare();
    compare("-a l " THEIR_SHOW "{} {.} {/} {//} {/.} {#}",
            "--each l " SHOW "{} {.} {/} {//} {/.} {#}");
    compare("-a l " THEIR_SHOW, "--each l " SHOW);
    compare("-a l -I XX " THEIR_SHOW "aXXb XX", "--each l -I XX " SHOW "aXXb XX");
    sh("printf 'a\\nb\\0 \\0c\\r\\0' >z");
    compare("-0 -a z " THEIR_SHOW, "-0 --each z " SHOW);
}

E2E(several_inputs_come_in_the_same_order)
{
    prepare();
    compare("-a l -a s " THEIR_SHOW "{2/.} {1} {1//} {} {#}",
            "--each l --each s " SHOW "{2/.} {1} {1//} {} {#}");
    compare("-a s -a s -a s " THEIR_SHOW, "--each s --each s --each s " SHOW);
    compare("--link -a l -a l " THEIR_SHOW "{1.} {2}", "--link --each l --each l " SHOW "{1.} {2}");
    compare("--header : " THEIR_SHOW "{b} {a/} ::: a 'x y' u/v ::: b 08 09 10",
            "--param 'a=x y,u/v' --param b=08..10 " SHOW "{b} {a/}");
}

E2E(tags_of_several_values_are_the_same)
{
    prepare();
    compare("--tag -a s -a s -q printf '%s\\n'", "--tag --each s --each s printf '%s\\n'");
    compare("--tag -a s -n 2 -q printf '%s\\n'", "--tag --each s --max-items 2 printf '%s\\n'");
}

E2E(items_are_grouped_alike)
{
    prepare();
    compare("-a l -n 3 " THEIR_SHOW "{} {#}", "--each l --max-items 3 " SHOW "{} {#}");
    compare("-a l -X -n 3 -j1 " THEIR_SHOW "a{/}b", "--each l --max-items 3 " SHOW "a{/}b");
}

E2E(scripts_and_tables_give_the_same_output)
{
    prepare();
    compare("-a l -a s \"" SHOW "{1} {2.} | cat\"",
            "--each l --each s --shell \"" SHOW "{1} {2.} | cat\"");
    file_write("c", "echo \"a  b\" | tr a c\nx=1; echo $((x + 1)) {}\n");
    compare("<c", "--shell --each c");
    file_write("t", "k\tv\nit's $a\tb, c\n*\t;\n");
    compare("--header : --colsep '\\t' -a t " THEIR_SHOW "{v} {k}", "--table t " SHOW "{v} {k}");
}
