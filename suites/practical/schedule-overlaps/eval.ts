import { defineTest, type GeneratedCheck, generated, pythonFunction, type Random, sameData, verdict } from 'evalfarm';
import { mutant } from '../../support.ts';
import { digits, someOf } from '../inputs.ts';

type Booking = Record<'id' | 'room' | 'start' | 'end', string>;

/** The last evening of a year, so that bookings cross every part of a date. */
const FIRST_START_MS = Date.parse('2024-12-31T20:00:00Z');
const SLOT_SECONDS = [1800, 60, 1, 6 * 3600, 86_400, 31 * 86_400];

function written(ms: number, offsetMinutes: number): string {
  const size = Math.abs(offsetMinutes);
  const offset = `${offsetMinutes < 0 ? '-' : '+'}${digits(Math.floor(size / 60), 2)}:${digits(size % 60, 2)}`;
  return new Date(ms + offsetMinutes * 60_000).toISOString().slice(0, 19) + offset;
}

function overlaps([bookings]: [Booking[]]): string[][] {
  const startsBeforeEnd = (a: Booking, b: Booking): boolean => Date.parse(a.start) < Date.parse(b.end);
  return bookings.flatMap((a, index) =>
    bookings
      .slice(index + 1)
      .filter((b) => a.room === b.room && startsBeforeEnd(a, b) && startsBeforeEnd(b, a))
      .map((b) => [a.id, b.id]),
  );
}

/** `span` draws a booking's start and length, in slots. With `inPairs`, at most two bookings are near each other. */
function clashes(
  span: (random: Random) => [start: number, length: number],
  { rooms = ['attic'], offsets = [0], inPairs = false } = {},
): GeneratedCheck {
  const sorted = (pairs: string[][]): string[] => pairs.map((pair) => pair.toSorted().join('+')).sort();
  return generated({
    input: (random): [Booking[]] => {
      const slotMs = random.pick(SLOT_SECONDS) * 1000;
      const time = (slot: number): string => written(FIRST_START_MS + slot * slotMs, random.pick(offsets));
      const booking = (index: number): Booking => {
        const [slot, length] = span(random);
        const start = slot + (inPairs ? 40 * Math.floor(index / 2) : 0);
        return { id: `b${(index * 7) % 101}`, room: random.pick(rooms), start: time(start), end: time(start + length) };
      };
      return [random.shuffle(someOf(random, booking, 80))];
    },
    program: pythonFunction('schedule.find_overlaps'),
    oracle: overlaps,
    compare: (actual, expected) =>
      Array.isArray(actual) && actual.every(Array.isArray)
        ? sameData(sorted(actual), sorted(expected))
        : verdict(false, `expected a list of pairs, got ${JSON.stringify(actual)}`),
    count: 120,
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
    'finds every pair within a long booking': clashes(neverTouching(16, [1, 3, 17, 41])),
    'keeps rooms apart': clashes(neverTouching(24), { rooms: ['attic', 'room 1', 'room 10', 'room 1 b', 'Büro'] }),
    'compares times across offsets and dates': clashes(({ int }) => [int(0, 12), int(1, 4)], {
      offsets: [0, 120, -240, 330, 345, -210, 840, -720],
    }),
  },
  solutions: {
    wrong: {
      partial: mutant('schedule.py', ['combinations(ordered, 2)', 'zip(ordered, ordered[1:])']),
      'touching-overlaps': mutant('schedule.py', ['< moment(first["end"])', '<= moment(first["end"])']),
      'compares-text': mutant('schedule.py', ['datetime.fromisoformat(text)', 'text']),
      'assumes-sorted': mutant('schedule.py', [
        'sorted(bookings, key=lambda booking: moment(booking["start"]))',
        'bookings',
      ]),
      'ignores-rooms': mutant('schedule.py', ['first["room"] == second["room"] and ', '']),
    },
  },
});
