-- `syncing` is set while one side is written from the other, so that the write does not echo back.
CREATE TABLE migration_state (syncing, next_id, next_label, done);
INSERT INTO migration_state VALUES (0, -9223372036854775808, '', 0);

-- The refs of the orders that have an invoice. An index on `orders` itself would take too long to build.
CREATE TABLE migration_refs (id INTEGER PRIMARY KEY, ref TEXT COLLATE NOCASE);
CREATE INDEX migration_rivals ON migration_refs (ref, id);
CREATE INDEX migration_spellings ON migration_refs (ref COLLATE BINARY);

-- Inserting a ref here gives it to the lowest of its rivals.
CREATE VIEW migration_award (ref) AS SELECT NULL;
CREATE TRIGGER migration_award_ref INSTEAD OF INSERT ON migration_award BEGIN
  UPDATE invoices SET ref = NULL WHERE ref = NEW.ref;
  UPDATE invoices SET ref = (SELECT ref FROM migration_refs WHERE id = invoices.id)
    WHERE id = (SELECT min(id) FROM migration_refs WHERE ref = NEW.ref);
END;

CREATE TRIGGER migration_ref_insert AFTER INSERT ON migration_refs BEGIN
  INSERT INTO migration_award VALUES (NEW.ref);
END;

CREATE TRIGGER migration_ref_delete AFTER DELETE ON migration_refs BEGIN
  INSERT INTO migration_award VALUES (OLD.ref);
END;

-- Inserting an id here copies that order, but for its labels. It is all SQL, since the tills have no functions of ours.
CREATE VIEW migration_copy (id) AS SELECT NULL;
CREATE TRIGGER migration_copy_order INSTEAD OF INSERT ON migration_copy BEGIN
  INSERT INTO invoices (id) SELECT NEW.id WHERE NOT EXISTS (SELECT 1 FROM invoices WHERE id = NEW.id);
  DELETE FROM migration_refs WHERE id = NEW.id;
  INSERT INTO migration_refs SELECT id, ref FROM orders WHERE id = NEW.id;
  UPDATE invoices SET cents = (
    SELECT CASE typeof(amount)
      WHEN 'integer' THEN amount
      WHEN 'real' THEN CAST(amount * 100 + iif(amount >= 0, 0.5, -0.5) AS INTEGER)
      WHEN 'text' THEN CASE
        WHEN digits NOT GLOB '*[^0-9.]*' AND digits NOT GLOB '*.*.*' AND digits NOT GLOB '*.'
          AND point BETWEEN 2 AND 13 AND length(digits) - point <= 2
        THEN sign * (substr(digits, 1, point - 1) * 100 + substr(substr(digits, point + 1) || '00', 1, 2)) END
      END
    FROM (SELECT *, instr(digits || '.', '.') AS point FROM (
      SELECT *, iif(text GLOB '(*)' OR text GLOB '-*', -1, 1) AS sign,
        CASE WHEN text GLOB '(*)' THEN substr(text, 2, length(text) - 2) WHEN text GLOB '-*' THEN substr(text, 2) ELSE text END AS digits
      FROM (
        SELECT amount, replace(replace(trim(amount, char(32, 9, 13, 10)), ',', ''), '$', '') AS text
        FROM orders WHERE id = NEW.id LIMIT 1
      ) LIMIT 1
    ) LIMIT 1)
  ) WHERE id = NEW.id;
  UPDATE invoices SET raw_amount = (SELECT amount FROM orders WHERE id = NEW.id AND cents IS NULL) WHERE id = NEW.id;
END;

CREATE VIEW migration_split (id) AS SELECT NULL;
CREATE TRIGGER migration_split_labels INSTEAD OF INSERT ON migration_split BEGIN
  INSERT INTO invoice_labels SELECT DISTINCT NEW.id, label FROM (
    WITH RECURSIVE parts (label, rest) AS (
      SELECT '', replace(labels, ';', ',') || ',' FROM orders WHERE id = NEW.id
      UNION ALL
      SELECT trim(substr(rest, 1, instr(rest, ',') - 1), char(32, 9, 13, 10)), substr(rest, instr(rest, ',') + 1)
      FROM parts WHERE rest <> ''
    ) SELECT label FROM parts
  ) WHERE label <> '';
END;

-- Release 1 has no foreign keys, and REPLACE fires no trigger for the rows that it removes.
CREATE TRIGGER migration_cascade AFTER DELETE ON invoices BEGIN
  UPDATE migration_state SET syncing = syncing + 1;
  DELETE FROM migration_refs WHERE id = OLD.id;
  DELETE FROM invoice_labels WHERE invoice_id = OLD.id;
  UPDATE migration_state SET syncing = syncing - 1;
END;

