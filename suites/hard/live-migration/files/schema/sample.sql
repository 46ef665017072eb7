-- A few rows of the production table.
INSERT INTO orders VALUES
  (-7, 'PAPER-7', '$1,204.5', 'archive; paper'),
  (1, 'A-100', 1999, 'rush'),
  (2, 'A-101', 19.99, 'rush,gift, rush'),
  (3, NULL, '(12.50)', NULL),
  (5, 'a-100', 'ask accounts', ''),
  (900000000001, 'WEB-1', ' 40 ', '12" vinyl;;fragile');
