import { UserError } from '@evalfarm/shared';
import type { Database } from 'better-sqlite3';
import overrides from './migrations/8-overrides.sql?raw';
import segments from './migrations/8-segments.sql?raw';

/** Entry n takes a store from version n to n + 1. A released entry never changes. */
export const MIGRATIONS: string[] = [
  `
  CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    created_at INTEGER NOT NULL,
    repeats INTEGER NOT NULL,
    budget_usd REAL,
    activity TEXT          -- JSON; true only while the run is locked
  ) STRICT;

  CREATE TABLE tests (
    run TEXT NOT NULL REFERENCES runs,
    position INTEGER NOT NULL,
    suite TEXT NOT NULL,
    name TEXT NOT NULL,
    tags TEXT NOT NULL,    -- JSON
    spec TEXT NOT NULL,    -- the hash of a TestSpec
    limits TEXT NOT NULL,  -- JSON
    PRIMARY KEY (run, position)
  ) STRICT;

  CREATE TABLE targets (
    run TEXT NOT NULL REFERENCES runs,
    position INTEGER NOT NULL,
    agent TEXT NOT NULL,
    model TEXT,
    spec TEXT NOT NULL,    -- JSON
    model_spec TEXT,       -- JSON
    scripted INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (run, position)
  ) STRICT;

  CREATE TABLE trials (
    id TEXT NOT NULL UNIQUE,
    run TEXT NOT NULL REFERENCES runs,
    number INTEGER NOT NULL,
    test INTEGER NOT NULL,
    target INTEGER NOT NULL,
    repeat INTEGER NOT NULL,
    status TEXT NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'scored', 'error', 'cancelled')),
    round INTEGER NOT NULL DEFAULT 0,     -- part of the job's id, so it only grows
    failures INTEGER NOT NULL DEFAULT 0,  -- rounds that ended in an error since the user last asked for a retry
    attempt TEXT,                         -- the one that counts
    score REAL,
    passed INTEGER,
    cost_usd REAL DEFAULT 0,              -- of all its calls; NULL once one has no price
    input_tokens INTEGER NOT NULL DEFAULT 0,
    output_tokens INTEGER NOT NULL DEFAULT 0,
    cache_read_tokens INTEGER NOT NULL DEFAULT 0,
    cache_write_tokens INTEGER NOT NULL DEFAULT 0,
    estimated INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (run, number)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX pending_trials ON trials (run, target, number) WHERE status = 'pending';

  CREATE TABLE attempts (
    id TEXT PRIMARY KEY,
    trial TEXT NOT NULL REFERENCES trials (id),
    worker TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    result TEXT                           -- JSON; NULL if it never finished
  ) STRICT;
  CREATE INDEX attempts_by_trial ON attempts (trial);

  CREATE TABLE calls (
    attempt TEXT NOT NULL REFERENCES attempts,
    seq INTEGER NOT NULL,
    at INTEGER NOT NULL,
    usage TEXT NOT NULL,                  -- JSON
    cost_usd REAL,
    PRIMARY KEY (attempt, seq)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE blobs (
    hash TEXT PRIMARY KEY,
    bytes BLOB NOT NULL
  ) STRICT;

  CREATE TABLE plan_blobs (
    run TEXT NOT NULL REFERENCES runs,
    hash TEXT NOT NULL REFERENCES blobs,
    PRIMARY KEY (run, hash)
  ) STRICT, WITHOUT ROWID;
  `,
  `
  CREATE TABLE identity (id TEXT NOT NULL) STRICT;  -- by which a farm's Redis knows whose work it holds
  INSERT INTO identity VALUES (lower(hex(randomblob(8))));

  ALTER TABLE runs ADD COLUMN cancelled INTEGER NOT NULL DEFAULT 0;
  CREATE TABLE submissions (                        -- the runs that the scheduler service is to finish
    run TEXT PRIMARY KEY REFERENCES runs,
    patience_ms INTEGER NOT NULL
  ) STRICT;

  ALTER TABLE trials ADD COLUMN losses INTEGER NOT NULL DEFAULT 0;  -- workers that died under it
  -- For an attempt with no result: its worker fell silent, or lived to say that it let go.
  ALTER TABLE attempts ADD COLUMN fate TEXT CHECK (fate IN ('lost', 'abandoned'));

  CREATE INDEX plan_blobs_by_hash ON plan_blobs (hash);  -- removing a blob looks here
  `,
  `
  ALTER TABLE runs ADD COLUMN origin TEXT;       -- JSON: an Origin
  ALTER TABLE tests ADD COLUMN definition TEXT;  -- JSON: a Definition

  ALTER TABLE trials ADD COLUMN duration_ms REAL;  -- these two of the attempt that counts
  ALTER TABLE trials ADD COLUMN turns INTEGER;
  UPDATE trials SET (duration_ms, turns) =
    (SELECT result ->> 'durationMs', result ->> 'turns' FROM attempts WHERE id = trials.attempt)
  WHERE status = 'scored';

  CREATE TABLE given (                   -- what a trial was created with
    trial TEXT PRIMARY KEY REFERENCES trials (id),
    source TEXT,                         -- JSON: for a regrade, the Source to grade
    record TEXT                          -- JSON: for an import, fields of its TrialRecord
  ) STRICT;
  `,
  `
  ALTER TABLE runs ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;  -- tells a reader whether its figures still hold
  CREATE TRIGGER revise AFTER UPDATE ON trials BEGIN
    UPDATE runs SET revision = revision + 1 WHERE id = NEW.run;
  END;
  `,
  `
  -- A summary counts these two, and would be slow if it had to read every attempt.
  ALTER TABLE trials ADD COLUMN ended TEXT;                          -- of a trial with a score
  ALTER TABLE trials ADD COLUMN retried INTEGER NOT NULL DEFAULT 0;  -- it has had more than one attempt
  UPDATE trials SET
    ended = iif(status = 'scored', coalesce(
      (SELECT result ->> '$.outcome.ended' FROM attempts WHERE id = trials.attempt),
      (SELECT record ->> 'ended' FROM given WHERE trial = trials.id)), NULL),
    retried = 1 < coalesce(
      (SELECT record ->> 'attempts' FROM given WHERE trial = trials.id),
      (SELECT count(*) FROM attempts WHERE trial = trials.id));
  CREATE TRIGGER mark_retried AFTER INSERT ON attempts
  WHEN EXISTS (SELECT 1 FROM attempts WHERE trial = NEW.trial AND id != NEW.id) BEGIN
    UPDATE trials SET retried = 1 WHERE id = NEW.trial;
  END;

  ALTER TABLE trials ADD COLUMN regrade_of TEXT;                  -- the trial whose work this one grades again
  ALTER TABLE trials ADD COLUMN earlier_cost_usd REAL DEFAULT 0;  -- what that work cost; NULL if it is unknown
  CREATE INDEX regraded_trials ON trials (regrade_of) WHERE regrade_of IS NOT NULL;
  CREATE INDEX regraded_runs ON runs (origin ->> 'regradeOf');
  CREATE TEMP TABLE originals (run TEXT, test TEXT, target INT, repeat INT, id TEXT, PRIMARY KEY (run, test, target, repeat));
  INSERT OR IGNORE INTO originals
    SELECT t.run, name, target, repeat, id FROM trials t JOIN tests ON tests.run = t.run AND position = t.test
    WHERE t.run IN (SELECT origin ->> 'regradeOf' FROM runs);
  UPDATE trials SET earlier_cost_usd = NULL, regrade_of = (
    SELECT id FROM originals o
    WHERE o.run = (SELECT origin ->> 'regradeOf' FROM runs WHERE runs.id = trials.run)
      AND o.test = (SELECT name FROM tests WHERE tests.run = trials.run AND position = trials.test)
      AND o.target = trials.target AND o.repeat = trials.repeat)
  WHERE run IN (SELECT id FROM runs WHERE origin ->> 'regradeOf' IS NOT NULL);
  WITH RECURSIVE work (id, cost_usd, retried) AS (
    SELECT id, cost_usd + earlier_cost_usd, retried FROM originals JOIN trials USING (id) WHERE regrade_of IS NULL
    UNION ALL
    SELECT t.id, work.cost_usd, work.retried OR t.retried FROM work JOIN trials t ON t.regrade_of = work.id)
  UPDATE trials SET earlier_cost_usd = work.cost_usd, retried = work.retried
  FROM work WHERE work.id = trials.id AND regrade_of IS NOT NULL;
  DROP TABLE originals;

  -- Only a validation runs the search of git's history, or runs nop fewer times than a test's own solutions.
  WITH RECURSIVE validations (id) AS (
    SELECT id FROM runs
    WHERE origin ->> 'regradeOf' IS NULL AND origin ->> 'importedFrom' IS NULL
      AND NOT EXISTS (SELECT 1 FROM targets WHERE run = runs.id AND spec ->> 'kind' NOT IN ('solution', 'nop') AND agent != 'git-history')
      AND EXISTS (SELECT 1 FROM targets WHERE run = runs.id AND agent = 'nop')
      AND (EXISTS (SELECT 1 FROM targets WHERE run = runs.id AND agent = 'git-history') OR repeats > (
        SELECT max(repeat) FROM trials t JOIN targets ON targets.run = t.run AND position = t.target
        WHERE t.run = runs.id AND agent = 'nop'))
    UNION ALL
    SELECT runs.id FROM validations JOIN runs ON origin ->> 'regradeOf' = validations.id)
  UPDATE runs SET origin = json_set(coalesce(origin, '{}'), '$.validation', json('true')) WHERE id IN validations;

  -- gptme's older files put the tool format after the model's name. It belongs to the agent, as in its newer ones.
  UPDATE targets SET agent = 'gptme:' || format, model = substr(model, 1, length(model) - length(format) - 1)
  FROM (SELECT 'markdown' AS format UNION SELECT 'xml' UNION SELECT 'tool')
  WHERE agent = 'gptme' AND spec ->> 'kind' = 'imported' AND model GLOB '?*@' || format;
  `,
  `
  ALTER TABLE tests ADD COLUMN judge TEXT;                      -- JSON: a ModelSpec, for a test with a rubric
  ALTER TABLE trials ADD COLUMN judge_cost_usd REAL DEFAULT 0;  -- not a part of cost_usd; NULL once a call has no price
  ALTER TABLE trials ADD COLUMN called_tool INTEGER;            -- of a trial with a score; NULL if it says nothing
  `,
  `
  ALTER TABLE runs ADD COLUMN stopping TEXT;                          -- JSON: what the run's stopping rule has decided
  ALTER TABLE trials ADD COLUMN unneeded INTEGER NOT NULL DEFAULT 0;  -- that rule cancelled it
  ALTER TABLE trials ADD COLUMN weight REAL NOT NULL DEFAULT 1;       -- in the mean of its cell

  ALTER TABLE trials ADD COLUMN work_of TEXT;     -- the trial that ran the agent, if another did. It may be deleted
  ALTER TABLE trials ADD COLUMN work_at INTEGER;  -- when it did
  ALTER TABLE trials ADD COLUMN reuse TEXT CHECK (reuse IN ('score', 'work'));  -- what came from another sweep
  CREATE INDEX trials_by_work ON trials (work_of) WHERE work_of IS NOT NULL;
  CREATE INDEX reused_trials ON trials (run) WHERE reuse IS NOT NULL;

  ALTER TABLE trials ADD COLUMN flagged INTEGER NOT NULL DEFAULT 0;  -- the attempt that counts has an integrity flag

  ALTER TABLE calls ADD COLUMN is_judge INTEGER;                         -- NULL for a call from before this format
  ALTER TABLE calls ADD COLUMN priced_later INTEGER NOT NULL DEFAULT 0;  -- it had no price when it was made

  CREATE TABLE trace_pieces (  -- the live trace of an attempt whose whole trace has not arrived
    attempt TEXT NOT NULL REFERENCES attempts,
    seq INTEGER NOT NULL,
    changes TEXT NOT NULL,     -- JSON: TraceChanges
    PRIMARY KEY (attempt, seq)
  ) STRICT;

  -- For a trial that the user has cancelled or rerun by itself.
  ALTER TABLE trials ADD COLUMN first_round INTEGER NOT NULL DEFAULT 0;      -- no job of an earlier round counts
  ALTER TABLE trials ADD COLUMN cancelled_alone INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE runs ADD COLUMN trial_edits INTEGER NOT NULL DEFAULT 0;        -- tells the scheduler to look again

  CREATE TABLE unused_blobs (hash TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;  -- empty, except while blobs are removed
  CREATE TRIGGER keep_blobs_of_new_attempt AFTER INSERT ON attempts WHEN EXISTS (SELECT 1 FROM unused_blobs) BEGIN
    DELETE FROM unused_blobs WHERE hash IN (SELECT atom FROM json_tree(NEW.result) WHERE type = 'text');
  END;
  CREATE TRIGGER keep_blobs_of_new_result AFTER UPDATE OF result ON attempts WHEN EXISTS (SELECT 1 FROM unused_blobs) BEGIN
    DELETE FROM unused_blobs WHERE hash IN (SELECT atom FROM json_tree(NEW.result) WHERE type = 'text');
  END;
  `,
  [overrides, segments].join('\n'),
];

/** Applies the missing migrations in one transaction. */
export function migrate(db: Database, migrations = MIGRATIONS): void {
  const version = (): number => db.pragma('user_version', { simple: true }) as number;
  if (version() > migrations.length) {
    throw new UserError(
      `${db.name} has format ${version()}, and this evalfarm knows formats up to ${migrations.length}. Upgrade evalfarm.`,
    );
  }
  if (version() === migrations.length) return;
  db.transaction(() => {
    // Read the version again under the lock: another process may have migrated the store meanwhile.
    for (const sql of migrations.slice(version())) db.exec(sql);
    db.pragma(`user_version = ${migrations.length}`);
  }).immediate();
}
