-- Whether the user has given a memory of theirs to the project's team.
ALTER TABLE memories ADD COLUMN shared INTEGER NOT NULL DEFAULT 0;

-- What has reached a team stays shared. Sync keeps a base for it, under "sync:<16 digits>:base:<uid>".
-- A channel that holds only summaries or global memories is a personal one.
WITH synced AS (
    SELECT m.id, m.origin, m.status, m.project_id, substr(s.key, 1, 21) AS channel, s.value AS base
    FROM state s JOIN memories m ON m.uid = substr(s.key, 28)
    WHERE s.key GLOB 'sync:*:base:*' AND m.kind != 'session_summary'
)
UPDATE memories SET shared = 1 WHERE id IN (
    SELECT id FROM synced
    WHERE origin != 'team' AND channel IN (SELECT channel FROM synced WHERE project_id IS NOT NULL)
        -- Not if a teammate has ended it for the team.
        AND NOT json_extract(base, '$.forgotten')
        AND (status = 'superseded' OR json_extract(base, '$.there') = 'active')
);

UPDATE memories SET details = json_set(details, '$.for_team', json_extract(s.value, '$.there'))
FROM state s
WHERE s.key GLOB 'sync:*:base:*' AND uid = substr(s.key, 28) AND (shared OR origin = 'team');

-- A personal channel now carries more, so the outbox is read again. So is the server: if that was upgraded
-- first, this machine has passed over proposals, objections and private rules that it did not understand.
UPDATE state SET value = '0' WHERE key GLOB 'sync:*:pushed' OR key GLOB 'sync:*:pulled';

-- Said once in each project's next session, and once by `team sync`.
INSERT INTO state
SELECT 'team_notices:' || place, json_array(
    'What is caught now stays private until you share it. What you had shared stays shared: '
    || '`sayonce share` lists it, and `sayonce share ID --off` takes it back.'
)
FROM (
    SELECT project_id AS place FROM memories WHERE shared AND project_id IS NOT NULL
    UNION SELECT '' FROM state WHERE key GLOB 'sync:*'
);
