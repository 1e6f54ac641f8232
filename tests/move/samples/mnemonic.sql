-- Invented data for the fictional project "ferrybook", in the layout of mnemonic 0.1.0.
-- Deliberate cases: quoted source values, metadata 'null', 0/3/6/9-digit fractions, repeated generic titles,
-- a multi-line title, an edge with no memory and no entity row, and a link to a deleted memory.
CREATE TABLE memories (id TEXT PRIMARY KEY, timestamp TEXT NOT NULL, title TEXT NOT NULL, content TEXT NOT NULL,
  memory_type TEXT NOT NULL, tags TEXT NOT NULL, source TEXT NOT NULL, importance REAL NOT NULL,
  metadata TEXT NOT NULL, embedding BLOB, created_at TEXT NOT NULL);
CREATE TABLE entities (id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE, entity_type TEXT NOT NULL,
  mention_count INTEGER NOT NULL, first_seen TEXT NOT NULL, last_seen TEXT NOT NULL);
CREATE TABLE edges (id TEXT PRIMARY KEY, source_entity TEXT NOT NULL, target_entity TEXT NOT NULL,
  relation TEXT NOT NULL, memory_id TEXT, weight REAL NOT NULL, timestamp TEXT NOT NULL);
CREATE TABLE memory_entities (memory_id TEXT NOT NULL, entity_id TEXT NOT NULL, PRIMARY KEY (memory_id, entity_id));

