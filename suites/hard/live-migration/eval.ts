import { defineTest } from 'evalfarm';
import { mutant } from '../../support.ts';
import { probed } from '../probe.ts';

const SYNC = 'schema/sync.sql';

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
    wrong: {
      'hard-coded': mutant('migrate.py', [
        'def backfill(db):\n    while True:',
        `def backfill(db):\n    db.execute("REPLACE INTO invoices (id, ref, cents) VALUES (1, 'A-100', 1999)")\n    while False:`,
      ]),
      'leaves-a-ref-unclaimed': mutant(SYNC, ['INSERT INTO migration_award VALUES (OLD.ref);', 'SELECT 1;']),
      'rewrites-typed-amounts': mutant(SYNC, [' AND NEW.cents IS NOT OLD.cents', ' AND NEW.cents IS NOT NULL']),
      'indexes-the-orders': mutant(SYNC, [
        'CREATE INDEX migration_rivals',
        'CREATE INDEX migration_folded ON orders (ref COLLATE NOCASE);\nCREATE INDEX migration_rivals',
      ]),
      'scans-the-rivals': mutant(SYNC, [
        'migration_spellings ON migration_refs (ref COLLATE BINARY)',
        'migration_ids ON migration_refs (id)',
      ]),
      'copies-whole-orders': mutant('migrate.py', ['20, 200', '20, 20_000']),
      'looks-before-it-locks': mutant('migrate.py', [
        '    with v2.transaction(db):\n        if not exists(db, "invoices"):',
        '    if not exists(db, "invoices"):\n        with v2.transaction(db):',
      ]),
    },
  },
});
