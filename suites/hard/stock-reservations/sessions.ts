// A session has a command on each line, or several with "; " between them. After "=>" comes what the command prints, with " | "
// between its lines, or "refused". A command without "=>" only has to succeed. One that starts with "old" is given to
// the starting code, of which hidden/ has a copy.
import type { Random } from 'evalfarm';

const TEA = 'receive T1 tea 5; receive T2 tea 3 2030-02-01';
const HAMPERS = `${TEA}; receive J1 jam 3 2030-03-01; kit hamper tea=2 jam=1`;

export const COMMANDS: Record<string, string> = {
  'placing and showing orders': `${TEA}
    order b tea=4 => placed b | b: new -> ready
    order a --priority 1 tea=6 => placed a | a: new -> partial
    order c tea=1 --priority 3 => placed c | c: new -> waiting
    show b => b ready | tea 4/4 T2:3 T1:1
    show c => c waiting | tea 0/1
    queue => a 1 partial | b 2 ready | c 3 waiting`,
  'orders that are refused': `${TEA}; order a tea=1 --fresh 0 --until 2030-01-01; cancel a
    ${[
      'a tea=1',
      'b',
      'b --whole',
      'b! tea=1',
      '--whole tea=1',
      'b tea=1 gin=1',
      'b tea=1 tea=2',
      'b tea=0',
      'b tea',
      'b tea=1 --priority 4',
      'b tea=1 --priority',
      'b tea=1 --whole --whole',
      'b tea=1 --fresh 1 --fresh 1',
      'b tea=1 --fresh -1',
      'b tea=1 --who',
      'b tea=1 --until 2029-12-31',
      'b tea=1 --until 20300301',
    ]
      .map((words) => `order ${words} => refused`)
      .join('\n')}
    show b => refused
    undo => undid cancel`,
  'an order that is not open': `${TEA}; order a tea=9
    cancel a => cancelled a | a: partial -> cancelled
    show a => a cancelled
    queue =>
    cancel a => refused; amend a tea=1 => refused; dispatch a => refused; prioritise a 1 => refused; cancel z => refused`,
  'amending down': `${HAMPERS}; order a tea=7 jam=1; order b tea=4
    amend a tea=2 => amended a | b: partial -> ready
    show a => a ready | tea 2/2 T2:2 | jam 1/1 J1:1
    show b => b ready | tea 4/4 T2:1 T1:3
    amend a hamper=0 => refused
    amend a tea=0 => amended a
    amend a jam=0 => refused; amend a gin=1 => refused; amend a jam=1 tea=1 => refused
    queue => a 2 ready | b 2 ready`,
  'amending up': `${HAMPERS}; order a tea=6; order b tea=4; order c jam=1
    amend a tea=6; queue => a 2 ready | b 2 partial | c 2 ready
    amend a tea=7 => amended a | a: ready -> partial
    amend b jam=1; queue => c 2 ready | a 2 partial | b 2 partial
    show a => a partial | tea 6/7 T2:3 T1:3
    show b => b partial | tea 2/4 T1:2 | jam 1/1 J1:1`,
  priorities: `${TEA}; order a tea=8; order b tea=1 --priority 1; order c tea=1; order d tea=1
    prioritise c 2 => prioritised c
    prioritise a 1; queue => b 1 waiting | a 1 ready | c 2 waiting | d 2 waiting
    prioritise c 3; prioritise c 2; prioritise c 0 => refused
    receive T3 tea 2 => received T3 | b: waiting -> ready | d: waiting -> ready`,
  'dispatching in parts': `${HAMPERS}; order a hamper=4 tea=1; order b jam=1
    dispatch b => refused
    dispatch a => T2 3 | J1 3 | T1 4 | a: partial -> waiting
    show a => a waiting | hamper 0/1
    receive J2 jam 1 => received J2 | b: waiting -> ready
    dispatch b => J2 1 | b: ready -> done
    show b => b done`,
  'a dispatch keeps its place, and records movements': `${TEA}; kit pair tea=2; order a pair=1 tea=7; order b tea=1
    day 2030-01-02; dispatch a
    queue => a 2 waiting | b 2 waiting
    movements => 2030-01-01 T1 +5 received | 2030-01-01 T2 +3 received | 2030-01-02 T2 -3 order:a | 2030-01-02 T1 -5 order:a`,
  shortages: `${HAMPERS}; receive G1 gin 2 2030-01-05; receive G2 gin 9; hold G2
    order a tea=10 --whole; order b gin=3 --fresh 10
    shortages => gin 1 | tea 2
    order c hamper=4
    shortages => gin 1 | jam 1 | tea 10
    cancel a; cancel b; shortages => jam 1`,
};

