CREATE TABLE invoices (
  id INTEGER PRIMARY KEY,
  ref TEXT COLLATE NOCASE UNIQUE,
  cents INTEGER,
  raw_amount,
  note TEXT
);

CREATE TABLE invoice_labels (
  invoice_id INTEGER NOT NULL REFERENCES invoices (id) ON DELETE CASCADE,
  label TEXT NOT NULL,
  PRIMARY KEY (invoice_id, label)
) WITHOUT ROWID;

CREATE INDEX invoices_by_label ON invoice_labels (label);
