-- Times are seconds since the epoch. Lists and `details` are JSON.

CREATE TABLE projects (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    root TEXT,
    parent_id TEXT REFERENCES projects (id) ON DELETE SET NULL,
    excluded INTEGER NOT NULL DEFAULT 0,
    used_at REAL NOT NULL DEFAULT 0
);

-- What a project was seen under. Forks share a root commit, so a key may name several projects.
CREATE TABLE project_keys (
    kind TEXT NOT NULL,
    value TEXT NOT NULL,
    project_id TEXT NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    PRIMARY KEY (kind, value, project_id)
) WITHOUT ROWID;

-- Nothing that happened in such a period is captured, however late it is read.
CREATE TABLE pauses (
    project_id TEXT REFERENCES projects (id) ON DELETE CASCADE,  -- NULL: every project.
    started_at REAL NOT NULL,
    ended_at REAL
);

CREATE TABLE sessions (
    name TEXT NOT NULL,
    agent TEXT NOT NULL,
    project_id TEXT REFERENCES projects (id),
    started_at REAL NOT NULL,
    last_at REAL NOT NULL,
    branch TEXT NOT NULL,
    PRIMARY KEY (name, agent)
) WITHOUT ROWID;
CREATE INDEX sessions_by_project ON sessions (project_id, last_at);

CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,
    twin_key TEXT,  -- The key under which a second channel reported the same fact.
    fingerprint TEXT NOT NULL,  -- What the two channels agree on.
    channel TEXT NOT NULL,
    kind TEXT NOT NULL,
    project_id TEXT REFERENCES projects (id),
    agent TEXT,
    session TEXT,
    time REAL NOT NULL,
    recorded_at REAL NOT NULL,
    distilled INTEGER NOT NULL DEFAULT 0,
    data TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX events_by_twin ON events (twin_key) WHERE twin_key IS NOT NULL;
CREATE INDEX events_unpaired ON events (fingerprint, channel, time) WHERE twin_key IS NULL AND session IS NOT NULL;
CREATE INDEX events_by_session ON events (session, time) WHERE session IS NOT NULL;
CREATE INDEX events_by_project ON events (project_id, kind, time);
CREATE INDEX events_waiting ON events (kind, id) WHERE NOT distilled;
CREATE INDEX events_waiting_by_time ON events (time, project_id, kind) WHERE NOT distilled;
CREATE INDEX events_waiting_by_session ON events (session, time) WHERE NOT distilled;
CREATE INDEX prompts_by_session ON events (session, time) WHERE kind = 'prompt';

CREATE TABLE memories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uid TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    origin TEXT NOT NULL,
    status TEXT NOT NULL,
    project_id TEXT REFERENCES projects (id),
    session TEXT,
    agent TEXT,
    author TEXT,
    ref TEXT,
    time REAL NOT NULL,  -- With valid_until: when it was true.
    valid_until REAL,
    recorded_at REAL NOT NULL,  -- With retired_at: when the store knew it.
    retired_at REAL,
    pinned INTEGER NOT NULL,
    enforced INTEGER NOT NULL,
    repeats INTEGER NOT NULL,
    repeated_at REAL,
    used_at REAL,
    importance REAL NOT NULL,
    stale TEXT,
    replaces TEXT NOT NULL,
    tags TEXT NOT NULL,
    files TEXT NOT NULL,
    title TEXT NOT NULL,
    details TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX memories_by_kind ON memories (project_id, kind, status, time);
CREATE INDEX memories_by_time ON memories (project_id, time);
CREATE INDEX memories_by_session ON memories (session, time) WHERE session IS NOT NULL;
CREATE INDEX memories_by_ref ON memories (ref) WHERE ref IS NOT NULL;
CREATE INDEX memories_set_aside ON memories (status, project_id) WHERE status != 'active';
CREATE INDEX memories_repeated ON memories (repeated_at) WHERE repeated_at IS NOT NULL;
CREATE INDEX memories_pinned ON memories (id) WHERE pinned;
CREATE INDEX memories_replacing ON memories (replaces) WHERE replaces != '[]';

CREATE TABLE memory_sources (
    memory_id INTEGER NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    event_id INTEGER NOT NULL REFERENCES events (id) ON DELETE CASCADE,
    PRIMARY KEY (memory_id, event_id)
) WITHOUT ROWID;
CREATE INDEX memory_sources_by_event ON memory_sources (event_id);

CREATE TABLE tombstones (
    uid TEXT PRIMARY KEY,
    project_id TEXT,
    text_digest TEXT NOT NULL,
    ref_digest TEXT,
    time REAL NOT NULL
) WITHOUT ROWID;
CREATE INDEX tombstones_by_text ON tombstones (text_digest);
CREATE INDEX tombstones_by_ref ON tombstones (ref_digest);

CREATE TABLE reviews (
    kind TEXT NOT NULL,
    memory_id INTEGER NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    other_id INTEGER REFERENCES memories (id) ON DELETE CASCADE,
    evidence TEXT NOT NULL,
    raised_at REAL NOT NULL,
    settled_at REAL,
    action TEXT,
    reason TEXT
);
CREATE INDEX reviews_by_memory ON reviews (memory_id);
CREATE INDEX reviews_by_other ON reviews (other_id);

CREATE TABLE deliveries (
    id INTEGER PRIMARY KEY,
    memory_id INTEGER NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    project_id TEXT REFERENCES projects (id),
    session TEXT NOT NULL,
    time REAL NOT NULL,
    reason TEXT NOT NULL,
    tokens INTEGER NOT NULL,
    trigger TEXT NOT NULL,
    outcome TEXT
);
CREATE INDEX deliveries_by_session ON deliveries (session, time);
CREATE INDEX deliveries_by_memory ON deliveries (memory_id, time);
CREATE INDEX deliveries_by_time ON deliveries (time);
CREATE INDEX deliveries_open ON deliveries (time) WHERE outcome IS NULL;

-- Cursors of watchers and sinks, and other small facts. They commit with the work that they cover.
CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- The outbox: each memory's latest change, in order of commit. A reader keeps its own cursor.
CREATE TABLE changes (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    memory_id INTEGER NOT NULL UNIQUE,
    uid TEXT NOT NULL,
    project_id TEXT
);
CREATE TRIGGER memory_added AFTER INSERT ON memories BEGIN
    DELETE FROM changes WHERE memory_id = new.id;
    INSERT INTO changes (memory_id, uid, project_id) VALUES (new.id, new.uid, new.project_id);
END;
CREATE TRIGGER memory_changed AFTER UPDATE OF project_id, status, text ON memories BEGIN
    DELETE FROM changes WHERE memory_id = new.id;
    INSERT INTO changes (memory_id, uid, project_id) VALUES (new.id, new.uid, new.project_id);
END;
CREATE TRIGGER memory_removed AFTER DELETE ON memories BEGIN
    DELETE FROM changes WHERE memory_id = old.id;
    INSERT INTO changes (memory_id, uid, project_id) VALUES (old.id, old.uid, old.project_id);
END;
