-- Written by fb88dbe. acme/toy has three pushes, of which the last is slower and was accepted, and
-- a pull request. The other repositories are named for how they came to be. The names of the
-- machine were then replaced, and the ids that follow from them.
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0006');
CREATE TABLE chores (
	id INTEGER NOT NULL,
	name TEXT NOT NULL,
	last_started_at DATETIME NOT NULL,
	due_at DATETIME,
	lease_token TEXT,
	attempts INTEGER NOT NULL,
	retries INTEGER NOT NULL,
	CONSTRAINT pk_chores PRIMARY KEY (id),
	CONSTRAINT uq_chores_name UNIQUE (name)
);
INSERT INTO "chores" VALUES(1,'catch-up','2026-12-31 10:26:28.559158','2027-01-01 10:26:28.558345',NULL,0,0);
INSERT INTO "chores" VALUES(2,'history','2026-12-31 10:27:01.348929','2026-12-31 10:27:02.353229',NULL,0,0);
INSERT INTO "chores" VALUES(3,'tidy','2026-12-31 10:26:28.563850','2026-12-31 11:26:28.559566',NULL,0,0);
CREATE TABLE "commits" (
	id INTEGER NOT NULL,
	repository_id INTEGER NOT NULL,
	sha TEXT NOT NULL,
	position INTEGER,
	committed_at DATETIME NOT NULL,
	title TEXT NOT NULL,
	job_id INTEGER,
	watched BOOLEAN DEFAULT 0 NOT NULL,
	context JSON, pr INTEGER, news_at DATETIME, follows TEXT, push_size INTEGER,
	CONSTRAINT pk_commits PRIMARY KEY (id),
	CONSTRAINT fk_commits_repository_id FOREIGN KEY(repository_id) REFERENCES repositories (id),
	CONSTRAINT uq_commits_repository_id_sha UNIQUE (repository_id, sha),
	CONSTRAINT fk_commits_job_id FOREIGN KEY(job_id) REFERENCES jobs (id)
);
INSERT INTO "commits" VALUES(1,1,'dbfac412a2e02777f32822db680d58833ff109f7',3,'2026-12-31 10:26:29.000000','Emit 1000',1,1,'{"[\"toy\", null]": {"config": "625336cfa841e9add16218782a74e2cc", "inputs": "463e2723a6b02e294b8d6b5054f782ec", "repeatable": true, "setup": {"compiler": []}}}',NULL,'2026-12-31 10:26:42.434445',NULL,NULL);
INSERT INTO "commits" VALUES(2,1,'1e37684409f9a40ef4e498984208b6eae328d0f2',4,'2026-12-31 10:26:42.000000','Emit 1000',2,1,'{"[\"toy\", null]": {"config": "625336cfa841e9add16218782a74e2cc", "inputs": "463e2723a6b02e294b8d6b5054f782ec", "repeatable": true, "setup": {"compiler": []}}}',NULL,'2026-12-31 10:26:43.489846',NULL,NULL);
INSERT INTO "commits" VALUES(3,1,'4567f4888e1dd4519c383331817ef44e8167ff8f',5,'2026-12-31 10:26:43.000000','Emit 1500',3,1,'{"[\"toy\", null]": {"config": "625336cfa841e9add16218782a74e2cc", "inputs": "463e2723a6b02e294b8d6b5054f782ec", "repeatable": true, "setup": {"compiler": []}}}',NULL,'2026-12-31 10:26:44.697163',NULL,NULL);
INSERT INTO "commits" VALUES(4,2,'fee9bf5d109bb3763582a77b3c3a5eb8cdac59f6',3,'2026-12-31 10:26:48.000000','Emit 1000',5,1,'{"[\"emit\", null]": {"config": "28924a2a114c8b2cca863a5acd2c233f", "inputs": "463e2723a6b02e294b8d6b5054f782ec", "repeatable": true, "setup": {}}}',NULL,'2026-12-31 10:26:49.485995',NULL,NULL);
INSERT INTO "commits" VALUES(5,3,'1067540d863daa34bd0b97782defc096ada87e0c',3,'2026-12-31 10:26:49.000000','Emit 1000',6,1,'{"[\"emit\", null]": {"config": "28924a2a114c8b2cca863a5acd2c233f", "inputs": "463e2723a6b02e294b8d6b5054f782ec", "repeatable": true, "setup": {}}}',NULL,'2026-12-31 10:26:51.797651',NULL,NULL);
INSERT INTO "commits" VALUES(6,4,'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa',-1,'2026-08-19 02:54:41.000000','',NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "commits" VALUES(7,4,'0001000100010001000100010001000100010001',1,'2026-01-01 00:01:00.000000','',NULL,0,'{}',NULL,NULL,NULL,NULL);
INSERT INTO "commits" VALUES(8,5,'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa',-1,'2026-08-19 02:54:41.000000','',NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "commits" VALUES(9,6,'0001000100010001000100010001000100010001',1,'2026-01-01 00:01:00.000000','',NULL,0,'{}',NULL,NULL,NULL,NULL);
INSERT INTO "commits" VALUES(10,6,'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa',-1,'2026-08-19 02:54:41.000000','',NULL,0,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE deliveries (
	id INTEGER NOT NULL,
	guid TEXT NOT NULL,
	event TEXT NOT NULL,
	stream TEXT,
	payload TEXT,
	outcome TEXT,
	created_at DATETIME NOT NULL,
	due_at DATETIME,
	lease_token TEXT,
	attempts INTEGER NOT NULL,
	retries INTEGER NOT NULL,
	CONSTRAINT pk_deliveries PRIMARY KEY (id),
	CONSTRAINT uq_deliveries_guid UNIQUE (guid)
);
INSERT INTO "deliveries" VALUES(1,'86c20cc3-e69b-4425-a5a2-65a1f7e55ef4','push','5000000000',NULL,'handled','2026-12-31 10:26:29.878598',NULL,NULL,1,0);
INSERT INTO "deliveries" VALUES(2,'319259ad-2a8c-4c33-b175-bdc9ba1d8ee0','push','5000000000',NULL,'handled','2026-12-31 10:26:42.636980',NULL,NULL,1,0);
INSERT INTO "deliveries" VALUES(3,'a28b0ca5-20df-4c1c-8e8c-e9303bcbde10','push','5000000000',NULL,'handled','2026-12-31 10:26:43.577999',NULL,NULL,1,0);
INSERT INTO "deliveries" VALUES(4,'38cca9fb-4751-47dd-acad-66276773f49d','pull_request','5000000000#1',NULL,'handled','2026-12-31 10:26:45.123054',NULL,NULL,1,0);
INSERT INTO "deliveries" VALUES(5,'3f25b4ac-f5d7-478a-8293-a53cd0cfdceb','issue_comment','5000000000#1',NULL,'handled','2026-12-31 10:26:47.601141',NULL,NULL,1,0);
INSERT INTO "deliveries" VALUES(6,'7b81e8a2-cc8f-4cdf-9fed-35da61a26727','issue_comment','5000000000#1',NULL,'handled','2026-12-31 10:26:47.723219',NULL,NULL,1,0);
INSERT INTO "deliveries" VALUES(7,'c48926b2-fdc0-4210-b447-7b01739bfb19','issue_comment','5000000000#1',NULL,'handled','2026-12-31 10:26:48.026582',NULL,NULL,1,0);
INSERT INTO "deliveries" VALUES(8,'2f926999-197e-46ac-9cb7-dc396c584dcb','issue_comment','5000000000#1',NULL,'handled','2026-12-31 10:26:48.162493',NULL,NULL,1,0);
INSERT INTO "deliveries" VALUES(9,'fa087ad9-30ad-4c9d-b0ec-ea58e1319bae','push','5000000018',NULL,'handled','2026-12-31 10:26:48.525400',NULL,NULL,1,0);
INSERT INTO "deliveries" VALUES(10,'5c4a3b81-16d1-413f-9bed-f733dd3a2e7d','push','5000000021',NULL,'handled','2026-12-31 10:26:49.929810',NULL,NULL,1,0);
INSERT INTO "deliveries" VALUES(11,'c4a30819-fbee-4ef5-8c95-e70484e406c9','installation','installation 5000000022',NULL,'handled','2026-12-31 10:26:51.835121',NULL,NULL,1,0);
CREATE TABLE jobs (
	id INTEGER NOT NULL,
	repository_id INTEGER NOT NULL,
	kind VARCHAR(32) NOT NULL,
	state VARCHAR(32) NOT NULL,
	pr INTEGER,
	head_sha TEXT NOT NULL,
	head_ref TEXT NOT NULL,
	base_branch TEXT NOT NULL,
	base_sha TEXT,
	base_trusted BOOLEAN NOT NULL,
	requested_by TEXT,
	options JSON NOT NULL,
	custom BOOLEAN NOT NULL,
	policy JSON,
	warnings JSON NOT NULL,
	cause VARCHAR(32),
	summary TEXT NOT NULL,
	comparison JSON,
	created_at DATETIME NOT NULL,
	started_at DATETIME,
	finished_at DATETIME,
	due_at DATETIME,
	lease_token TEXT,
	attempts INTEGER NOT NULL,
	retries INTEGER NOT NULL,
	CONSTRAINT pk_jobs PRIMARY KEY (id),
	CONSTRAINT fk_jobs_repository_id FOREIGN KEY(repository_id) REFERENCES repositories (id)
);
INSERT INTO "jobs" VALUES(1,1,'push','done',NULL,'dbfac412a2e02777f32822db680d58833ff109f7','refs/heads/main','main',NULL,1,NULL,'{"selection": {"workloads": [], "suites": [], "variants": [], "metrics": [], "training": null, "reference": null, "counter": null}, "base": null, "head_config": false}',0,NULL,'[]',NULL,'6 measurements',NULL,'2026-12-31 10:26:29.974770','2026-12-31 10:26:30.917129','2026-12-31 10:26:42.440628',NULL,NULL,1,0);
INSERT INTO "jobs" VALUES(2,1,'push','done',NULL,'1e37684409f9a40ef4e498984208b6eae328d0f2','refs/heads/main','main',NULL,1,NULL,'{"selection": {"workloads": [], "suites": [], "variants": [], "metrics": [], "training": null, "reference": null, "counter": null}, "base": null, "head_config": false}',0,NULL,'[]',NULL,'6 measurements',NULL,'2026-12-31 10:26:42.678549','2026-12-31 10:26:43.059060','2026-12-31 10:26:43.492192',NULL,NULL,1,0);
INSERT INTO "jobs" VALUES(3,1,'push','done',NULL,'4567f4888e1dd4519c383331817ef44e8167ff8f','refs/heads/main','main',NULL,1,NULL,'{"selection": {"workloads": [], "suites": [], "variants": [], "metrics": [], "training": null, "reference": null, "counter": null}, "base": null, "head_config": false}',0,NULL,'[]',NULL,'6 measurements',NULL,'2026-12-31 10:26:43.632041','2026-12-31 10:26:43.901234','2026-12-31 10:26:44.699846',NULL,NULL,1,0);
INSERT INTO "jobs" VALUES(4,1,'pull-request','done',1,'3c8778b3312951ff0eef24582c1575e082dafe68','refs/pull/1/head','main','4567f4888e1dd4519c383331817ef44e8167ff8f',1,NULL,'{"selection": {"workloads": [], "suites": [], "variants": [], "metrics": [], "training": null, "reference": null, "counter": null}, "base": null, "head_config": false}',0,'{"comment": "on-change", "forks": "on-request", "drafts": true, "labels": [], "skip_labels": [], "fail_on": ["any"]}','[]',NULL,'2 regressions','{"format": 1, "base": {"sha": "4567f4888e1dd4519c383331817ef44e8167ff8f", "label": "", "repositories": {}}, "head": {"sha": "3c8778b3312951ff0eef24582c1575e082dafe68", "label": "", "repositories": {}}, "rows": [{"workload": null, "variant": null, "subject": "compiler", "metric": "size", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "bytes", "repeats": true, "better": "lower", "noise": null, "base": 6016, "head": 6520, "verdict": "regressed", "threshold": 0.001, "threshold_learned": false, "base_cached": true, "head_cached": false, "best_of": null, "doubt": null, "headline": true}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "count", "repeats": true, "better": "lower", "noise": 0.0, "base": 1505, "head": 2005, "verdict": "regressed", "threshold": 0.001, "threshold_learned": false, "base_cached": true, "head_cached": false, "best_of": null, "doubt": null, "headline": true}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": "work", "phase_source": "functions", "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "count", "repeats": true, "better": "lower", "noise": 0.0, "base": 1501, "head": 2001, "verdict": "regressed", "threshold": 0.001, "threshold_learned": false, "base_cached": true, "head_cached": false, "best_of": null, "doubt": null, "headline": true}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": "other", "phase_source": "functions", "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "count", "repeats": true, "better": "lower", "noise": 0.0, "base": 4, "head": 4, "verdict": "unchanged", "threshold": 0.001, "threshold_learned": false, "base_cached": true, "head_cached": false, "best_of": null, "doubt": null, "headline": true}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "seconds", "repeats": false, "better": "lower", "noise": null, "base": 0.003616921, "head": 0.003678434, "verdict": "inconclusive", "threshold": null, "threshold_learned": false, "base_cached": false, "head_cached": false, "best_of": null, "doubt": null, "headline": true}], "suites": [], "workloads": [{"workload": "toy", "variant": null, "functions": [{"name": "work", "base": 1501, "head": 2001}], "output_changed": null, "paths": [{"path": ["work"], "metric": "instructions", "base": 1501, "head": 2001, "base_calls": 1, "head_calls": 1, "cause": "cost", "changed": "work", "new": [], "explains": 500, "share": 1.0, "file": null, "line": null}], "lines": [], "output_diff": null, "output_diff_is_cut": false}], "checks": [], "failures": [], "unmeasured": [], "missing_metrics": [], "notes": [["Build with `-g` to see what each changed line costs. (`toy`)", "no-debug-info"]], "standing_notes": {"Build with `-g` to see what each changed line costs. (`toy`)": "no-debug-info"}, "silenced": [], "reference": null, "profile": null}','2026-12-31 10:26:45.200546','2026-12-31 10:26:45.404484','2026-12-31 10:26:47.434453',NULL,NULL,1,0);
INSERT INTO "jobs" VALUES(5,2,'push','done',NULL,'fee9bf5d109bb3763582a77b3c3a5eb8cdac59f6','refs/heads/main','main',NULL,1,NULL,'{"selection": {"workloads": [], "suites": [], "variants": [], "metrics": [], "training": null, "reference": null, "counter": null}, "base": null, "head_config": false}',0,NULL,'[]',NULL,'2 measurements',NULL,'2026-12-31 10:26:48.570133','2026-12-31 10:26:49.068703','2026-12-31 10:26:49.495286',NULL,NULL,1,0);
INSERT INTO "jobs" VALUES(6,3,'push','done',NULL,'1067540d863daa34bd0b97782defc096ada87e0c','refs/heads/main','main',NULL,1,NULL,'{"selection": {"workloads": [], "suites": [], "variants": [], "metrics": [], "training": null, "reference": null, "counter": null}, "base": null, "head_config": false}',0,NULL,'[]',NULL,'2 measurements',NULL,'2026-12-31 10:26:50.030805','2026-12-31 10:26:51.142834','2026-12-31 10:26:51.799651',NULL,NULL,1,0);
CREATE TABLE marks (
	id INTEGER NOT NULL,
	series_id INTEGER NOT NULL,
	kind VARCHAR(32) NOT NULL,
	before_id INTEGER NOT NULL,
	after_id INTEGER NOT NULL,
	difference DOUBLE NOT NULL,
	state VARCHAR(32) NOT NULL,
	reason TEXT NOT NULL,
	marked_by TEXT NOT NULL,
	marked_at DATETIME NOT NULL,
	CONSTRAINT pk_marks PRIMARY KEY (id),
	CONSTRAINT fk_marks_series_id FOREIGN KEY(series_id) REFERENCES series (id),
	CONSTRAINT fk_marks_before_id FOREIGN KEY(before_id) REFERENCES commits (id),
	CONSTRAINT fk_marks_after_id FOREIGN KEY(after_id) REFERENCES commits (id),
	CONSTRAINT uq_marks_series_id_after_id_kind UNIQUE (series_id, after_id, kind)
);
INSERT INTO "marks" VALUES(1,3,'step',2,3,500.0,'accepted','It checks more','token tests','2026-12-31 10:26:48.311951');
INSERT INTO "marks" VALUES(2,1,'step',2,3,496.0,'accepted','It checks more','token tests','2026-12-31 10:26:48.313412');
CREATE TABLE measurements (
	series_id INTEGER NOT NULL,
	commit_id INTEGER NOT NULL,
	whole BIGINT,
	real DOUBLE,
	samples JSON, evidence JSON,
	CONSTRAINT pk_measurements PRIMARY KEY (series_id, commit_id),
	CONSTRAINT fk_measurements_commit_id FOREIGN KEY(commit_id) REFERENCES commits (id),
	CONSTRAINT fk_measurements_series_id FOREIGN KEY(series_id) REFERENCES series (id)
);
INSERT INTO "measurements" VALUES(1,1,5520,NULL,NULL,NULL);
INSERT INTO "measurements" VALUES(2,1,NULL,0.036177883,NULL,NULL);
INSERT INTO "measurements" VALUES(3,1,1005,NULL,'[1005, 1005]','{"noise": 0.0}');
INSERT INTO "measurements" VALUES(4,1,1001,NULL,'[1001, 1001]','{"noise": 0.0}');
INSERT INTO "measurements" VALUES(5,1,4,NULL,'[4, 4]','{"noise": 0.0}');
INSERT INTO "measurements" VALUES(6,1,NULL,0.001924569,'[0.003134596, 0.001924569, 0.000254782]',NULL);
INSERT INTO "measurements" VALUES(1,2,5520,NULL,NULL,NULL);
INSERT INTO "measurements" VALUES(2,2,NULL,0.025391716,NULL,NULL);
INSERT INTO "measurements" VALUES(3,2,1005,NULL,NULL,'{"noise": 0.0}');
INSERT INTO "measurements" VALUES(4,2,1001,NULL,NULL,NULL);
INSERT INTO "measurements" VALUES(5,2,4,NULL,NULL,NULL);
INSERT INTO "measurements" VALUES(6,2,NULL,0.001079731,'[0.001079731, 0.002106723, 0.000489885]',NULL);
INSERT INTO "measurements" VALUES(1,3,6016,NULL,NULL,NULL);
INSERT INTO "measurements" VALUES(2,3,NULL,0.059342775,NULL,NULL);
INSERT INTO "measurements" VALUES(3,3,1505,NULL,'[1505, 1505]','{"noise": 0.0}');
INSERT INTO "measurements" VALUES(4,3,1501,NULL,'[1501, 1501]','{"noise": 0.0}');
INSERT INTO "measurements" VALUES(5,3,4,NULL,'[4, 4]','{"noise": 0.0}');
INSERT INTO "measurements" VALUES(6,3,NULL,0.002030378,'[0.002030378, 0.003207156, 0.000258839]',NULL);
INSERT INTO "measurements" VALUES(7,4,NULL,0.011409712,NULL,NULL);
INSERT INTO "measurements" VALUES(8,4,1000,NULL,NULL,NULL);
INSERT INTO "measurements" VALUES(9,5,NULL,0.002120224,NULL,NULL);
INSERT INTO "measurements" VALUES(10,5,1000,NULL,NULL,NULL);
INSERT INTO "measurements" VALUES(11,6,1000,NULL,NULL,NULL);
INSERT INTO "measurements" VALUES(12,6,2048,NULL,NULL,NULL);
INSERT INTO "measurements" VALUES(13,6,NULL,9.392,NULL,NULL);
INSERT INTO "measurements" VALUES(14,6,NULL,0.002,NULL,NULL);
INSERT INTO "measurements" VALUES(15,6,NULL,0.0015,NULL,NULL);
INSERT INTO "measurements" VALUES(16,7,5,NULL,NULL,NULL);
INSERT INTO "measurements" VALUES(17,8,1000,NULL,NULL,NULL);
INSERT INTO "measurements" VALUES(18,8,2048,NULL,NULL,NULL);
INSERT INTO "measurements" VALUES(19,8,NULL,9.392,NULL,NULL);
INSERT INTO "measurements" VALUES(20,8,NULL,0.002,NULL,NULL);
INSERT INTO "measurements" VALUES(21,8,NULL,0.0015,NULL,NULL);
INSERT INTO "measurements" VALUES(22,9,5,NULL,NULL,NULL);
INSERT INTO "measurements" VALUES(23,10,1000,NULL,NULL,NULL);
INSERT INTO "measurements" VALUES(24,10,2048,NULL,NULL,NULL);
INSERT INTO "measurements" VALUES(25,10,NULL,9.392,NULL,NULL);
INSERT INTO "measurements" VALUES(26,10,NULL,0.002,NULL,NULL);
INSERT INTO "measurements" VALUES(27,10,NULL,0.0015,NULL,NULL);
CREATE TABLE parts (
	id INTEGER NOT NULL,
	job_id INTEGER NOT NULL,
	label TEXT,
	priority INTEGER NOT NULL,
	config TEXT NOT NULL,
	worker TEXT,
	progress JSON NOT NULL,
	log TEXT NOT NULL,
	result JSON,
	created_at DATETIME NOT NULL,
	started_at DATETIME,
	duration_s DOUBLE,
	due_at DATETIME,
	lease_token TEXT,
	attempts INTEGER NOT NULL,
	retries INTEGER NOT NULL,
	CONSTRAINT pk_parts PRIMARY KEY (id),
	CONSTRAINT fk_parts_job_id FOREIGN KEY(job_id) REFERENCES jobs (id)
);
INSERT INTO "parts" VALUES(1,1,NULL,2,'{"ignore":[],"toolchain":null,"counter":"auto","repeatable":true,"reference":null,"thresholds":{},"repositories":{},"fetch":null,"training":null,"build":{"run":"cc -nostdlib -static -O1 toy.c -o toy","env":{},"timeout":14400.0,"compiler":"toy","artifacts":[],"caches":[],"incremental":[],"best_of":null,"threshold":null},"phases":{"functions":{"work":["work"]},"discover":false,"toolchain":null,"flags":[],"env":{},"report":null,"pattern":null,"unit":"s","fold":{},"counted":null,"times":false,"granularity":null,"ns_per_count":null,"allocators":[]},"variant":[],"workload":[{"name":"toy","inputs":[],"env":{},"timeout":null,"cwd":"{out}","variants":[],"run":["{compiler}"],"stdin":null,"exit_code":[0],"setup":[],"warm":false,"edit":[],"after":[],"output":null,"sections":false,"measure":{},"program":[],"files":[],"suite":null,"metrics":["instructions","wall"],"program_metrics":["instructions","code-pages","wall","cpu","page-faults"],"thresholds":{},"best_of":null,"phases":null,"repeatable":null,"profile":false,"on_request":false,"headline":true}],"check":[],"derived":[],"report":{"silence":[]},"github":{"comment":"on-change","forks":"on-request","drafts":true,"labels":[],"skip_labels":[],"fail_on":["any"]}}','worker-1','{"step": "Timing toy", "done": 2, "total": 3}','Building dbfac41
Counting toy (head)
Confirming toy (head) with seed 2','{"revisions": [{"revision": {"sha": "dbfac412a2e02777f32822db680d58833ff109f7", "label": "", "repositories": {}}, "measurements": [{"workload": null, "variant": null, "subject": "compiler", "metric": "size", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "bytes", "repeats": true, "better": "lower", "noise": null, "samples": [5520], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": null, "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "seconds", "repeats": false, "better": "lower", "noise": null, "samples": [0.036177883], "threshold": null, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "count", "repeats": true, "better": "lower", "noise": 0.0, "samples": [1005, 1005], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": "work", "phase_source": "functions", "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "count", "repeats": true, "better": "lower", "noise": 0.0, "samples": [1001, 1001], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": "other", "phase_source": "functions", "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "count", "repeats": true, "better": "lower", "noise": 0.0, "samples": [4, 4], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "seconds", "repeats": false, "better": "lower", "noise": null, "samples": [0.003134596, 0.001924569, 0.000254782], "threshold": null, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}], "details": [{"workload": "toy", "variant": null, "functions": {}, "matched": {"work": ["work"]}, "unmatched": {}, "discovered": {}, "output_digest": null, "config_digest": "625336cfa841e9add16218782a74e2cc", "inputs_digest": "463e2723a6b02e294b8d6b5054f782ec", "repeatable": true, "setup": {"compiler": []}, "profile": false, "headline": true, "explanation": null}], "checks": [], "failures": [], "unmeasured": [], "notes": [], "silenced": [], "reference": null, "testbed": {"id": "e0ac8bcde38c", "former_id": "e4a506a21d1b", "facts": {"architecture": "x86_64", "cpu": "A Processor", "cpu features": "309fdb8b448082d8", "libc": "glibc 2.36 88070ddfe757b6cf", "counter": "1917a359d060ca0e", "cc": "75e997ec62297a64", "gcc": "75e997ec62297a64", "as": "41fe4f5a03389ea5", "ld": "f6d71a1bcd457645"}}}]}','2026-12-31 10:26:30.863141','2026-12-31 10:26:30.917129',1.15048684270000194378e+01,NULL,NULL,1,0);
INSERT INTO "parts" VALUES(2,2,NULL,2,'{"ignore":[],"toolchain":null,"counter":"auto","repeatable":true,"reference":null,"thresholds":{},"repositories":{},"fetch":null,"training":null,"build":{"run":"cc -nostdlib -static -O1 toy.c -o toy","env":{},"timeout":14400.0,"compiler":"toy","artifacts":[],"caches":[],"incremental":[],"best_of":null,"threshold":null},"phases":{"functions":{"work":["work"]},"discover":false,"toolchain":null,"flags":[],"env":{},"report":null,"pattern":null,"unit":"s","fold":{},"counted":null,"times":false,"granularity":null,"ns_per_count":null,"allocators":[]},"variant":[],"workload":[{"name":"toy","inputs":[],"env":{},"timeout":null,"cwd":"{out}","variants":[],"run":["{compiler}"],"stdin":null,"exit_code":[0],"setup":[],"warm":false,"edit":[],"after":[],"output":null,"sections":false,"measure":{},"program":[],"files":[],"suite":null,"metrics":["instructions","wall"],"program_metrics":["instructions","code-pages","wall","cpu","page-faults"],"thresholds":{},"best_of":null,"phases":null,"repeatable":null,"profile":false,"on_request":false,"headline":true}],"check":[],"derived":[],"report":{"silence":[]},"github":{"comment":"on-change","forks":"on-request","drafts":true,"labels":[],"skip_labels":[],"fail_on":["any"]}}','worker-1','{}','Building 1e37684
Counting toy (head)','{"revisions": [{"revision": {"sha": "1e37684409f9a40ef4e498984208b6eae328d0f2", "label": "", "repositories": {}}, "measurements": [{"workload": null, "variant": null, "subject": "compiler", "metric": "size", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "bytes", "repeats": true, "better": "lower", "noise": null, "samples": [5520], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": null, "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "seconds", "repeats": false, "better": "lower", "noise": null, "samples": [0.025391716], "threshold": null, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "count", "repeats": true, "better": "lower", "noise": 0.0, "samples": [1005], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": "work", "phase_source": "functions", "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "count", "repeats": true, "better": "lower", "noise": null, "samples": [1001], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": "other", "phase_source": "functions", "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "count", "repeats": true, "better": "lower", "noise": null, "samples": [4], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "seconds", "repeats": false, "better": "lower", "noise": null, "samples": [0.001079731, 0.002106723, 0.000489885], "threshold": null, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}], "details": [{"workload": "toy", "variant": null, "functions": {}, "matched": {"work": ["work"]}, "unmatched": {}, "discovered": {}, "output_digest": null, "config_digest": "625336cfa841e9add16218782a74e2cc", "inputs_digest": "463e2723a6b02e294b8d6b5054f782ec", "repeatable": true, "setup": {"compiler": []}, "profile": false, "headline": true, "explanation": null}], "checks": [], "failures": [], "unmeasured": [], "notes": [], "silenced": [], "reference": null, "testbed": {"id": "e0ac8bcde38c", "former_id": "e4a506a21d1b", "facts": {"architecture": "x86_64", "cpu": "A Processor", "cpu features": "309fdb8b448082d8", "libc": "glibc 2.36 88070ddfe757b6cf", "counter": "1917a359d060ca0e", "cc": "75e997ec62297a64", "gcc": "75e997ec62297a64", "as": "41fe4f5a03389ea5", "ld": "f6d71a1bcd457645"}}}]}','2026-12-31 10:26:43.016485','2026-12-31 10:26:43.059060',4.29304965000028460053e-01,NULL,NULL,1,0);
INSERT INTO "parts" VALUES(3,3,NULL,2,'{"ignore":[],"toolchain":null,"counter":"auto","repeatable":true,"reference":null,"thresholds":{},"repositories":{},"fetch":null,"training":null,"build":{"run":"cc -nostdlib -static -O1 toy.c -o toy","env":{},"timeout":14400.0,"compiler":"toy","artifacts":[],"caches":[],"incremental":[],"best_of":null,"threshold":null},"phases":{"functions":{"work":["work"]},"discover":false,"toolchain":null,"flags":[],"env":{},"report":null,"pattern":null,"unit":"s","fold":{},"counted":null,"times":false,"granularity":null,"ns_per_count":null,"allocators":[]},"variant":[],"workload":[{"name":"toy","inputs":[],"env":{},"timeout":null,"cwd":"{out}","variants":[],"run":["{compiler}"],"stdin":null,"exit_code":[0],"setup":[],"warm":false,"edit":[],"after":[],"output":null,"sections":false,"measure":{},"program":[],"files":[],"suite":null,"metrics":["instructions","wall"],"program_metrics":["instructions","code-pages","wall","cpu","page-faults"],"thresholds":{},"best_of":null,"phases":null,"repeatable":null,"profile":false,"on_request":false,"headline":true}],"check":[],"derived":[],"report":{"silence":[]},"github":{"comment":"on-change","forks":"on-request","drafts":true,"labels":[],"skip_labels":[],"fail_on":["any"]}}','worker-1','{}','Building 4567f48
Counting toy (head)
Confirming toy (head) with seed 2','{"revisions": [{"revision": {"sha": "4567f4888e1dd4519c383331817ef44e8167ff8f", "label": "", "repositories": {}}, "measurements": [{"workload": null, "variant": null, "subject": "compiler", "metric": "size", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "bytes", "repeats": true, "better": "lower", "noise": null, "samples": [6016], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": null, "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "seconds", "repeats": false, "better": "lower", "noise": null, "samples": [0.059342775], "threshold": null, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "count", "repeats": true, "better": "lower", "noise": 0.0, "samples": [1505, 1505], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": "work", "phase_source": "functions", "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "count", "repeats": true, "better": "lower", "noise": 0.0, "samples": [1501, 1501], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": "other", "phase_source": "functions", "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "count", "repeats": true, "better": "lower", "noise": 0.0, "samples": [4, 4], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "seconds", "repeats": false, "better": "lower", "noise": null, "samples": [0.002030378, 0.003207156, 0.000258839], "threshold": null, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}], "details": [{"workload": "toy", "variant": null, "functions": {}, "matched": {"work": ["work"]}, "unmatched": {}, "discovered": {}, "output_digest": null, "config_digest": "625336cfa841e9add16218782a74e2cc", "inputs_digest": "463e2723a6b02e294b8d6b5054f782ec", "repeatable": true, "setup": {"compiler": []}, "profile": false, "headline": true, "explanation": null}], "checks": [], "failures": [], "unmeasured": [], "notes": [], "silenced": [], "reference": null, "testbed": {"id": "e0ac8bcde38c", "former_id": "e4a506a21d1b", "facts": {"architecture": "x86_64", "cpu": "A Processor", "cpu features": "309fdb8b448082d8", "libc": "glibc 2.36 88070ddfe757b6cf", "counter": "1917a359d060ca0e", "cc": "75e997ec62297a64", "gcc": "75e997ec62297a64", "as": "41fe4f5a03389ea5", "ld": "f6d71a1bcd457645"}}}]}','2026-12-31 10:26:43.878144','2026-12-31 10:26:43.901234',7.79510619999996379192e-01,NULL,NULL,1,0);
INSERT INTO "parts" VALUES(4,4,NULL,1,'{"ignore":[],"toolchain":null,"counter":"auto","repeatable":true,"reference":null,"thresholds":{},"repositories":{},"fetch":null,"training":null,"build":{"run":"cc -nostdlib -static -O1 toy.c -o toy","env":{},"timeout":14400.0,"compiler":"toy","artifacts":[],"caches":[],"incremental":[],"best_of":null,"threshold":null},"phases":{"functions":{"work":["work"]},"discover":false,"toolchain":null,"flags":[],"env":{},"report":null,"pattern":null,"unit":"s","fold":{},"counted":null,"times":false,"granularity":null,"ns_per_count":null,"allocators":[]},"variant":[],"workload":[{"name":"toy","inputs":[],"env":{},"timeout":null,"cwd":"{out}","variants":[],"run":["{compiler}"],"stdin":null,"exit_code":[0],"setup":[],"warm":false,"edit":[],"after":[],"output":null,"sections":false,"measure":{},"program":[],"files":[],"suite":null,"metrics":["instructions","wall"],"program_metrics":["instructions","code-pages","wall","cpu","page-faults"],"thresholds":{},"best_of":null,"phases":null,"repeatable":null,"profile":false,"on_request":false,"headline":true}],"check":[],"derived":[],"report":{"silence":[]},"github":{"comment":"on-change","forks":"on-request","drafts":true,"labels":[],"skip_labels":[],"fail_on":["any"]}}','worker-1','{"step": "Explaining toy", "done": 8, "total": 9}','The build of 4567f48 comes from the cache
Building 3c8778b
Counting toy (head)
Confirming toy (base) with seed 2
Confirming toy (head) with seed 2','{"revisions": [{"revision": {"sha": "4567f4888e1dd4519c383331817ef44e8167ff8f", "label": "", "repositories": {}}, "measurements": [{"workload": null, "variant": null, "subject": "compiler", "metric": "size", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "bytes", "repeats": true, "better": "lower", "noise": null, "samples": [6016], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": true, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": null, "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "seconds", "repeats": false, "better": "lower", "noise": null, "samples": [0.059342775], "threshold": null, "threshold_learned": false, "runs": [], "cached": true, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "count", "repeats": true, "better": "lower", "noise": 0.0, "samples": [1505, 1505], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": true, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": "work", "phase_source": "functions", "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "count", "repeats": true, "better": "lower", "noise": 0.0, "samples": [1501, 1501], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": true, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": "other", "phase_source": "functions", "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "count", "repeats": true, "better": "lower", "noise": 0.0, "samples": [4, 4], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": true, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "seconds", "repeats": false, "better": "lower", "noise": null, "samples": [0.009292483, 0.003616921, 0.00094595], "threshold": null, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}], "details": [{"workload": "toy", "variant": null, "functions": {}, "matched": {"work": ["work"]}, "unmatched": {}, "discovered": {}, "output_digest": null, "config_digest": null, "inputs_digest": null, "repeatable": true, "setup": {"compiler": []}, "profile": false, "headline": true, "explanation": null}], "checks": [], "failures": [], "unmeasured": [], "notes": [["Build with `-g` to see what each changed line costs. (`toy`)", "no-debug-info"]], "silenced": [], "reference": null, "testbed": {"id": "e0ac8bcde38c", "former_id": "e4a506a21d1b", "facts": {"architecture": "x86_64", "cpu": "A Processor", "cpu features": "309fdb8b448082d8", "libc": "glibc 2.36 88070ddfe757b6cf", "counter": "1917a359d060ca0e", "cc": "75e997ec62297a64", "gcc": "75e997ec62297a64", "as": "41fe4f5a03389ea5", "ld": "f6d71a1bcd457645"}}}, {"revision": {"sha": "3c8778b3312951ff0eef24582c1575e082dafe68", "label": "", "repositories": {}}, "measurements": [{"workload": null, "variant": null, "subject": "compiler", "metric": "size", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "bytes", "repeats": true, "better": "lower", "noise": null, "samples": [6520], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": null, "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "seconds", "repeats": false, "better": "lower", "noise": null, "samples": [0.040339642], "threshold": null, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "count", "repeats": true, "better": "lower", "noise": 0.0, "samples": [2005, 2005], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": "work", "phase_source": "functions", "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "count", "repeats": true, "better": "lower", "noise": 0.0, "samples": [2001, 2001], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": "other", "phase_source": "functions", "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "count", "repeats": true, "better": "lower", "noise": 0.0, "samples": [4, 4], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "seconds", "repeats": false, "better": "lower", "noise": null, "samples": [0.004938786, 0.000240161, 0.003678434], "threshold": null, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}], "details": [{"workload": "toy", "variant": null, "functions": {}, "matched": {"work": ["work"]}, "unmatched": {}, "discovered": {}, "output_digest": null, "config_digest": null, "inputs_digest": null, "repeatable": true, "setup": {"compiler": []}, "profile": false, "headline": true, "explanation": {"against": "4567f4888e1dd4519c383331817ef44e8167ff8f", "paths": [{"path": ["work"], "metric": "instructions", "base": 1501, "head": 2001, "base_calls": 1, "head_calls": 1, "cause": "cost", "changed": "work", "new": [], "explains": 500, "share": 1.0, "file": null, "line": null}], "lines": [], "output_diff": null, "output_diff_is_cut": false}}], "checks": [], "failures": [], "unmeasured": [], "notes": [["Build with `-g` to see what each changed line costs. (`toy`)", "no-debug-info"]], "silenced": [], "reference": null, "testbed": {"id": "e0ac8bcde38c", "former_id": "e4a506a21d1b", "facts": {"architecture": "x86_64", "cpu": "A Processor", "cpu features": "309fdb8b448082d8", "libc": "glibc 2.36 88070ddfe757b6cf", "counter": "1917a359d060ca0e", "cc": "75e997ec62297a64", "gcc": "75e997ec62297a64", "as": "41fe4f5a03389ea5", "ld": "f6d71a1bcd457645"}}}]}','2026-12-31 10:26:45.378392','2026-12-31 10:26:45.404484',2.0185297850000551989e+00,NULL,NULL,1,0);
INSERT INTO "parts" VALUES(5,5,NULL,2,'{"ignore":["docs/**"],"toolchain":null,"counter":"auto","repeatable":true,"reference":null,"thresholds":{},"repositories":{},"fetch":null,"training":null,"build":{"run":"sh build.sh","env":{},"timeout":14400.0,"compiler":null,"artifacts":[],"caches":[],"incremental":[],"best_of":null,"threshold":null},"phases":{"functions":{},"discover":true,"toolchain":null,"flags":[],"env":{},"report":null,"pattern":null,"unit":"s","fold":{},"counted":null,"times":false,"granularity":null,"ns_per_count":null,"allocators":[]},"variant":[],"workload":[{"name":"emit","inputs":[],"env":{},"timeout":null,"cwd":"{out}","variants":[],"run":["sh {src}/compiler.sh {out}/a.out"],"stdin":null,"exit_code":[0],"setup":[],"warm":false,"edit":[],"after":[],"output":"{out}/a.out","sections":false,"measure":{},"program":[],"files":[],"suite":null,"metrics":["size"],"program_metrics":["instructions","code-pages","wall","cpu","page-faults"],"thresholds":{},"best_of":null,"phases":null,"repeatable":null,"profile":false,"on_request":false,"headline":true}],"check":[],"derived":[],"report":{"silence":[]},"github":{"comment":"on-change","forks":"on-request","drafts":true,"labels":[],"skip_labels":[],"fail_on":[]}}','worker-1','{}','Building fee9bf5','{"revisions": [{"revision": {"sha": "fee9bf5d109bb3763582a77b3c3a5eb8cdac59f6", "label": "", "repositories": {}}, "measurements": [{"workload": null, "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "seconds", "repeats": false, "better": "lower", "noise": null, "samples": [0.011409712], "threshold": null, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": "emit", "variant": null, "subject": "output", "metric": "size", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "bytes", "repeats": true, "better": "lower", "noise": null, "samples": [1000], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}], "details": [{"workload": "emit", "variant": null, "functions": {}, "matched": {}, "unmatched": {}, "discovered": {}, "output_digest": "541b3e9daa09b20bf85fa273e5cbd3e80185aa4ec298e765db87742b70138a53", "config_digest": "28924a2a114c8b2cca863a5acd2c233f", "inputs_digest": "463e2723a6b02e294b8d6b5054f782ec", "repeatable": true, "setup": {}, "profile": false, "headline": true, "explanation": null}], "checks": [], "failures": [], "unmeasured": [], "notes": [], "silenced": [], "reference": null, "testbed": {"id": "e0ac8bcde38c", "former_id": "e4a506a21d1b", "facts": {"architecture": "x86_64", "cpu": "A Processor", "cpu features": "309fdb8b448082d8", "libc": "glibc 2.36 88070ddfe757b6cf", "counter": "1917a359d060ca0e", "cc": "75e997ec62297a64", "gcc": "75e997ec62297a64", "as": "41fe4f5a03389ea5", "ld": "f6d71a1bcd457645"}}}]}','2026-12-31 10:26:49.023134','2026-12-31 10:26:49.068703',4.04533615999980611377e-01,NULL,NULL,1,0);
INSERT INTO "parts" VALUES(6,6,NULL,2,'{"ignore":["docs/**"],"toolchain":null,"counter":"auto","repeatable":true,"reference":null,"thresholds":{},"repositories":{},"fetch":null,"training":null,"build":{"run":"sh build.sh","env":{},"timeout":14400.0,"compiler":null,"artifacts":[],"caches":[],"incremental":[],"best_of":null,"threshold":null},"phases":{"functions":{},"discover":true,"toolchain":null,"flags":[],"env":{},"report":null,"pattern":null,"unit":"s","fold":{},"counted":null,"times":false,"granularity":null,"ns_per_count":null,"allocators":[]},"variant":[],"workload":[{"name":"emit","inputs":[],"env":{},"timeout":null,"cwd":"{out}","variants":[],"run":["sh {src}/compiler.sh {out}/a.out"],"stdin":null,"exit_code":[0],"setup":[],"warm":false,"edit":[],"after":[],"output":"{out}/a.out","sections":false,"measure":{},"program":[],"files":[],"suite":null,"metrics":["size"],"program_metrics":["instructions","code-pages","wall","cpu","page-faults"],"thresholds":{},"best_of":null,"phases":null,"repeatable":null,"profile":false,"on_request":false,"headline":true}],"check":[],"derived":[],"report":{"silence":[]},"github":{"comment":"on-change","forks":"on-request","drafts":true,"labels":[],"skip_labels":[],"fail_on":[]}}','worker-1','{}','Building 1067540','{"revisions": [{"revision": {"sha": "1067540d863daa34bd0b97782defc096ada87e0c", "label": "", "repositories": {}}, "measurements": [{"workload": null, "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "seconds", "repeats": false, "better": "lower", "noise": null, "samples": [0.002120224], "threshold": null, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}, {"workload": "emit", "variant": null, "subject": "output", "metric": "size", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "bytes", "repeats": true, "better": "lower", "noise": null, "samples": [1000], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median", "chances": [], "foreign": false, "unmatched": [], "large_blocks": {}}], "details": [{"workload": "emit", "variant": null, "functions": {}, "matched": {}, "unmatched": {}, "discovered": {}, "output_digest": "541b3e9daa09b20bf85fa273e5cbd3e80185aa4ec298e765db87742b70138a53", "config_digest": "28924a2a114c8b2cca863a5acd2c233f", "inputs_digest": "463e2723a6b02e294b8d6b5054f782ec", "repeatable": true, "setup": {}, "profile": false, "headline": true, "explanation": null}], "checks": [], "failures": [], "unmeasured": [], "notes": [], "silenced": [], "reference": null, "testbed": {"id": "e0ac8bcde38c", "former_id": "e4a506a21d1b", "facts": {"architecture": "x86_64", "cpu": "A Processor", "cpu features": "309fdb8b448082d8", "libc": "glibc 2.36 88070ddfe757b6cf", "counter": "1917a359d060ca0e", "cc": "75e997ec62297a64", "gcc": "75e997ec62297a64", "as": "41fe4f5a03389ea5", "ld": "f6d71a1bcd457645"}}}]}','2026-12-31 10:26:51.021855','2026-12-31 10:26:51.142834',6.95283235000033528194e-01,NULL,NULL,1,0);
CREATE TABLE posts (
	id INTEGER NOT NULL,
	repository_id INTEGER NOT NULL,
	kind VARCHAR(32) NOT NULL,
	"key" TEXT NOT NULL,
	content JSON NOT NULL,
	version INTEGER NOT NULL,
	sent JSON NOT NULL,
	error TEXT,
	created_at DATETIME NOT NULL,
	due_at DATETIME,
	lease_token TEXT,
	attempts INTEGER NOT NULL,
	retries INTEGER NOT NULL, doubted_at DATETIME, recheck_at DATETIME,
	CONSTRAINT pk_posts PRIMARY KEY (id),
	CONSTRAINT fk_posts_repository_id FOREIGN KEY(repository_id) REFERENCES repositories (id),
	CONSTRAINT uq_posts_repository_id_kind_key UNIQUE (repository_id, kind, "key")
);
INSERT INTO "posts" VALUES(1,1,'blame','4567f4888e1dd4519c383331817ef44e8167ff8f','{"sha": "4567f4888e1dd4519c383331817ef44e8167ff8f", "before": "1e37684409f9a40ef4e498984208b6eae328d0f2", "skipped": 0}',0,'{}',NULL,'2026-12-31 10:26:44.774987',NULL,NULL,1,0,NULL,NULL);
INSERT INTO "posts" VALUES(2,1,'issue','4567f4888e1dd4519c383331817ef44e8167ff8f','{"sha": "4567f4888e1dd4519c383331817ef44e8167ff8f", "before": "1e37684409f9a40ef4e498984208b6eae328d0f2"}',0,'{}',NULL,'2026-12-31 10:26:44.835512',NULL,NULL,1,0,NULL,NULL);
INSERT INTO "posts" VALUES(3,1,'webhook','4567f4888e1dd4519c383331817ef44e8167ff8f','{"sha": "4567f4888e1dd4519c383331817ef44e8167ff8f", "before": "1e37684409f9a40ef4e498984208b6eae328d0f2"}',0,'{"tried": true}',NULL,'2026-12-31 10:26:44.844236',NULL,NULL,1,0,NULL,NULL);
INSERT INTO "posts" VALUES(4,1,'check','3c8778b3312951ff0eef24582c1575e082dafe68','{"sha": "3c8778b3312951ff0eef24582c1575e082dafe68", "custom": false}',3,'{"id": 5000000007, "job": "4", "completed": true, "digest": "63f99e0e98fbc5c65333cf1a026396d1fabcb72a0ec1da453e50575aa03b6cf8"}',NULL,'2026-12-31 10:26:45.379116',NULL,NULL,1,0,NULL,NULL);
INSERT INTO "posts" VALUES(5,1,'report','1','{"pr": 1}',1,'{"id": 5000000008}',NULL,'2026-12-31 10:26:47.444694',NULL,NULL,1,0,NULL,NULL);
INSERT INTO "posts" VALUES(6,1,'reaction','7dac3fc21e9dd0201b47','{"comment_id": 5000000010, "emoji": "+1"}',0,'{}',NULL,'2026-12-31 10:26:47.814191',NULL,NULL,1,0,NULL,NULL);
INSERT INTO "posts" VALUES(7,1,'reaction','669dc393b79d05ce1bce','{"comment_id": 5000000013, "emoji": "+1"}',0,'{}',NULL,'2026-12-31 10:26:48.092172',NULL,NULL,1,0,NULL,NULL);
INSERT INTO "posts" VALUES(8,1,'reply','669dc393b79d05ce1bce','{"pr": 1, "body": "- 3c8778b, job 4, done: 2 regressions\n"}',0,'{}',NULL,'2026-12-31 10:26:48.093687',NULL,NULL,1,0,NULL,NULL);
CREATE TABLE profiles (
	part_id INTEGER NOT NULL,
	revision INTEGER NOT NULL,
	number INTEGER NOT NULL,
	calls JSON NOT NULL,
	CONSTRAINT pk_profiles PRIMARY KEY (part_id, revision, number),
	CONSTRAINT fk_profiles_part_id FOREIGN KEY(part_id) REFERENCES parts (id)
);
INSERT INTO "profiles" VALUES(1,0,0,'{"names": ["work", "_start"], "callers": [null, null], "costs": {"instructions": [1001, 4]}, "complete": true, "calls": [], "exact": {}}');
INSERT INTO "profiles" VALUES(2,0,0,'{"names": ["work", "_start"], "callers": [null, null], "costs": {"instructions": [1001, 4]}, "complete": true, "calls": [], "exact": {}}');
INSERT INTO "profiles" VALUES(3,0,0,'{"names": ["work", "_start"], "callers": [null, null], "costs": {"instructions": [1501, 4]}, "complete": true, "calls": [], "exact": {}}');
INSERT INTO "profiles" VALUES(4,0,0,'{"names": ["(outside any function)", "_start", "work"], "callers": [null, null, 1], "costs": {"instructions": [0, 4, 1501]}, "complete": true, "calls": [0, 1, 1], "exact": {"work": 1501, "_start": 4}}');
INSERT INTO "profiles" VALUES(4,1,0,'{"names": ["(outside any function)", "_start", "work"], "callers": [null, null, 1], "costs": {"instructions": [0, 4, 2001]}, "complete": true, "calls": [0, 1, 1], "exact": {"work": 2001, "_start": 4}}');
CREATE TABLE pull_requests (
	id INTEGER NOT NULL,
	repository_id INTEGER NOT NULL,
	number INTEGER NOT NULL,
	title TEXT NOT NULL,
	author TEXT NOT NULL,
	is_open BOOLEAN NOT NULL,
	is_fork BOOLEAN NOT NULL,
	draft BOOLEAN NOT NULL,
	labels JSON NOT NULL,
	base_branch TEXT NOT NULL,
	head_branch TEXT NOT NULL,
	head_sha TEXT NOT NULL,
	head_since DATETIME,
	updated_at DATETIME,
	acceptance JSON,
	CONSTRAINT pk_pull_requests PRIMARY KEY (id),
	CONSTRAINT fk_pull_requests_repository_id FOREIGN KEY(repository_id) REFERENCES repositories (id),
	CONSTRAINT uq_pull_requests_repository_id_number UNIQUE (repository_id, number)
);
INSERT INTO "pull_requests" VALUES(1,1,1,'A change','maintainer',1,0,0,'[]','main','change-1','3c8778b3312951ff0eef24582c1575e082dafe68',NULL,'2026-12-31 10:26:49.000000','{"by": "maintainer", "reason": "the new pass is worth it", "rows": [{"workload": null, "variant": null, "subject": "compiler", "metric": "size", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "bytes", "repeats": true, "better": "lower", "noise": null, "base": 6016, "head": 6520, "verdict": "regressed", "threshold": 0.001, "threshold_learned": false, "base_cached": true, "head_cached": false, "best_of": null, "doubt": null, "headline": true}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "e0ac8bcde38c", "unit": "count", "repeats": true, "better": "lower", "noise": 0.0, "base": 1505, "head": 2005, "verdict": "regressed", "threshold": 0.001, "threshold_learned": false, "base_cached": true, "head_cached": false, "best_of": null, "doubt": null, "headline": true}]}');
CREATE TABLE ranges (
	id INTEGER NOT NULL,
	repository_id INTEGER NOT NULL,
	first TEXT NOT NULL,
	last TEXT NOT NULL,
	step INTEGER,
	requested_by TEXT NOT NULL,
	waiting_pr INTEGER,
	first_position INTEGER,
	last_position INTEGER,
	jobs_started INTEGER,
	error TEXT,
	created_at DATETIME NOT NULL,
	due_at DATETIME,
	lease_token TEXT,
	attempts INTEGER NOT NULL,
	retries INTEGER NOT NULL,
	CONSTRAINT pk_ranges PRIMARY KEY (id),
	CONSTRAINT fk_ranges_repository_id FOREIGN KEY(repository_id) REFERENCES repositories (id)
);
CREATE TABLE repositories (
	id INTEGER NOT NULL,
	github_id BIGINT,
	full_name TEXT NOT NULL,
	admitted_as TEXT NOT NULL,
	private BOOLEAN NOT NULL,
	clone_url TEXT NOT NULL,
	default_branch TEXT NOT NULL,
	installation_id BIGINT,
	active BOOLEAN NOT NULL,
	created_at DATETIME NOT NULL,
	named_at DATETIME NOT NULL,
	last_served_at DATETIME, history_changes INTEGER DEFAULT '0' NOT NULL,
	CONSTRAINT pk_repositories PRIMARY KEY (id),
	CONSTRAINT uq_repositories_github_id UNIQUE (github_id)
);
INSERT INTO "repositories" VALUES(1,5000000000,'acme/toy','acme/toy',0,'https://github.invalid/git/5000000000','main',5000000001,1,'2026-12-31 10:26:29.877231','2026-12-31 10:26:29.877238','2026-12-31 10:26:45.404484',0);
INSERT INTO "repositories" VALUES(2,5000000018,'acme/secret','acme/secret',1,'https://github.invalid/git/5000000018','main',5000000019,1,'2026-12-31 10:26:48.524934','2026-12-31 10:26:48.524942','2026-12-31 10:26:49.068703',0);
INSERT INTO "repositories" VALUES(3,5000000021,'acme/uninstalled','acme/uninstalled',0,'https://github.invalid/git/5000000021','main',5000000022,0,'2026-12-31 10:26:49.929086','2026-12-31 10:26:49.929094','2026-12-31 10:26:51.142834',0);
INSERT INTO "repositories" VALUES(4,NULL,'acme/imported','acme/imported',0,'','main',NULL,1,'2026-12-31 10:26:53.396385','2026-12-31 10:26:53.396393',NULL,0);
INSERT INTO "repositories" VALUES(5,NULL,'acme/imported-in-private','acme/imported-in-private',1,'','main',NULL,1,'2026-12-31 10:26:55.083949','2026-12-31 10:26:55.083956',NULL,0);
INSERT INTO "repositories" VALUES(6,NULL,'acme/uploaded','acme/uploaded',0,'','main',NULL,1,'2026-12-31 10:26:55.288715','2026-12-31 10:26:55.288724',NULL,0);
CREATE TABLE series (
	id INTEGER NOT NULL,
	repository_id INTEGER NOT NULL,
	digest TEXT NOT NULL,
	workload TEXT,
	variant TEXT,
	subject VARCHAR(32) NOT NULL,
	metric TEXT NOT NULL,
	phase TEXT,
	testbed TEXT NOT NULL,
	phase_source TEXT,
	suite TEXT,
	unit TEXT NOT NULL,
	threshold DOUBLE, derived_from TEXT, repeats BOOLEAN DEFAULT 0 NOT NULL, better TEXT DEFAULT 'lower' NOT NULL, noise DOUBLE,
	CONSTRAINT pk_series PRIMARY KEY (id),
	CONSTRAINT fk_series_repository_id FOREIGN KEY(repository_id) REFERENCES repositories (id),
	CONSTRAINT uq_series_repository_id_digest UNIQUE (repository_id, digest)
);
INSERT INTO "series" VALUES(1,1,'64e94ef019b8adeef1f4c7dfef829e44',NULL,NULL,'compiler','size',NULL,'e0ac8bcde38c',NULL,NULL,'bytes',0.001,NULL,1,'lower',NULL);
INSERT INTO "series" VALUES(2,1,'b56b033e902364bfba700c40c7c0fce3',NULL,NULL,'compiler','wall',NULL,'e0ac8bcde38c',NULL,NULL,'seconds',NULL,NULL,0,'lower',NULL);
INSERT INTO "series" VALUES(3,1,'a9af8432b954ed2b99a2f18e232b2b97','toy',NULL,'compiler','instructions',NULL,'e0ac8bcde38c',NULL,NULL,'count',0.001,NULL,1,'lower',0.0);
INSERT INTO "series" VALUES(4,1,'98e329aef482be01ff03ef7c0a48da9d','toy',NULL,'compiler','instructions','work','e0ac8bcde38c','functions',NULL,'count',0.001,NULL,1,'lower',0.0);
INSERT INTO "series" VALUES(5,1,'e610337e0ce4fef1addee16a77f1a190','toy',NULL,'compiler','instructions','other','e0ac8bcde38c','functions',NULL,'count',0.001,NULL,1,'lower',0.0);
INSERT INTO "series" VALUES(6,1,'05501bd221006cc71ec6efb2fadbd05c','toy',NULL,'compiler','wall',NULL,'e0ac8bcde38c',NULL,NULL,'seconds',NULL,NULL,0,'lower',NULL);
INSERT INTO "series" VALUES(7,2,'b56b033e902364bfba700c40c7c0fce3',NULL,NULL,'compiler','wall',NULL,'e0ac8bcde38c',NULL,NULL,'seconds',NULL,NULL,0,'lower',NULL);
INSERT INTO "series" VALUES(8,2,'4976a11eceac9e6232211cb4d8359ecb','emit',NULL,'output','size',NULL,'e0ac8bcde38c',NULL,NULL,'bytes',0.001,NULL,1,'lower',NULL);
INSERT INTO "series" VALUES(9,3,'b56b033e902364bfba700c40c7c0fce3',NULL,NULL,'compiler','wall',NULL,'e0ac8bcde38c',NULL,NULL,'seconds',NULL,NULL,0,'lower',NULL);
INSERT INTO "series" VALUES(10,3,'4976a11eceac9e6232211cb4d8359ecb','emit',NULL,'output','size',NULL,'e0ac8bcde38c',NULL,NULL,'bytes',0.001,NULL,1,'lower',NULL);
INSERT INTO "series" VALUES(11,4,'5eb3ffd54ccbeb9b062b8f0bf8ef083a','compile_hello',NULL,'compiler','instructions',NULL,'dmd',NULL,NULL,'count',0.001,NULL,1,'lower',NULL);
INSERT INTO "series" VALUES(12,4,'183cd6de44607a465c8be2325f432bd5','compile_hello_debug',NULL,'compiler','peak-rss',NULL,'dmd',NULL,NULL,'bytes',0.02,NULL,0,'lower',NULL);
INSERT INTO "series" VALUES(13,4,'b46ef911b526b1a471f08ea413eb1724','dmd_self_build',NULL,'compiler','wall',NULL,'dmd',NULL,NULL,'seconds',NULL,NULL,0,'lower',NULL);
INSERT INTO "series" VALUES(14,4,'888f8198e65c83080796d3f03ad50804','compile_hello_debug',NULL,'compiler','wall',NULL,'dmd',NULL,NULL,'seconds',NULL,NULL,0,'lower',NULL);
INSERT INTO "series" VALUES(15,4,'d04117e7ef7b5e777303a825a94e78c0','compile_hello_debug',NULL,'compiler','wall','parse','dmd','timers',NULL,'seconds',NULL,NULL,0,'lower',NULL);
INSERT INTO "series" VALUES(16,4,'1a05ed55f5b2e76c0bd9b5071429b8bd','compile',NULL,'compiler','instructions',NULL,'t',NULL,NULL,'count',0.001,NULL,1,'lower',NULL);
INSERT INTO "series" VALUES(17,5,'5eb3ffd54ccbeb9b062b8f0bf8ef083a','compile_hello',NULL,'compiler','instructions',NULL,'dmd',NULL,NULL,'count',0.001,NULL,1,'lower',NULL);
INSERT INTO "series" VALUES(18,5,'183cd6de44607a465c8be2325f432bd5','compile_hello_debug',NULL,'compiler','peak-rss',NULL,'dmd',NULL,NULL,'bytes',0.02,NULL,0,'lower',NULL);
INSERT INTO "series" VALUES(19,5,'b46ef911b526b1a471f08ea413eb1724','dmd_self_build',NULL,'compiler','wall',NULL,'dmd',NULL,NULL,'seconds',NULL,NULL,0,'lower',NULL);
INSERT INTO "series" VALUES(20,5,'888f8198e65c83080796d3f03ad50804','compile_hello_debug',NULL,'compiler','wall',NULL,'dmd',NULL,NULL,'seconds',NULL,NULL,0,'lower',NULL);
INSERT INTO "series" VALUES(21,5,'d04117e7ef7b5e777303a825a94e78c0','compile_hello_debug',NULL,'compiler','wall','parse','dmd','timers',NULL,'seconds',NULL,NULL,0,'lower',NULL);
INSERT INTO "series" VALUES(22,6,'1a05ed55f5b2e76c0bd9b5071429b8bd','compile',NULL,'compiler','instructions',NULL,'t',NULL,NULL,'count',0.001,NULL,1,'lower',NULL);
INSERT INTO "series" VALUES(23,6,'5eb3ffd54ccbeb9b062b8f0bf8ef083a','compile_hello',NULL,'compiler','instructions',NULL,'dmd',NULL,NULL,'count',0.001,NULL,1,'lower',NULL);
INSERT INTO "series" VALUES(24,6,'183cd6de44607a465c8be2325f432bd5','compile_hello_debug',NULL,'compiler','peak-rss',NULL,'dmd',NULL,NULL,'bytes',0.02,NULL,0,'lower',NULL);
INSERT INTO "series" VALUES(25,6,'b46ef911b526b1a471f08ea413eb1724','dmd_self_build',NULL,'compiler','wall',NULL,'dmd',NULL,NULL,'seconds',NULL,NULL,0,'lower',NULL);
INSERT INTO "series" VALUES(26,6,'888f8198e65c83080796d3f03ad50804','compile_hello_debug',NULL,'compiler','wall',NULL,'dmd',NULL,NULL,'seconds',NULL,NULL,0,'lower',NULL);
INSERT INTO "series" VALUES(27,6,'d04117e7ef7b5e777303a825a94e78c0','compile_hello_debug',NULL,'compiler','wall','parse','dmd','timers',NULL,'seconds',NULL,NULL,0,'lower',NULL);
CREATE TABLE shifts (
	id INTEGER NOT NULL,
	series_id INTEGER NOT NULL,
	kind VARCHAR(32) NOT NULL,
	before_id INTEGER NOT NULL,
	after_id INTEGER NOT NULL,
	before_value DOUBLE NOT NULL,
	after_value DOUBLE NOT NULL,
	coincides_with VARCHAR(32),
	CONSTRAINT pk_shifts PRIMARY KEY (id),
	CONSTRAINT fk_shifts_after_id FOREIGN KEY(after_id) REFERENCES commits (id),
	CONSTRAINT fk_shifts_before_id FOREIGN KEY(before_id) REFERENCES commits (id),
	CONSTRAINT fk_shifts_series_id FOREIGN KEY(series_id) REFERENCES series (id),
	CONSTRAINT uq_shifts_series_id_after_id_kind UNIQUE (series_id, after_id, kind)
);
INSERT INTO "shifts" VALUES(1,1,'step',2,3,5520.0,6016.0,NULL);
INSERT INTO "shifts" VALUES(2,3,'step',2,3,1005.0,1505.0,NULL);
CREATE TABLE tags (
	repository_id INTEGER NOT NULL,
	name TEXT NOT NULL,
	sha TEXT NOT NULL,
	CONSTRAINT pk_tags PRIMARY KEY (repository_id, name),
	CONSTRAINT fk_tags_repository_id FOREIGN KEY(repository_id) REFERENCES repositories (id)
);
CREATE TABLE testbed_links (
	repository_id INTEGER NOT NULL,
	id TEXT NOT NULL,
	former_id TEXT,
	continues TEXT NOT NULL,
	CONSTRAINT pk_testbed_links PRIMARY KEY (repository_id, id),
	CONSTRAINT fk_testbed_links_repository_id FOREIGN KEY(repository_id) REFERENCES repositories (id)
);
INSERT INTO "testbed_links" VALUES(1,'e0ac8bcde38c','e4a506a21d1b','e0ac8bcde38c');
INSERT INTO "testbed_links" VALUES(2,'e0ac8bcde38c','e4a506a21d1b','e0ac8bcde38c');
INSERT INTO "testbed_links" VALUES(3,'e0ac8bcde38c','e4a506a21d1b','e0ac8bcde38c');
CREATE TABLE testbeds (
	id TEXT NOT NULL,
	facts JSON NOT NULL,
	created_at DATETIME NOT NULL,
	CONSTRAINT pk_testbeds PRIMARY KEY (id)
);
INSERT INTO "testbeds" VALUES('e0ac8bcde38c','{"architecture": "x86_64", "cpu": "A Processor", "cpu features": "309fdb8b448082d8", "libc": "glibc 2.36 88070ddfe757b6cf", "counter": "1917a359d060ca0e", "cc": "75e997ec62297a64", "gcc": "75e997ec62297a64", "as": "41fe4f5a03389ea5", "ld": "f6d71a1bcd457645"}','2026-12-31 10:26:42.430311');
CREATE TABLE tokens (
	id INTEGER NOT NULL,
	name TEXT NOT NULL,
	digest TEXT NOT NULL,
	repositories JSON NOT NULL,
	can_write BOOLEAN NOT NULL,
	created_at DATETIME NOT NULL,
	revoked_at DATETIME,
	CONSTRAINT pk_tokens PRIMARY KEY (id),
	CONSTRAINT uq_tokens_digest UNIQUE (digest)
);
INSERT INTO "tokens" VALUES(1,'tests','01b09fe0f3dcf4b36656f11182befde00b2054cdf1bb38fd462f0e7234d0b1b3','["acme/toy"]',1,'2026-12-31 10:26:48.268522',NULL);
INSERT INTO "tokens" VALUES(2,'tests','d8d944ca3cfe044ffeec4f0ed4376b07317a270afeb520d968c42956077eae7c','["acme/imported"]',1,'2026-12-31 10:26:53.449090',NULL);
INSERT INTO "tokens" VALUES(3,'tests','7b04c745561bd3c0e2f7023d47ee2be8228fe10249588dd028207eb8abbe3f3d','["acme/uploaded"]',1,'2026-12-31 10:26:55.269835',NULL);
CREATE TABLE workers (
	id INTEGER NOT NULL,
	name TEXT NOT NULL,
	labels JSON NOT NULL,
	seen_at DATETIME NOT NULL,
	CONSTRAINT pk_workers PRIMARY KEY (id),
	CONSTRAINT uq_workers_name UNIQUE (name)
);
INSERT INTO "workers" VALUES(1,'worker-1','[]','2026-12-31 10:26:31.420454');
CREATE INDEX ix_chores_due_at ON chores (due_at);
CREATE INDEX ix_deliveries_created_at ON deliveries (created_at);
CREATE INDEX ix_deliveries_due_at ON deliveries (due_at);
CREATE INDEX ix_deliveries_stream_due_at ON deliveries (stream, due_at);
CREATE INDEX ix_jobs_due_at ON jobs (due_at);
CREATE INDEX ix_jobs_repository_id_head_sha ON jobs (repository_id, head_sha);
CREATE INDEX ix_jobs_repository_id_id ON jobs (repository_id, id);
CREATE INDEX ix_jobs_repository_id_pr_id ON jobs (repository_id, pr, id);
CREATE INDEX ix_jobs_state ON jobs (state);
CREATE INDEX ix_posts_due_at ON posts (due_at);
CREATE INDEX ix_series_repository_id_metric ON series (repository_id, metric);
CREATE INDEX ix_parts_due_at ON parts (due_at);
CREATE INDEX ix_parts_job_id ON parts (job_id);
CREATE INDEX ix_measurements_commit_id ON measurements (commit_id);
CREATE INDEX ix_ranges_due_at ON ranges (due_at);
CREATE INDEX ix_shifts_after_id ON shifts (after_id);
CREATE INDEX ix_commits_repository_id_position ON commits (repository_id, position);
CREATE INDEX ix_posts_recheck_at ON posts (recheck_at);
COMMIT;
