/* The progress of batches that the release accepted. */
#include "tests/upgrade/release.h"

E2E(a_stored_batch_gets_its_counts_and_names)
{
    release_start(ONE_CHILD);
    sh("seq 2 | execctl submit --wait --each - false", .status = 1);
    sh("seq 5 | execctl submit --hold --name n --each - test 2 != {}; execctl release 3-5");
    sh("execctl wait 3-5", .status = 1);
    upgrade(BY_STOP);
    sh("execctl status --json",
       .json = "{'batches':[{'first':3,'group':'default','done':3,'succeeded':2,'failed':1}]}");
    sh("execctl release --name n; execctl wait 6-7; execctl status --json | jq .batches",
       .out = "[]\n");
    sh("execctl pause default; execctl retry 1; execctl status --json",
       .json = "{'batches':[{'first':1,'done':1,'failed':1}]}");
}
