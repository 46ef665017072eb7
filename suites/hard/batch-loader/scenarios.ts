/**
 * A script's steps are separated by `;` or a line break. A step is an action and, after `>`, all that it must cause.
 *
 * Actions: `get CALLER KEY [WHOSE SIGNAL, or - for none]`, `all CALLER KEY…`, `cancel CALLER`, `wait MS`,
 * `answer REQUEST KEY=VALUE…`, `fail REQUEST busy|broken [PAUSE]` (busy is retryable), `put`, `invalidate`, `close`,
 * `edit CALLER` (changes the value that it got), `on-send ACTION`, `on-abort REQUEST ACTION` and `leaks`. The key `#7` is a number.
 * Events: `send REQUEST KEYS`, `abort REQUEST`, `CALLER=VALUE+VALUE…`, `CALLER!ERROR` and `closed`.
 */
export type Scenario = [script: string, settings?: Record<string, number>];

export const BATCHING: Record<string, Scenario> = {
  'each load has its own window': [
    `get x a; wait 4; get y b; get z c > send 1 abc; wait 1; get u d; wait 9; get v d -; wait 1 > send 2 d
    answer 2 d=4 > u=4, v=4; answer 1 a=1 b=2 c=3 > x=1, y=2, z=3; leaks`,
  ],
  'a free slot takes the front of the queue': [
    `get x a; get y b > send 1 ab; get z c; get u d; wait 20; get v e; get w f; get t g
    answer 1 a=1 b=2 > x=1, y=2, send 2 cd; answer 2 c=3 d=4 > z=3, u=4, send 3 ef
    answer 3 e=5 f=6 > v=5, w=6; wait 9; wait 1 > send 4 g`,
    { maxBatch: 2, maxRequests: 1 },
  ],
  'missing, undefined and unasked values': [
    `get x a; get y b; wait 10 > send 1 ab; get z c; answer 1 b=undefined c=9 > x!NotFoundError, y=undefined
    get u b > u=undefined; get v a; get w c; wait 10 > send 2 ac`,
  ],
  'a transport that throws at once': [
    `on-send throw broken; get x a > send 1 a, x!broken; on-send throw busy; get y a > send 2 a
    wait 100 > send 3 a; answer 3 a=1 > y=1; leaks`,
    { maxBatch: 1, maxRequests: 1 },
  ],
  'a transport that calls the loader': [
    `on-send get y b; get x a > send 1 a; on-send put b 5; answer 1 a=1 > x=1, send 2 b, y=5, abort 2
    get z c; on-send get u c; answer 2 b=0 > send 3 c; answer 3 c=3 > z=3, u=3; get v b > v=5; leaks`,
    { maxBatch: 1, maxRequests: 1 },
  ],
  'numeric ids and private copies': [
    `get x #7; get y 7; wait 10 > send 1 7; answer 1 7=1 > x=1, y=1; edit x; edit y; get z #7 > z=1; edit z; get u 7 > u=1
    invalidate #7; get v 7; put #7 2 > v=2; edit put; edit v; get w 7 > w=2`,
  ],
};