INSERT INTO memories (id, timestamp, title, content, memory_type, tags, source, importance, metadata, embedding, created_at) VALUES ('e0cfab4c-eaef-44d2-93bf-6d016bae4b5b', '2026-04-01T09:15:02.123456789+00:00', 'feat(booking): sqlite holds', 'Git commit: feat(booking): sqlite holds (+120 -4 in 3 files)', 'decision', '["feature","booking"]', '"GitWatcher"', 0.44999998807907104, '{"commit_id":"844a7034e77ffe48d0a6ec179556585ea997f351","deletions":4,"files_changed":3,"insertions":120,"message":"feat(booking): sqlite holds"}', X'000080bd0000803d000080bd0000803d', '2026-04-01 09:15:02');
INSERT INTO memories (id, timestamp, title, content, memory_type, tags, source, importance, metadata, embedding, created_at) VALUES ('70ac06ac-df70-4017-84c9-d78d82b33599', '2026-04-01T11:40:10.654321+00:00', 'fix(booking): rounding

Fares in øre were truncated.', 'Git commit: fix(booking): rounding

Fares in øre were truncated. (+6 -2 in 1 files)', 'note', '["bugfix","booking"]', '"GitWatcher"', 0.6100000143051147, '{"commit_id":"8604871926debfdb8825ae562179b37d806c10b5","deletions":2,"files_changed":1,"insertions":6,"message":"fix(booking): rounding\n\nFares in øre were truncated."}', NULL, '2026-04-01 11:40:10');
INSERT INTO memories (id, timestamp, title, content, memory_type, tags, source, importance, metadata, embedding, created_at) VALUES ('0101b811-9bca-4cb7-aee0-289dc6c91b92', '2026-04-02T08:00:00+00:00', 'User correction', 'Don''t store fares as floats, use integer øre instead', 'feedback', '["feedback","correction"]', '"ConversationWatcher"', 0.8999999761581421, 'null', NULL, '2026-04-02 08:00:00');
INSERT INTO memories (id, timestamp, title, content, memory_type, tags, source, importance, metadata, embedding, created_at) VALUES ('2c1eea1f-2659-44a7-8c96-6f46c6aa7d55', '2026-04-02T08:30:45.250+00:00', 'User correction', 'Не так: время отправления храним только в UTC', 'feedback', '["feedback","correction"]', '"ConversationWatcher"', 0.8999999761581421, 'null', NULL, '2026-04-02 08:30:45');
INSERT INTO memories (id, timestamp, title, content, memory_type, tags, source, importance, metadata, embedding, created_at) VALUES ('b9a6442e-9e7d-4b37-b936-d536243d3570', '2026-04-03T14:05:00.000123+00:00', 'Conversation decision', 'Let''s use Redis for the timetable cache', 'decision', '["decision","conversation"]', '"ConversationWatcher"', 0.5249999761581421, 'null', NULL, '2026-04-03 14:05:00');
INSERT INTO memories (id, timestamp, title, content, memory_type, tags, source, importance, metadata, embedding, created_at) VALUES ('537390e5-0fcf-41ca-8e75-2fdf1ece615d', '2026-04-03T15:00:09.500+00:00', 'Dependency change: package.json', 'Dependency changed: /home/user/ferrybook/package.json', 'decision', '["dependency"]', '"FileWatcher"', 0.5249999761581421, 'null', NULL, '2026-04-03 15:00:09');
INSERT INTO memories (id, timestamp, title, content, memory_type, tags, source, importance, metadata, embedding, created_at) VALUES ('8e317041-87dd-4eb7-84b2-8054aead44b0', '2026-04-04T10:10:10.101010+00:00', 'New file: holds.py', 'File created: /home/user/ferrybook/src/booking/holds.py', 'note', '[]', '"FileWatcher"', 0.5099999904632568, 'null', NULL, '2026-04-04 10:10:10');
INSERT INTO memories (id, timestamp, title, content, memory_type, tags, source, importance, metadata, embedding, created_at) VALUES ('1b29fc99-c6c8-4e2b-88c6-14b27b8444d1', '2026-04-05T16:20:00.777+00:00', '時刻表 import notes ⛴️', 'The 時刻表 feed writes "25:10" for sailings after midnight.', 'note', '["timetable","日本語"]', '"Socket"', 0.30000001192092896, 'null', NULL, '2026-04-05 16:20:00');
INSERT INTO memories (id, timestamp, title, content, memory_type, tags, source, importance, metadata, embedding, created_at) VALUES ('3f9d52f9-0e8b-4c94-8f6f-915fe21b37ca', '2026-04-06T18:00:00.042+00:00', 'Week 14 wrap-up', 'Seat holds shipped. Refunds are next.', 'session_summary', '[]', '"Manual"', 0.6000000238418579, 'null', NULL, '2026-04-06 18:00:00');
INSERT INTO memories (id, timestamp, title, content, memory_type, tags, source, importance, metadata, embedding, created_at) VALUES ('c5b2e75a-0acd-4be1-86e4-099030f97058', '2026-04-07T07:45:30+00:00', 'Webhook signatures', 'Reject payment webhooks that carry no signature.', 'security', '["payments"]', '"manual"', 0.5, '{}', NULL, '2026-04-07 07:45:30');

INSERT INTO entities (id, name, entity_type, mention_count, first_seen, last_seen) VALUES ('8fcd7f40-73c1-4d2c-81f9-8b521905d591', 'booking', 'concept', 2, '2026-04-01T09:15:02.123456789+00:00', '2026-04-01T11:40:10.654321+00:00');
INSERT INTO entities (id, name, entity_type, mention_count, first_seen, last_seen) VALUES ('e998d0ee-e4dd-49b9-828e-e907072235c2', 'sqlite', 'tech', 1, '2026-04-01T09:15:02.123456789+00:00', '2026-04-01T09:15:02.123456789+00:00');
INSERT INTO entities (id, name, entity_type, mention_count, first_seen, last_seen) VALUES ('9ccea098-535b-4a43-b178-ba0a1038f0b5', 'rounding', 'concept', 1, '2026-04-01T11:40:10.654321+00:00', '2026-04-01T11:40:10.654321+00:00');

INSERT INTO edges (id, source_entity, target_entity, relation, memory_id, weight, timestamp) VALUES ('831d03bf-9b2b-46c0-816b-ee06f92e2339', 'sqlite', 'booking', 'added_to', 'e0cfab4c-eaef-44d2-93bf-6d016bae4b5b', 1.0, '2026-04-01T09:15:02.123456789+00:00');
INSERT INTO edges (id, source_entity, target_entity, relation, memory_id, weight, timestamp) VALUES ('73ccef03-46f5-41b4-b156-d1ad330c16a3', 'rounding', 'booking', 'fixed_in', '70ac06ac-df70-4017-84c9-d78d82b33599', 1.0, '2026-04-01T11:40:10.654321+00:00');
INSERT INTO edges (id, source_entity, target_entity, relation, memory_id, weight, timestamp) VALUES ('7a609683-ceaf-4915-8885-64e88216858f', 'holds', 'booking', 'related_to', NULL, 1.5, '2026-04-01T11:40:10.654321+00:00');

INSERT INTO memory_entities (memory_id, entity_id) VALUES ('e0cfab4c-eaef-44d2-93bf-6d016bae4b5b', '8fcd7f40-73c1-4d2c-81f9-8b521905d591');
INSERT INTO memory_entities (memory_id, entity_id) VALUES ('e0cfab4c-eaef-44d2-93bf-6d016bae4b5b', 'e998d0ee-e4dd-49b9-828e-e907072235c2');
INSERT INTO memory_entities (memory_id, entity_id) VALUES ('70ac06ac-df70-4017-84c9-d78d82b33599', '8fcd7f40-73c1-4d2c-81f9-8b521905d591');
INSERT INTO memory_entities (memory_id, entity_id) VALUES ('70ac06ac-df70-4017-84c9-d78d82b33599', '9ccea098-535b-4a43-b178-ba0a1038f0b5');
INSERT INTO memory_entities (memory_id, entity_id) VALUES ('b2fff17b-3f66-4ede-b106-37ce81fc069e', '8fcd7f40-73c1-4d2c-81f9-8b521905d591');

