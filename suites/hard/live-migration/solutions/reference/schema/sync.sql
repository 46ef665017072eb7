-- `syncing` is set while one side is written from the other, so that the write does not echo back.
CREATE TABLE migration_state (syncing, next_id, done);
INSERT INTO migration_state VALUES (0, -9223372036854775808, 0);

-- Inserting an id here copies that order. It is all SQL, since the tills' connections have no functions of ours.
CREATE VIEW migration_copy (id) AS SELECT NULL;
CREATE TRIGGER migration_copy_order INSTEAD OF INSERT ON migration_copy BEGIN
  INSERT INTO invoices (id) SELECT NEW.id WHERE NOT EXISTS (SELECT 1 FROM invoices WHERE id = NEW.id);
  UPDATE invoices SET (ref, cents) = (
    SELECT ref, CASE typeof(amount)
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
        SELECT ref, amount, replace(replace(trim(amount, char(32, 9, 13, 10)), ',', ''), '$', '') AS text
        FROM orders WHERE id = NEW.id LIMIT 1
      ) LIMIT 1
    ) LIMIT 1)
  ) WHERE id = NEW.id;
  UPDATE invoices SET raw_amount = (SELECT amount FROM orders WHERE id = NEW.id AND cents IS NULL) WHERE id = NEW.id;
  DELETE FROM invoice_labels WHERE invoice_id = NEW.id;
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
  DELETE FROM invoice_labels WHERE invoice_id = OLD.id;
END;

CREATE TRIGGER migration_order_insert AFTER INSERT ON orders
WHEN NOT (SELECT syncing FROM migration_state) BEGIN
  UPDATE migration_state SET syncing = 1;
  DELETE FROM invoices WHERE id = NEW.id OR ref = NEW.ref;
  INSERT INTO migration_copy VALUES (NEW.id);
  UPDATE migration_state SET syncing = 0;
END;

CREATE TRIGGER migration_order_update AFTER UPDATE ON orders
WHEN NOT (SELECT syncing FROM migration_state) BEGIN
  UPDATE migration_state SET syncing = 1;
  DELETE FROM invoices WHERE (id = NEW.id OR ref = NEW.ref) AND id <> OLD.id;
  DELETE FROM invoice_labels WHERE invoice_id = OLD.id;
  UPDATE invoices SET id = NEW.id WHERE id = OLD.id;
  INSERT INTO migration_copy VALUES (NEW.id);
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
  UPDATE migration_state SET syncing = 0;
END;

CREATE TRIGGER migration_invoice_update AFTER UPDATE ON invoices
WHEN NOT (SELECT syncing FROM migration_state) BEGIN
  UPDATE migration_state SET syncing = 1;
  UPDATE orders SET ref = NEW.ref, amount = iif(NEW.cents IS OLD.cents, amount, NEW.cents) WHERE id = NEW.id;
  UPDATE migration_state SET syncing = 0;
END;

CREATE TRIGGER migration_invoice_delete AFTER DELETE ON invoices
WHEN NOT (SELECT syncing FROM migration_state) BEGIN
  UPDATE migration_state SET syncing = 1;
  DELETE FROM orders WHERE id = OLD.id;
  UPDATE migration_state SET syncing = 0;
END;

-- The OR IGNORE of add_label holds in here too, and would skip an UPDATE that breaks the CHECK.
CREATE TRIGGER migration_label_insert AFTER INSERT ON invoice_labels
WHEN NOT (SELECT syncing FROM migration_state) BEGIN
  UPDATE migration_state SET syncing = 1;
  SELECT RAISE(ABORT, 'the labels do not fit release 1') FROM invoice_labels WHERE invoice_id = NEW.invoice_id
    GROUP BY invoice_id HAVING length(group_concat(label)) > 200;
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
