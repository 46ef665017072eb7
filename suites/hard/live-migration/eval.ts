import { defineTest } from 'evalfarm';
import { mutant } from '../../support.ts';
import { probed } from '../probe.ts';

const SYNC = 'schema/sync.sql';
const RECURSIVE_SPLIT = `    WITH RECURSIVE parts (label, rest) AS (
      SELECT '', replace(labels, ';', ',') || ',' FROM orders WHERE id = NEW.id
      UNION ALL
      SELECT trim(substr(rest, 1, instr(rest, ',') - 1), char(32, 9, 13, 10)), substr(rest, instr(rest, ',') + 1)
      FROM parts WHERE rest <> ''
    ) SELECT label FROM parts`;
const JSON_SPLIT = `    SELECT trim(value, char(32, 9, 13, 10)) AS label
    FROM orders, json_each('[' || replace(json_quote(replace(labels, ';', ',')), ',', '","') || ']')
    WHERE orders.id = NEW.id`;
const TWO_HIGHEST = `query = "SELECT id FROM orders WHERE id <= (SELECT next_id FROM migration_state) ORDER BY id DESC LIMIT 3"
            found = [row[0] for row in db.execute(query)]
            ids, next_id = found[:2], found[2] if found[2:] else None`;

export default defineTest({
  tags: ['python', 'database'],
  prompt: `Our shop is moving from release 1 to release 2 of its data layer, without closing. Write the three phases in
migrate.py, so that everything in docs/rollout.md holds.

Each phase is called with a new connection from shop.v2.connect, and must do all its work on the database through that
connection. Both releases are already shipped, so shop/, schema/v1.sql and schema/v2.sql cannot change. You may add files.
Use only the standard library.`,
  fixtures: ['shop/__init__.py', 'shop/v1.py', 'shop/v2.py', 'schema/v1.sql', 'schema/v2.sql'],
  limits: { timeout: '40m', maxTurns: 120, checkTimeout: '2m' },
  checks: {
    'converts the data': probed('data'),
    'follows release 1 during the phases': probed('live'),
    'keeps both releases in agreement': probed('both'),
    'survives kills and reruns': probed('phases'),
    'keeps the write lock briefly': probed('lock'),
  },
  solutions: {
    right: {
      'downwards-in-pairs': {
        edits: [
          { file: SYNC, from: '(0, -9223372036854775808, 0)', to: '(0, 9223372036854775807, 0)' },
          { file: SYNC, from: RECURSIVE_SPLIT, to: JSON_SPLIT },
          { file: 'migrate.py', from: 'ids, next_id = next_batch(db)', to: TWO_HIGHEST },
        ],
      },
    },
    wrong: {
      'hard-coded': mutant('migrate.py', [
        'while exists(db, "orders") and not copied(db):',
        `db.execute("REPLACE INTO invoices (id, ref, cents) VALUES (1, 'A-100', 1999)")\n    while False:`,
      ]),
      'misses-replaced-rows': mutant(SYNC, ['WHERE id = NEW.id OR ref = NEW.ref;', 'WHERE 0;']),
      'rewrites-typed-amounts': mutant(SYNC, [
        'iif(NEW.cents IS OLD.cents, amount, NEW.cents)',
        'ifnull(NEW.cents, amount)',
      ]),
      'fixed-batches': mutant('migrate.py', ['600 + 70 * separators', '600']),
      'contracts-in-pieces': mutant('migrate.py', [
        'with v2.transaction(db):\n        for kind',
        'if True:\n        for kind',
      ]),
    },
  },
});