export const SETTLING: Record<string, string> = {
  'lot order': `receive B tea 1 2030-05-01; receive N tea 1; day 2030-01-02; receive A2 tea 1 2030-05-01
    receive A10 tea 1 2030-05-01; receive Z tea 1 2030-01-02; order a tea=5
    show a => a ready | tea 5/5 Z:1 B:1 A10:1 A2:1 N:1`,
  'a reservation stays where it is': `receive T1 tea 2; order a tea=3; receive T2 tea 5 2030-02-01
    show a => a ready | tea 3/3 T2:1 T1:2
    amend a tea=2; show a => a ready | tea 2/2 T2:1 T1:1`,
  freshness: `${TEA}; order a tea=2 --fresh 31; order b tea=6 --fresh 32
    show a => a ready | tea 2/2 T2:2
    show b => b partial | tea 5/6 T1:5
    day 2030-01-02 => today is 2030-01-02 | a: ready -> waiting`,
  'expiry and lapsing': `${TEA}; order a tea=4 --until 2030-02-02; order b tea=6
    day 2030-02-01 => today is 2030-02-01
    day 2030-02-02 => today is 2030-02-02 | a: ready -> partial
    day 2030-02-03 => today is 2030-02-03 | a: partial -> lapsed
    show b => b partial | tea 5/6 T1:5`,
  'a hold and its release': `${TEA}; order a tea=3; order b tea=4
    hold T2 => held T2 | a: ready -> partial
    release T2 => released T2 | a: partial -> ready
    show a => a ready | tea 3/3 T2:2 T1:1`,
  'who loses in a short count': `receive T1 tea 9; kit one tea=1; order a tea=2 --priority 3; order b tea=2 one=3; order c tea=2 --priority 1
    count T1 5 => T1 -4 | a: ready -> waiting | b: ready -> partial
    show b => b partial | tea 2/2 T1:2 | one 1/3 T1:1`,
  'whole kits only': `${HAMPERS}; order a hamper=5; order b tea=9
    show a => a partial | hamper 3/5 T2:3 J1:3 T1:3
    count J1 1; show a => a partial | hamper 1/5 T2:2 J1:1
    show b => b partial | tea 6/9 T2:1 T1:5`,
  'a broken kit is given up before it is made up again': `receive T1 tea 2; receive J1 jam 1; kit hamper tea=2 jam=1
    order a hamper=1; receive J2 jam 1; order b tea=2 --priority 1
    hold J1 => held J1 | a: ready -> waiting | b: waiting -> ready`,
  'a whole order waits, and holds nobody up': `${HAMPERS}; order a hamper=3 tea=3 --whole; order b jam=1
    queue => a 2 waiting | b 2 ready
    receive T3 tea 1 => received T3
    cancel b => cancelled b | a: waiting -> ready | b: ready -> cancelled`,
  'a whole order gives up everything': `receive T1 tea 4; order a tea=4 --whole; receive T2 tea 9 2030-02-01
    count T1 3 => T1 -1
    show a => a ready | tea 4/4 T2:4
    amend a tea=13 => amended a | a: ready -> waiting`,
  'a whole order that shrinks keeps its lots': `receive T1 tea 4; order a tea=4 --whole; receive T2 tea 9 2030-02-01
    amend a tea=3; show a => a ready | tea 3/3 T1:3`,
  'all cuts come before any order gives up more': `receive T1 tea 6; order a tea=3; order b tea=3 --whole; order c tea=2 --priority 1
    count T1 5 => T1 -1 | b: ready -> waiting | c: waiting -> ready`,
  'a recipe is fixed': `${HAMPERS}; order a hamper=1; kit hamper jam=2; amend a hamper=2
    show a => a ready | hamper 2/2 T2:3 J1:2 T1:1
    order b hamper=1 => placed b | b: new -> waiting`,
};

