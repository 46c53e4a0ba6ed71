/* Numbers and layouts that outlive a daemon: in its database, and in the runners and journals that
 * the next one inherits. To change one, raise that format's version and write the migration. */
#include "runner/protocol/journal.h"
#include "runner/protocol/messages.h"
#include "store/database.h"
#include "store/dependencies.h"
#include "tests/support/test.h"

#define assert_counts_from_zero(...)                                                               \
    check_sequence((const int[]){__VA_ARGS__}, LENGTH(((const int[]){__VA_ARGS__})), false)
#define assert_bits_from_lowest(...)                                                               \
    check_sequence((const int[]){__VA_ARGS__}, LENGTH(((const int[]){__VA_ARGS__})), true)

static void check_sequence(const int *values, size_t count, bool are_bits)
{
    for (size_t i = 0; i < count; i++)
        assert_int_equal(values[i], are_bits ? (size_t)1 << i : i);
}

TEST(the_database_keeps_its_numbers)
{
    assert_int_equal(DATABASE_FORMAT, 2);
    assert_counts_from_zero(PHASE_HELD, PHASE_LATER, PHASE_BACKOFF, PHASE_KEY, PHASE_DEPENDENCY,
                            PHASE_READY, PHASE_CLAIMED, PHASE_RUNNING, PHASE_SUCCEEDED,
                            PHASE_FAILED, PHASE_TIMED_OUT, PHASE_CANCELLED, PHASE_SKIPPED,
                            PHASE_INTERRUPTED);
    assert_counts_from_zero(JOB_QUEUED, JOB_RUNNING, JOB_SUCCEEDED, JOB_FAILED, JOB_TIMED_OUT,
                            JOB_CANCELLED, JOB_SKIPPED, JOB_INTERRUPTED);
    assert_bits_from_lowest(JOB_HELD, JOB_SHELL, JOB_CLEAN_ENV, JOB_FROM_ITEM, JOB_COUNTS_FAILS,
                            JOB_DUE_IS_DELAY, JOB_BACKS_OFF, JOB_CANCEL_ASKED, JOB_BATCH_STOPPED,
                            JOB_FORMAT_1, JOB_ENDS_LEFTOVERS, JOB_AWAITS_LEFTOVERS, JOB_TAKES_INPUT,
                            JOB_FIRST, JOB_TAKES_TERMINAL, JOB_CLAIMED_REMOTE, JOB_WORKER,
                            JOB_NUL_ENDED);
    assert_counts_from_zero(LIFE_RUNNING, LIFE_SHUTTING_DOWN, LIFE_SHUTDOWN, LIFE_TERMINATED);
    assert_counts_from_zero(FORM_SINGLE, FORM_ITEMS, FORM_JOBS);
    assert_counts_from_zero(AFTER_ANY, AFTER_SUCCESS);
    assert_counts_from_zero(FIRING_FIRED, FIRING_SKIPPED, FIRING_REFUSED, FIRING_MISSED);
    assert_counts_from_zero(VERDICT_UNMET, VERDICT_MET, VERDICT_BROKEN);
}

TEST(results_keep_their_numbers)
{
    assert_counts_from_zero(STOP_NONE, STOP_CANCEL, STOP_TIME_LIMIT, STOP_DEADLINE,
                            STOP_RUNNER_LOST, STOP_UNKNOWN, STOP_REQUEUE);
    assert_counts_from_zero(LAUNCH_OK, LAUNCH_SETUP, LAUNCH_NICE, LAUNCH_CPUS, LAUNCH_IDENTITY,
                            LAUNCH_DIRECTORY, LAUNCH_EXEC, LAUNCH_TERMINAL);
}

TEST(runners_keep_their_messages_and_journals)
{
    assert_int_equal(RUNNER_PROTOCOL, 2);
    assert_counts_from_zero(MESSAGE_START, MESSAGE_STOP, MESSAGE_WATCH, MESSAGE_CLOSE,
                            MESSAGE_HELLO, MESSAGE_ENDED, MESSAGE_REFUSED, MESSAGE_LINGERS,
                            MESSAGE_OUTPUT_GREW, MESSAGE_BOARD_LOW, MESSAGE_OUTPUT_LOST,
                            MESSAGE_ORDER, MESSAGE_STATUS);
    assert_counts_from_zero(STEER_NONE, STEER_SUSPEND, STEER_CONTINUE, STEER_SIGNAL, STEER_REQUEUE,
                            STEER_TIME_LIMIT);
    assert_counts_from_zero(STEERED, STEERING_NEEDLESS, STEERING_TOO_LATE, STEERING_UNKNOWN_ORDER,
                            STEERING_NO_MAIN_PROCESS, STEERING_IS_SUSPENDED,
                            STEERING_NOT_PERMITTED);
    assert_counts_from_zero(JOURNAL_OPEN, JOURNAL_BUSY, JOURNAL_SEALED);
}