CREATE TRIGGER migration_order_insert AFTER INSERT ON orders
WHEN NOT (SELECT syncing FROM migration_state) BEGIN
  UPDATE migration_state SET syncing = 1;
  DELETE FROM invoices WHERE id = NEW.id;
  DELETE FROM invoices WHERE id = (SELECT id FROM migration_refs WHERE ref = NEW.ref COLLATE BINARY);
  INSERT INTO migration_copy VALUES (NEW.id);
  INSERT INTO migration_split VALUES (NEW.id);
  UPDATE migration_state SET syncing = 0;
END;

CREATE TRIGGER migration_order_update AFTER UPDATE ON orders
WHEN NOT (SELECT syncing FROM migration_state) BEGIN
  UPDATE migration_state SET syncing = 1;
  DELETE FROM migration_refs WHERE id = OLD.id;
  DELETE FROM invoices WHERE id = NEW.id AND id <> OLD.id;
  DELETE FROM invoices WHERE id = (SELECT id FROM migration_refs WHERE ref = NEW.ref COLLATE BINARY);
  DELETE FROM invoice_labels WHERE invoice_id = (SELECT OLD.id WHERE NEW.id <> OLD.id OR NEW.labels IS NOT OLD.labels);
  UPDATE invoices SET id = NEW.id WHERE id = OLD.id AND id <> NEW.id;
  INSERT INTO migration_copy VALUES (NEW.id);
  INSERT INTO migration_split SELECT NEW.id WHERE NEW.id <> OLD.id OR NEW.labels IS NOT OLD.labels;
  UPDATE migration_state SET syncing = 0;
END;

CREATE TRIGGER migration_order_delete AFTER DELETE ON orders
WHEN NOT (SELECT syncing FROM migration_state) BEGIN
  UPDATE migration_state SET syncing = 1;
  DELETE FROM invoices WHERE id = OLD.id;
  UPDATE migration_state SET syncing = 0;
END;

CREATE TRIGGER migration_invoice_insert AFTER INSERT ON invoices
WHEN NOT (SELECT syncing FROM migration_state) BEGIN
  UPDATE migration_state SET syncing = 1;
  INSERT INTO orders VALUES (NEW.id, NEW.ref, NEW.cents, NULL);
  INSERT INTO migration_refs VALUES (NEW.id, NEW.ref);
  UPDATE migration_state SET syncing = 0;
END;

CREATE TRIGGER migration_invoice_update AFTER UPDATE ON invoices
WHEN NOT (SELECT syncing FROM migration_state) BEGIN
  UPDATE migration_state SET syncing = 1;
  UPDATE orders SET amount = NEW.cents WHERE id = NEW.id AND NEW.cents IS NOT OLD.cents;
  UPDATE orders SET ref = NEW.ref WHERE id = NEW.id AND NEW.ref IS NOT OLD.ref COLLATE BINARY;
  DELETE FROM migration_refs WHERE id = NEW.id;
  INSERT INTO migration_refs SELECT id, ref FROM orders WHERE id = NEW.id;
  UPDATE migration_state SET syncing = 0;
END;

CREATE TRIGGER migration_invoice_delete AFTER DELETE ON invoices
WHEN NOT (SELECT syncing FROM migration_state) BEGIN
  UPDATE migration_state SET syncing = 1;
  DELETE FROM orders WHERE id = OLD.id;
  UPDATE migration_state SET syncing = 0;
END;

CREATE TRIGGER migration_label_insert AFTER INSERT ON invoice_labels
WHEN NOT (SELECT syncing FROM migration_state) BEGIN
  UPDATE migration_state SET syncing = 1;
  UPDATE orders SET labels = (SELECT group_concat(label) FROM invoice_labels WHERE invoice_id = orders.id)
    WHERE id = NEW.invoice_id;
  UPDATE migration_state SET syncing = 0;
END;

CREATE TRIGGER migration_label_update AFTER UPDATE ON invoice_labels
WHEN NOT (SELECT syncing FROM migration_state) BEGIN
  UPDATE migration_state SET syncing = 1;
  UPDATE orders SET labels = (SELECT group_concat(label) FROM invoice_labels WHERE invoice_id = orders.id)
    WHERE id = NEW.invoice_id AND NEW.label <> OLD.label;
  UPDATE migration_state SET syncing = 0;
END;

CREATE TRIGGER migration_label_delete AFTER DELETE ON invoice_labels
WHEN NOT (SELECT syncing FROM migration_state) BEGIN
  UPDATE migration_state SET syncing = 1;
  UPDATE orders SET labels = (SELECT group_concat(label) FROM invoice_labels WHERE invoice_id = orders.id)
    WHERE id = OLD.invoice_id;
  UPDATE migration_state SET syncing = 0;
END;
