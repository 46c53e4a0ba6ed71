-- Format 2. Phases, flags, verdicts and the like are the numbers in daemon/model.
-- Times are milliseconds since the epoch; lists are strings end to end, each with its NUL.

CREATE TABLE meta (
    last_id INTEGER NOT NULL,  -- no id up to this is given out again, whether or not its job is here
    boot TEXT NOT NULL,        -- the boot to which deadlines belong
    serial INTEGER NOT NULL,   -- changed to force a synced write
    last_format_1_id INTEGER NOT NULL DEFAULT 0,  -- jobs up to this id were submitted in format 1
    clock_steps INTEGER NOT NULL DEFAULT 0        -- by how much the clock has been set, in all
);
INSERT INTO meta (last_id, boot, serial) VALUES (0, '', 0);

CREATE TABLE groups (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    settings BLOB,
    size INTEGER NOT NULL,
    from_file INTEGER NOT NULL,
    paused INTEGER NOT NULL,
    removed INTEGER NOT NULL,  -- kept to name the group of its finished jobs
    reassign_from INTEGER NOT NULL  -- ready jobs from this id on need a new queue; 0 for none
);

CREATE TABLE shutdowns (
    grp INTEGER PRIMARY KEY,  -- 0 for the daemon
    life INTEGER NOT NULL,
    keep_queued INTEGER NOT NULL,
    cut_short INTEGER NOT NULL,
    quiet INTEGER NOT NULL,
    deadline INTEGER NOT NULL,  -- CLOCK_MONOTONIC
    interrupted INTEGER NOT NULL
);

-- One user's jobs in one group, and how many are in each phase, so that start-up counts nothing.
CREATE TABLE accounts (id INTEGER PRIMARY KEY, grp INTEGER NOT NULL, uid INTEGER NOT NULL);
CREATE TABLE tallies (
    account INTEGER,
    phase INTEGER,  -- -1 for jobs that are accepted but not made yet
    jobs INTEGER NOT NULL,
    ids BLOB,  -- ranges of the claimed jobs, whose own rows say that they are ready
    PRIMARY KEY (account, phase)
) WITHOUT ROWID;

-- For fair share: the microseconds for which a user's ended jobs would have had the whole machine.
CREATE TABLE usage (uid INTEGER PRIMARY KEY, used INTEGER NOT NULL, counted_at INTEGER NOT NULL);

-- Identity and environment, stored once for all the jobs that share them.
CREATE TABLE contexts (
    id INTEGER PRIMARY KEY,
    hash INTEGER NOT NULL,
    jobs INTEGER NOT NULL,
    uid INTEGER NOT NULL,
    gid INTEGER NOT NULL,
    umask INTEGER NOT NULL,
    groups BLOB,
    cwd BLOB,
    env BLOB,
    set_env BLOB,
    limits BLOB,
    nice INTEGER NOT NULL DEFAULT -20,
    input INTEGER NOT NULL DEFAULT 0  -- the file of its jobs' stored input; 0 for none
);
CREATE INDEX contexts_by_input ON contexts (input) WHERE input != 0;
CREATE INDEX contexts_by_hash ON contexts (hash);

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY,
    account INTEGER,
    phase INTEGER,
    flags INTEGER,
    queue INTEGER,
    priority INTEGER,
    slots INTEGER,
    holds_key INTEGER,
    due_at INTEGER,  -- of a delay, less meta.clock_steps
    submitted_at INTEGER,
    finished_at INTEGER,  -- means nothing until the job has ended
    attempts INTEGER,
    tries INTEGER,
    unmet INTEGER,
    broken INTEGER,
    timeout INTEGER,
    retries INTEGER,
    retry_delay INTEGER,
    context INTEGER,
    batch INTEGER,
    key BLOB,
    label BLOB,
    unique_name BLOB,
    name BLOB,
    cwd BLOB,  -- in place of the context's
    env BLOB,  -- on top of the context's
    argv BLOB,
    input BLOB,  -- its part of the context's file
    resources BLOB,
    shape INTEGER NOT NULL DEFAULT 0,  -- the same for jobs that take the same for as long
    devices BLOB                       -- the GPUs of its latest claim
);
-- Most ready jobs are left out, as jobs_ready has them in the order of their ids.
CREATE INDEX jobs_by_phase ON jobs (account, phase)
    WHERE phase != 5 OR queue != -1 OR shape != 0 OR priority != 0;
