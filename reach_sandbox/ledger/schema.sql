-- Text that came from the outside is a BLOB of file-system bytes, since it need not be UTF-8.

CREATE TABLE jobs (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    created     REAL NOT NULL,              -- Unix time
    owner       TEXT,                       -- the coordinator, until the job is finished
    -- The request
    subject     TEXT NOT NULL,
    workspace   BLOB NOT NULL,
    cwd         BLOB NOT NULL,
    command     TEXT NOT NULL,              -- JSON: a shell line, or a list of words
    asked       TEXT,                       -- JSON: the access asked for, the variables' names
    batch       BLOB,
    key         BLOB,
    identity    TEXT,                       -- digest of what the key stands for
    holds_key   INTEGER NOT NULL DEFAULT 0,
    replaces    INTEGER,                    -- the earlier try that held the key
    policy      TEXT NOT NULL,              -- digest
    -- The decision
    verdict     TEXT,
    risk        TEXT,
    decision    TEXT,                       -- JSON: reason, effects, rules and grant
    approved_by TEXT,
    isolation   TEXT,
    began       REAL,                       -- when its last attempt was handed to a worker
    -- The result
    status      TEXT NOT NULL,
    reason      BLOB,
    hint        BLOB,
    exit_code   INTEGER,
    limit_hit   TEXT,
    attempts    INTEGER NOT NULL DEFAULT 0, -- finished ones
    duration_s  REAL NOT NULL DEFAULT 0,
    cpu_s       REAL NOT NULL DEFAULT 0,
    max_rss     INTEGER NOT NULL DEFAULT 0,
    truncated   INTEGER NOT NULL DEFAULT 0,
    stdout_file TEXT,                       -- in the output folder
    stderr_file TEXT,
    started     TEXT,                       -- JSON: the commands that it started
    stdout      BLOB,
    stderr      BLOB,
    preview     TEXT                        -- for a preview: unapplied, applying or applied
);

CREATE UNIQUE INDEX held_keys ON jobs (workspace, key) WHERE holds_key;
CREATE INDEX batches ON jobs (batch, workspace) WHERE batch IS NOT NULL;
CREATE INDEX unknown_jobs ON jobs (id) WHERE status = 'unknown';

-- A second try that never starts hands the key back, so the first still counts.
CREATE TRIGGER hand_back AFTER UPDATE OF owner ON jobs
WHEN new.replaces AND new.owner IS NULL AND NOT new.holds_key AND new.attempts = 0
BEGIN
    UPDATE jobs SET holds_key = 1 WHERE id = new.replaces;
END;

-- The hash chain over finished jobs. trail.py says what the links hold.
CREATE TABLE trail (
    seq     INTEGER PRIMARY KEY,
    at      REAL NOT NULL,
    event   TEXT NOT NULL,
    job     INTEGER NOT NULL,
    content BLOB NOT NULL,
    hash    BLOB NOT NULL                   -- SHA-256 of the hash before and the columns above
);

CREATE INDEX links_of_jobs ON trail (job);

CREATE TABLE owners (
    name      TEXT PRIMARY KEY,             -- also its folder's name
    boot      TEXT NOT NULL,
    after_job INTEGER NOT NULL              -- none of its jobs has this id or a lower one
);

-- What a submitted job needs in order to start, until it has ended.
CREATE TABLE queue (
    job        INTEGER PRIMARY KEY,
    priority   INTEGER NOT NULL,
    repeatable INTEGER NOT NULL,
    submission TEXT,                        -- JSON: the request, and who made it where
    input      BLOB                         -- both are NULL if the request holds a secret
);

CREATE INDEX order_of_the_queue ON queue (priority DESC, job);

-- Questions that wait for `reach approve`. A row goes once its answer has been used.
CREATE TABLE approvals (
    name     TEXT PRIMARY KEY,
    created  REAL NOT NULL,
    expires  REAL NOT NULL,
    owner    TEXT,                          -- the coordinator that waits for it, or else
    job      INTEGER,                       -- the submitted job
    question TEXT NOT NULL,                 -- JSON
    answer   INTEGER
);