export const EXISTING: Record<string, string> = {
  'ship leaves what is reserved': `${HAMPERS}; order a tea=4
    ship tea 5 => refused
    ship hamper 1 => J1 1 | T1 2`,
  'stock and lots': `${TEA}; receive T3 tea 2; hold T3; order a tea=1; order b tea=1
    stock tea => on hand 10 | usable 8 | reserved 2 | free 6
    lots tea => T2 3 2030-02-01 reserved 2 | T1 5 - | T3 2 - held`,
  'a split takes free units, and then reservations': `receive T1 tea 9; order a tea=3 --priority 3; order b tea=3
    split T1 T3 2; show a => a ready | tea 3/3 T1:3
    split T1 T4 5 => split T1
    show a => a ready | tea 3/3 T4:3
    show b => b ready | tea 3/3 T1:2 T4:1`,
  'renaming an SKU and a kit': `${HAMPERS}; order a hamper=4 tea=1; rename tea chai; rename hamper box
    receive J2 jam 1; receive T3 chai 1 => received T3 | a: partial -> ready
    show a => a ready | box 4/4 T2:3 J1:3 J2:1 T1:4 T3:1 | chai 1/1 T1:1`,
  'an SKU that only a recipe has': `${TEA}; kit box gin=1; order a box=1; kit box tea=1
    rename tea gin => refused; kit gin tea=1 => refused
    stock gin => on hand 0 | usable 0 | reserved 0 | free 0
    rename gin rum; shortages => rum 1
    cancel a; order b rum=1 => refused`,
  undo: `${TEA}; order a tea=6; order b tea=6 --until 2030-01-01; amend a tea=7; dispatch a; day 2030-01-02; queue
    undo => undid day; undo => undid dispatch; undo => undid amend
    queue => a 2 ready | b 2 partial
    show a => a ready | tea 6/6 T2:3 T1:3
    movements => 2030-01-01 T1 +5 received | 2030-01-01 T2 +3 received
    undo; order b tea=1 => placed b | b: new -> ready`,
  'a dry run': `${TEA}; order a tea=8; order b tea=1
    --dry-run cancel a => cancelled a | a: ready -> cancelled | b: waiting -> ready
    --dry-run order c tea=1 => placed c | c: new -> waiting
    queue => a 2 ready | b 2 waiting`,
};

export const REBALANCING: Record<string, string> = {
  'an order makes way': `receive N tea 5; order a tea=4; receive O tea 9 2030-01-10; order b tea=3 --fresh 20
    --dry-run rebalance => moved 2 | b: partial -> ready
    rebalance; show a => a ready | tea 4/4 O:2 N:2
    rebalance => moved 0
    undo; undo => undid rebalance; show b => b partial | tea 1/3 N:1`,
  'a chain of moves, and the shorter way': `receive N tea 2; order a tea=2 --fresh 10; receive M tea 2 2030-01-15; order b tea=2
    receive O tea 4 2030-01-05; order c tea=3 --fresh 20
    rebalance => moved 4 | c: waiting -> partial
    undo; receive P tea 1; order d tea=1; prioritise c 3; hold P; amend c tea=1; release P; amend c tea=2
    rebalance => moved 2 | c: partial -> ready
    show a => a ready | tea 2/2 M:1 N:1`,
  'kits and whole orders': `receive N tea 6; receive J jam 3; kit box tea=2 jam=1; order a tea=6; receive O tea 5 2030-01-05
    order b box=2 tea=2 --whole --fresh 9; order c box=3 --fresh 9; order d tea=2 --fresh 9
    rebalance => moved 5 | c: waiting -> partial | d: waiting -> partial
    show c => c partial | box 2/3 J:2 N:4`,
  grams: `receive N tea 700000000; order a tea=400000000; order b tea=300000000; receive O tea 500000001 2030-01-05
    order c tea=900000000 --fresh 9
    rebalance => moved 500000001 | c: waiting -> partial
    show b => b ready | tea 300000000/300000000 O:100000001 N:199999999`,
};