export const CANCELLING: Record<string, Scenario> = {
  'one caller of several': [
    `get x a; get y a; wait 10 > send 1 a; cancel x > x!cancelled; answer 1 a=1 > y=1; cancel y; leaks`,
  ],
  'a signal that is already aborted': [
    `put a 1; cancel x; get x a > x!cancelled; wait 5000; get y a x > y!cancelled; get z b x > z!cancelled; leaks; wait 20`,
  ],
  'a queued load takes its window with it': [
    `get x a; wait 6; get y b; cancel x > x!cancelled; wait 9; wait 1 > send 1 b; answer 1 b=2 > y=2
    get z c; cancel z > z!cancelled; leaks`,
  ],
  'an aborted request stays open and is ignored': [
    `get x a; get y b x; wait 10 > send 1 ab; cancel x > x!cancelled, y!cancelled, abort 1; leaks; get z a; wait 50
    answer 1 a=old b=old > send 2 a; get u b; answer 2 a=1 > z=1; wait 10 > send 3 b`,
    { maxRequests: 1 },
  ],
  'a load that nobody wants stays in its request': [
    `get x a; get y b; get z c > send 1 abc; cancel x > x!cancelled; cancel y > y!cancelled; get u a; cancel z > z!cancelled
    wait 20; answer 1 a=1 b=2 c=3 > u=1; get v b > v=2`,
  ],
  'a load that nobody wants is not retried': [
    `get x a; get y b; get z c > send 1 abc; cancel x > x!cancelled; fail 1 busy; cancel y > y!cancelled
    wait 100 > send 2 c; fail 2 busy; cancel z > z!cancelled; leaks`,
  ],
  'a listener of the request asks again': [
    `get x a; wait 10 > send 1 a; on-abort 1 get y a; cancel x > x!cancelled, abort 1; wait 10 > send 2 a
    fail 1 broken 500; get z a; get u b; answer 2 a=1 > y=1, z=1; wait 10 > send 3 b`,
  ],
};

export const RETRYING: Record<string, Scenario> = {
  'the backoff doubles until the attempts run out': [
    `get x a; wait 10 > send 1 a; fail 1 busy; wait 99; get y a; wait 1 > send 2 a; fail 2 busy; wait 199; wait 1 > send 3 a
    fail 3 busy; wait 399; wait 1 > send 4 a; fail 4 busy > x!busy, y!busy; leaks; get z a; wait 10 > send 5 a`,
    { attempts: 4 },
  ],
  'each load counts its own failures': [
    `get x a; wait 10 > send 1 a; fail 1 busy; wait 95; get y b; wait 5 > send 2 ab; fail 2 busy; wait 100 > send 3 b
    answer 3 b=2 > y=2; wait 95; get z c; wait 5 > send 4 ac; fail 4 busy > x!busy; wait 100 > send 5 c`,
  ],
  'backoffs that end together share a request': [
    `get x a; wait 10 > send 1 a; get y b; wait 10 > send 2 b; fail 1 busy; fail 2 busy; wait 100 > send 3 ab`,
  ],
  'a retry joins the back of the queue': [
    `get x a > send 1 a; get y b; fail 1 busy > send 2 b; wait 50; get z c; wait 60; get u d
    answer 2 b=2 > y=2, send 3 c; answer 3 c=3 > z=3, send 4 a; answer 4 a=1 > x=1, send 5 d`,
    { maxBatch: 1, maxRequests: 1 },
  ],
  'a pause holds everything, and is never shortened': [
    `get x a > send 1 a; get y b > send 2 b; get z c; fail 1 broken 500 > x!broken; wait 50; fail 2 busy 20
    wait 449; wait 1 > send 3 c, send 4 b`,
    { maxBatch: 1 },
  ],
  'a pause outlasts its callers': [
    `get x a; wait 10 > send 1 a; fail 1 busy 300; cancel x > x!cancelled; wait 100; get y b; wait 199; wait 1 > send 2 b`,
  ],
  'a timeout is a retryable failure': [
    `get x a; wait 10 > send 1 a; wait 999; wait 1 > abort 1; wait 100 > send 2 a; answer 1 a=late
    wait 1000 > abort 2, x!TimeoutError; leaks; fail 2 broken`,
    { attempts: 2 },
  ],
  'a request that timed out keeps its slot': [
    `get x a; wait 10 > send 1 a; wait 1000 > abort 1; wait 2000; fail 1 broken > send 2 a; wait 999; answer 2 a=1 > x=1`,
    { maxRequests: 1 },
  ],
};