CREATE TRIGGER nobody_waits AFTER DELETE ON owners
BEGIN
    DELETE FROM approvals WHERE owner = old.name;
END;

CREATE TRIGGER nothing_waits AFTER DELETE ON queue
BEGIN
    DELETE FROM approvals WHERE job = old.job;
END;

-- How far each schedule has come. ledger/progress.py explains the columns.
CREATE TABLE schedules (
    workspace BLOB NOT NULL,
    name      TEXT NOT NULL,
    cadence   TEXT NOT NULL,
    seen      INTEGER NOT NULL,
    since     REAL NOT NULL,
    begun     INTEGER,
    succeeded REAL,
    alerted   REAL,
    PRIMARY KEY (workspace, name)
);

-- Runs of runbooks. The jobs of one have its key as their batch.
CREATE TABLE runs (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    workspace BLOB NOT NULL,
    key       BLOB NOT NULL,
    name      TEXT NOT NULL,
    identity  TEXT NOT NULL,                -- digest of the runbook and the parameters
    source    TEXT,                         -- JSON: what resuming needs, until `reach gc`
    params    TEXT NOT NULL,                -- JSON, as are the reason and the hint
    outcome   TEXT NOT NULL,
    reason    TEXT NOT NULL,
    hint      TEXT NOT NULL,
    began     REAL NOT NULL,
    ended     REAL,
    UNIQUE (workspace, key)
);

CREATE INDEX runs_of_runbooks ON runs (name, workspace);

CREATE TABLE run_steps (
    id     INTEGER PRIMARY KEY,
    run    INTEGER NOT NULL,
    slot   TEXT NOT NULL,
    record TEXT NOT NULL,                   -- JSON
    UNIQUE (run, slot)
);

-- What a run has decided, so that it decides the same when it is resumed.
CREATE TABLE run_notes (
    run   INTEGER NOT NULL,
    name  TEXT NOT NULL,
    value TEXT NOT NULL,                    -- JSON
    PRIMARY KEY (run, name)
) WITHOUT ROWID;

-- What each agent keeps. agents/record.py explains a standing and a turn.
CREATE TABLE agents (
    config   BLOB NOT NULL,                 -- the name of its file, or else that file's path
    agent    TEXT NOT NULL,
    standing TEXT NOT NULL DEFAULT '{}',    -- JSON
    memory   TEXT NOT NULL DEFAULT '{}',    -- JSON
    PRIMARY KEY (config, agent)
);

-- Messages that wait, and the latest turns.
CREATE TABLE turns (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    config   BLOB NOT NULL,
    agent    TEXT NOT NULL,
    outcome  TEXT NOT NULL,
    priority INTEGER NOT NULL,
    event    INTEGER NOT NULL,              -- 0 for a tick, or a message to this agent alone
    record   TEXT NOT NULL                  -- JSON
);

CREATE INDEX turns_of_agents ON turns (config, outcome, agent);

-- What language models have noted for later runs.
CREATE TABLE notes (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    workspace BLOB NOT NULL,
    topic     TEXT NOT NULL,
    at        REAL NOT NULL,
    note      TEXT NOT NULL,
    UNIQUE (workspace, topic)
);

-- On a sender: the host of each job of a fleet's batch.
CREATE TABLE placements (
    sender TEXT NOT NULL,
    key    BLOB NOT NULL,
    host   TEXT NOT NULL,
    PRIMARY KEY (sender, key)
) WITHOUT ROWID;

-- On a host: the messages that it has taken, until well after they expire.
CREATE TABLE messages (
    expires REAL NOT NULL,
    id      TEXT NOT NULL,
    PRIMARY KEY (expires, id)
) WITHOUT ROWID;