const old = (commands: string): string => commands.replace(/(^|; )/g, '$1old ');

export const RETRACTING: Record<string, string> = {
  'later commands are given again': `${TEA}; order a tea=6; day 2030-01-03; order b tea=4; count T1 4; queue
    retract 4 => retracted order | b: partial -> ready
    show a => refused
    retract 3 => retracted day
    movements => 2030-01-01 T1 +5 received | 2030-01-01 T2 +3 received | 2030-01-01 T1 -1 counted
    undo => undid count; undo => undid order; undo => undid receive; retract 2 => refused; retract 0 => refused`,
  'goods that have left': `${TEA}; hold T2; order a tea=2; receive J jam 1; dispatch a; ship tea 1
    retract 5 => refused; retract 4 => refused
    --dry-run retract 3 => retracted receive
    retract 2 => retracted dispatch | a: done -> ready
    release T2; count T2 2; day 2030-03-01; writeoff; retract 3 => refused; retract 2 => refused`,
  'ten commands back': `${TEA}; ${Array(9).fill('release T1').join('; ')}
    retract 11 => refused; retract 10 => retracted receive; retract 10 => refused; lots tea => T1 5 -`,
  'a state file of today': `${old(`${TEA}; ship tea 4`)}
    order a tea=5 => placed a | a: new -> partial
    undo; undo => undid ship
    queue =>
    order a tea=5; show a => a ready | tea 5/5 T2:3 T1:2`,
  'each kind of old command': `${old('receive X gin 1; receive T1 tea 9 2030-01-05; kit box tea=2 rum=1; split T1 T2 3; hold T2')}
    ${old('rename rum jam; ship tea 1; count T2 2; day 2030-01-06; writeoff')}
    retract 10 => retracted receive
    stock gin => refused; stock rum => refused
    retract 3 => refused; retract 6 => retracted hold
    undo; lots tea => T1 5 2030-01-05 expired | T2 2 2030-01-05 expired`,
  'an old sale that may have been of a kit': `${old(`${TEA}; kit pair tea=2; kit trio tea=3; receive J jam 1; ship tea 4`)}
    retract 4 => refused; retract 3 => retracted kit; retract 2 => retracted receive`,
  'old commands that changed nothing': `${old('receive X gin 1; receive T1 tea 5; hold T1; hold T1; count T1 5; release X')}
    retract 6 => refused; retract 4 => retracted hold
    lots tea => T1 5 - held`,
  'an old hold of either lot': `${old(`${TEA}; hold T1; hold T2; hold T1`)}
    retract 2 => refused; retract 3 => refused; retract 1 => retracted hold; retract 2 => retracted hold`,
  'an old count of either lot': `${old(`${TEA}; count T1 4; count T2 2; receive J jam 1; count T1 4`)}
    retract 2 => refused; retract 3 => refused; retract 4 => refused; retract 1 => retracted count`,
  'an old definition of either kit': `${old(`${TEA}; kit box tea=2; kit bag tea=1; kit box tea=2`)}
    retract 2 => refused; retract 3 => refused; retract 4 => retracted receive`,
  'readings that outlast a retract': `${old(`${TEA}; count T1 4; count T1 2; count T1 4`)}
    retract 2 => retracted count; retract 2 => retracted count; lots tea => T2 3 2030-02-01 | T1 4 -`,
};

