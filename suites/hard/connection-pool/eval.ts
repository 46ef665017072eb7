import { defineTest } from 'evalfarm';
import { mutant } from '../../support.ts';
import { probed } from '../probe.ts';

const POOL = 'mailpool/pool.py';

export default defineTest({
  tags: ['python', 'concurrency'],
  prompt: `Under load, our mail relay stalls behind one slow host, starves some senders, and gets banned for opening too many
connections. The cause is the package mailpool, which also lacks acquire_all. Make it keep every promise in README.md, under
every interleaving of threads. Where the README is silent, keep what the code does today.

The pool must start no threads and must not poll. It may wait only on the locks, conditions, events and semaphores of the
module threading, and read the time only from time.monotonic: we test it with our own scheduler and clock beneath those.
Use only the standard library.`,
  limits: { timeout: '30m', maxTurns: 100, checkTimeout: '2m' },
  checks: {
    'gives turns fairly': probed('turns'),
    'gives several connections at once': probed('groups'),
    'isolates slow calls': probed('slow'),
    'survives errors': probed('errors'),
    'invalidates and resizes': probed('changes'),
    'closes cleanly': probed('closing'),
  },
  solutions: {
    wrong: {
      'hard-coded': { run: 'sed -i "s/self._size = size/self._size = 20/" mailpool/pool.py' },
      'forgets-the-evicted-host': mutant(POOL, ['{room.host, room.evicted_host}', '{room.host}']),
      'queues-its-closes': mutant(POOL, ['take(doomed, hosts[at])', 'None']),
      'checks-each-connection-once': mutant(POOL, ['room.stale or room.state is not READY', 'room.state is not READY']),
      'leaks-on-interrupt': mutant(POOL, ['except BaseException:', 'except Exception:']),
      'closes-without-waiting': mutant(POOL, ['lambda: not self._rooms', 'lambda: True']),
      'unlocked-lease': mutant(
        'mailpool/lease.py',
        ['threading.Lock()', 'False'],
        ['if self._ended.acquire(blocking=False):', 'if not self._ended:\n            self._ended = True'],
      ),
    },
  },
});