CREATE INDEX jobs_ready ON jobs (account, queue, shape, priority DESC) WHERE phase = 5;
CREATE INDEX jobs_due ON jobs (flags & 32, due_at) WHERE due_at != 0 AND phase < 8;
CREATE INDEX jobs_by_key ON jobs (account, key, holds_key) WHERE key IS NOT NULL AND phase < 8;
CREATE INDEX jobs_by_label ON jobs (label) WHERE label IS NOT NULL;
CREATE INDEX jobs_by_name ON jobs (ifnull(name, unique_name)) WHERE ifnull(name, unique_name) IS NOT NULL;
CREATE INDEX jobs_unique ON jobs (unique_name, account) WHERE unique_name IS NOT NULL AND phase < 8;

-- No job in a block of 1,024 ids was submitted or ended later than this.
CREATE TABLE activity (block INTEGER PRIMARY KEY, latest_at INTEGER NOT NULL);

-- Pruned jobs whose attempts and dependencies are yet to be deleted.
CREATE TABLE pruned (job INTEGER PRIMARY KEY, attempts INTEGER NOT NULL, output_stamp INTEGER);

-- The latest submission from each of a user's terminals.
CREATE TABLE terminals (
    uid INTEGER,
    terminal INTEGER,
    first_id INTEGER NOT NULL,
    last_id INTEGER NOT NULL,
    PRIMARY KEY (uid, terminal)
) WITHOUT ROWID;

-- Number 0 is the latest on_finish command of the job, if that failed.
CREATE TABLE attempts (
    job INTEGER,
    number INTEGER,
    state INTEGER,
    child INTEGER,
    started_at INTEGER,
    finished_at INTEGER,
    cpu INTEGER,
    peak_memory INTEGER,
    stdout_bytes INTEGER,
    stderr_bytes INTEGER,
    exit_code INTEGER,
    signal INTEGER,
    stop INTEGER,
    failed_step INTEGER,
    launch_error INTEGER,
    output_error INTEGER,
    partners BLOB,
    leftovers BLOB,
    lacked_input INTEGER NOT NULL DEFAULT 0,
    memory_kill INTEGER NOT NULL DEFAULT 0,
    has_no_files INTEGER NOT NULL DEFAULT 0,
    worker_fault INTEGER NOT NULL DEFAULT 0,
    worker_answer BLOB,
    output BLOB,  -- all of it, if it is short; any files are then only copies
    PRIMARY KEY (job, number)
) WITHOUT ROWID;

-- jobs.unmet and jobs.broken count a job's rows here by verdict.
CREATE TABLE dependencies (
    parent INTEGER,
    child INTEGER,
    must_succeed INTEGER,
    verdict INTEGER NOT NULL,
    PRIMARY KEY (parent, child, must_succeed)
) WITHOUT ROWID;
CREATE INDEX dependencies_by_child ON dependencies (child, verdict, parent);
CREATE INDEX dependencies_forward ON dependencies (child) WHERE parent > child;

-- Rows of `dependencies` that are yet to be written. Until then each counts in jobs.unmet.
CREATE TABLE dependency_changes (
    id INTEGER PRIMARY KEY,
    uid INTEGER NOT NULL,  -- who asked; only root may depend on the jobs of others
    child INTEGER NOT NULL,
    must_succeed INTEGER NOT NULL,
    first_id INTEGER NOT NULL,  -- the bounds of `parents`
    last_id INTEGER NOT NULL,
    parents BLOB  -- ranges of ids; NULL to delete the child's dependencies of this kind
);
CREATE INDEX dependency_changes_by_user ON dependency_changes (uid);

-- Jobs whose dependents, from `child` on, are yet to be updated for their end or retry.
CREATE TABLE pending_dependents (
    parent INTEGER PRIMARY KEY,
    child INTEGER NOT NULL,
    uid INTEGER NOT NULL DEFAULT 0,  -- the parent's
    closed_groups BLOB               -- ranges of the groups that do not allow whoever retried it
);
CREATE INDEX pending_dependents_by_user ON pending_dependents (uid);

