-- From format 1 to 2. daemon/store/schema.sql says what the tables and columns mean.

ALTER TABLE meta ADD COLUMN last_format_1_id INTEGER NOT NULL DEFAULT 0;
UPDATE meta SET last_format_1_id = max(last_id, ifnull((SELECT max(id) FROM jobs), 0));
ALTER TABLE meta ADD COLUMN clock_steps INTEGER NOT NULL DEFAULT 0;

ALTER TABLE tallies ADD COLUMN ids BLOB;
UPDATE tallies SET ids = (SELECT group_concat(id) FROM jobs
    WHERE jobs.account = tallies.account AND jobs.phase = 6) WHERE phase = 6;
UPDATE jobs SET phase = 5 WHERE account IN (SELECT id FROM accounts) AND phase = 6;

DROP INDEX jobs_due;
CREATE INDEX jobs_due ON jobs (flags & 32, due_at) WHERE due_at != 0 AND phase < 8;

CREATE TABLE activity (block INTEGER PRIMARY KEY, latest_at INTEGER NOT NULL);
INSERT INTO activity SELECT id / 1024, max(submitted_at, finished_at) FROM jobs WHERE true
    ON CONFLICT DO UPDATE SET latest_at = excluded.latest_at WHERE excluded.latest_at > latest_at;

DROP INDEX dependencies_forward;
CREATE INDEX dependencies_forward ON dependencies (child) WHERE parent > child;
ALTER TABLE ripples RENAME TO pending_dependents;
ALTER TABLE pending_dependents ADD COLUMN uid INTEGER NOT NULL DEFAULT 0;
ALTER TABLE pending_dependents ADD COLUMN closed_groups BLOB;
CREATE INDEX pending_dependents_by_user ON pending_dependents (uid);

CREATE TABLE dependency_changes (
    id INTEGER PRIMARY KEY,
    uid INTEGER NOT NULL,
    child INTEGER NOT NULL,
    must_succeed INTEGER NOT NULL,
    first_id INTEGER NOT NULL,
    last_id INTEGER NOT NULL,
    parents BLOB
);
CREATE INDEX dependency_changes_by_user ON dependency_changes (uid);

ALTER TABLE batches ADD COLUMN first_before INTEGER;
CREATE TABLE pruned (job INTEGER PRIMARY KEY, attempts INTEGER NOT NULL, output_stamp INTEGER);

CREATE TABLE terminals (
    uid INTEGER,
    terminal INTEGER,
    first_id INTEGER NOT NULL,
    last_id INTEGER NOT NULL,
    PRIMARY KEY (uid, terminal)
) WITHOUT ROWID;

ALTER TABLE hooks ADD COLUMN uid INTEGER NOT NULL DEFAULT 0;
DROP INDEX hooks_by_group;
UPDATE hooks SET uid = ifnull((SELECT accounts.uid FROM jobs JOIN accounts ON accounts.id = account
    WHERE jobs.id = job), 0);
CREATE INDEX hooks_by_group ON hooks (grp, claimed, uid);

-- Hooks now run bash, whose echo leaves backslashes as they are, so one that has any keeps /bin/sh.
-- Settings are key=value strings, each ended by a NUL.
WITH starts AS (
    SELECT id, instr(CAST(x'00' || settings AS BLOB), CAST(x'00' || 'on_finish=' AS BLOB)) AS at,
        settings FROM groups
), hooks AS (
    SELECT id, at + 10 AS at, instr(substr(settings, at + 10), x'00') - 1 AS span,
        settings FROM starts WHERE at > 0
)
UPDATE groups SET settings = CAST(substr(hooks.settings, 1, at - 1) || '/bin/sh -c '
    || '''' || replace(CAST(substr(hooks.settings, at, span) AS TEXT), '''', '''\''''') || ''''
    || substr(hooks.settings, at + span) AS BLOB)
FROM hooks WHERE hooks.id = groups.id AND instr(substr(hooks.settings, at, span), x'5c');

ALTER TABLE contexts ADD COLUMN set_env BLOB;
ALTER TABLE contexts ADD COLUMN limits BLOB;
ALTER TABLE contexts ADD COLUMN nice INTEGER NOT NULL DEFAULT -20;
ALTER TABLE contexts ADD COLUMN input INTEGER NOT NULL DEFAULT 0;
CREATE INDEX contexts_by_input ON contexts (input) WHERE input != 0;
ALTER TABLE attempts ADD COLUMN leftovers BLOB;
ALTER TABLE attempts ADD COLUMN lacked_input INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN memory_kill INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN has_no_files INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN worker_fault INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN worker_answer BLOB;
ALTER TABLE attempts ADD COLUMN output BLOB;

ALTER TABLE jobs RENAME COLUMN lane TO queue;
ALTER TABLE jobs RENAME COLUMN turn TO holds_key;
ALTER TABLE jobs ADD COLUMN input BLOB;
ALTER TABLE jobs ADD COLUMN resources BLOB;
ALTER TABLE jobs ADD COLUMN shape INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN devices BLOB;
DROP INDEX jobs_by_phase;
CREATE INDEX jobs_by_phase ON jobs (account, phase)
    WHERE phase != 5 OR queue != -1 OR shape != 0 OR priority != 0;
DROP INDEX jobs_ready;
CREATE INDEX jobs_ready ON jobs (account, queue, shape, priority DESC) WHERE phase = 5;
CREATE TABLE usage (uid INTEGER PRIMARY KEY, used INTEGER NOT NULL, counted_at INTEGER NOT NULL);
ALTER TABLE groups RENAME COLUMN relane_from TO reassign_from;
DROP INDEX batches_unfolding;
CREATE INDEX batches_expanding ON batches (uid) WHERE next_id IS NOT NULL;

CREATE INDEX jobs_by_name ON jobs (ifnull(name, unique_name)) WHERE ifnull(name, unique_name) IS NOT NULL;

CREATE TABLE progress (
    batch INTEGER PRIMARY KEY,
    grp INTEGER NOT NULL,
    unfinished INTEGER NOT NULL,
    succeeded INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    runs INTEGER NOT NULL,
    ran INTEGER NOT NULL
);
CREATE INDEX progress_unfinished ON progress (batch) WHERE unfinished > 0;
INSERT INTO progress SELECT batches.id,
    iif(min(account) = max(account), max((SELECT grp FROM accounts WHERE accounts.id = account)), 0),
    total(phase < 8) + ifnull(last_id - next_id + 1, 0), total(phase = 8), total(phase IN (9, 10)), 0, 0
    FROM batches LEFT JOIN jobs ON jobs.id BETWEEN first_id AND last_id
    WHERE first_id IS NOT NULL GROUP BY batches.id;

CREATE TABLE schedules (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uid INTEGER NOT NULL,
    name BLOB NOT NULL,
    request BLOB,
    user_name BLOB,
    user_groups BLOB,
    grp BLOB NOT NULL,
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
    handled BLOB,
    next_at INTEGER,
    due_at INTEGER,
    planned_at INTEGER,
    fired INTEGER,
    skipped INTEGER,
    refused INTEGER,
    missed INTEGER,
    outcome INTEGER,
    outcome_at INTEGER,
    problem INTEGER,
    problem_at INTEGER,
    cause BLOB,
    last_job INTEGER,
    unfinished INTEGER NOT NULL DEFAULT 0,
    finished INTEGER NOT NULL DEFAULT 0,
    result_job INTEGER,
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
    schedule INTEGER NOT NULL,
    last_submitted INTEGER NOT NULL
);
CREATE INDEX scheduled_jobs_by_schedule ON scheduled_jobs (schedule);
