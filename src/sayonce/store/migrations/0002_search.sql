-- Everything here is derived from `memories`, and can be rebuilt from it.

-- A memory as it was indexed. New words get a new entry, so a list of entries only ever grows at its end.
CREATE TABLE entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    memory_id INTEGER NOT NULL UNIQUE REFERENCES memories (id) ON DELETE CASCADE,
    length INTEGER NOT NULL,  -- Terms in its text.
    labels INTEGER NOT NULL,  -- Terms in its tags and files.
    asks INTEGER NOT NULL  -- What follows it in its conversation is probably the answer.
);

-- The rowid is the entry. The columns hold terms that are already cut and folded.
CREATE VIRTUAL TABLE keywords USING fts5 (
    title, body, labels, columnsize = 0, tokenize = "porter ascii tokenchars '+#.'"
);
CREATE VIRTUAL TABLE keyword_places USING fts5vocab (keywords, instance);

CREATE TABLE vectors (
    entry INTEGER NOT NULL REFERENCES entries (id) ON DELETE CASCADE,
    model TEXT NOT NULL,
    digest TEXT NOT NULL,  -- Of the passages, so that a text which recurs is embedded once.
    passages INTEGER NOT NULL,
    data BLOB NOT NULL,  -- One int8 vector for each passage.
    UNIQUE (entry, model)
);
CREATE INDEX vectors_by_digest ON vectors (digest);

-- The graph. An entity exists for as long as some entry mentions it.
CREATE TABLE mentions (
    entity TEXT NOT NULL,  -- The name, folded.
    entry INTEGER NOT NULL REFERENCES entries (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    type TEXT NOT NULL,
    company INTEGER NOT NULL,  -- How many entities the entry mentions.
    PRIMARY KEY (entity, entry)
) WITHOUT ROWID;
CREATE INDEX mentions_by_entry ON mentions (entry, company);

-- `co_mentioned` is not stored: it follows from `mentions`.
CREATE TABLE edges (
    entry INTEGER NOT NULL REFERENCES entries (id) ON DELETE CASCADE,
    source TEXT NOT NULL,
    relation TEXT NOT NULL,
    target TEXT NOT NULL,
    PRIMARY KEY (entry, source, relation, target)
) WITHOUT ROWID;
CREATE INDEX edges_replacing ON edges (source) WHERE relation = 'replaces';
CREATE INDEX edges_replaced ON edges (target) WHERE relation = 'replaces';
