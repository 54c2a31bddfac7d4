BEGIN TRANSACTION;
CREATE TABLE agents (
    config   BLOB NOT NULL,                 -- the name of its file, or else that file's path
    agent    TEXT NOT NULL,
    standing TEXT NOT NULL DEFAULT '{}',    -- JSON
    memory   TEXT NOT NULL DEFAULT '{}',    -- JSON
    PRIMARY KEY (config, agent)
);
INSERT INTO "agents" VALUES(X'6F7073','report','{"outcome": "executed", "reason": "", "state": {"stdout": "sent"}, "last_turn": 1799384451.4240131, "succeeded": 1799384451.4240131, "handled": 1, "errors": 0, "last_s": 0.13144946098327637, "total_s": 0.13144946098327637, "longest_s": 0.13144946098327637}','{}');
CREATE TABLE approvals (
    name     TEXT PRIMARY KEY,
    created  REAL NOT NULL,
    expires  REAL NOT NULL,
    owner    TEXT,                          -- the coordinator that waits for it, or else
    job      INTEGER,                       -- the submitted job
    question TEXT NOT NULL,                 -- JSON
    answer   INTEGER
);
INSERT INTO "approvals" VALUES('a35cc00ef',1799384452.0981371,4952984452.0798922,NULL,12,'{"commands": [["rm", "notes.txt"]], "cwd": "/srv/app", "env": [], "risk": "high", "reason": "deletes in the workspace (/srv/app/notes.txt)", "effects": [{"kind": "delete", "target": "/srv/app/notes.txt", "recursive": false, "redirect": false, "entry": false, "partial": false, "like": null}], "rules": [], "grant": {"write": ["/srv/app"]}, "target": "", "always": "", "saves_to": null, "previewable": false}',NULL);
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
INSERT INTO "jobs" VALUES(1,1799384447.8420241,NULL,'root',X'2F7372762F617070',X'2F7372762F617070','["sort", "notes.txt"]',NULL,NULL,X'736F72746564','9a0f292fc99c489232f5cf97181223f9977f318d7ee482aded41e6c122a0b51e',1,NULL,'8c27adde5923f3153b94f30da01074eeda8b5eb3e28028ee6166b6cc01288c00','allow','read','{"verdict": "allow", "risk": "read", "reason": "only reads", "effects": [{"kind": "read", "target": "/srv/app/notes.txt", "recursive": false, "redirect": false, "entry": false, "partial": false, "like": null}], "rules": ["/srv/lib/reach_policies/readonly.yaml:7: allow: {read: any}"], "grant": {}, "hint": "", "advice": ""}',NULL,'basic',1799384447.8451231,'ok',X'6F6E6C79207265616473',X'',0,NULL,1,0.002995,0.002082,21528576,0,NULL,NULL,NULL,X'610A620A',X'',NULL);
INSERT INTO "jobs" VALUES(2,1799384448.2276421,NULL,'root',X'2F7372762F617070',X'2F7372762F617070','"printf \"\\xff$GREETING\"; echo oops >&2; exit 3"','[{}, ["GREETING"]]',NULL,X'6279746573','d60ac6c2f095ba66cf2c48d370a25d2932b61407cf0c421f98289329e4c3e6f5',1,NULL,'8c27adde5923f3153b94f30da01074eeda8b5eb3e28028ee6166b6cc01288c00','allow','read','{"verdict": "allow", "risk": "read", "reason": "only reads", "effects": [], "rules": [], "grant": {}, "hint": "", "advice": ""}',NULL,'basic',1799384448.2390444,'failed',X'6F6E6C79207265616473',X'',3,NULL,1,0.004415,0.003066,21561344,0,NULL,NULL,NULL,X'FF6869',X'6F6F70730A',NULL);
INSERT INTO "jobs" VALUES(3,1799384448.575294,NULL,'root',X'2F7372762F617070',X'2F7372762F617070','["rm", "notes.txt"]',NULL,NULL,NULL,NULL,0,NULL,'8c27adde5923f3153b94f30da01074eeda8b5eb3e28028ee6166b6cc01288c00','ask','high','{"verdict": "ask", "risk": "high", "reason": "deletes in the workspace (/srv/app/notes.txt)", "effects": [{"kind": "delete", "target": "/srv/app/notes.txt", "recursive": false, "redirect": false, "entry": false, "partial": false, "like": null}], "rules": [], "grant": {"write": ["/srv/app"]}, "hint": "- allow: {delete: /srv/app/notes.txt}", "advice": ""}',NULL,NULL,NULL,'needs_approval',X'64656C6574657320696E2074686520776F726B737061636520282F7372762F6170702F6E6F7465732E747874292C20616E64206E6F626F6479206973206865726520746F20617070726F7665206974',X'746F20616C6C6F77206974206F6E63653A202D2D7965730A616C776179733A202D20616C6C6F773A207B64656C6574653A202F7372762F6170702F6E6F7465732E7478747D',NULL,NULL,0,0.0,0.0,0,0,NULL,NULL,NULL,X'',X'',NULL);
INSERT INTO "jobs" VALUES(4,1799384448.9826806,NULL,'root',X'2F7372762F617070',X'2F7372762F617070','"echo one"',NULL,X'6E696768746C79',X'6E696768746C792F33333963393435663234633833343833396365666437313562333533643835312F31','339c945f24c834839cefd715b353d851fab41245c198dbfb0bf2f9994c7f8408',1,NULL,'8c27adde5923f3153b94f30da01074eeda8b5eb3e28028ee6166b6cc01288c00','allow','read','{"verdict": "allow", "risk": "read", "reason": "only reads", "effects": [], "rules": [], "grant": {}, "hint": "", "advice": ""}',NULL,'basic',1799384449.010587,'ok',X'6F6E6C79207265616473',X'',0,NULL,1,0.004246,0.001781,21700608,0,NULL,NULL,NULL,X'6F6E650A',X'',NULL);
INSERT INTO "jobs" VALUES(5,1799384448.9833264,NULL,'root',X'2F7372762F617070',X'2F7372762F617070','"echo one"',NULL,X'6E696768746C79',X'6E696768746C792F33333963393435663234633833343833396365666437313562333533643835312F32','339c945f24c834839cefd715b353d851fab41245c198dbfb0bf2f9994c7f8408',1,NULL,'8c27adde5923f3153b94f30da01074eeda8b5eb3e28028ee6166b6cc01288c00','allow','read','{"verdict": "allow", "risk": "read", "reason": "only reads", "effects": [], "rules": [], "grant": {}, "hint": "", "advice": ""}',NULL,'basic',1799384449.0113661,'ok',X'6F6E6C79207265616473',X'',0,NULL,1,0.002404,0.001464,21737472,0,NULL,NULL,NULL,X'6F6E650A',X'',NULL);
INSERT INTO "jobs" VALUES(6,1799384448.9834063,NULL,'root',X'2F7372762F617070',X'2F7372762F617070','"echo two"',NULL,X'6E696768746C79',X'6E696768746C792F66383036383037653231666230316561316431666663616232376637386664302F31','f806807e21fb01ea1d1ffcab27f78fd0f0523d929b051249ac59add88a2ce574',1,NULL,'8c27adde5923f3153b94f30da01074eeda8b5eb3e28028ee6166b6cc01288c00','allow','read','{"verdict": "allow", "risk": "read", "reason": "only reads", "effects": [], "rules": [], "grant": {}, "hint": "", "advice": ""}',NULL,'basic',1799384449.065656,'ok',X'6F6E6C79207265616473',X'',0,NULL,1,0.002759,0.001676,21700608,0,NULL,NULL,NULL,X'74776F0A',X'',NULL);
INSERT INTO "jobs" VALUES(7,1799384449.326623,NULL,'root',X'2F7372762F617070',X'2F7372762F617070','"touch began; sleep 30"',NULL,NULL,X'637574','53f043c5b24a8d31976726dba37d08bdf6c2cfa7399fac4cc09975fd45e4a1a5',1,NULL,'0e7ad5a178d00ad753fc23b9d4ea77d4d7c5f4bdd3dbde73784ea8f85b3deff2','allow','write','{"verdict": "allow", "risk": "write", "reason": "only edits the workspace", "effects": [{"kind": "write", "target": "/srv/app/began", "recursive": false, "redirect": false, "entry": false, "partial": false, "like": null}], "rules": ["/srv/lib/reach_policies/default.yaml:11: allow: {write: workspace}"], "grant": {"write": ["/srv/app"]}, "hint": "", "advice": ""}',NULL,'full',1799384449.3356111,'unknown',X'726561636820776173206B696C6C6564207768696C652069742072616E2C20736F206E6F626F6479206B6E6F777320686F772066617220746865206A6F6220676F74',X'6C6F6F6B2061742077686174206974206469642C207468656E3A207265616368207265736F6C76652037202D2D6173206F6B7C6661696C65647C6E6F742D72756E',NULL,NULL,1,0.0,0.0,0,0,NULL,NULL,NULL,X'',X'',NULL);
INSERT INTO "jobs" VALUES(8,1799384450.3068488,NULL,'root',X'2F7372762F617070',X'2F7372762F617070','["echo", "resumed"]',NULL,X'72656C65617365',X'72656C656173653A736179','866d7c5beef32c341dd2434570e7aa0e94c1f8cd6fae157aa49e8edfb151ae38',1,NULL,'0e7ad5a178d00ad753fc23b9d4ea77d4d7c5f4bdd3dbde73784ea8f85b3deff2','allow','read','{"verdict": "allow", "risk": "read", "reason": "only reads", "effects": [], "rules": [], "grant": {}, "hint": "", "advice": ""}',NULL,'basic',1799384450.3102126,'ok',X'6F6E6C79207265616473',X'',0,NULL,1,0.002398,0.001721,21610496,0,NULL,NULL,NULL,X'726573756D65640A',X'',NULL);
INSERT INTO "jobs" VALUES(9,1799384450.3409729,NULL,'root',X'2F7372762F617070',X'2F7372762F617070','"set -e -o pipefail; touch waiting; until [ -e go ]; do sleep 0.05; done"',NULL,X'72656C65617365',X'72656C656173653A77616974','b813d6e3d49cf4dd3a7a3ff2af5b585fdb8ffee7001daa382ba09fe97a130f28',1,NULL,'0e7ad5a178d00ad753fc23b9d4ea77d4d7c5f4bdd3dbde73784ea8f85b3deff2','allow','write','{"verdict": "allow", "risk": "write", "reason": "only edits the workspace", "effects": [{"kind": "write", "target": "/srv/app/waiting", "recursive": false, "redirect": false, "entry": false, "partial": false, "like": null}, {"kind": "read", "target": "/srv/app/go", "recursive": false, "redirect": false, "entry": false, "partial": false, "like": null}], "rules": ["/srv/lib/reach_policies/default.yaml:11: allow: {write: workspace}", "/srv/lib/reach_policies/readonly.yaml:7: allow: {read: any}"], "grant": {"write": ["/srv/app"]}, "hint": "", "advice": ""}',NULL,'full',1799384450.3425517,'unknown',X'726561636820776173206B696C6C6564207768696C652069742072616E2C20736F206E6F626F6479206B6E6F777320686F772066617220746865206A6F6220676F74',X'6C6F6F6B2061742077686174206974206469642C207468656E3A207265616368207265736F6C76652039202D2D6173206F6B7C6661696C65647C6E6F742D72756E',NULL,NULL,1,0.0,0.0,0,0,NULL,NULL,NULL,X'',X'',NULL);
INSERT INTO "jobs" VALUES(10,1799384451.2932587,NULL,'root',X'2F7372762F617070',X'2F7372762F617070','["echo", "sent"]',NULL,NULL,NULL,NULL,0,NULL,'8c27adde5923f3153b94f30da01074eeda8b5eb3e28028ee6166b6cc01288c00','allow','read','{"verdict": "allow", "risk": "read", "reason": "only reads", "effects": [], "rules": [], "grant": {}, "hint": "", "advice": ""}',NULL,'basic',1799384451.3018205,'ok',X'6F6E6C79207265616473',X'',0,NULL,1,0.002376,0.001686,21606400,0,NULL,NULL,NULL,X'73656E740A',X'',NULL);
INSERT INTO "jobs" VALUES(11,1799384451.9004533,'queue','root',X'2F7372762F617070',X'2F7372762F617070','["touch", "queued"]',NULL,NULL,NULL,NULL,0,NULL,'8c27adde5923f3153b94f30da01074eeda8b5eb3e28028ee6166b6cc01288c00',NULL,NULL,NULL,NULL,NULL,NULL,'queued',NULL,NULL,NULL,NULL,0,0.0,0.0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(12,1799384452.0965476,'queue','root',X'2F7372762F617070',X'2F7372762F617070','["rm", "notes.txt"]',NULL,NULL,NULL,NULL,0,NULL,'8c27adde5923f3153b94f30da01074eeda8b5eb3e28028ee6166b6cc01288c00',NULL,NULL,NULL,NULL,NULL,NULL,'queued',NULL,NULL,NULL,NULL,0,0.0,0.0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE messages (
    expires REAL NOT NULL,
    id      TEXT NOT NULL,
    PRIMARY KEY (expires, id)
) WITHOUT ROWID;
CREATE TABLE notes (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    workspace BLOB NOT NULL,
    topic     TEXT NOT NULL,
    at        REAL NOT NULL,
    note      TEXT NOT NULL,
    UNIQUE (workspace, topic)
);
INSERT INTO "notes" VALUES(1,X'2F7372762F617070','port',1799384452.3694696,'port: 8080');
CREATE TABLE owners (
    name      TEXT PRIMARY KEY,             -- also its folder's name
    boot      TEXT NOT NULL,
    after_job INTEGER NOT NULL              -- none of its jobs has this id or a lower one
);
CREATE TABLE placements (
    sender TEXT NOT NULL,
    key    BLOB NOT NULL,
    host   TEXT NOT NULL,
    PRIMARY KEY (sender, key)
) WITHOUT ROWID;
INSERT INTO "placements" VALUES('ops',X'6E696768746C792F31','web1');
CREATE TABLE queue (
    job        INTEGER PRIMARY KEY,
    priority   INTEGER NOT NULL,
    repeatable INTEGER NOT NULL,
    submission TEXT,                        -- JSON: the request, and who made it where
    input      BLOB                         -- both are NULL if the request holds a secret
);
INSERT INTO "queue" VALUES(11,0,0,'{"request": {"command": ["touch", "queued"], "limits": {}, "retry": {"times": 0, "delay": 1.0, "max_delay": 60.0, "exit_codes": [], "stderr": null}, "needs": {}, "consent": {"high": false, "critical": false}, "ticket": 11}, "origin": {"policy": null, "workspace": "/srv/app", "cwd": "/srv/app", "umask": 18, "environ": [["PATH", "/usr/bin:/bin"], ["LANG", "C.UTF-8"], ["HOME", "/srv/home"]], "subject": null, "hidden": []}}',NULL);
INSERT INTO "queue" VALUES(12,0,0,'{"request": {"command": ["rm", "notes.txt"], "limits": {}, "retry": {"times": 0, "delay": 1.0, "max_delay": 60.0, "exit_codes": [], "stderr": null}, "needs": {}, "consent": {"high": false, "critical": false}, "approval": {"by": "root", "deeds": [["delete", "/srv/app/notes.txt", false]], "grant": {"write": ["/srv/app"]}, "scripts": {}, "expires": 4952984452.079892}, "ticket": 12}, "origin": {"policy": null, "workspace": "/srv/app", "cwd": "/srv/app", "umask": 18, "environ": [["PATH", "/usr/bin:/bin"], ["LANG", "C.UTF-8"], ["HOME", "/srv/home"]], "subject": null, "hidden": []}}',NULL);
CREATE TABLE run_notes (
    run   INTEGER NOT NULL,
    name  TEXT NOT NULL,
    value TEXT NOT NULL,                    -- JSON
    PRIMARY KEY (run, name)
) WITHOUT ROWID;
CREATE TABLE run_steps (
    id     INTEGER PRIMARY KEY,
    run    INTEGER NOT NULL,
    slot   TEXT NOT NULL,
    record TEXT NOT NULL,                   -- JSON
    UNIQUE (run, slot)
);
INSERT INTO "run_steps" VALUES(1,1,'say','{"id": "say", "phase": "step", "item": null, "slot": "say", "command": "echo resumed", "state": "ok", "reason": "", "exit_code": 0, "jobs": [8], "began": 1799384450.2649512, "ended": 1799384450.3394995, "attempts": 1}');
INSERT INTO "run_steps" VALUES(2,1,'wait','{"id": "wait", "phase": "step", "item": null, "slot": "wait", "command": "touch waiting; until [ -e go ]; do sleep 0.05; done", "state": "running", "reason": "", "exit_code": null, "jobs": [], "began": 1799384450.3403566, "ended": null, "attempts": 0}');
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
INSERT INTO "runs" VALUES(1,X'2F7372762F617070',X'72656C65617365','book','6e1b281039f73db30c387fcdcb67a8e62193fa7383c05b8c1256db0df80743c9','{"path": "/srv/book.yaml", "text": "params: {word: {}}\nsteps:\n  - {id: say, run: ''echo ${params.word}''}\n  - {id: wait, sh: ''touch waiting; until [ -e go ]; do sleep 0.05; done'', repeatable: true}\n  - {id: last, run: ''touch ${steps.say.stdout}''}\n", "directory": "/srv/app", "withheld": []}','{"word": "resumed"}','running','""','""',1799384450.2213101,NULL);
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
INSERT INTO "schedules" VALUES(X'2F7372762F617070','disk','every 1h',1799380800,1799370000.0,NULL,1799380801.5,NULL);
CREATE TABLE trail (
    seq     INTEGER PRIMARY KEY,
    at      REAL NOT NULL,
    event   TEXT NOT NULL,
    job     INTEGER NOT NULL,
    content BLOB NOT NULL,
    hash    BLOB NOT NULL                   -- SHA-256 of the hash before and the columns above
);
INSERT INTO "trail" VALUES(1,1799384447.9396925,'sealed',1,X'A583BF48595109147AE634C7BEC069800E616B6FB7EF695536C1092D45CE8BB6',X'A55B1533A485D6D456C38B983410E3E350F157F91FEEB6D94C56F5F1A8A14250');
INSERT INTO "trail" VALUES(2,1799384448.3318148,'sealed',2,X'313D7AD2ACD2F5A15B3F1BA58D7B87CF74AD98FB9B506527C38EF7912B750129',X'4ECA8024234C97BC8066A56DADE8CDDFDC420FF2D1ED65ED4F4C83E415110D6A');
INSERT INTO "trail" VALUES(3,1799384448.577214,'sealed',3,X'012634F0357A7A1D61A5061AC93C26BDF641983ECAAA061B681AE24836275F8A',X'8601ACB08EC5454C41B1898738DBA83E9E2AF22E6329ED5AE733342D4D6A216C');
INSERT INTO "trail" VALUES(4,1799384449.0645955,'sealed',4,X'581DC45B8953B14B38956BA8034A66E91572F25169715D0A0EF494607034CB8B',X'B71C261B31C5E08C41171ADFA8F025DC1F762E8EE225B642D760DED3614178EE');
INSERT INTO "trail" VALUES(5,1799384449.0661361,'sealed',5,X'6A7E0807398F98B4D6930A3BEB46F339AEA9F805F5AA17BDB4E1E8448F255601',X'51236AABC08B761721EB93FB9367095E6D877DB6CC7A5B8B747E235245E429CC');
INSERT INTO "trail" VALUES(6,1799384449.068913,'sealed',6,X'8A0F47A785F1588847EA86C54A5CB1622FABDB58A4E282E206D345E8BED387A1',X'71BFF568333E9AF7353B2691F2952A9EA925CC17C5DB3B215B8CEEC816A05021');
INSERT INTO "trail" VALUES(7,1799384450.1027477,'sealed',7,X'E431875E8AFB07E5F20E60B73FA54CCD7620D0C1B34174D0DB5425F51F3D9EC6',X'DFB910A17174A8211CFAEC0035A3E7F130A3D7DE806AB75F7D2AAFD36A730A2A');
INSERT INTO "trail" VALUES(8,1799384450.3391066,'sealed',8,X'242DC4A187EEA2B0EE4DB566D77F55580D1EE76A060B4949C82746EE621588A0',X'401BC7884717B84E1E42BC7D084C7B0EBF949CB4FC35035FCEEAD62FFA83F7D7');
INSERT INTO "trail" VALUES(9,1799384451.2249053,'sealed',9,X'A108940DF73F2F67109B3A54F99D41F01DE983A366B2A7EEA80FFEF4DAD74A4F',X'9300802BB9B757A31BFDC519B7575E033671CEA4DD78FFC39EE54B944BA2F6CB');
INSERT INTO "trail" VALUES(10,1799384451.4236462,'sealed',10,X'2F3C37A0F2F1582555990F65F41D9824BCAC129B486E316CD4CEE75F61F9203B',X'75E8D574B4A534709177D58067E3D5A5F93EBBB23738DE65C1C3167B8F23F89F');
CREATE TABLE turns (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    config   BLOB NOT NULL,
    agent    TEXT NOT NULL,
    outcome  TEXT NOT NULL,
    priority INTEGER NOT NULL,
    event    INTEGER NOT NULL,              -- 0 for a tick, or a message to this agent alone
    record   TEXT NOT NULL                  -- JSON
);
INSERT INTO "turns" VALUES(1,X'6F7073','report','executed',0,0,'{"id": 1, "agent": "report", "version": "0", "message": null, "outcome": "executed", "reason": "", "hint": "", "state": {"stdout": "sent"}, "result": null, "jobs": [10], "run": null, "setbacks": 0, "arrived": 1799384451.2920907, "began": 1799384451.2925637, "ended": 1799384451.4240131}');
INSERT INTO "turns" VALUES(2,X'6F7073','inbox','queued',0,0,'{"id": null, "agent": "inbox", "version": "", "message": {"event": null, "sender": null, "data": "mailed", "state": null, "priority": 0, "path": []}, "outcome": "queued", "reason": "", "hint": "", "state": null, "result": null, "jobs": [], "run": null, "setbacks": 0, "arrived": 1799384451.7075992, "began": null, "ended": null}');
CREATE UNIQUE INDEX held_keys ON jobs (workspace, key) WHERE holds_key;
CREATE INDEX batches ON jobs (batch, workspace) WHERE batch IS NOT NULL;
CREATE INDEX unknown_jobs ON jobs (id) WHERE status = 'unknown';
CREATE TRIGGER hand_back AFTER UPDATE OF owner ON jobs
WHEN new.replaces AND new.owner IS NULL AND NOT new.holds_key AND new.attempts = 0
BEGIN
    UPDATE jobs SET holds_key = 1 WHERE id = new.replaces;
END;
CREATE INDEX links_of_jobs ON trail (job);
CREATE INDEX order_of_the_queue ON queue (priority DESC, job);
CREATE TRIGGER nobody_waits AFTER DELETE ON owners
BEGIN
    DELETE FROM approvals WHERE owner = old.name;
END;
CREATE TRIGGER nothing_waits AFTER DELETE ON queue
BEGIN
    DELETE FROM approvals WHERE job = old.job;
END;
CREATE INDEX runs_of_runbooks ON runs (name, workspace);
CREATE INDEX turns_of_agents ON turns (config, outcome, agent);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('jobs',12);
INSERT INTO "sqlite_sequence" VALUES('runs',1);
INSERT INTO "sqlite_sequence" VALUES('turns',2);
INSERT INTO "sqlite_sequence" VALUES('notes',1);
COMMIT;
PRAGMA user_version = 1;