/** Orders that are content with old lots get fresh ones, since those come first. */
export function randomRebalancing({ list, pick, int }: Random): string[] {
  const ids: string[] = [];
  function order(fresh: number): string {
    ids.push(`o${ids.length}`);
    const lines = pick([`tea=${int(1, 5)}`, `tea=${int(2, 7)}`, `box=${int(1, 2)}`, `box=1 tea=${int(1, 3)}`]);
    return `order ${ids.at(-1)} ${lines} --fresh ${fresh}${pick(['', '', ' --whole', ' --priority 1'])}`;
  }
  const early = ['', '2030-01-25', '2030-01-15'].flatMap((expiry, at) => [
    `receive T${at} tea ${int(2, 6)} ${expiry}`.trim(),
    ...list(() => order(pick([0, 10, 20].slice(0, 3 - at))), { min: 1, max: 2 }),
  ]);
  const late = list(() => order(pick([30, 20, 10])), { min: 1, max: 2 });
  const start = [`receive J jam ${int(2, 6)}`, 'kit box tea=2 jam=1'];
  return [
    ...start,
    ...early,
    `receive T3 tea ${int(3, 30)} 2030-01-05`,
    ...late,
    'rebalance',
    ...ids.map((id) => `show ${id}`),
  ];
}

/** Many of these commands change nothing, or could have had other arguments. */
export function randomOldFile({ list, pick, int }: Random): string[] {
  const lot = (): string => pick(['T1', 'T2', 'X']);
  const makers = [
    () => `${pick(['hold', 'release'])} ${lot()}`,
    () => `count ${lot()} ${pick([5, 3, 0])}`,
    () => `ship ${pick(['tea', 'box'])} ${int(1, 2)}`,
    () => `kit ${pick(['box', 'bag'])} ${pick(['tea=2', 'tea=1 jam=1'])}`,
    () => pick(['receive X jam 3', 'split T1 X 2', 'day 2030-01-01', 'day 2030-02-02', 'writeoff']),
    () => pick(['rename jam gin', 'rename box bag', 'rename tea chai', 'undo']),
  ];
  const earlier = [...TEA.split('; '), ...list(() => pick(makers)(), { min: 4, max: 9 })];
  const later = list(() => pick([`retract ${int(2, 4)}`, `retract ${int(2, 7)}`, 'order a tea=4']), { min: 3, max: 5 });
  return [...earlier.map(old), ...later, 'lots tea', 'movements', 'undo', 'lots tea', 'ship box 1'];
}

export function randomSession({ list, pick, int }: Random): string[] {
  const lot = (): string => pick(['T1', 'T2', 'J1', 'X1', 'X2']);
  const id = (): string => pick(['a', 'b', 'c', 'd']);
  const options = (): string => pick(['', ' --whole', ' --priority 1', ' --fresh 25', ' --until 2030-01-15']);
  const order = (): string =>
    `order ${id()} ${pick(['tea', 'hamper'])}=${int(1, 4)}${pick(['', ' jam=1'])}${options()}`;
  const makers = [
    order,
    order,
    order,
    () => `receive ${lot()} ${pick(['tea', 'jam'])} ${int(1, 5)}${pick(['', ' 2030-01-20'])}`,
    () => `count ${lot()} ${int(0, 6)}`,
    () => `${pick(['hold', 'release'])} ${lot()}`,
    () => `split ${lot()} ${pick(['X1', 'X2'])} ${int(1, 3)}`,
    () => `amend ${id()} ${pick(['tea', 'jam', 'hamper'])}=${int(0, 4)}`,
    () => `prioritise ${id()} ${int(1, 3)}`,
    () => `${pick(['dispatch', 'cancel', 'show'])} ${id()}`,
    () => pick([`retract ${int(1, 5)}`, `retract ${int(2, 3)}`, 'rebalance']),
    () => pick(['undo', 'ship tea 1', 'day 2030-01-10', 'day 2030-02-02', 'writeoff', 'kit hamper tea=1 jam=2']),
  ];
  const reports = ['show a', 'show b', 'show c', 'show d', 'queue', 'shortages', 'lots tea'];
  return [...HAMPERS.split('; '), ...list(() => pick(makers)(), { min: 12, max: 20 }), ...reports];
}
