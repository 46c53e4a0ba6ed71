/* All that an end-to-end test needs:
 *
 *     E2E(a_cancelled_job_says_so)
 *     {
 *         daemon_start("[group default]\nchildren = 1\n");
 *         sh("execctl submit gate a", .out = "1\n");
 *         gate_await("a", 1);
 *         struct process *waiter = sh_start("execctl wait 1");
 *         sh("execctl cancel 1");
 *         sh_finish(waiter, .status = 128 + SIGTERM);
 *         expect_job(1, "{'state':'cancelled'}");
 *     }
 */
#pragma once

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "tests/support/daemon.h"
#include "tests/support/gate.h"
#include "tests/support/pattern.h"
#include "tests/support/peer.h"
#include "tests/support/process.h"
#include "tests/support/sandbox.h"
#include "tests/support/shell.h"
#include "tests/support/test.h"

#define E2E(name) TEST_WITH(name, sandbox_setup, sandbox_teardown)
