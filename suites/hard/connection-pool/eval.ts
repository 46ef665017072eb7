import { defineTest } from 'evalfarm';
import { mutant } from '../../support.ts';
import { probed } from '../probe.ts';

const POOL = 'mailpool/pool.py';

export default defineTest({
  tags: ['python', 'concurrency'],
  prompt: `Under load, our mail relay stalls behind one slow host, starves some senders, and gets banned for opening too many
connections. The cause is the package mailpool. Make it keep every promise in README.md, under every interleaving of threads.
Where the README is silent, keep what the code does today.

The pool must start no threads and must not poll. It may wait only on the locks, conditions, events and semaphores of the
module threading, and read the time only from time.monotonic: we test it with our own scheduler and clock beneath those.
Use only the standard library.`,
  limits: { timeout: '30m', maxTurns: 100, checkTimeout: '2m' },
  checks: {
    'gives turns fairly': probed('turns'),
    'isolates slow calls': probed('slow'),
    'survives errors': probed('errors'),
    'invalidates and resizes': probed('changes'),
    'closes cleanly': probed('closing'),
  },
  solutions: {
    right: {
      'an-event-for-each-waiter': mutant(
        POOL,
        ['        self.room = None\n', '        self.room = None\n        self.woken = threading.Event()\n'],
        [
          '            self._changed.notify_all()',
          `                    waiter.woken.set()
            if self._closed:
                for waiter in self._waiters:
                    waiter.woken.set()
                self._changed.notify_all()`,
        ],
        [
          '        with self._changed:\n            self._changed.wait_for(lambda: waiter.room or self._closed, timeout)',
          '        waiter.woken.wait(timeout)\n        with self._changed:',
        ],
        ['            if reuse:', '            if reuse and not room.stale and not self._closed:'],
      ),
    },
    wrong: {
      'hard-coded': { run: 'sed -i "s/self._size = size/self._size = 20/" mailpool/pool.py' },
      'forgets-the-evicted-host': mutant(POOL, ['host in (room.host, room.evicted_host)', 'host == room.host']),
      'shrinks-too-far': mutant(POOL, ['                        room.leaving = not kept\n', '']),
      'leaks-on-interrupt': mutant(POOL, ['except BaseException:', 'except Exception:']),
      'unlocked-lease': mutant(
        'mailpool/lease.py',
        ['threading.Lock()', 'False'],
        ['if self._ended.acquire(blocking=False):', 'if not self._ended:\n            self._ended = True'],
      ),
    },
  },
});
