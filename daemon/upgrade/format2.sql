-- From format 1 to 2. daemon/store/schema.sql says what the tables and columns mean.

ALTER TABLE meta ADD COLUMN last_format_1_id INTEGER NOT NULL DEFAULT 0;
UPDATE meta SET last_format_1_id = max(last_id, ifnull((SELECT max(id) FROM jobs), 0));
ALTER TABLE meta ADD COLUMN clock_steps INTEGER NOT NULL DEFAULT 0;

DROP INDEX jobs_due;
CREATE INDEX jobs_due ON jobs (flags & 32, due_at) WHERE due_at != 0 AND phase < 8;

CREATE TABLE activity (block INTEGER PRIMARY KEY, latest_at INTEGER NOT NULL);
INSERT INTO activity SELECT id / 1024, max(submitted_at, finished_at) FROM jobs WHERE true
    ON CONFLICT DO UPDATE SET latest_at = excluded.latest_at WHERE excluded.latest_at > latest_at;

DROP INDEX dependencies_forward;
CREATE INDEX dependencies_forward ON dependencies (child) WHERE parent > child;
ALTER TABLE ripples ADD COLUMN uid INTEGER NOT NULL DEFAULT 0;
ALTER TABLE ripples ADD COLUMN closed_groups BLOB;
CREATE INDEX ripples_by_user ON ripples (uid);

CREATE TABLE links (
    id INTEGER PRIMARY KEY,
    uid INTEGER NOT NULL,
    child INTEGER NOT NULL,
    must_succeed INTEGER NOT NULL,
    first_id INTEGER NOT NULL,
    last_id INTEGER NOT NULL,
    parents BLOB
);
CREATE INDEX links_by_user ON links (uid);

ALTER TABLE batches ADD COLUMN first_before INTEGER;
CREATE TABLE pruned (job INTEGER PRIMARY KEY, attempts INTEGER NOT NULL);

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
