import { type CheckContext, type Comparison, defineTest, sameData } from 'evalfarm';
import { callPython, mutant } from '../../support.ts';

/** A time is either complete, or an hour and minute on one day in UTC. */
function booking(id: string, from: string, to: string, room = 'attic'): object {
  const [start, end] = [from, to].map((time) => (time.includes('T') ? time : `2025-09-08T${time}:00+00:00`));
  return { id, room, start, end };
}

/** Each expected pair is written as "a+b", in alphabetical order. */
async function clashes(context: CheckContext, bookings: object[], expected: string[]): Promise<Comparison> {
  const pairs = (await callPython(context, 'schedule.find_overlaps', bookings)) as string[][];
  return sameData(pairs.map((pair) => [...pair].sort().join('+')).sort(), expected);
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
    'finds overlaps in an unsorted list': (context) =>
      clashes(
        context,
        [
          booking('d', '15:30', '17:00'),
          booking('a', '08:00', '09:00'),
          booking('e', '11:00', '12:00'),
          booking('c', '15:00', '16:00'),
          booking('b', '08:59', '10:00'),
        ],
        ['a+b', 'c+d'],
      ),
    'touching is no overlap': (context) =>
      clashes(
        context,
        [
          booking('b', '10:00', '11:00'),
          booking('a', '09:00', '10:00'),
          booking('c', '11:00', '12:00'),
          booking('d', '11:45', '12:30'),
        ],
        ['c+d'],
      ),
    'finds every pair within a long booking': (context) =>
      clashes(
        context,
        [
          booking('a', '08:00', '18:00'),
          booking('b', '09:00', '10:00'),
          booking('c', '13:00', '14:00'),
          booking('d', '13:00', '14:00'),
        ],
        ['a+b', 'a+c', 'a+d', 'c+d'],
      ),
    'keeps rooms apart': (context) =>
      clashes(
        context,
        [booking('a', '09:00', '11:00'), booking('b', '09:30', '10:30', 'foyer'), booking('c', '10:00', '12:00')],
        ['a+c'],
      ),
    'compares times across offsets and dates': (context) =>
      clashes(
        context,
        [
          booking('a', '2025-09-08T09:00:00+05:30', '2025-09-08T10:00:00+05:30'),
          booking('b', '09:15', '09:45'),
          booking('c', '2025-09-08T19:00:00-04:00', '2025-09-08T21:00:00-04:00'),
          booking('d', '2025-09-09T02:30:00+02:00', '2025-09-09T04:00:00+02:00'),
          booking('e', '2025-09-10T09:15:00+00:00', '2025-09-10T09:45:00+00:00'),
        ],
        ['c+d'],
      ),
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
