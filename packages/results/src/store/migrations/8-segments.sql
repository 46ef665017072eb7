-- What reports and views need of a run's trials, packed 256 trials to a row. See store/segments/segments.ts.
-- Both tables can be rebuilt from the others, so a bundle has neither.
CREATE TABLE segments (
  run TEXT NOT NULL,
  segment INTEGER NOT NULL,  -- its trials' number >> 8
  header TEXT NOT NULL,      -- JSON: the total and the type of each column in `measures`
  measures BLOB NOT NULL,    -- 256 numbers for each
  UNIQUE (run, segment)
) STRICT;

CREATE TABLE segment_gradings (
  run TEXT NOT NULL,
  segment INTEGER NOT NULL,
  gradings TEXT NOT NULL,    -- JSON
  UNIQUE (run, segment)
) STRICT;

CREATE TABLE changed_trials (  -- those for which their segment is out of date
  run TEXT NOT NULL,
  number INTEGER NOT NULL,
  PRIMARY KEY (run, number)
) STRICT, WITHOUT ROWID;
INSERT INTO changed_trials SELECT run, number FROM trials;

-- These say ON CONFLICT, since a statement's own conflict clause would override an OR IGNORE.
CREATE TRIGGER note_new_trial AFTER INSERT ON trials BEGIN
  INSERT INTO changed_trials VALUES (NEW.run, NEW.number) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER note_changed_trial AFTER UPDATE ON trials BEGIN
  INSERT INTO changed_trials VALUES (NEW.run, NEW.number) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER note_new_result AFTER INSERT ON attempts WHEN NEW.result IS NOT NULL BEGIN
  INSERT INTO changed_trials SELECT run, number FROM trials WHERE id = NEW.trial AND attempt = NEW.id ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER note_changed_result AFTER UPDATE OF result ON attempts BEGIN
  INSERT INTO changed_trials SELECT run, number FROM trials WHERE id = NEW.trial AND attempt = NEW.id ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER note_new_record AFTER INSERT ON given WHEN NEW.record IS NOT NULL BEGIN
  INSERT INTO changed_trials SELECT run, number FROM trials WHERE id = NEW.trial ON CONFLICT DO NOTHING;
END;

-- A summary looks at these few trials one by one.
CREATE INDEX unusual_trials ON trials (run) WHERE retried OR (status = 'scored' AND ended IS NOT 'end_turn');
CREATE INDEX flagged_trials ON trials (run, number) WHERE flagged;