export const CACHING: Record<string, Scenario> = {
  'age counts from the sending': [
    `get x a; wait 10 > send 1 a; wait 900; answer 1 a=1 > x=1; wait 4099; get y a > y=1; leaks; wait 1; get z a > z=1
    get u a > u=1; cancel z; wait 10 > send 2 a; answer 2 a=2; get v a > v=2`,
  ],
  'callers get an answer that is already too old': [
    `get x a; wait 10 > send 1 a; wait 500; answer 1 a=1 > x=1; get y a; wait 10 > send 2 a`,
    { freshMs: 300, staleMs: 200 },
  ],
  'a failed refresh keeps the value, and a missing key drops it': [
    `put a 1; wait 5000; get x a > x=1; wait 10 > send 1 a; fail 1 busy; get y a > y=1; wait 100 > send 2 a; fail 2 broken
    get z a > z=1; wait 10 > send 3 a; answer 3; get u a; wait 10 > send 4 a`,
  ],
  'a refresh outlives a caller that joined it': [
    `put a 1; wait 9980; get x a > x=1; wait 10 > send 1 a; wait 10; get y a; cancel y > y!cancelled; get z a; wait 20
    answer 1 a=2 > z=2`,
  ],
  'the least recently used value is dropped': [
    `put a 1; put b 2; get x a > x=1; get y c; wait 10 > send 1 c; answer 1 c=3 > y=3; get z b; put a 4; put d 5
    get u a > u=4; get v c; wait 10 > send 2 bc`,
    { maxEntries: 2 },
  ],
};

export const GATHERING: Record<string, Scenario> = {
  'repeats, numbers and private copies': [
    `all x > x=; put 7 1; all y #7 b 7 c b; wait 10 > send 1 bc; answer 1 b=undefined c=3 > y=1+undefined+1+3+undefined
    edit y; all z 7 c > z=1+3; leaks; cancel u; all u d > u!cancelled; leaks`,
  ],
  'all its loads join before anything is sent': [
    `get x a; on-send put d 4; all y b c d e > send 1 ab, send 2 ce; answer 1 a=1 b=2 > x=1; answer 2 c=3 e=5 > y=2+3+4+5; leaks`,
    { maxBatch: 2 },
  ],
  'it holds what the cache drops or ages': [
    `all x a b c > send 1 a; answer 1 a=1 > send 2 b; wait 900; answer 2 b=2 > send 3 c; wait 900; answer 3 c=3 > x=1+2+3; leaks`,
    { maxBatch: 1, maxRequests: 1, maxEntries: 1, freshMs: 100, staleMs: 100 },
  ],
  'changes reach a value that has left the cache': [
    `put a 1; put b 2; all x a b c > send 1 c; put d 0; put e 0; put a 5; edit put; invalidate b > send 2 b; answer 1 c=3
    invalidate c > send 3 c; answer 2 b=6; put c 7 > x=5+6+7, abort 3; leaks`,
    { maxBatch: 1, maxEntries: 2 },
  ],
  'the answer to another caller replaces a value': [
    `put a 1; all x a b > send 1 b; put c 0; get y a > send 2 a; answer 2 a=2 > y=2; edit y; answer 1 b=3 > x=2+3`,
    { maxBatch: 1, maxEntries: 1 },
  ],
  'an answer counts as a whole': [
    `put a 1; put c 1; wait 5000; all x b a; wait 10 > send 1 ab; answer 1 b=2 a=new > x=2+new
    all y d c; wait 10 > send 2 cd; answer 2 d=4 > y!NotFoundError; get z d > z=4; leaks`,
  ],
  'it neither waits for a refresh nor fails with it': [
    `put a 1; wait 5000; all x a b > send 1 a, send 2 b; fail 1 broken; answer 2 b=2 > x=1+2
    all y a c > send 3 a, send 4 c; cancel y > y!cancelled, abort 4; answer 3 a=new; get z a > z=new`,
    { maxBatch: 1 },
  ],
  'invalidate makes it wait for a refresh, or for a new load': [
    `put a 1; put c 1; wait 5000; all x a b; invalidate a; wait 10 > send 1 ab; fail 1 busy; put b 2; wait 100 > send 2 a
    answer 2 a=new > x=new+2; all y c d; wait 10 > send 3 cd; invalidate c; answer 3 c=old d=4; wait 10 > send 4 c
    cancel y > y!cancelled, abort 4; leaks`,
  ],
  'it is no caller of a load whose value it holds': [
    `put a 1; all x a b > send 1 b; put c 0; get y a > send 2 a; cancel y > y!cancelled, abort 2; answer 2 a=ignored
    get z a > send 3 a; fail 3 broken > z!broken; answer 1 b=2 > x=1+2`,
    { maxBatch: 1, maxEntries: 1 },
  ],
  'a failure frees a slot, but not for its other loads': [
    `all x a b c d > send 1 a, send 2 b; get y d; answer 2 > x!NotFoundError, abort 1, send 3 d; answer 1 a=1; answer 3 d=4 > y=4
    leaks`,
    { maxBatch: 1 },
  ],
  'one load that gives up ends the retries of the others': [
    `get x b; wait 10 > send 1 b; fail 1 busy; wait 95; all y a b c; cancel x > x!cancelled; wait 5 > send 2 abc
    fail 2 busy > y!busy; leaks; wait 500`,
    { attempts: 2 },
  ],
  'a timeout in one request aborts another': [
    `get x a > send 1 a; wait 500; all y b a c > send 2 b; wait 500 > x!TimeoutError, y!TimeoutError, abort 1, abort 2; leaks
    fail 1 broken; fail 2 broken`,
    { maxBatch: 1, attempts: 1 },
  ],
  'a listener of the request finds its loads gone': [
    `all x a b c > send 1 ab; on-abort 1 get y d; cancel x > x!cancelled, abort 1; wait 10 > send 2 d`,
    { maxBatch: 2 },
  ],
  'a transport that throws or closes during its first request': [
    `on-send throw broken; all x a > send 1 a, x!broken; on-send close; all y b c > send 2 b, abort 2, y!ClosedError; leaks
    answer 2 b=2 > closed; all z > z!ClosedError`,
    { maxBatch: 1 },
  ],
};

