export const DEFAULTS = {
  /** The value of goods, after a coupon, from which standard delivery costs nothing. */
  freeDeliveryFrom: 10000,
  /** Up to this many, a page says how few are left. */
  lowStock: 3,
  newForDays: 14,
  /** Orders from this hour on (UTC) leave on the next working day. */
  cutOffHour: 15,
  pageSize: 20,
  bestsellerDays: 30,
};

export function createSettings({ db, events }) {
  let values;
  events.on('setting.saved', () => {
    values = undefined;
  });
  return {
    get(name) {
      values ??= Object.fromEntries(db.all('settings').map(({ id, value }) => [id, value]));
      return values[name] ?? DEFAULTS[name];
    },
  };
}
