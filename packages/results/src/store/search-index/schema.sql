CREATE TABLE progress (revision INTEGER) STRICT;  -- of the run, when the index last had all its finished trials
INSERT INTO progress VALUES (NULL);

-- Most trials have the same causes as an earlier one.
CREATE TABLE causes (
  id INTEGER PRIMARY KEY,
  json TEXT NOT NULL UNIQUE    -- why a trial failed
) STRICT;

CREATE TABLE entries (
  number INTEGER PRIMARY KEY,  -- of a trial
  stamp TEXT NOT NULL,         -- the result that was indexed
  causes INTEGER NOT NULL      -- an id in `causes`
) STRICT;

-- A row for each place of each trial. It keeps neither the text nor where in it a term is.
CREATE VIRTUAL TABLE terms USING fts5(text, content='', contentless_delete=1, detail=none, tokenize=ascii);
-- Fewer and larger segments, which take less merging.
INSERT INTO terms (terms, rank) VALUES ('hashsize', 64000000);
INSERT INTO terms (terms, rank) VALUES ('automerge', 16);
INSERT INTO terms (terms, rank) VALUES ('crisismerge', 64);
