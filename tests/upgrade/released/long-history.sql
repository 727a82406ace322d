-- Made up, in the tables that both releases have: what their moving window left of a long history.
INSERT INTO repositories (id, full_name, admitted_as, private, clone_url, default_branch, active,
    created_at, named_at, history_changes, github_id)
VALUES (50, 'acme/long', 'acme/former', 0, '', 'main', 1, '2026-01-01 00:00:00.000000',
    '2026-01-01 00:00:00.000000', 0, 50);
WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 120)
INSERT INTO commits (id, repository_id, sha, position, committed_at, title, watched)
SELECT 1000 + n, 50, printf('%040d', n), n, '2026-01-01 00:00:00.000000', '', 0 FROM up;
INSERT INTO series (id, repository_id, digest, workload, subject, metric, testbed, unit, threshold)
VALUES (51, 50, '51', 'creeps', 'compiler', 'instructions', 't', 'count', 0.001),
    (52, 50, '52', 'dropped', 'compiler', 'wall', 't', 'seconds', NULL),
    (53, 50, '53', 'fixed', 'compiler', 'instructions', 't', 'count', 0.001),
    (54, 50, '54', 'bisected', 'compiler', 'instructions', 't', 'count', 0.001),
    (55, 50, '55', 'a', 'compiler', 'size_bytes', 'lnt m', 'value', NULL),
    (56, 50, '56', 'a', 'compiler', 'wall_time', 'lnt m', 'value', NULL),
    (57, 50, '567a18084c9d6b1081d3d5f9c709d825', 'a', 'compiler', 'wall', 'lnt m', 'seconds', NULL);
INSERT INTO measurements (series_id, commit_id, real)
SELECT series.id, commits.id, CASE series.id
    WHEN 51 THEN 1000000 + 500 * position
    WHEN 52 THEN 2 + (position >= 30) + position % 3 / 100.0
    WHEN 53 THEN 1000000 + 300000 * (position BETWEEN 50 AND 69)
    WHEN 54 THEN 1000000 + 200000 * (position >= 80)
    ELSE 7 END
FROM series, commits WHERE series.repository_id = 50 AND commits.repository_id = 50
    AND (series.id != 56 OR position >= 60) AND (series.id != 57 OR position <= 60);
INSERT INTO shifts (id, series_id, kind, before_id, after_id, before_value, after_value)
VALUES (51, 51, 'drift', 1001, 1100, 1000500, 1050000), (52, 51, 'drift', 1002, 1101, 1001000, 1050500),
    (53, 51, 'drift', 1021, 1120, 1010500, 1060000), (54, 53, 'step', 1049, 1050, 1000000, 1300000),
    (55, 53, 'step', 1069, 1070, 1300000, 1000000), (56, 54, 'step', 1079, 1080, 1000000, 1200000);
