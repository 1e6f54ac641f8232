-- A summary and a hand-over read a few sorts of call and memory, and must not walk a long session for them.
-- store/threads.py repeats each condition, since SQLite uses a partial index only for the very same one.
-- `json_valid` comes first so that no row is ever refused for the sake of an index.
CREATE INDEX calls_planning ON events (session, project_id, time)
    WHERE kind = 'tool' AND json_valid(data) AND json_extract(data, '$.tool.action') = 'plan';

CREATE INDEX calls_editing ON events (session, project_id, time)
    WHERE kind = 'tool' AND json_valid(data) AND json_extract(data, '$.tool.action') = 'edit';

CREATE INDEX calls_landing ON events (session, project_id, time)
    WHERE kind = 'tool' AND json_valid(data) AND json_extract(data, '$.tool.action') = 'run' AND (
        instr(json_extract(data, '$.tool.command'), 'commit')
        OR instr(json_extract(data, '$.tool.command'), '--continue')
        OR instr(json_extract(data, '$.tool.command'), 'pr merge')
        OR instr(json_extract(data, '$.tool.command'), 'mr merge')
    );

CREATE INDEX calls_writing ON events (session, project_id, time)
    WHERE kind = 'tool' AND json_valid(data) AND json_extract(data, '$.tool.action') = 'run' AND (
        instr(json_extract(data, '$.tool.command'), 'sed -')
        OR instr(json_extract(data, '$.tool.command'), 'cat >')
        OR instr(json_extract(data, '$.tool.command'), 'cat <<')
        OR instr(json_extract(data, '$.tool.command'), 'echo ')
        OR instr(json_extract(data, '$.tool.command'), 'printf ')
    );

CREATE INDEX memories_by_session_and_kind ON memories (session, kind, time) WHERE session IS NOT NULL;
