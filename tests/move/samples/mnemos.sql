-- Invented data for the fictional project "ferrybook", in the layout of mnemos schema version 3.
-- Deliberate cases: both timestamp forms, a superseded row, a raw row with a TTL, a correction with NULL structured,
-- NULL projects, a second agent, a dream journal row, and an open session whose status is 'ok'.
CREATE TABLE schema_migrations (version INTEGER PRIMARY KEY, applied_at DATETIME NOT NULL);
CREATE TABLE sessions (id TEXT PRIMARY KEY, agent_id TEXT NOT NULL, project TEXT, goal TEXT, summary TEXT, reflection TEXT,
  status TEXT NOT NULL, outcome_tags TEXT NOT NULL, started_at DATETIME NOT NULL, ended_at DATETIME);
CREATE TABLE observations (id TEXT PRIMARY KEY, session_id TEXT, agent_id TEXT NOT NULL, project TEXT,
  title TEXT NOT NULL, content TEXT NOT NULL, obs_type TEXT NOT NULL, tags TEXT NOT NULL, importance INTEGER NOT NULL,
  access_count INTEGER NOT NULL, last_accessed_at DATETIME, created_at DATETIME NOT NULL, valid_from DATETIME NOT NULL,
  valid_until DATETIME, invalidated_at DATETIME, expires_at DATETIME, content_hash TEXT, structured TEXT, rationale TEXT,
  embedding BLOB, embedding_model TEXT, last_exported_at DATETIME,
  source_kind TEXT NOT NULL, trust_tier TEXT NOT NULL, derived_from TEXT NOT NULL);
CREATE TABLE observation_links (source_id TEXT NOT NULL, target_id TEXT NOT NULL, link_type TEXT NOT NULL, created_at DATETIME NOT NULL);
CREATE TABLE skills (id TEXT PRIMARY KEY, agent_id TEXT NOT NULL, name TEXT NOT NULL, description TEXT NOT NULL,
  procedure TEXT NOT NULL, pitfalls TEXT, tags TEXT NOT NULL, source_sessions TEXT NOT NULL, use_count INTEGER NOT NULL,
  success_count INTEGER NOT NULL, effectiveness REAL NOT NULL, version INTEGER NOT NULL,
  created_at DATETIME NOT NULL, updated_at DATETIME NOT NULL, last_exported_at DATETIME);
CREATE TABLE file_touches (project TEXT NOT NULL, agent_id TEXT NOT NULL, path TEXT NOT NULL, session_id TEXT, note TEXT,
  touched_at DATETIME NOT NULL);
CREATE TABLE rumination_candidates (id TEXT PRIMARY KEY, monitor_name TEXT NOT NULL, severity INTEGER NOT NULL,
  reason TEXT NOT NULL, target_kind TEXT NOT NULL, target_id TEXT NOT NULL, evidence TEXT NOT NULL, status TEXT NOT NULL,
  resolved_by TEXT, resolved_at DATETIME, dismissed_reason TEXT, dismissed_at DATETIME,
  detected_at DATETIME NOT NULL, updated_at DATETIME NOT NULL);

INSERT INTO schema_migrations (version, applied_at) VALUES (1, '2026-04-01 08:00:00');
INSERT INTO schema_migrations (version, applied_at) VALUES (2, '2026-04-01 08:00:00');
INSERT INTO schema_migrations (version, applied_at) VALUES (3, '2026-04-01 08:00:00');

INSERT INTO sessions (id, agent_id, project, goal, summary, reflection, status, outcome_tags, started_at, ended_at) VALUES ('01KNV9X7M0W10E0S512J2Z24AV', 'default', 'ferrybook', 'Fix fare rounding', 'Moved fares to integer øre; refunds still fail.', 'Check every money path, not only checkout.', 'failed', '["money"]', '2026-04-10 09:00:00.123456 +0000 UTC', '2026-04-10 11:30:00.5 +0000 UTC');
INSERT INTO sessions (id, agent_id, project, goal, summary, reflection, status, outcome_tags, started_at, ended_at) VALUES ('01KPMYEJ0089TEV1793VRK5FSD', 'default', 'ferrybook', NULL, NULL, NULL, 'ok', '[]', '2026-04-20 08:00:00.987654321 +0000 UTC', NULL);

