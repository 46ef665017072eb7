import { defineTest } from 'evalfarm';
import { mutant } from '../../support.ts';
import { probed } from '../probe.ts';

const STORE = 'kvstore/store.py';

export default defineTest({
  tags: ['python', 'storage'],
  prompt: `Our field loggers keep losing their settings when the power fails. kvstore/store.py is release 2 of their store. Turn it
into release 3, which keeps every promise in README.md. Where the README is silent, keep what Store does today.

The store must reach its files only through the methods of the disk that it is given: we test it with a disk of our own, which
does all that kvstore/disk.py allows. Leave disk.py and errors.py as they are, and use only the standard library.`,
  fixtures: ['kvstore/disk.py', 'kvstore/errors.py'],
  limits: { timeout: '40m', maxTurns: 120, checkTimeout: '2m' },
  checks: {
    'survives a crash': probed('crashes'),
    'survives disk errors': probed('errors'),
    'notices damage': probed('damage'),
    'lives with other releases': probed('releases'),
    'spares the card': probed('space'),
  },
  equivalentMutants: [
    {
      file: 'kvstore/store.py',
      from: 'budget = 14 * (len(record) + removed)',
      to: 'budget = 15 * (len(record) + removed)',
      reason: 'With the record itself, a commit still writes at most 16 times its size.',
    },
  ],
  solutions: {
    wrong: {
      'hard-coded': `sed -i 's/self._items.get(key, default)/b"60"/' ${STORE}`,
      'trusts-what-it-reads': mutant(STORE, [
        'self._settle() if self._manifest else self.compact()',
        'self._manifest or self.compact()',
      ]),
      'cuts-before-it-takes-back': mutant(
        STORE,
        ['        self._publish(self._manifest)\n', ''],
        ['length)\n        self._tidy()', 'length)\n        self._publish(self._manifest)\n        self._tidy()'],
      ),
      'trusts-the-copy': mutant(STORE, ['raise Corrupt("the next log is damaged")', 'pass']),
      'compacts-all-at-once': mutant(STORE, ['is_wasteful and size <= budget', 'is_wasteful']),
      'forgets-the-log-of-release-2': mutant('kvstore/older.py', [' if log in names else b""', '']),
      'removes-by-prefix': mutant(STORE, ['NAMES.fullmatch', 'NAMES.match']),
    },
  },
});
