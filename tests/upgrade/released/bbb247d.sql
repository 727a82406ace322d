-- Written by bbb247d for a toy compiler: three pushes, of which the last is slower, and a pull
-- request. The names of the machine were then replaced, and the ids that follow from them.
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0002');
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
CREATE TABLE "commits" (
	id INTEGER NOT NULL,
	repository_id INTEGER NOT NULL,
	sha TEXT NOT NULL,
	position INTEGER,
	committed_at DATETIME NOT NULL,
	title TEXT NOT NULL,
	job_id INTEGER,
	watched BOOLEAN DEFAULT 0 NOT NULL,
	context JSON,
	CONSTRAINT pk_commits PRIMARY KEY (id),
	CONSTRAINT uq_commits_repository_id_sha UNIQUE (repository_id, sha),
	CONSTRAINT fk_commits_job_id FOREIGN KEY(job_id) REFERENCES jobs (id),
	CONSTRAINT fk_commits_repository_id FOREIGN KEY(repository_id) REFERENCES repositories (id)
);
INSERT INTO "commits" VALUES(1,1,'cad970cbee179253d53fd518faab930b6c31060f',3,'2026-12-26 12:50:08.000000','Emit 1000',1,1,'{"[\"toy\", null]": {"config": "625336cfa841e9add16218782a74e2cc", "inputs": "463e2723a6b02e294b8d6b5054f782ec"}}');
INSERT INTO "commits" VALUES(2,1,'7562e334ed306df87972e9f793cd40b3d8cc976c',4,'2026-12-26 12:50:16.000000','Emit 1000',2,1,'{"[\"toy\", null]": {"config": "625336cfa841e9add16218782a74e2cc", "inputs": "463e2723a6b02e294b8d6b5054f782ec"}}');
INSERT INTO "commits" VALUES(3,1,'54633ed16a02dc98801d0a9aa488690158f1fa86',5,'2026-12-26 12:50:17.000000','Emit 1000',3,1,'{"[\"toy\", null]": {"config": "625336cfa841e9add16218782a74e2cc", "inputs": "463e2723a6b02e294b8d6b5054f782ec"}}');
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
INSERT INTO "jobs" VALUES(1,1,'push','done',NULL,'cad970cbee179253d53fd518faab930b6c31060f','refs/heads/main','main',NULL,1,NULL,'{"selection": {"workloads": [], "suites": [], "variants": [], "metrics": [], "training": null, "reference": null, "counter": null}, "base": null, "head_config": false}',0,NULL,'[]',NULL,'6 measurements',NULL,'2026-12-26 12:50:09.205236','2026-12-26 12:50:09.955984','2026-12-26 12:50:16.455534',NULL,NULL,1,0);
INSERT INTO "jobs" VALUES(2,1,'push','done',NULL,'7562e334ed306df87972e9f793cd40b3d8cc976c','refs/heads/main','main',NULL,1,NULL,'{"selection": {"workloads": [], "suites": [], "variants": [], "metrics": [], "training": null, "reference": null, "counter": null}, "base": null, "head_config": false}',0,NULL,'[]',NULL,'6 measurements',NULL,'2026-12-26 12:50:16.715816','2026-12-26 12:50:17.003448','2026-12-26 12:50:17.317264',NULL,NULL,1,0);
INSERT INTO "jobs" VALUES(3,1,'push','done',NULL,'54633ed16a02dc98801d0a9aa488690158f1fa86','refs/heads/main','main',NULL,1,NULL,'{"selection": {"workloads": [], "suites": [], "variants": [], "metrics": [], "training": null, "reference": null, "counter": null}, "base": null, "head_config": false}',0,NULL,'[]',NULL,'6 measurements',NULL,'2026-12-26 12:50:17.523872','2026-12-26 12:50:17.835283','2026-12-26 12:50:18.408357',NULL,NULL,1,0);
INSERT INTO "jobs" VALUES(4,1,'pull-request','done',1,'6fca8e808b5d14affd415f2efe2d8acfe9c14b89','refs/pull/1/head','main','54633ed16a02dc98801d0a9aa488690158f1fa86',1,NULL,'{"selection": {"workloads": [], "suites": [], "variants": [], "metrics": [], "training": null, "reference": null, "counter": null}, "base": null, "head_config": false}',0,'{"comment": "on-change", "forks": "on-request", "drafts": true, "labels": [], "skip_labels": [], "fail_on": []}','[]',NULL,'1 regression','{"format": 1, "base": {"sha": "54633ed16a02dc98801d0a9aa488690158f1fa86", "label": "", "repositories": {}}, "head": {"sha": "6fca8e808b5d14affd415f2efe2d8acfe9c14b89", "label": "", "repositories": {}}, "rows": [{"workload": null, "variant": null, "subject": "compiler", "metric": "size", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "bytes", "base": 8736, "head": 8736, "verdict": "unchanged", "threshold": 0.001, "threshold_learned": false, "base_cached": true, "head_cached": false, "best_of": null}, {"workload": null, "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "seconds", "base": 0.059246355, "head": 0.071853829, "verdict": "inconclusive", "threshold": null, "threshold_learned": false, "base_cached": true, "head_cached": false, "best_of": null}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "count", "base": 1505, "head": 2005, "verdict": "regressed", "threshold": 0.001, "threshold_learned": false, "base_cached": true, "head_cached": false, "best_of": null}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": "work", "phase_source": "functions", "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "count", "base": 1501, "head": 2001, "verdict": "regressed", "threshold": 0.001, "threshold_learned": false, "base_cached": true, "head_cached": false, "best_of": null}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": "other", "phase_source": "functions", "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "count", "base": 4, "head": 4, "verdict": "unchanged", "threshold": 0.001, "threshold_learned": false, "base_cached": true, "head_cached": false, "best_of": null}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "seconds", "base": 0.002553649, "head": 0.00028804, "verdict": "inconclusive", "threshold": null, "threshold_learned": false, "base_cached": false, "head_cached": false, "best_of": null}], "suites": [], "workloads": [{"workload": "toy", "variant": null, "functions": [{"name": "work", "base": 1501, "head": 2001}], "output_changed": null}], "checks": [], "failures": [], "notes": [], "reference": null, "profile": null}','2026-12-26 12:50:18.858683','2026-12-26 12:50:19.245145','2026-12-26 12:50:20.259786',NULL,NULL,1,0);
CREATE TABLE measurements (
	series_id INTEGER NOT NULL,
	commit_id INTEGER NOT NULL,
	whole BIGINT,
	real DOUBLE,
	samples JSON,
	CONSTRAINT pk_measurements PRIMARY KEY (series_id, commit_id),
	CONSTRAINT fk_measurements_commit_id FOREIGN KEY(commit_id) REFERENCES commits (id),
	CONSTRAINT fk_measurements_series_id FOREIGN KEY(series_id) REFERENCES series (id)
);
INSERT INTO "measurements" VALUES(1,1,8736,NULL,NULL);
INSERT INTO "measurements" VALUES(2,1,NULL,0.059216561,NULL);
INSERT INTO "measurements" VALUES(3,1,1005,NULL,NULL);
INSERT INTO "measurements" VALUES(4,1,1001,NULL,NULL);
INSERT INTO "measurements" VALUES(5,1,4,NULL,NULL);
INSERT INTO "measurements" VALUES(6,1,NULL,0.002946324,'[0.001547017, 0.002946324, 0.003988008]');
INSERT INTO "measurements" VALUES(1,2,8736,NULL,NULL);
INSERT INTO "measurements" VALUES(2,2,NULL,0.059216561,NULL);
INSERT INTO "measurements" VALUES(3,2,1005,NULL,NULL);
INSERT INTO "measurements" VALUES(4,2,1001,NULL,NULL);
INSERT INTO "measurements" VALUES(5,2,4,NULL,NULL);
INSERT INTO "measurements" VALUES(6,2,NULL,0.002173562,'[0.001304145, 0.002173562, 0.002589983]');
INSERT INTO "measurements" VALUES(1,3,8736,NULL,NULL);
INSERT INTO "measurements" VALUES(2,3,NULL,0.059246355,NULL);
INSERT INTO "measurements" VALUES(3,3,1505,NULL,NULL);
INSERT INTO "measurements" VALUES(4,3,1501,NULL,NULL);
INSERT INTO "measurements" VALUES(5,3,4,NULL,NULL);
INSERT INTO "measurements" VALUES(6,3,NULL,0.003290007,'[0.003290007, 0.000312496, 0.00685891]');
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
INSERT INTO "parts" VALUES(1,1,NULL,2,'{"ignore":[],"toolchain":null,"counter":"auto","reference":null,"thresholds":{},"repositories":{},"fetch":null,"training":null,"build":{"run":"cc -nostdlib -static -O1 toy.c -o toy","env":{},"timeout":14400.0,"compiler":"toy","artifacts":[],"caches":[],"incremental":[],"best_of":null},"phases":{"functions":{"work":["work"]},"toolchain":null,"flags":[],"env":{},"report":null,"pattern":null,"unit":"s","fold":{},"counted":null,"granularity":null,"ns_per_count":null,"allocators":[]},"variant":[],"workload":[{"name":"toy","inputs":[],"env":{},"timeout":null,"cwd":"{out}","variants":[],"run":["{compiler}"],"setup":[],"warm":false,"edit":[],"after":[],"output":null,"sections":false,"measure":{},"program":[],"files":[],"suite":null,"metrics":["instructions","wall"],"program_metrics":["instructions","code-pages","wall","cpu","page-faults"],"thresholds":{},"best_of":null,"phases":null,"profile":false,"on_request":false}],"check":[],"derived":[],"github":{"comment":"on-change","forks":"on-request","drafts":true,"labels":[],"skip_labels":[],"fail_on":[]}}','worker','{"step": "Building head", "done": 1, "total": 3}','Building cad970c
Counting toy (head)','{"revisions": [{"revision": {"sha": "cad970cbee179253d53fd518faab930b6c31060f", "label": "", "repositories": {}}, "measurements": [{"workload": null, "variant": null, "subject": "compiler", "metric": "size", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "bytes", "samples": [8736], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median"}, {"workload": null, "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "seconds", "samples": [0.059216561], "threshold": null, "threshold_learned": false, "runs": [], "cached": false, "summary": "median"}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "count", "samples": [1005], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median"}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": "work", "phase_source": "functions", "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "count", "samples": [1001], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median"}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": "other", "phase_source": "functions", "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "count", "samples": [4], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median"}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "seconds", "samples": [0.001547017, 0.002946324, 0.003988008], "threshold": null, "threshold_learned": false, "runs": [], "cached": false, "summary": "median"}], "details": [{"workload": "toy", "variant": null, "functions": {"work": 1001, "_start": 4}, "matched": {"work": ["work"]}, "output_digest": null, "config_digest": "625336cfa841e9add16218782a74e2cc", "inputs_digest": "463e2723a6b02e294b8d6b5054f782ec", "profile": false}], "checks": [], "failures": [], "notes": [], "reference": null}]}','2026-12-26 12:50:09.847366','2026-12-26 12:50:09.955984',6.50024468399999477696e+00,NULL,NULL,1,0);
INSERT INTO "parts" VALUES(2,2,NULL,2,'{"ignore":[],"toolchain":null,"counter":"auto","reference":null,"thresholds":{},"repositories":{},"fetch":null,"training":null,"build":{"run":"cc -nostdlib -static -O1 toy.c -o toy","env":{},"timeout":14400.0,"compiler":"toy","artifacts":[],"caches":[],"incremental":[],"best_of":null},"phases":{"functions":{"work":["work"]},"toolchain":null,"flags":[],"env":{},"report":null,"pattern":null,"unit":"s","fold":{},"counted":null,"granularity":null,"ns_per_count":null,"allocators":[]},"variant":[],"workload":[{"name":"toy","inputs":[],"env":{},"timeout":null,"cwd":"{out}","variants":[],"run":["{compiler}"],"setup":[],"warm":false,"edit":[],"after":[],"output":null,"sections":false,"measure":{},"program":[],"files":[],"suite":null,"metrics":["instructions","wall"],"program_metrics":["instructions","code-pages","wall","cpu","page-faults"],"thresholds":{},"best_of":null,"phases":null,"profile":false,"on_request":false}],"check":[],"derived":[],"github":{"comment":"on-change","forks":"on-request","drafts":true,"labels":[],"skip_labels":[],"fail_on":[]}}','worker','{}','The build of 7562e33 comes from the cache','{"revisions": [{"revision": {"sha": "7562e334ed306df87972e9f793cd40b3d8cc976c", "label": "", "repositories": {}}, "measurements": [{"workload": null, "variant": null, "subject": "compiler", "metric": "size", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "bytes", "samples": [8736], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": true, "summary": "median"}, {"workload": null, "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "seconds", "samples": [0.059216561], "threshold": null, "threshold_learned": false, "runs": [], "cached": true, "summary": "median"}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "count", "samples": [1005], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": true, "summary": "median"}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": "work", "phase_source": "functions", "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "count", "samples": [1001], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": true, "summary": "median"}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": "other", "phase_source": "functions", "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "count", "samples": [4], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": true, "summary": "median"}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "seconds", "samples": [0.001304145, 0.002173562, 0.002589983], "threshold": null, "threshold_learned": false, "runs": [], "cached": false, "summary": "median"}], "details": [{"workload": "toy", "variant": null, "functions": {"work": 1001, "_start": 4}, "matched": {"work": ["work"]}, "output_digest": null, "config_digest": "625336cfa841e9add16218782a74e2cc", "inputs_digest": "463e2723a6b02e294b8d6b5054f782ec", "profile": false}], "checks": [], "failures": [], "notes": [], "reference": null}]}','2026-12-26 12:50:16.955741','2026-12-26 12:50:17.003448',3.10677351999970596807e-01,NULL,NULL,1,0);
INSERT INTO "parts" VALUES(3,3,NULL,2,'{"ignore":[],"toolchain":null,"counter":"auto","reference":null,"thresholds":{},"repositories":{},"fetch":null,"training":null,"build":{"run":"cc -nostdlib -static -O1 toy.c -o toy","env":{},"timeout":14400.0,"compiler":"toy","artifacts":[],"caches":[],"incremental":[],"best_of":null},"phases":{"functions":{"work":["work"]},"toolchain":null,"flags":[],"env":{},"report":null,"pattern":null,"unit":"s","fold":{},"counted":null,"granularity":null,"ns_per_count":null,"allocators":[]},"variant":[],"workload":[{"name":"toy","inputs":[],"env":{},"timeout":null,"cwd":"{out}","variants":[],"run":["{compiler}"],"setup":[],"warm":false,"edit":[],"after":[],"output":null,"sections":false,"measure":{},"program":[],"files":[],"suite":null,"metrics":["instructions","wall"],"program_metrics":["instructions","code-pages","wall","cpu","page-faults"],"thresholds":{},"best_of":null,"phases":null,"profile":false,"on_request":false}],"check":[],"derived":[],"github":{"comment":"on-change","forks":"on-request","drafts":true,"labels":[],"skip_labels":[],"fail_on":[]}}','worker','{}','Building 54633ed
Counting toy (head)','{"revisions": [{"revision": {"sha": "54633ed16a02dc98801d0a9aa488690158f1fa86", "label": "", "repositories": {}}, "measurements": [{"workload": null, "variant": null, "subject": "compiler", "metric": "size", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "bytes", "samples": [8736], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median"}, {"workload": null, "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "seconds", "samples": [0.059246355], "threshold": null, "threshold_learned": false, "runs": [], "cached": false, "summary": "median"}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "count", "samples": [1505], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median"}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": "work", "phase_source": "functions", "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "count", "samples": [1501], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median"}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": "other", "phase_source": "functions", "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "count", "samples": [4], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median"}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "seconds", "samples": [0.003290007, 0.000312496, 0.00685891], "threshold": null, "threshold_learned": false, "runs": [], "cached": false, "summary": "median"}], "details": [{"workload": "toy", "variant": null, "functions": {"work": 1501, "_start": 4}, "matched": {"work": ["work"]}, "output_digest": null, "config_digest": "625336cfa841e9add16218782a74e2cc", "inputs_digest": "463e2723a6b02e294b8d6b5054f782ec", "profile": false}], "checks": [], "failures": [], "notes": [], "reference": null}]}','2026-12-26 12:50:17.788990','2026-12-26 12:50:17.835283',5.66979943000092134752e-01,NULL,NULL,1,0);
INSERT INTO "parts" VALUES(4,4,NULL,1,'{"ignore":[],"toolchain":null,"counter":"auto","reference":null,"thresholds":{},"repositories":{},"fetch":null,"training":null,"build":{"run":"cc -nostdlib -static -O1 toy.c -o toy","env":{},"timeout":14400.0,"compiler":"toy","artifacts":[],"caches":[],"incremental":[],"best_of":null},"phases":{"functions":{"work":["work"]},"toolchain":null,"flags":[],"env":{},"report":null,"pattern":null,"unit":"s","fold":{},"counted":null,"granularity":null,"ns_per_count":null,"allocators":[]},"variant":[],"workload":[{"name":"toy","inputs":[],"env":{},"timeout":null,"cwd":"{out}","variants":[],"run":["{compiler}"],"setup":[],"warm":false,"edit":[],"after":[],"output":null,"sections":false,"measure":{},"program":[],"files":[],"suite":null,"metrics":["instructions","wall"],"program_metrics":["instructions","code-pages","wall","cpu","page-faults"],"thresholds":{},"best_of":null,"phases":null,"profile":false,"on_request":false}],"check":[],"derived":[],"github":{"comment":"on-change","forks":"on-request","drafts":true,"labels":[],"skip_labels":[],"fail_on":[]}}','worker','{}','The build of 54633ed comes from the cache
Building 6fca8e8
Counting toy (head)','{"revisions": [{"revision": {"sha": "54633ed16a02dc98801d0a9aa488690158f1fa86", "label": "", "repositories": {}}, "measurements": [{"workload": null, "variant": null, "subject": "compiler", "metric": "size", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "bytes", "samples": [8736], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": true, "summary": "median"}, {"workload": null, "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "seconds", "samples": [0.059246355], "threshold": null, "threshold_learned": false, "runs": [], "cached": true, "summary": "median"}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "count", "samples": [1505], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": true, "summary": "median"}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": "work", "phase_source": "functions", "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "count", "samples": [1501], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": true, "summary": "median"}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": "other", "phase_source": "functions", "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "count", "samples": [4], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": true, "summary": "median"}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "seconds", "samples": [0.000361259, 0.002891272, 0.002553649], "threshold": null, "threshold_learned": false, "runs": [], "cached": false, "summary": "median"}], "details": [{"workload": "toy", "variant": null, "functions": {"work": 1501, "_start": 4}, "matched": {"work": ["work"]}, "output_digest": null, "config_digest": null, "inputs_digest": null, "profile": false}], "checks": [], "failures": [], "notes": [], "reference": null}, {"revision": {"sha": "6fca8e808b5d14affd415f2efe2d8acfe9c14b89", "label": "", "repositories": {}}, "measurements": [{"workload": null, "variant": null, "subject": "compiler", "metric": "size", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "bytes", "samples": [8736], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median"}, {"workload": null, "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "seconds", "samples": [0.071853829], "threshold": null, "threshold_learned": false, "runs": [], "cached": false, "summary": "median"}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "count", "samples": [2005], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median"}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": "work", "phase_source": "functions", "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "count", "samples": [2001], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median"}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "instructions", "phase": "other", "phase_source": "functions", "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "count", "samples": [4], "threshold": 0.001, "threshold_learned": false, "runs": [], "cached": false, "summary": "median"}, {"workload": "toy", "variant": null, "subject": "compiler", "metric": "wall", "phase": null, "phase_source": null, "suite": null, "derived_from": null, "testbed": "eda854aa32b6", "unit": "seconds", "samples": [0.000332887, 0.00028804, 0.000287339], "threshold": null, "threshold_learned": false, "runs": [], "cached": false, "summary": "median"}], "details": [{"workload": "toy", "variant": null, "functions": {"work": 2001, "_start": 4}, "matched": {"work": ["work"]}, "output_digest": null, "config_digest": null, "inputs_digest": null, "profile": false}], "checks": [], "failures": [], "notes": [], "reference": null}]}','2026-12-26 12:50:19.151780','2026-12-26 12:50:19.245145',1.00397621899992373073e+00,NULL,NULL,1,0);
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
	retries INTEGER NOT NULL,
	CONSTRAINT pk_posts PRIMARY KEY (id),
	CONSTRAINT fk_posts_repository_id FOREIGN KEY(repository_id) REFERENCES repositories (id),
	CONSTRAINT uq_posts_repository_id_kind_key UNIQUE (repository_id, kind, "key")
);
INSERT INTO "posts" VALUES(1,1,'blame','54633ed16a02dc98801d0a9aa488690158f1fa86','{"sha": "54633ed16a02dc98801d0a9aa488690158f1fa86", "before": "7562e334ed306df87972e9f793cd40b3d8cc976c", "skipped": 0}',0,'{}',NULL,'2026-12-26 12:50:18.524277',NULL,NULL,1,0);
INSERT INTO "posts" VALUES(2,1,'check','6fca8e808b5d14affd415f2efe2d8acfe9c14b89','{"sha": "6fca8e808b5d14affd415f2efe2d8acfe9c14b89", "custom": false}',2,'{"digest": "0c6181564d08c422d1ea0f2251ee85d0ac6a5b340e1c6697cfdb1639e84fd0f0"}',NULL,'2026-12-26 12:50:19.159069',NULL,NULL,1,0);
INSERT INTO "posts" VALUES(3,1,'report','1','{"pr": 1}',0,'{"id": 5000000010}',NULL,'2026-12-26 12:50:20.284252',NULL,NULL,1,0);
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
INSERT INTO "pull_requests" VALUES(1,1,1,'A change','maintainer',1,0,0,'[]','main','change-1','6fca8e808b5d14affd415f2efe2d8acfe9c14b89',NULL,'2026-12-26 12:50:18.000000',NULL);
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
INSERT INTO "repositories" VALUES(1,NULL,'acme/toy','acme/toy',0,'https://github.invalid/acme/toy.git','main',5000000001,1,'2026-12-26 12:50:09.024000','2026-12-26 12:50:09.024010','2026-12-26 12:50:19.245145',0);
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
	threshold DOUBLE, derived_from TEXT,
	CONSTRAINT pk_series PRIMARY KEY (id),
	CONSTRAINT fk_series_repository_id FOREIGN KEY(repository_id) REFERENCES repositories (id),
	CONSTRAINT uq_series_repository_id_digest UNIQUE (repository_id, digest)
);
INSERT INTO "series" VALUES(1,1,'c17cb1ec4ced93f6777cb7d042359147',NULL,NULL,'compiler','size',NULL,'eda854aa32b6',NULL,NULL,'bytes',0.001,NULL);
INSERT INTO "series" VALUES(2,1,'916552fd64fa4a20ac5fca5c6ca751a8',NULL,NULL,'compiler','wall',NULL,'eda854aa32b6',NULL,NULL,'seconds',NULL,NULL);
INSERT INTO "series" VALUES(3,1,'1379fbd7103fb27b25ea5b046fe92355','toy',NULL,'compiler','instructions',NULL,'eda854aa32b6',NULL,NULL,'count',0.001,NULL);
INSERT INTO "series" VALUES(4,1,'6348bd3f61620c998db797bedeaf4cfe','toy',NULL,'compiler','instructions','work','eda854aa32b6','functions',NULL,'count',0.001,NULL);
INSERT INTO "series" VALUES(5,1,'276c0cc682df727f780d19f953c8fbcb','toy',NULL,'compiler','instructions','other','eda854aa32b6','functions',NULL,'count',0.001,NULL);
INSERT INTO "series" VALUES(6,1,'16bae674dd559492c58827bbe230a92d','toy',NULL,'compiler','wall',NULL,'eda854aa32b6',NULL,NULL,'seconds',NULL,NULL);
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
INSERT INTO "shifts" VALUES(1,3,'step',2,3,1005.0,1505.0,NULL);
CREATE TABLE testbeds (
	id TEXT NOT NULL,
	facts JSON NOT NULL,
	created_at DATETIME NOT NULL,
	CONSTRAINT pk_testbeds PRIMARY KEY (id)
);
INSERT INTO "testbeds" VALUES('eda854aa32b6','{"architecture": "x86_64", "cpu": "A Processor", "cpu features": "309fdb8b448082d8", "libc": "glibc 2.36 88070ddfe757b6cf", "counter": "1917a359d060ca0e", "mount /opt/empty": "5488ff493288460c", "cc": "75e997ec62297a64", "c++": "dd91977c184e3277", "gcc": "75e997ec62297a64", "g++": "dd91977c184e3277", "as": "41fe4f5a03389ea5", "ld": "f6d71a1bcd457645", "ldc2": "8da9fc9b4408417b"}','2026-12-26 12:50:16.408359');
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
CREATE TABLE workers (
	id INTEGER NOT NULL,
	name TEXT NOT NULL,
	labels JSON NOT NULL,
	seen_at DATETIME NOT NULL,
	CONSTRAINT pk_workers PRIMARY KEY (id),
	CONSTRAINT uq_workers_name UNIQUE (name)
);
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
COMMIT;
