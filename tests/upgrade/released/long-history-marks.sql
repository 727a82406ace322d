-- Made up: on an earlier copy of a drift, on a shift that was deleted, and twice on one that was bisected.
INSERT INTO marks VALUES
    (51, 51, 'drift', 1001, 1100, 49500, 'accepted', 'It grows', 'ann', '2026-02-01 00:00:00.000000'),
    (52, 52, 'step', 1029, 1030, 1, 'noise', 'A new disk', 'bo', '2026-02-02 00:00:00.000000'),
    (53, 54, 'step', 1075, 1085, 200000, 'noise', 'Odd', 'cy', '2026-02-03 00:00:00.000000'),
    (54, 54, 'step', 1079, 1080, 200000, 'accepted', 'Meant', 'di', '2026-02-04 00:00:00.000000');
UPDATE series SET repeats = 1 WHERE repository_id = 50 AND metric = 'instructions';
