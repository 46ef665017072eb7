// The warehouse works Monday to Friday, by UTC.

export const HOUR = 60 * 60 * 1000;
export const DAY = 24 * HOUR;

export const dayOf = (time) => new Date(time).toISOString().slice(0, 10);

function isWorkingDay(time) {
  return ![0, 6].includes(new Date(time).getUTCDay());
}

export function addWorkingDays(time, count) {
  let day = time;
  for (let left = count; left > 0; ) {
    day += DAY;
    if (isWorkingDay(day)) left--;
  }
  return day;
}

/** A time on the day on which an order of this moment leaves the warehouse. */
export function dispatchTime(time, cutOffHour) {
  const isInTime = isWorkingDay(time) && new Date(time).getUTCHours() < cutOffHour;
  return isInTime ? time : addWorkingDays(time, 1);
}
