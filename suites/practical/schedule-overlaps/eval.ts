import { defineTest, type GeneratedCheck, type Random, sameData } from 'evalfarm';
import { mutant } from '../../support.ts';
import { digits, generatedWith, pythonCalling, someOf } from '../inputs.ts';

type Booking = Record<'room' | 'start' | 'end', string> & { id: string | number };

/** Times are whole microseconds since 1970. */
const SECOND = 1_000_000;
/** Bookings from these cross a year, a leap day, a change of the clocks, and the ends of 32-bit time. */
const FIRST_STARTS = [
  '2024-12-31T20:00Z',
  '2024-02-28T23:00Z',
  '2025-10-26T00:00Z',
  '1969-12-31T23:00Z',
  '2038-01-19T03:00Z',
];
const SLOTS = [1800, 60, 1, 6 * 3600, 86_400, 31 * 86_400].map((seconds) => seconds * SECOND);
const TIME = /^(\d{4})-?(\d\d)-?(\d\d)T(\d\d):?(\d\d)?:?(\d\d)?(?:[.,](\d+))?(Z|[-+]\d\d):?(\d\d)?$/;

/** Other ways in which ISO 8601 writes the same time. */
const SPELLINGS: ((time: string) => string)[] = [
  (time) => time,
  (time) => time.replace('+00:00', 'Z'),
  (time) => time.replace(/(T\d\d:\d\d):00(?=[-+])/, '$1'),
  (time) => time.replace(/(T\d\d:\d\d:\d\d)(?=[-+])/, '$1.000'),
  (time) => time.replace(/(\.\d+?)0+(?=[-+])/, '$1'),
  (time) => time.replace(/\.(\d+)/, (_, fraction) => `,${fraction}000`),
  (time) => time.replace(/(T\d\d):00:00(?=[-+])/, '$1'),
  (time) => time.replace(/:00$/, ''),
  (time) => time.replace(/^(\d+)-(\d+)-/, '$1$2').replaceAll(':', ''),
];

function written(time: number, offsetMinutes: number): string {
  const size = Math.abs(offsetMinutes);
  const offset = `${offsetMinutes < 0 ? '-' : '+'}${digits(Math.floor(size / 60), 2)}:${digits(size % 60, 2)}`;
  const seconds = Math.floor(time / SECOND);
  const fraction = time % SECOND === 0 ? '' : `.${digits(time - seconds * SECOND, 6)}`;
  return new Date((seconds + offsetMinutes * 60) * 1000).toISOString().slice(0, 19) + fraction + offset;
}

function parsed(text: string): number {
  const [, year, month, day, hour, minute = '00', second = '00', fraction = '0', zone, zoneMinutes = '00'] =
    TIME.exec(text) ?? [];
  const whole = Date.parse(
    `${year}-${month}-${day}T${hour}:${minute}:${second}${zone === 'Z' ? zone : `${zone}:${zoneMinutes}`}`,
  );
  return whole * 1000 + Math.round(Number(`0.${fraction}`) * SECOND);
}

function overlaps([bookings]: [Booking[]]): unknown[][] {
  const spans = bookings.map((booking) => ({ ...booking, start: parsed(booking.start), end: parsed(booking.end) }));
  return spans.flatMap((a, index) =>
    spans
      .slice(index + 1)
      .filter((b) => a.room === b.room && a.start < b.end && b.start < a.end)
      .map((b) => [a.id, b.id]),
  );
}

/** Ways to give each booking an id of its own. */
function naming({ pick }: Random): (index: number) => Booking['id'] {
  const joint = pick(['', '-', ',', '|', ':', '_']);
  return pick<(index: number) => Booking['id']>([
    (index) => `b${(index * 7) % 101}`,
    (index) => index,
    (index) => ['b', 'B', 'b ', '', '1', '01', 'é'][index] ?? `b${index}`,
    // Joined into one text, the first and fourth would equal the second and third.
    (index) =>
      index < 6
        ? Array(index + 1)
            .fill('a')
            .join(joint)
        : `b${index}`,
  ]);
}

/** Over a thousand bookings. The first lasts through hundreds of others, and the rest share their rooms in twos. */
const MANY = Array.from({ length: 1100 }, (_, index) => ({
  id: `b${index}`,
  room: index < 260 ? 'attic' : `room ${index >> 1}`,
  start: written(index * 60 * SECOND, 0),
  end: written((index * 60 + (index === 0 ? 90_000 : 90)) * SECOND, 0),
}));

