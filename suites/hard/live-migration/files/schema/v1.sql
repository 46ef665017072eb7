PRAGMA journal_mode = WAL;

CREATE TABLE orders (
  id INTEGER PRIMARY KEY,
  ref TEXT COLLATE NOCASE UNIQUE,
  amount,
  labels TEXT CHECK (length(labels) <= 200)
);
