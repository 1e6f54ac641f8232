-- Times are seconds since the epoch.

CREATE TABLE sayonce.projects (
    id text PRIMARY KEY DEFAULT replace(gen_random_uuid()::text, '-', ''),
    name text NOT NULL UNIQUE,
    remotes text[] NOT NULL DEFAULT '{}',  -- With `roots`, its git identity. The first to join sets it.
    roots text[] NOT NULL DEFAULT '{}',
    owner text,  -- Set for a personal space: one person's summaries of `parent_id`, or their global memories.
    parent_id text REFERENCES sayonce.projects ON DELETE CASCADE,
    seq bigint NOT NULL DEFAULT 0,
    size bigint NOT NULL DEFAULT 0,  -- Memories.
    length bigint NOT NULL DEFAULT 0,  -- Terms in all of them.
    UNIQUE (owner, parent_id)
);

CREATE TABLE sayonce.tokens (
    hash bytea PRIMARY KEY,
    name text NOT NULL,
    project_ids text[],  -- NULL: every project.
    read_only boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE sayonce.memories (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project_id text NOT NULL REFERENCES sayonce.projects ON DELETE CASCADE,
    seq bigint NOT NULL,
    changed_by text NOT NULL,
    uid text NOT NULL,
    kind text NOT NULL,
    origin text NOT NULL,
    status text NOT NULL,
    author text NOT NULL,
    session text,
    agent text,
    ref text,
    time float8 NOT NULL,
    valid_until float8,
    recorded_at float8 NOT NULL,
    retired_at float8,
    importance float8 NOT NULL,
    length integer NOT NULL,
    labels integer NOT NULL,
    words tsvector NOT NULL,
    replaces text[] NOT NULL,
    tags text[] NOT NULL,
    files text[] NOT NULL,
    details json NOT NULL,
    title text NOT NULL,
    text text NOT NULL,
    UNIQUE (project_id, uid)
);
ALTER TABLE sayonce.memories ALTER words SET STORAGE MAIN;
CREATE INDEX memories_by_seq ON sayonce.memories (project_id, seq);
CREATE INDEX memories_by_time ON sayonce.memories (project_id, time, id);
CREATE INDEX memories_by_kind ON sayonce.memories (project_id, kind, time);
CREATE INDEX memories_by_ref ON sayonce.memories (project_id, ref) WHERE ref IS NOT NULL;
CREATE INDEX memories_set_aside ON sayonce.memories (project_id, status) WHERE status != 'active';
CREATE INDEX memories_replacing ON sayonce.memories USING gin (replaces) WHERE replaces != '{}';
-- A pending list would be read through once for every word of every query.
CREATE INDEX memories_by_word ON sayonce.memories USING gin (words) WITH (fastupdate = off);

CREATE TABLE sayonce.tombstones (
    project_id text NOT NULL REFERENCES sayonce.projects ON DELETE CASCADE,
    seq bigint NOT NULL,
    changed_by text NOT NULL,
    uid text NOT NULL,
    text_digest text NOT NULL,
    ref_digest text,
    time float8 NOT NULL,
    PRIMARY KEY (project_id, uid)
);
CREATE INDEX tombstones_by_seq ON sayonce.tombstones (project_id, seq);
CREATE INDEX tombstones_by_text ON sayonce.tombstones (text_digest);
CREATE INDEX tombstones_by_ref ON sayonce.tombstones (ref_digest);

-- A change takes its number from its project's row, which stays locked until the commit. So numbers become
-- visible in order, and a cursor cannot pass one that is still to come, as it could with a sequence.
-- Following the clock keeps them ahead of every cursor after a backup is restored.
CREATE FUNCTION sayonce.number_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE sayonce.projects SET seq = greatest(seq + 1, extract(epoch FROM clock_timestamp()) * 1000000)
    WHERE id = new.project_id RETURNING seq INTO new.seq;
    RETURN new;
END $$;
CREATE TRIGGER numbered BEFORE INSERT OR UPDATE ON sayonce.memories
    FOR EACH ROW EXECUTE FUNCTION sayonce.number_change();
CREATE TRIGGER numbered BEFORE INSERT ON sayonce.tombstones
    FOR EACH ROW EXECUTE FUNCTION sayonce.number_change();

-- All that follows is derived from `memories`.

CREATE FUNCTION sayonce.stem(term text) RETURNS text LANGUAGE sql IMMUTABLE
    RETURN coalesce((ts_lexize('english_stem', term))[1], term);

-- Position 1 stands for the title, 2 for tags and files, and each further one for a place in the text.
CREATE FUNCTION sayonce.words_of(title text[], labels text[], body text[]) RETURNS tsvector
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN (
        SELECT coalesce(string_agg(quote_literal(stem) || ':' || place, ' '), '')::tsvector FROM (
            SELECT sayonce.stem(term) AS stem, 1 AS place FROM unnest(title) term
            UNION ALL SELECT sayonce.stem(term), 2 FROM unnest(labels) term
            UNION ALL SELECT stem, least(2 + row_number() OVER (PARTITION BY stem), 100)
            FROM (SELECT sayonce.stem(term) AS stem FROM unnest(body) term) stems
        ) places
    );
END $$;

-- A word is as rare as it is in its own project, so that no score tells of another.
CREATE TABLE sayonce.words (
    project_id text NOT NULL,
    word text COLLATE "C" NOT NULL,
    frequency integer NOT NULL,
    PRIMARY KEY (project_id, word)
) WITH (fillfactor = 70);

CREATE FUNCTION sayonce.count_words() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF tg_op != 'INSERT' THEN
        UPDATE sayonce.words SET frequency = frequency - 1
        WHERE project_id = old.project_id AND word = ANY (tsvector_to_array(old.words));
        DELETE FROM sayonce.words
        WHERE project_id = old.project_id AND word = ANY (tsvector_to_array(old.words)) AND frequency = 0;
        UPDATE sayonce.projects SET size = size - 1, length = length - old.length WHERE id = old.project_id;
    END IF;
    IF tg_op != 'DELETE' THEN
        INSERT INTO sayonce.words AS known SELECT new.project_id, unnest(tsvector_to_array(new.words)), 1
        ON CONFLICT (project_id, word) DO UPDATE SET frequency = known.frequency + 1;
        UPDATE sayonce.projects SET size = size + 1, length = length + new.length WHERE id = new.project_id;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER counted AFTER INSERT OR DELETE ON sayonce.memories
    FOR EACH ROW EXECUTE FUNCTION sayonce.count_words();
CREATE TRIGGER recounted AFTER UPDATE ON sayonce.memories
    FOR EACH ROW WHEN (old.words != new.words) EXECUTE FUNCTION sayonce.count_words();

-- A row for each passage. A server makes the HNSW index for its own model, whose width it alone knows.
CREATE TABLE sayonce.vectors (
    memory_id bigint NOT NULL REFERENCES sayonce.memories ON DELETE CASCADE,
    project_id text NOT NULL,
    model text NOT NULL,
    digest text NOT NULL,  -- Of all the memory's passages.
    embedding halfvec NOT NULL
);
CREATE INDEX vectors_by_memory ON sayonce.vectors (memory_id);
CREATE INDEX vectors_by_project ON sayonce.vectors (project_id, model);

-- Up to which change a project's memories have this model's vectors.
CREATE TABLE sayonce.embedded (
    project_id text NOT NULL REFERENCES sayonce.projects ON DELETE CASCADE,
    model text NOT NULL,
    seq bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (project_id, model)
);

CREATE TABLE sayonce.mentions (
    memory_id bigint NOT NULL REFERENCES sayonce.memories ON DELETE CASCADE,
    project_id text NOT NULL,
    entity text NOT NULL,
    name text NOT NULL,
    type text NOT NULL,
    company integer NOT NULL,
    PRIMARY KEY (memory_id, entity)
);
CREATE INDEX mentions_by_entity ON sayonce.mentions (project_id, entity, memory_id) INCLUDE (company);

CREATE TABLE sayonce.edges (
    memory_id bigint NOT NULL REFERENCES sayonce.memories ON DELETE CASCADE,
    project_id text NOT NULL,
    source text NOT NULL,
    relation text NOT NULL,
    target text NOT NULL,
    PRIMARY KEY (memory_id, source, relation, target)
);
CREATE INDEX edges_replacing ON sayonce.edges (source) WHERE relation = 'replaces';
CREATE INDEX edges_replaced ON sayonce.edges (target) WHERE relation = 'replaces';
