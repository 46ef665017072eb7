PRAGMA journal_mode = WAL;

CREATE TABLE orders (
  id INTEGER PRIMARY KEY,
  ref TEXT UNIQUE,
  amount,
  labels TEXT
);
