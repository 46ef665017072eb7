-- A trial's `score` and `passed` are those that count. Its attempt always keeps what the checks gave.
ALTER TABLE trials ADD COLUMN overrides TEXT;           -- JSON: a list of Override; NULL if there is none
ALTER TABLE trials ADD COLUMN original_score REAL;      -- these two only while it has overrides
ALTER TABLE trials ADD COLUMN original_passed INTEGER;
CREATE INDEX overridden_trials ON trials (run, number) WHERE overrides IS NOT NULL;

ALTER TABLE tests ADD COLUMN set_aside TEXT;            -- JSON: a Decision; NULL if the test counts
CREATE INDEX tests_set_aside ON tests (run, position) WHERE set_aside IS NOT NULL;
