// Stores keep whole hours, by UTC. A day that is not listed is a closed one.
import { DAY, dayOf, HOUR } from '../core/calendar.js';
import { invalid } from '../core/errors.js';
import { listOf, partial, whole } from '../core/input.js';

const WEEKDAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];
const LOOK_AHEAD_DAYS = 14;

function range(value, name) {
  const hours = listOf(whole(0, 24))(value, name);
  if (hours.length !== 2 || hours[0] >= hours[1]) throw invalid(`${name} must be like [9, 17]`);
  return hours;
}

export function weeklyHours(value) {
  return partial(value, Object.fromEntries(WEEKDAYS.map((day) => [day, range])));
}

function* openings(store, from) {
  const today = from - (from % DAY);
  for (let day = today; day < today + LOOK_AHEAD_DAYS * DAY; day += DAY) {
    const hours = store.hours[WEEKDAYS[new Date(day).getUTCDay()]];
    if (hours && !store.closedOn.includes(dayOf(day))) {
      yield { opens: day + hours[0] * HOUR, closes: day + hours[1] * HOUR };
    }
  }
}

const shown = (time) => new Date(time).toISOString().slice(0, 16).replace('T', ' ');

export function statusOf(store, time) {
  for (const { opens, closes } of openings(store, time)) {
    if (time < opens) return `opens ${shown(opens)}`;
    if (time < closes) return `open until ${shown(closes)}`;
  }
  return 'closed';
}