export const CHANGING: Record<string, Scenario> = {
  'invalidate moves the callers to a new load': [
    `get x a; get y b; wait 10 > send 1 ab; invalidate a; get z a; wait 9; wait 1 > send 2 a; answer 2 a=new > x=new, z=new
    answer 1 a=old b=2 > y=2; get u a > u=new; leaks`,
  ],
  'a moved caller can cancel, and starts with no failures': [
    `get x a; get y a; wait 10 > send 1 a; fail 1 busy; wait 100 > send 2 a; invalidate a > abort 2; cancel y > y!cancelled
    wait 10 > send 3 a; fail 3 busy; fail 2 broken; wait 100 > send 4 a; cancel x > x!cancelled, abort 4`,
    { attempts: 2 },
  ],
  'invalidate spares a load that is not in a request': [
    `get x a; wait 5; invalidate a; wait 5 > send 1 a; fail 1 busy; wait 50; invalidate a; wait 49; wait 1 > send 2 a
    answer 2 a=1 > x=1; leaks`,
  ],
  'invalidate ends a refresh in a request': [
    `put a 1; wait 5000; get x a > x=1; wait 10 > send 1 a; invalidate a > abort 1; leaks; answer 1 a=old; get y a
    wait 10 > send 2 a`,
  ],
  'put beats an older answer': [
    `get x a; get y b; get z c > send 1 abc; put a 5 > x=5; put b 6 > y=6; answer 1 a=old c=3 > z=3; get u a > u=5; get v b > v=6`,
  ],
  'put ends a load wherever it is': [
    `get x a; put a 1 > x=1; leaks; get y b; wait 10 > send 1 b; fail 1 busy; put b 2 > y=2; leaks
    get z c; get u d; wait 10 > send 2 cd; cancel u > u!cancelled; put c 3 > z=3, abort 2; leaks`,
  ],
  'close rejects everybody and waits for open requests': [
    `put e 5; get x a > send 1 a; fail 1 busy; get y b > send 2 b; get z c > send 3 c; cancel z > z!cancelled, abort 3; get u d
    on-abort 2 get w f; close > x!ClosedError, y!ClosedError, u!ClosedError, w!ClosedError, abort 2; leaks
    get v e > v!ClosedError; close; fail 2 busy; wait 500; answer 3 c=3 > closed, closed; leaks; close > closed`,
    { maxBatch: 1 },
  ],
};