INSERT INTO observations (id, session_id, agent_id, project, title, content, obs_type, tags, importance, access_count, last_accessed_at, created_at, valid_from, valid_until, invalidated_at, expires_at, content_hash, structured, rationale, embedding, embedding_model, last_exported_at, source_kind, trust_tier, derived_from) VALUES ('01KNVA6CK0WJ5RYF2BWFP3Q5G5', '01KNV9X7M0W10E0S512J2Z24AV', 'default', 'ferrybook', 'Timetable cache is Redis', 'Cache timetables in Redis.', 'decision', '["cache"]', 6, 0, NULL, '2026-04-10 09:05:00.25 +0000 UTC', '2026-04-10 09:05:00.25 +0000 UTC', '2026-04-20 08:10:01.5 +0000 UTC', '2026-04-20 08:10:01.500042 +0000 UTC', NULL, '48a68d960d14db8dc0a8351d6754d237b629e0c557ddf2a99e48a8dbcd0ee763', NULL, NULL, NULL, NULL, NULL, 'user', 'curated', '[]');
INSERT INTO observations (id, session_id, agent_id, project, title, content, obs_type, tags, importance, access_count, last_accessed_at, created_at, valid_from, valid_until, invalidated_at, expires_at, content_hash, structured, rationale, embedding, embedding_model, last_exported_at, source_kind, trust_tier, derived_from) VALUES ('01KNVB1VG0TW537Q6QFZRQKWPJ', '01KNV9X7M0W10E0S512J2Z24AV', 'default', 'ferrybook', 'Fares are not floats', '**Tried:** float fares

**Wrong because:** totals drifted by one øre

**Fix:** store integer øre', 'correction', '["money"]', 8, 0, NULL, '2026-04-10 09:20:00.111111 +0000 UTC', '2026-04-10 09:20:00.111111 +0000 UTC', NULL, NULL, NULL, 'e916b397d4bb12dbdb79daa302031aae8d04735cff3d54ab98f2e3389e7797c9', '{"fix":"store integer øre","tried":"float fares","trigger_context":"pricing code","wrong_because":"totals drifted by one øre"}', NULL, NULL, NULL, NULL, 'user', 'curated', '[]');
INSERT INTO observations (id, session_id, agent_id, project, title, content, obs_type, tags, importance, access_count, last_accessed_at, created_at, valid_from, valid_until, invalidated_at, expires_at, content_hash, structured, rationale, embedding, embedding_model, last_exported_at, source_kind, trust_tier, derived_from) VALUES ('01KNVCRSA0DAM266SY2HS92DDX', '01KNV9X7M0W10E0S512J2Z24AV', 'default', 'ferrybook', 'Round once', '**Tried:** rounding each leg

**Wrong because:** return trips were overcharged

**Fix:** round the total only', 'correction', '["money"]', 8, 0, NULL, '2026-04-10 09:50:00.222222 +0000 UTC', '2026-04-10 09:50:00.222222 +0000 UTC', NULL, NULL, NULL, '47c24d0bc983c80c0a93c8a4dda2ac4a2ed951123c9ddafaf3d574b04d132385', '{"fix":"round the total only","tried":"rounding each leg","trigger_context":"pricing code","wrong_because":"return trips were overcharged"}', NULL, NULL, NULL, NULL, 'user', 'curated', '[]');
INSERT INTO observations (id, session_id, agent_id, project, title, content, obs_type, tags, importance, access_count, last_accessed_at, created_at, valid_from, valid_until, invalidated_at, expires_at, content_hash, structured, rationale, embedding, embedding_model, last_exported_at, source_kind, trust_tier, derived_from) VALUES ('01KNVE6J50E4Q68WFXWGFJ57EG', '01KNV9X7M0W10E0S512J2Z24AV', 'default', 'ferrybook', 'Refund currency', '**Tried:** refunding in €

**Wrong because:** tickets are sold in NOK

**Fix:** refund in the sale currency', 'correction', '["money"]', 8, 0, NULL, '2026-04-10 10:15:00 +0000 UTC', '2026-04-10 10:15:00 +0000 UTC', NULL, NULL, NULL, '66894c8e22b44e64ff527403a2fb3b364410ecebf971a45dc91e904807001254', '{"fix":"refund in the sale currency","tried":"refunding in €","trigger_context":"","wrong_because":"tickets are sold in NOK"}', NULL, NULL, NULL, NULL, 'user', 'curated', '[]');
INSERT INTO observations (id, session_id, agent_id, project, title, content, obs_type, tags, importance, access_count, last_accessed_at, created_at, valid_from, valid_until, invalidated_at, expires_at, content_hash, structured, rationale, embedding, embedding_model, last_exported_at, source_kind, trust_tier, derived_from) VALUES ('01KNVGRYW0NF8154K1GN8E83AM', '01KNV9X7M0W10E0S512J2Z24AV', 'default', 'ferrybook', 'Время только в UTC', '**Tried:** local departure times

**Wrong because:** they repeat when the clocks go back

**Fix:** store UTC', 'correction', '["time"]', 8, 0, NULL, '2026-04-10 11:00:00.3 +0000 UTC', '2026-04-10 11:00:00.3 +0000 UTC', NULL, NULL, NULL, 'cd5331d9bf73ef694c92b4be4bdb198a34b0d74694af80a63d9c46e7ab0a9ced', NULL, NULL, NULL, NULL, NULL, 'user', 'curated', '[]');
INSERT INTO observations (id, session_id, agent_id, project, title, content, obs_type, tags, importance, access_count, last_accessed_at, created_at, valid_from, valid_until, invalidated_at, expires_at, content_hash, structured, rationale, embedding, embedding_model, last_exported_at, source_kind, trust_tier, derived_from) VALUES ('01KNY6KHG02AW6V9WTGWYSN03S', NULL, 'default', 'ferrybook', 'Port codes', 'Use UN/LOCODE for every port.

Example:
NOTOS for Tromsø', 'convention', '["naming"]', 8, 4, '2026-04-21 07:00:00', '2026-04-11 12:00:00.000001 +0000 UTC', '2026-04-11 12:00:00.000001 +0000 UTC', NULL, NULL, NULL, '94e8f64dc4567f1e6cbf9622b0fc2ecab629d0a664eafecb00d761d48b191e7c', NULL, 'Port names aren''t unique.', NULL, NULL, NULL, 'user', 'curated', '[]');
INSERT INTO observations (id, session_id, agent_id, project, title, content, obs_type, tags, importance, access_count, last_accessed_at, created_at, valid_from, valid_until, invalidated_at, expires_at, content_hash, structured, rationale, embedding, embedding_model, last_exported_at, source_kind, trust_tier, derived_from) VALUES ('01KP0WE4409P1APRM6SMV75NNE', NULL, 'reviewer', NULL, 'Short replies 🙂', '返信は短くしてください。', 'preference', '[]', 5, 0, NULL, '2026-04-12 13:00:00.4 +0000 UTC', '2026-04-12 13:00:00.4 +0000 UTC', NULL, NULL, NULL, '173dacd853b8ff3d360aba003e1b66b78a634a8ca6f410d8d55cba039f49f9be', NULL, NULL, NULL, NULL, NULL, 'user', 'curated', '[]');
INSERT INTO observations (id, session_id, agent_id, project, title, content, obs_type, tags, importance, access_count, last_accessed_at, created_at, valid_from, valid_until, invalidated_at, expires_at, content_hash, structured, rationale, embedding, embedding_model, last_exported_at, source_kind, trust_tier, derived_from) VALUES ('01KP3J8PR0WPHHYMJJCQ4B01ZE', NULL, 'default', 'ferrybook', 'Harbour feed limit', 'A fetched page says the feed allows 10 requests a second.', 'context', '["feed"]', 3, 0, NULL, '2026-04-13 14:00:00.75 +0000 UTC', '2026-04-13 14:00:00.75 +0000 UTC', NULL, NULL, '2026-05-13 14:00:00.75 +0000 UTC', '2332a3470e7026ee538ec23e79afcd5077a21ce43cf3a5dfcf95ec093f72a58d', NULL, NULL, NULL, NULL, NULL, 'tool', 'raw', '[]');
INSERT INTO observations (id, session_id, agent_id, project, title, content, obs_type, tags, importance, access_count, last_accessed_at, created_at, valid_from, valid_until, invalidated_at, expires_at, content_hash, structured, rationale, embedding, embedding_model, last_exported_at, source_kind, trust_tier, derived_from) VALUES ('01KPMZ0VY0Y21JF2EGB73EA3FJ', '01KPMYEJ0089TEV1793VRK5FSD', 'default', 'ferrybook', 'Timetable cache is in-process', 'One server is enough; keep the cache in memory.', 'decision', '["cache"]', 7, 0, NULL, '2026-04-20 08:10:00.123456789 +0000 UTC', '2026-04-20 08:10:00.123456789 +0000 UTC', NULL, NULL, NULL, '358ce911eebb781edf38f1777056e568f0900af51f9df713e3acec24cbe55948', NULL, NULL, X'0000003f000000bf0000003f0000003f', 'toy-4d', NULL, 'user', 'curated', '["01KNVA6CK0WJ5RYF2BWFP3Q5G5"]');
INSERT INTO observations (id, session_id, agent_id, project, title, content, obs_type, tags, importance, access_count, last_accessed_at, created_at, valid_from, valid_until, invalidated_at, expires_at, content_hash, structured, rationale, embedding, embedding_model, last_exported_at, source_kind, trust_tier, derived_from) VALUES ('01KPPZNYW0N43A9ED9RJVN78FE', NULL, 'default', NULL, 'dream pass 2026-04-21 03:00', '- pruned: 0
- decayed: 0
- promoted: 1', 'dream', '["consolidation","dream"]', 3, 0, NULL, '2026-04-21 03:00:00.9 +0000 UTC', '2026-04-21 03:00:00.9 +0000 UTC', NULL, NULL, NULL, 'fdd7fda527883bc9c8346859f71e43dab42dbee8c1024f313951cc88d76afdaf', NULL, NULL, NULL, NULL, NULL, 'user', 'curated', '[]');

INSERT INTO observation_links (source_id, target_id, link_type, created_at) VALUES ('01KPMZ0VY0Y21JF2EGB73EA3FJ', '01KNVA6CK0WJ5RYF2BWFP3Q5G5', 'supersedes', '2026-04-20 08:10:01');
INSERT INTO observation_links (source_id, target_id, link_type, created_at) VALUES ('01KNVCRSA0DAM266SY2HS92DDX', '01KNVB1VG0TW537Q6QFZRQKWPJ', 'refines', '2026-04-20 08:10:01');

INSERT INTO skills (id, agent_id, name, description, procedure, pitfalls, tags, source_sessions, use_count, success_count, effectiveness, version, created_at, updated_at, last_exported_at) VALUES ('01KPPZNYW0835J96J5GHEVWC13', 'default', 'auto: money (ferrybook)', 'Three money corrections in ferrybook', '## When this applies
- pricing code

## Avoid
- float fares — totals drifted by one øre
- rounding each leg — return trips were overcharged
- refunding in € — tickets are sold in NOK

## Do
- store integer øre
- round the total only
- refund in the sale currency', '- totals drifted by one øre
- return trips were overcharged
- tickets are sold in NOK', '["auto-promoted","promoted-origin:e86b615c5eeb","project:ferrybook"]', '["01KNV9X7M0W10E0S512J2Z24AV"]', 0, 0, 0.0, 1, '2026-04-21 03:00:00.8 +0000 UTC', '2026-04-21 03:00:00.8 +0000 UTC', NULL);
INSERT INTO skills (id, agent_id, name, description, procedure, pitfalls, tags, source_sessions, use_count, success_count, effectiveness, version, created_at, updated_at, last_exported_at) VALUES ('01KN6T5B80YYRJ68RY3VH02N92', 'default', 'publish-timetable', 'Publish a new season of sailings', '1. Import the 時刻表 feed
2. Compare with last season
3. Publish', NULL, '[]', '[]', 10, 2, 0.2, 2, '2026-04-02 10:00:00.1 +0000 UTC', '2026-04-02 10:00:00.1 +0000 UTC', NULL);

INSERT INTO file_touches (project, agent_id, path, session_id, note, touched_at) VALUES ('ferrybook', 'default', '/home/user/ferrybook/src/fares.py', '01KNV9X7M0W10E0S512J2Z24AV', 'auto:Edit', '2026-04-10 09:21:00.5 +0000 UTC');
INSERT INTO file_touches (project, agent_id, path, session_id, note, touched_at) VALUES ('ferrybook', 'default', '/home/user/ferrybook/src/fares.py', NULL, NULL, '2026-04-15 10:00:00.25 +0000 UTC');

INSERT INTO rumination_candidates (id, monitor_name, severity, reason, target_kind, target_id, evidence, status, resolved_by, resolved_at, dismissed_reason, dismissed_at, detected_at, updated_at) VALUES ('rumination-a282b1af6d5c', 'skill-effectiveness-floor', 2, 'worked 2 times in 10', 'skill', '01KN6T5B80YYRJ68RY3VH02N92', '[{"Label":"history","Content":"2 of 10 uses worked","Source":"01KN6T5B80YYRJ68RY3VH02N92"}]', 'pending', NULL, NULL, NULL, NULL, '2026-04-21 03:00:00.85 +0000 UTC', '2026-04-21 03:00:00.85 +0000 UTC');