/** `span` draws a booking's start and length, in slots. With `inPairs`, at most two bookings are near each other. */
function clashes(
  span: (random: Random) => [start: number, length: number],
  {
    rooms = ['attic'],
    offsets = [0],
    inPairs = false,
    slots = SLOTS,
    spellings = SPELLINGS.slice(0, 1),
    examples = [] as [Booking[]][],
  } = {},
): GeneratedCheck {
  const sorted = (pairs: unknown[][]): string[] =>
    pairs
      .map((pair) =>
        pair
          .map((id) => JSON.stringify(id))
          .sort()
          .join(' and '),
      )
      .sort();
  return generatedWith(examples, {
    input: (random): [Booking[]] => {
      const { pick } = random;
      const [first, slot, idOf] = [Date.parse(pick(FIRST_STARTS)) * 1000, pick(slots), naming(random)];
      const time = (at: number): string => pick(spellings)(written(first + at * slot, pick(offsets)));
      const booking = (index: number): Booking => {
        const [at, length] = span(random);
        const start = at + (inPairs ? 40 * Math.floor(index / 2) : 0);
        return { id: idOf(index), room: pick(rooms), start: time(start), end: time(start + length) };
      };
      return [random.shuffle(someOf(random, booking, 50))];
    },
    program: pythonCalling(`
      from schedule import find_overlaps
      def in_order(pairs):
          assert all(isinstance(pair, (tuple, list)) for pair in pairs), 'a pair is not a tuple or list'
          return sorted((sorted(pair, key=repr) for pair in pairs), key=repr)
      lambda bookings: call(find_overlaps, bookings, view=in_order)`),
    oracle: overlaps,
    compare: (actual, expected) => sameData(sorted(actual as unknown[][]), sorted(expected)),
    count: 90,
    timeoutMs: 20_000,
  });
}

/** Starts are even and ends are odd, so that no two bookings touch. */
function neverTouching(lastStart: number, lengths = [1, 3, 5]): (random: Random) => [number, number] {
  return ({ int, pick }) => [2 * int(0, lastStart / 2), pick(lengths)];
}

export default defineTest({
  tags: ['single-file'],
  prompt: `Our meeting rooms keep getting double-booked. Write schedule.py with a function find_overlaps(bookings), using only
the standard library. It takes a list of bookings like those in bookings.json, in no particular order. The times are ISO
8601 with the UTC offset of whoever booked, and each booking ends after it starts.

Return a list with every pair of bookings that hold the same room at the same time. A pair is a tuple or list of the two
ids. Give each pair once; the order of the pairs and of their ids is free. A booking that starts just when another ends
does not overlap it. For bookings.json, the answer is [("b1", "b2")].`,
  checks: {
    'finds overlaps in an unsorted list': clashes(neverTouching(4), { inPairs: true }),
    'touching is no overlap': clashes(({ int }) => [int(0, 3), int(1, 2)], { inPairs: true }),
    'finds every pair within a long booking': clashes(neverTouching(16, [1, 3, 17, 41]), { examples: [[MANY]] }),
    'keeps rooms apart': clashes(neverTouching(6), {
      rooms: ['attic', 'room 1', 'room 10', 'room 01', 'room 1 b', 'room 1 B', 'room1', 'Büro', 'Buro', ''],
    }),
    'compares times across offsets and dates': clashes(({ int }) => [int(0, 12), int(1, 4)], {
      offsets: [0, 120, -240, 330, 345, -210, -30, 765, 840, -720, 0, 0],
      slots: [...SLOTS, 900 * SECOND, SECOND / 4, 1000, 1],
      spellings: SPELLINGS,
    }),
  },
  solutions: {
    wrong: {
      partial: mutant('schedule.py', ['combinations(ordered, 2)', 'zip(ordered, ordered[1:])']),
      'touching-overlaps': mutant('schedule.py', ['< moment(first["end"])', '<= moment(first["end"])']),
      'compares-text': mutant('schedule.py', ['datetime.fromisoformat(text)', 'text']),
      'one-format': mutant('schedule.py', ['fromisoformat(text)', 'strptime(text, "%Y-%m-%dT%H:%M:%S%z")']),
      'assumes-sorted': mutant('schedule.py', [
        'sorted(bookings, key=lambda booking: moment(booking["start"]))',
        'bookings',
      ]),
      'ignores-rooms': mutant('schedule.py', ['first["room"] == second["room"] and ', '']),
    },
  },
});
