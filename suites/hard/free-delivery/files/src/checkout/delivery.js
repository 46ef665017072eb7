import { addWorkingDays, dayOf, dispatchTime } from '../core/calendar.js';
import { invalid } from '../core/errors.js';
import { ascending, descending } from '../core/lists.js';

/** Of the country's zones, the one with the longest prefix of the postcode. */
function zoneOf({ db }, { country, postcode }) {
  const [zone] = db
    .find('zones', 'country', country)
    .filter(({ prefix }) => postcode.startsWith(prefix))
    .sort(descending(({ prefix }) => prefix.length));
  if (!zone) throw invalid(`we do not deliver to ${country}`);
  return zone;
}

/** For each service, its smallest band that takes the parcel. */
function bandsFor({ db }, zone, grams) {
  const fitting = db
    .find('bands', 'zone', zone.id)
    .filter(({ maxGrams }) => grams <= maxGrams)
    .sort(ascending(({ maxGrams }) => maxGrams));
  return fitting.filter((band) => band === fitting.find(({ service }) => service === band.service));
}

function arrival(shop, zone, service) {
  const leaves = dispatchTime(shop.now(), shop.settings.get('cutOffHour'));
  return dayOf(addWorkingDays(leaves, service === 'express' ? 1 : zone.days));
}

/** The cheapest first. */
export function deliveryOptions(shop, address, grams) {
  const area = address.postcode.slice(0, 2);
  return shop.cache.remember('delivery', [address.country, area, Math.ceil(grams / 1000)], (entry) => {
    const zone = zoneOf(shop, address);
    entry.tag(`zone:${zone.id}`);
    return bandsFor(shop, zone, grams)
      .map(({ service, price }) => ({ service, price, arrives: arrival(shop, zone, service) }))
      .sort(ascending(({ price }) => price));
  });
}