-- A submission of many jobs is staged as parts, published by giving it ids, and then expanded
-- into jobs a few at a time.
CREATE TABLE batches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uid INTEGER NOT NULL,
    first_id INTEGER,  -- NULL until it is published
    last_id INTEGER,
    next_id INTEGER,   -- to expand; NULL once that is done
    part_offset INTEGER,
    first_needed INTEGER,  -- until then no job from this id on is pruned
    last_before INTEGER,
    form INTEGER,
    context INTEGER,
    submitted_at INTEGER,
    max_fails INTEGER,
    fails INTEGER,
    stopping INTEGER,  -- its queued jobs are being cancelled
    unique_name BLOB,
    options BLOB,
    first_before INTEGER  -- with last_before, what `last` means; NULL if it is that job alone
);
CREATE INDEX batches_staged ON batches (uid) WHERE first_id IS NULL;
CREATE INDEX batches_expanding ON batches (uid) WHERE next_id IS NOT NULL;
CREATE INDEX batches_stopping ON batches (stopping) WHERE stopping = 1;

-- How far each published batch has come. Jobs that were pruned stay counted.
CREATE TABLE progress (
    batch INTEGER PRIMARY KEY,
    grp INTEGER NOT NULL,  -- 0 once it has had jobs in several
    unfinished INTEGER NOT NULL,
    succeeded INTEGER NOT NULL,
    failed INTEGER NOT NULL,  -- or timed out
    runs INTEGER NOT NULL,    -- jobs that ran to an end
    ran INTEGER NOT NULL      -- milliseconds, of all attempts
);
CREATE INDEX progress_unfinished ON progress (batch) WHERE unfinished > 0;

CREATE TABLE parts (id INTEGER PRIMARY KEY, batch INTEGER NOT NULL, entries BLOB);
CREATE INDEX parts_by_batch ON parts (batch);

CREATE TABLE requests (
    first_id INTEGER PRIMARY KEY,
    last_id INTEGER NOT NULL,
    uid INTEGER NOT NULL,
    name BLOB NOT NULL,
    pruned_at INTEGER
);
CREATE INDEX requests_by_name ON requests (uid, name);
CREATE INDEX requests_pruned ON requests (pruned_at) WHERE pruned_at IS NOT NULL;

-- on_finish commands that are yet to run.
CREATE TABLE hooks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    grp INTEGER NOT NULL,
    job INTEGER NOT NULL,
    claimed INTEGER NOT NULL,
    env BLOB,
    uid INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX hooks_by_group ON hooks (grp, claimed, uid);
CREATE INDEX hooks_by_job ON hooks (job);

CREATE TABLE schedules (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uid INTEGER NOT NULL,
    name BLOB NOT NULL,
    request BLOB,    -- the id of the request that added it
    user_name BLOB,  -- this and the next as the name service gave them then
    user_groups BLOB,
    grp BLOB NOT NULL,  -- a name
    context INTEGER NOT NULL,
    queues INTEGER NOT NULL,
    skips_missed INTEGER NOT NULL,
    keep INTEGER NOT NULL,
    cron BLOB,
    zone BLOB,
    every INTEGER NOT NULL,
    jitter INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    paused INTEGER,
    handled BLOB,  -- ranges of times that never fire again
    next_at INTEGER,
    due_at INTEGER,      -- with jitter; the largest integer while it is paused
    planned_at INTEGER,  -- what the clock said when those were set; 0 while it is paused
    fired INTEGER,
    skipped INTEGER,
    refused INTEGER,
    missed INTEGER,
    outcome INTEGER,  -- of its latest firing
    outcome_at INTEGER,
    problem INTEGER,  -- the same for the latest that made no job
    problem_at INTEGER,
    cause BLOB,
    last_job INTEGER,
    unfinished INTEGER NOT NULL DEFAULT 0,  -- these two count its stored jobs
    finished INTEGER NOT NULL DEFAULT 0,
    result_job INTEGER,  -- the one that ended last
    result_at INTEGER,
    result_phase INTEGER,
    success_at INTEGER,
    options BLOB
);
CREATE UNIQUE INDEX schedules_by_name ON schedules (uid, name);
CREATE INDEX schedules_due ON schedules (uid, grp, due_at);
CREATE INDEX schedules_planned ON schedules (planned_at);
CREATE INDEX schedules_in_excess ON schedules (id) WHERE finished > keep;

CREATE TABLE scheduled_jobs (
    job INTEGER PRIMARY KEY,
    schedule INTEGER NOT NULL,       -- may have been removed
    last_submitted INTEGER NOT NULL  -- what its user's `last` was once it had been made
);
CREATE INDEX scheduled_jobs_by_schedule ON scheduled_jobs (schedule);
