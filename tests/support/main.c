/* The linker takes this from the archive only for a program that has no main of its own. */
#include "tests/support/test.h"

int main(void)
{
    return test_run_registered() != 0;
}
